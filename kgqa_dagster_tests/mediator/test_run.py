"""`kgqa augment run` and the assets, through the command line."""

import json
import re
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from itertools import islice

import pytest

from kgqa_dagster_tests.eutils_server import EutilsServer
from kgqa_dagster_tests.mediator.tables import EXTERNAL, LOCAL, drug, read, write, write_tables
from kgqa_dagster_tests.model_server import error
from kgqa_dagster_tests.projects import word

ROWS = 12


def configure(folder, **source):
    folder.configure(augmentation={"sources": {"drugs": {"table": "local.csv", "records": "external.csv"} | source}})


@pytest.fixture
def project(folder):
    write_tables(folder.root, ROWS)
    configure(folder)
    return folder


def run(folder, *words, **options):
    folder.kgqa("augment", "run", *words, **options)
    return read(folder.root / "data/augmented/drugs.csv")


def statuses(rows):
    return Counter(row["match_status"] for row in rows)


def by_ingredient(call):
    """A judge that picks the result with the row's ingredient."""
    ingredient = re.search(r"ingredient: (\w+)", call.text)[1]
    found = re.search(rf"^\[(\d+)\] .*{ingredient}", call.text, flags=re.MULTILINE)
    return call.completion(match=int(found[1]) if found else 0)


def test_only_known_matches_are_confirmed_and_the_trained_policy_serves_new_rows(project):
    write(project.root / "matches.csv", ["Local ID", "External ID"], [[f"L{i}", f"E{i}"] for i in range(8)])
    configure(project, matches="matches.csv", terms=1, attempts=8)
    rows = run(project)
    assert list(rows[0]) == [*LOCAL, "confirmed", "match_status", "query", *(f"match_{name}" for name in EXTERNAL)]
    assert [row["confirmed"] for row in rows] == ["true"] * 8 + ["false"] * 4
    assert [(row["match_id"], row["query"]) for row in rows] == [(f"E{i}", drug(i)[-1]) for i in range(ROWS)]

    write(project.root / "local.csv", LOCAL, map(drug, range(8, ROWS)))
    configure(project, matches=None, feedback="person")
    assert run(project, "--no-ask") == rows[8:]


def test_a_person_can_stop_and_resume_and_is_asked_nothing_twice(project):
    configure(project, terms=8, shown=20, attempts=1)
    first = run(project, input="1\nmaybe\nn\ns\nq\n")
    assert statuses(first) == {"confirmed": 1, "not found": 1, "unconfirmed": ROWS - 2}
    assert [row["match_id"] for row in first if row["match_status"] == "not found"] == [""]
    assert run(project, input="") == first

    resumed = project.kgqa("augment", "run", input="1\n" * ROWS)
    assert resumed.output.count("Number of the match") == ROWS - 2
    assert "11 confirmed, 0 unconfirmed, 1 not found" in resumed.output


def test_answers_survive_a_kill_and_a_second_run_is_refused_meanwhile(project):
    configure(project, terms=8, attempts=1)
    with project.start("augment", "run", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdin.write("1\n1\n")
            process.stdin.flush()
            first_hits = (line for line in process.stdout if line.startswith("  [1]"))
            assert len(list(islice(first_hits, 3))) == 3
            assert "Another run" in project.kgqa("augment", "run", exit_code=1).output
        finally:
            process.kill()
    assert statuses(run(project, "--no-ask")) == {"confirmed": 2, "unconfirmed": ROWS - 2}


@pytest.mark.parametrize(("header", "row", "name"), [(LOCAL, drug(3), "L3"), (LOCAL[1:], drug(3)[1:], "1")])
def test_a_wrong_answer_can_be_taken_back(project, header, row, name):
    write(project.root / "local.csv", header, [row])
    configure(project, terms=8, attempts=1)
    assert statuses(run(project, input="1\n")) == {"confirmed": 1}
    assert "has no row with the" in project.kgqa("augment", "run", "--forget", "2", exit_code=1).output
    assert statuses(run(project, "--forget", name, input="n\n")) == {"not found": 1}
    assert statuses(run(project, "--forget", name, input="1\n")) == {"confirmed": 1}


def test_known_matches_that_name_nothing_are_counted(project):
    write(project.root / "matches.csv", ["local_id", "external_id"], [["L1", "E1"]] * 2 + [["L2", "e2"], ["x", "E3"]])
    configure(project, matches="matches.csv")
    assert "2 known matches were left out" in project.kgqa("augment", "run").output


def test_another_id_column_does_not_shift_stored_records(project):
    configure(project, terms=8)
    run(project, input="s\n" * ROWS)
    configure(project, records_id="name")
    pairs = {(row["match_id"], row["match_id_2"]) for row in run(project, "--no-ask") if row["match_id"]}
    assert pairs
    assert pairs <= {(drug(i)[-1], f"E{i}") for i in range(ROWS)}


@pytest.mark.parametrize("header", [LOCAL, LOCAL[1:]])
def test_answers_survive_moved_and_empty_columns(project, header):
    write(project.root / "local.csv", header, [drug(i)[-len(header) :] for i in range(ROWS)])
    configure(project, terms=8, attempts=1)
    before = run(project, input="1\n" * ROWS)
    for path in (project.root / "local.csv", project.root / "external.csv"):
        rows = read(path)
        write(path, [*reversed(rows[0]), "todo"], ([*reversed(row.values()), ""] for row in rows))
    assert run(project, "--no-ask") == [row | {"todo": "", "match_todo": ""} for row in before]


def test_an_accent_stored_apart_from_its_letter_is_part_of_the_word(project):
    write(project.root / "local.csv", ["name"], [["Me\u0301ne\u0301trier"]])
    write(project.root / "external.csv", ["id", "name"], [["a", "trier"], ["b", "Menetrier disease"]])
    assert [(row["query"], row["match_id"]) for row in run(project, "--no-ask")] == [("Ménétrier", "b")]


def test_tables_saved_another_way_give_the_same_result_and_cost_nothing(project, server):
    server.respond = by_ingredient
    configure(project, feedback="judge", terms=8)
    clean = run(project)
    server.counts()
    for path in (project.root / "local.csv", project.root / "external.csv"):
        header, *lines = path.read_text().replace(",", ";").splitlines()
        path.write_text("\r\n".join(["Export of May;;;", "", header, ";;;", *lines]), encoding="utf-8-sig")
    assert run(project) == clean
    assert not server.calls


def test_answers_make_the_asset_stale_and_outrank_a_judge(project, server):
    configure(project, terms=8)
    project.kgqa("run", "--select", "augmentation")
    assert project.sql("SELECT count(*), bool_or(confirmed) FROM augmented_rows") == [(ROWS, False)]
    run(project, input="1\nq\n")
    assert project.plan("--select", "augmentation")["steps"]

    server.respond = lambda call: call.completion(match=0)
    configure(project, feedback="judge", attempts=1)
    assert statuses(run(project)) == {"confirmed": 1, "not found": ROWS - 1}
    assert len(server.calls) == ROWS - 1


def test_an_edited_record_needs_confirming_again(project):
    configure(project, terms=8)
    (confirmed,) = (row for row in run(project, input="1\nq\n") if row["confirmed"] == "true")
    records = [list(record.values()) for record in read(project.root / "external.csv")]
    records[int(confirmed["match_id"][1:])][-1] += " new"
    write(project.root / "external.csv", EXTERNAL, records)
    assert statuses(run(project, "--no-ask")) == {"unconfirmed": ROWS}


def test_the_judge_is_paid_once_whatever_is_deleted_or_added(project, server):
    server.respond = by_ingredient
    configure(project, feedback="judge", terms=6, synonyms={"name": "Brand", "columns": ["name", "synonyms"]})
    assert project.plan("--select", "augmentation")["calls"] > 0
    assert not (project.root / "state/mediator").exists()

    project.kgqa("run", "--select", "augmentation")
    found = project.sql("SELECT * FROM augmented_rows")
    right = "SELECT count(*) FROM augmented_rows WHERE confirmed_by = 'judge' AND row_id[2:] = record_id[2:]"
    assert project.sql(right) == [(ROWS,)]
    names = project.sql(f"SELECT synonym FROM augmented_synonyms WHERE name = '{drug(3)[1]}'")
    assert {name for (name,) in names} == {drug(3)[-1], "KQ-3", f"anti {word(3)}"}
    assert server.counts()["judge_match"] >= ROWS
    assert project.plan("--select", "augmentation")["steps"] == []

    shutil.rmtree(project.root / "data")
    project.kgqa("run", "--select", "augmentation")
    assert project.sql("SELECT * FROM augmented_rows") == found
    next((project.root / "state/mediator/drugs").glob("lookahead-*.json")).unlink()
    write(project.root / "local.csv", LOCAL, map(drug, range(ROWS + 1)))
    assert statuses(run(project))["confirmed"] == ROWS
    assert all(drug(ROWS)[1] in call.text for call in server.calls)

    project.edit_prompt("judge_match", "Be strict.")
    assert "settings changed" in project.plan("--select", "augmentation")["steps"][0]["reason"]


def test_a_failed_or_senseless_verdict_confirms_and_rejects_nothing(project, server):
    def respond(call):
        if drug(0)[1] in call.text:
            return error(400, "too long")
        return call.completion(match=20) if drug(1)[1] in call.text else by_ingredient(call)

    server.respond = respond
    configure(project, feedback="judge", terms=8)
    assert [row["match_status"] for row in run(project)] == ["unconfirmed"] * 2 + ["confirmed"] * (ROWS - 2)


def test_feedback_can_be_limited_to_some_rows(project, server):
    server.respond = by_ingredient
    configure(project, feedback="judge", terms=8, max_feedback_rows=5)
    assert statuses(run(project)) == {"confirmed": 5, "unconfirmed": ROWS - 5}
    write(project.root / "local.csv", LOCAL, map(drug, range(40)))
    server.counts()
    assert statuses(run(project))["confirmed"] == 5
    assert not server.calls


def test_confirmed_synonyms_let_a_brand_name_find_papers_on_the_generic_name(project):
    write(project.root / "local.csv", ["id", "name", "class"], [["1", "Humira", "TNF blocker"], ["2", "Zor", "statin"]])
    write(project.root / "external.csv", ["id", "name", "about"], [["a", "adalimumab", "TNF"], ["b", "zz", "statin"]])
    write(project.root / "matches.csv", ["local_id", "external_id"], [["1", "a"]])
    configure(project, matches="matches.csv", synonyms={"columns": ["name"]})
    run(project, "--synonyms", project.root / "names.tsv")
    assert read(project.root / "names.tsv") == [{"name": "Humira", "synonym": "adalimumab"}]

    graph = project.root / "kg.csv"
    graph.write_text(graph.read_text().replace(f"{word(0)}nib", "Humira"))
    paper = {"pmid": "7", "title": "A trial", "abstract": "High KGQ0X predicted remission on adalimumab."}
    (project.root / "abstracts.jsonl").write_text(json.dumps(paper))
    project.configure(literature={"synonyms": ["names.tsv"]})
    project.kgqa("run", "--select", "abstracts")
    assert project.sql("SELECT pmid FROM abstracts") == [("7",)]


def test_pubmed_is_searched_with_plain_words_and_only_once(project, server):
    server.respond = by_ingredient
    write(project.root / "local.csv", ["ingredient", "note"], [[drug(i)[-1], 'NOT "x"[au]'] for i in range(3)])
    papers = [{"pmid": str(10 + i), "title": f"On {drug(i)[-1]}", "abstract": "It works."} for i in range(3)]
    with EutilsServer(papers) as pubmed:
        project.configure(literature=pubmed.settings)
        configure(project, records=None, pubmed=True, feedback="judge")
        assert project.plan("--select", "augmentation")["calls"] == 3
        assert not pubmed.requests
        rows = run(project)
        assert [(row["match_id"], row["confirmed"]) for row in rows] == [(str(10 + i), "true") for i in range(3)]
        queries = [request["term"] for request in pubmed.requests if "term" in request]
        assert all(re.fullmatch(r'"\w+"\[tiab]', part) for query in queries for part in query.split(" OR "))
        pubmed.requests.clear()
        assert run(project) == rows
        assert not pubmed.requests


def test_text_is_not_written_as_a_formula_and_no_column_is_lost(project):
    write(project.root / "local.csv", ["query", "=sum", "dose"], [["fox", "@cmd", "-1.5"]])
    write(project.root / "external.csv", ["id", "name"], [["+A1", "=fox()"]])
    (row,) = run(project, "--no-ask")
    assert (row["query"], row["'=sum"], row["dose"]) == ("fox", "'@cmd", "-1.5")
    assert (row["match_id"], row["match_name"]) == ("'+A1", "'=fox()")
    assert "fox" in row["query_2"]


def test_mistakes_are_named_before_anything_is_paid_or_overwritten(project, server):
    def refusal(*words):
        return project.kgqa("augment", "run", *words, exit_code=1).output

    configure(project, feedback="judge")
    assert "already an input" in refusal("--out", project.root / "local.csv")
    assert "ends in .csv or .tsv" in refusal("--out", project.root / "out.xlsx")
    assert "which has: drugs" in refusal("genes")
    assert "--synonyms needs" in refusal("--synonyms", project.root / "names.tsv")
    configure(project, synonyms={"name": "brand", "columns": ["aliases"]})
    assert "has no column `aliases`" in refusal()
    configure(project, pubmed=True)
    assert "either `records: FILE` or `pubmed: true`" in refusal()
    assert not server.calls


def test_state_from_a_later_release_is_refused(project):
    configure(project, matches="matches.csv")
    run(project)
    state = project.root / "state/mediator/drugs"
    (policy,) = state.glob("*.json")
    policy.write_text(json.dumps({"format": 2}))
    assert "later release" in project.kgqa("augment", "run", exit_code=1).output
    policy.unlink()
    with closing(sqlite3.connect(state / "journal.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    assert "later release" in project.kgqa("augment", "run", exit_code=1).output
