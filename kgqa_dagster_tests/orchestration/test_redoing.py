"""After each kind of change, the server sees only the calls that changed, and `plan` said how many."""

import shutil

import pytest

from kgqa_dagster_tests.model_server import ModelServer, completion
from kgqa_dagster_tests.projects import write_inputs


@pytest.fixture
def done(folder, server):
    folder.kgqa("run")
    server.counts()
    return folder


def redo(folder, server):
    """The calls of a run by prompt, after checking the plan's first paid step against what that step spent."""
    plan = folder.plan()
    assert not server.calls
    first = next((step for step in plan["steps"] if step["calls"]), None)
    spending = f"SELECT coalesce(sum(calls), 0) FROM spending WHERE asset = '{first and first['asset']}'"
    [(before,)] = folder.sql(spending)
    folder.kgqa("run")
    if first:
        assert first["exact"]
        assert folder.sql(spending) == [(before + first["calls"],)]
    else:
        assert not server.calls
    assert folder.plan()["steps"] == []
    return server.counts()


def test_an_edit_with_the_same_results_costs_nothing_downstream_and_reverting_is_free(done, server):
    done.edit_prompt("classify", "Be strict.")
    assert done.plan()["steps"][0]["reason"] == "prompt classify changed"
    assert redo(done, server) == {"classify": 4}
    shutil.rmtree(done.root / "prompts")
    assert redo(done, server) == {}


def test_only_the_row_whose_result_changed_goes_downstream(done, server):
    done.edit_prompt("summarize", "Be brief.")
    server.respond = lambda call: (
        call.completion(summary="New.") if call.name == "summarize" and "KGQ2X" in call.text else None
    )
    assert redo(done, server) == {"summarize": 4, "grade_summary": 1, "write_qa": 1}


def test_models(done, server):
    done.configure(models={"other": {"model": "gpt-6.1-terra", "base_url": server.url}}, roles={"critic": "other"})
    assert redo(done, server) == {"grade_summary": 4, "grade_qa": 4}
    done.configure(models={"other": {"params": {"temperature": 0.5}}})
    assert redo(done, server) == {"grade_summary": 4, "grade_qa": 4}
    done.configure(benchmark={"models": ["main", "other"]})
    calls = redo(done, server)
    assert calls["answer_open"] == 4
    assert all(name.startswith(("answer_", "judge_")) for name in calls)


def test_reordering_resaving_thresholds_and_pacing_are_free(done, server):
    header, *rows = (done.root / "kg.csv").read_text().splitlines()
    (done.root / "kg.csv").write_text("\r\n".join([header.upper(), *rows[::-1], ""]).replace(",", ";"))
    literature = done.root / "abstracts.jsonl"
    literature.write_text("\n".join(literature.read_text().splitlines()[::-1]))
    done.configure(dataset={"min_grade": "excellent"}, models={"main": {"max_concurrency": 3, "max_tokens": 5000}})
    assert redo(done, server) == {}


def test_a_replaced_file_and_a_higher_cap_pay_only_for_what_is_new(folder, server):
    folder.configure(literature={"max_edges": 6})
    folder.kgqa("run")
    server.counts()
    write_inputs(folder.root, 9)
    assert set(redo(folder, server).values()) == {2}
    folder.configure(literature={"max_edges": 9})
    assert {count for name, count in redo(folder, server).items() if name != "answer_options_only"} == {3}


def test_raising_the_token_limit_redoes_only_truncated_rows(folder, server):
    cut = completion('{"organ', "length")
    server.respond = lambda call: cut if "KGQ1X" in call.text and call.body["max_tokens"] < 5000 else None
    folder.kgqa("run")
    assert folder.sql("SELECT asset, reason FROM dropped") == [("classified_abstracts", "truncated")]
    server.counts()
    folder.configure(models={"main": {"max_tokens": 5000}})
    assert set(redo(folder, server).values()) == {1}


def test_a_server_with_an_identity_can_move(folder):
    folder.configure(models={"main": {"identity": "lab"}})
    folder.kgqa("run", "--select", "entities")
    with ModelServer() as moved:
        folder.configure(models={"main": {"base_url": moved.url}})
        shutil.rmtree(folder.root / "data")
        folder.kgqa("run", "--select", "entities")
        assert not moved.calls


def test_trying_an_edit_leaves_the_tables_and_the_run_reuses_its_replies(done, server):
    done.edit_prompt("classify", "Be strict.")
    server.respond = lambda call: call.completion(biomarker_class="safety") if call.name == "classify" else None
    output = done.kgqa("try", "classify", "-n", 3).output
    assert (output.count("predictive"), output.count("safety"), server.counts()) == (3, 3, {"classify": 3})
    assert done.sql("SELECT DISTINCT biomarker_class FROM classified_abstracts") == [("predictive",)]
    assert redo(done, server)["classify"] == 1
