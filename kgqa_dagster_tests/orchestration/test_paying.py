"""The budget and the ledger under faults, kills and concurrent runs."""

from collections import Counter

import pytest
from aiohttp import web

from kgqa_dagster.orchestration.steps import MAIN_CHAIN
from kgqa_dagster_tests.llm.calling import set_model, spent, wait_until
from kgqa_dagster_tests.model_server import completion, error
from kgqa_dagster_tests.projects import Folder

CLASSIFY = ("run", "--select", "classified_abstracts")
SOON = {"retry-after-ms": "1"}
FAULTS = [
    lambda: completion(None, refusal="I cannot help with that."),
    lambda: completion('{"cut', "length"),
    lambda: completion("Not JSON."),
    lambda: completion(None, "content_filter"),
    lambda: web.json_response({"error": {"message": "Upstream failed"}}, headers=SOON),
    lambda: web.json_response(completion("", "error"), headers=SOON),
    lambda: web.Response(text="<html>", headers=SOON),
    lambda: error(400, "Filtered", code="content_filter"),
    lambda: error(503, "Overloaded", SOON),
    lambda: error(429, "Slow down", SOON, code="rate_limit_exceeded"),
]


def test_with_a_fifth_of_replies_faulty_no_row_vanishes_and_the_next_run_retries(tmp_path, server):
    folder = Folder(tmp_path, server.url, edges=120)
    server.respond = lambda call: FAULTS[call.hash // 5 % len(FAULTS)]() if call.hash % 5 == 0 else None
    assert "rows to retry" in folder.kgqa("run", exit_code=1).output
    for step in (step for step in MAIN_CHAIN if step.accounts_for):
        column, source = step.accounts_for, next(iter(step.inputs))
        kept = f"SELECT {column} FROM {step.name} UNION SELECT id FROM dropped WHERE asset = '{step.name}'"
        assert folder.sql(f"SELECT {column} FROM {source} EXCEPT ({kept})") == []
    reasons = dict(folder.sql("SELECT reason, count(*) FROM dropped WHERE asset = 'classified_abstracts' GROUP BY 1"))
    assert reasons.keys() >= {"refused", "call failed"}
    assert folder.plan()["steps"][0]["reason"] == "incomplete: rows to retry"

    server.respond = lambda call: None
    server.counts()
    folder.kgqa("run")
    assert server.counts()["classify"] == reasons["call failed"] + reasons.get("request rejected", 0)


def test_a_step_where_most_calls_fail_stores_nothing(folder, server):
    server.respond = lambda call: None if "KGQ0X" in call.text else completion("Not JSON.")
    assert "3 of 4 `classify` calls" in folder.kgqa(*CLASSIFY, exit_code=1).output
    assert folder.plan()["steps"][0]["reason"] == "never made"


def test_the_budget_stops_the_run_with_the_amount_needed_and_raising_it_resumes(folder, server):
    set_model(folder, price={"input": 100, "output": 100}, max_tokens=200)
    folder.configure(budget_usd=0.3)
    assert "Finishing the whole run needs about $" in folder.kgqa("run", exit_code=1).output
    assert 0 < spent(folder) <= 0.3
    folder.configure(budget_usd=100)
    folder.kgqa("run")
    assert max(Counter(call.text for call in server.calls).values()) == 1


def test_four_concurrent_runs_never_spend_past_the_budget(tmp_path, server):
    relations = ["a", "b", "c", "d"]
    folder = Folder(tmp_path, server.url, edges=50, relations=relations)
    set_model(folder, price={"input": 0, "output": 100}, max_tokens=100)
    folder.configure(budget_usd=0.605)
    server.latency = 0.05
    server.respond = lambda call: call.completion() | {"usage": {"prompt_tokens": 9, "completion_tokens": 100}}
    runs = [folder.start(*CLASSIFY, "--relation", relation) for relation in relations]
    assert sum(run.wait(200) for run in runs) >= 3
    assert len(server.calls) == 60  # at a cent each
    assert spent(folder) == pytest.approx(0.6)


def test_two_runs_on_one_partition_send_each_request_once(tmp_path, server):
    folder = Folder(tmp_path, server.url, edges=40)
    server.latency = 0.3
    runs = [folder.start("run", "--select", "entities") for _ in range(2)]
    assert [run.wait(200) for run in runs] == [0, 0]
    assert server.counts() == {"classify": 40, "extract_entities": 40}


def test_after_kills_only_calls_in_flight_are_repeated_and_the_tables_are_the_same(tmp_path, server):
    unbroken, broken = (Folder(tmp_path / name, server.url, edges=40) for name in ("unbroken", "broken"))
    unbroken.kgqa("run")
    total = server.counts().total()
    set_model(broken, max_concurrency=8)
    for point in (20, total // 2):
        process = broken.start("run")
        wait_until(lambda: len(server.calls) >= point)  # noqa: B023
        process.kill()
        process.wait()
    broken.kgqa("run")
    assert total <= len(server.calls) <= total + 2 * 8
    assert spent(broken, "calls") + spent(broken, "lost_calls") >= len(server.calls)
    for table in [*(step.name for step in MAIN_CHAIN if step.partitions), "dropped"]:
        query = f"SELECT * FROM {table} ORDER BY ALL"
        assert broken.sql(query) == unbroken.sql(query)
