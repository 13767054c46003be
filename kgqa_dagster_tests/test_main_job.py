"""The whole chain, through the command line."""

import json
import shutil

from kgqa_dagster.config import PACKAGE
from kgqa_dagster.stages.reviews import save_ratings
from kgqa_dagster_tests.model_server import completion, error
from kgqa_dagster_tests.projects import write_inputs


def use_sample(folder):
    shutil.copy(PACKAGE / "sample/kg.csv", folder.root)
    shutil.copy(PACKAGE / "sample/passages.jsonl", folder.root / "abstracts.jsonl")
    folder.configure(graph={"relations": ["drug_protein", "disease_protein", "indication"]})


def test_the_sample_yields_pairs_whose_evidence_is_verbatim_and_a_rerun_is_free(folder, server):
    use_sample(folder)
    assert "Evidence (model-written-" in folder.kgqa("run").output

    lines = (folder.root / "abstracts.jsonl").read_text().splitlines()
    texts = {row["pmid"]: f"{row['title']}\n{row['abstract']}" for row in map(json.loads, lines)}
    evidence = [sentence for (sentence,) in folder.sql("SELECT unnest(evidence) FROM qa_dataset")]
    assert len(evidence) >= 4
    assert all(texts[s["pmid"]][s["start"] : s["end"]] == s["text"] for s in evidence)
    assert folder.sql("SELECT relation, reason FROM dropped WHERE asset = 'entities' ORDER BY 1") == [
        ("disease_protein", "not human evidence"),
        ("indication", "not a biomarker"),
    ]
    assert folder.sql("SELECT x_name, len(sources) FROM summaries WHERE pair_id IS NULL") == [("Gefitinib", 2)]
    assert folder.sql("SELECT DISTINCT format FROM benchmark_scores WHERE n > 0 ORDER BY 1") == [("mcq",), ("open",)]

    assert server.counts()["classify"] == 8
    assert "no model calls" in folder.kgqa("run").output
    shutil.rmtree(folder.root / "data")
    folder.kgqa("run")
    assert not server.calls


def test_a_conflict_is_recorded_and_goes_no_further(folder, server):
    use_sample(folder)
    server.respond = lambda call: call.completion(conflict=True) if call.name == "summarize_many" else None
    folder.kgqa("run", "--select", "summary_grades", "--relation", "drug_protein")
    conflicts = folder.sql("SELECT summary_id FROM summaries WHERE conflict")
    assert len(conflicts) == 1
    assert folder.sql("SELECT id FROM dropped WHERE reason = 'abstracts conflict'") == conflicts


def test_a_marker_that_the_abstract_lacks_is_no_biomarker(folder, server):
    server.respond = lambda call: call.completion(marker="kgq1x copies")
    folder.kgqa("run", "--select", "classified_abstracts")
    assert folder.sql("SELECT y_name FROM classified_abstracts WHERE biomarker_class != 'none'") == [("KGQ1X",)]


def test_a_gene_that_the_abstract_lacks_is_removed(folder, server):
    genes = {"up_genes": ["KGQ1X", "TP53", "WAS", "KGQ"]}
    server.respond = lambda call: call.completion(**genes) if call.name == "extract_entities" else None
    folder.kgqa("run", "--select", "entities")
    rows = folder.sql("SELECT up_genes, removed_genes FROM entities WHERE y_name = 'KGQ1X'")
    assert rows == [(["KGQ1X"], ["KGQ", "TP53", "WAS"])]


def test_each_gate_stops_its_row(folder, server):
    changes = {
        ("grade_summary", "KGQ0X"): {"accurate": False},
        ("write_qa", "KGQ1X"): {"sentences": [9]},
        ("grade_qa", "KGQ2X"): {"supported": False},
        ("grade_qa", "KGQ3X"): {"grade": "above average"},
    }
    server.respond = lambda call: next(
        (
            call.completion(**change)
            for (name, gene), change in changes.items()
            if call.name == name and gene in call.text
        ),
        None,
    )
    folder.kgqa("run")
    assert sorted(folder.sql("SELECT reason FROM dropped")) == [
        ("evidence does not support the answer",),
        ("evidence not in the abstract",),
        ("graded too low",),
        ("inaccurate summary",),
    ]
    assert folder.sql("SELECT count(*) FROM benchmark_scores") == [(0,)]


def test_refusals_are_wrong_but_truncation_and_failed_verdicts_are_unscored(folder, server):
    def respond(call):
        if call.name == "answer_open":
            faults = {
                "KGQ0X": completion(None, refusal="No."),
                "KGQ1X": completion("not json"),
                "KGQ2X": completion('{"answer": "cut', "length"),
            }
            return next((fault for gene, fault in faults.items() if gene in call.text), None)
        return error(400, "maximum context length") if call.name == "judge_answer" else None

    server.respond = respond
    folder.kgqa("run")
    assert folder.sql("SELECT n, unscored, accuracy FROM benchmark_scores WHERE format = 'open'") == [(2, 2, 0)]


def test_examples_come_from_the_users_themarker_file(folder, server):
    rows = [f"M{i}\t.\tPredictive Biomarker\tOwn example {i}." for i in range(5)]
    (folder.root / "marker.txt").write_text("\n".join(["Biomarker ID\tDrug ID\tBiomarker Class\tDescription", *rows]))
    folder.configure(dataset={"examples": "marker.txt"})
    folder.kgqa("run", "--select", "summaries")
    assert [call.text.count("Own example") for call in server.calls if call.name == "summarize"] == [2] * 4


def test_a_broken_late_template_fails_before_any_call(folder, server):
    (folder.root / "prompts").mkdir()
    (folder.root / "prompts/judge_answer.md").write_text("Fine.\n{% if not question %}\n{{ typo }}\n{% endif %}")
    assert "judge_answer.md, line 3: 'typo' is undefined" in folder.kgqa("run", exit_code=1).output
    assert not server.calls


def test_a_later_near_duplicate_is_dropped_and_does_not_replace_a_rejected_pair(folder, server):
    write_inputs(folder.root, 1)
    literature = folder.root / "abstracts.jsonl"
    article = json.loads(literature.read_text())
    twin = article | {"pmid": "2000", "abstract": article["abstract"].replace("High", "Very high")}
    literature.write_text(f"{json.dumps(article)}\n{json.dumps(twin)}\n")
    folder.kgqa("run", "--select", "qa_dataset")
    [(kept,)] = folder.sql("SELECT qa_id FROM qa_dataset")
    assert folder.sql("SELECT detail FROM dropped WHERE reason = 'near-duplicate'") == [(kept,)]

    save_ratings(folder.project, "Ada", {kept: {"verdict": "reject"}})
    folder.kgqa("run", "--select", "qa_dataset")
    assert folder.sql("SELECT count(*) FROM qa_dataset") == [(0,)]
    assert folder.sql("SELECT id FROM dropped WHERE reason = 'rejected by a reviewer'") == [(kept,)]


def test_code_gates_come_before_the_critic_and_scores_stand_beside_guessing(folder, server):
    def respond(call):
        if call.name == "write_qa" and "KGQ0X" in call.text:
            return call.completion(answer="High TP53 predicted remission.")
        if call.name == "answer_open" and "KGQ1X" in call.text:
            return call.completion(answer="I don't know.")
        if call.name == "judge_answer":
            return call.completion(grade="good", comparison="same" if "KGQ2X" in call.text else "different")
        return call.completion(answer="A") if call.name == "answer_options_only" else None

    server.respond = respond
    assert "longest option 25%" in folder.kgqa("run").output
    assert not any("KGQ" in call.text for call in server.calls if call.name == "answer_options_only")
    calls = server.counts()
    assert (calls["write_qa"], calls["grade_qa"], calls["judge_answer"]) == (4, 3, 2)
    assert folder.sql("SELECT reason, detail[:4] FROM dropped") == [("gene or drug not in the evidence", "TP53")]
    [(first,)] = folder.sql("""SELECT avg(("right" = 'A')::INT) FROM mcq_items""")
    query = "SELECT n, abstained, most_similar, options_only, accuracy FROM benchmark_scores ORDER BY format"
    mcq, open_ended = folder.sql(query)
    assert mcq[:4] == (3, 0, 0.25, first)
    assert open_ended == (3, 1, None, None, 1 / 3)
