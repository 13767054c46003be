from concurrent.futures import ThreadPoolExecutor

import pytest

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.llm import batch_results, batches
from kgqa_dagster.llm.caller import Caller
from kgqa_dagster_tests.batch_server import BatchServer
from kgqa_dagster_tests.llm.calling import ECHO, Echo, ask, set_model, spent, wait_until


@pytest.fixture
def server():
    with BatchServer() as running:
        yield running


@pytest.fixture(autouse=True)
def batch_mode(folder):
    set_model(folder, batch=True, price={"input": 2, "output": 10})


def test_batches_are_split_joined_by_id_and_cost_half(folder, server, monkeypatch):
    monkeypatch.setattr(batches, "MAX_REQUESTS", 4)
    replies = ask(folder, 10)
    assert server.batched == [4, 4, 2]
    assert replies == [Echo(**call.reply()) for call in sorted(server.calls, key=lambda call: call.text)]
    assert spent(folder) == pytest.approx((spent(folder, "input_tokens") + 5 * spent(folder, "output_tokens")) / 1e6)


def test_an_expired_batch_keeps_its_results_and_only_the_rest_is_submitted_again(folder, server):
    server.ending = lambda requests: ("expired", 7) if len(requests) == 10 else ("completed", 3)
    assert all(isinstance(reply, Echo) for reply in ask(folder, 10))
    assert server.batched == [10, 3]


def test_a_batch_whose_creation_was_not_confirmed_is_found_again(folder, server):
    server.lose_next_creation = True
    assert all(isinstance(reply, Echo) for reply in ask(folder, 5))
    assert server.batched == [5]


def test_a_full_queue_makes_batches_smaller(folder, server):
    server.ending = lambda requests: ("failed", 0) if len(requests) > 4 else ("completed", 4)
    assert all(isinstance(reply, Echo) for reply in ask(folder, 8))
    assert server.batched == [8, 4, 4]


def test_a_batch_holds_only_what_the_budget_covers_at_worst(folder, server):
    folder.configure(budget_usd=0.07)  # the worst case of a request is a little over $0.02
    ask(folder, 5)
    assert server.batched == [3, 2]
    folder.configure(budget_usd=0.01)
    with pytest.raises(KgqaError, match="budget is reached"):
        ask(folder, 6)


@pytest.mark.parametrize("still_batch", [True, False])
def test_a_run_after_a_kill_reattaches(folder, server, still_batch):
    server.held = True
    process = folder.start("run", "--select", "classified_abstracts")
    wait_until(lambda: server.batched)
    process.kill()
    process.wait()
    server.held = False
    set_model(folder, batch=still_batch)
    assert folder.plan("--select", "classified_abstracts")["calls"] == 0
    folder.kgqa("run", "--select", "classified_abstracts")
    assert (server.batched, len(server.calls)) == ([4], 4)
    assert folder.sql("SELECT count(*) FROM classified_abstracts") == [(4,)]


def test_partitions_side_by_side_each_hear_of_their_own_full_queue(folder, server):
    ask(folder, 1)
    server.ending = lambda requests: ("failed", 0) if len(requests) > 4 else ("completed", 4)
    with ThreadPoolExecutor(3) as pool:
        rows = {name: [{"text": f"{name} {i}"} for i in range(8)] for name in "ab"}
        list(pool.map(lambda name: Caller(folder.project, name).ask(ECHO, rows[name]), rows))
    assert sorted(server.batched) == [1, 4, 4, 4, 4, 8, 8]


def test_a_batch_that_the_provider_no_longer_knows_is_charged_and_blocks_nothing(folder, server, monkeypatch):
    monkeypatch.setattr(batch_results, "LISTING_DELAY_SECONDS", 0)
    server.held = True
    with ThreadPoolExecutor(1) as pool:
        replies = pool.submit(ask, folder, 2)
        wait_until(lambda: server.batched)
        server.batches["batch-0"] = None
        server.held = False
        assert all(isinstance(reply, Echo) for reply in replies.result())
    assert spent(folder, "lost_calls") == 2
