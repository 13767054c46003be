"""Workers on Celery, with real Redis and PostgreSQL."""

import shutil
import time

import pytest

from kgqa_dagster_tests.deployment import Deployment, cluster_services, kill, use_cluster, wait_for, worker
from kgqa_dagster_tests.projects import Folder

pytestmark = pytest.mark.full


@pytest.fixture
def services(monkeypatch):
    with cluster_services() as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield


def test_two_workers_finish_a_backfill_while_one_is_killed(tmp_path, server, services):
    relations = ["indication", "off-label use", "drug_protein"]
    folder = Folder(tmp_path / "project", server.url, edges=2, relations=relations)
    use_cluster(folder)
    server.latency = 0.3
    with Deployment(folder) as ui, worker(folder, 1) as doomed, worker(folder, 1):
        ui.backfill(relations, job="dataset")
        wait_for(lambda: server.calls and ui.count("STARTED") == 2)
        kill(doomed)
        server.latency = 0
        wait_for(lambda: ui.count("SUCCESS") == 3, 300, pause=1)
        assert ui.count("FAILURE") == 1
    assert "Traceback" not in (folder.root / "ui.log").read_text()
    assert folder.sql("SELECT count(*), count(DISTINCT relation) FROM qa_dataset") == [(6, 3)]
    repeated = len(server.calls) - len({call.text for call in server.calls})
    [(paid, lost)] = folder.sql("SELECT sum(calls), sum(lost_calls) FROM spending")
    assert paid + repeated == len(server.calls)
    assert repeated <= lost <= 2  # only what the killed worker had in flight
    assert not (folder.root / "state/ledger.sqlite").exists()


def test_a_postgresql_ledger_holds_the_budget_and_sends_each_request_once(tmp_path, server, services):
    folders = [Folder(tmp_path / name, server.url, edges=40) for name in "ab"]
    (tmp_path / "b/state").symlink_to(tmp_path / "a/state")
    (tmp_path / "a/state").mkdir()
    server.latency = 0.05

    def run_both(budget):
        for folder in folders:
            priced = {"price": {"input": 100, "output": 100}, "max_tokens": 100}
            folder.configure(ledger_url_env="KGQA_LEDGER_URL", budget_usd=budget, models={"main": priced})
        runs = [folder.start("run", "--select", "classified_abstracts", stderr=None) for folder in folders]
        return [run.wait(120) for run in runs]

    assert run_both(0.5) == [1, 1]
    assert 0 < len(server.calls) < 40
    assert 0 < folders[0].sql("SELECT sum(cost_usd) FROM spending")[0][0] <= 0.5
    assert run_both(50) == [0, 0]
    assert server.counts() == {"classify": 40}


def test_a_project_that_moves_to_postgresql_keeps_its_replies_and_spending(folder, server, services):
    folder.kgqa("run", "--select", "entities")
    spent = folder.sql("FROM spending")
    assert server.counts()
    folder.configure(ledger_url_env="KGQA_LEDGER_URL")
    shutil.rmtree(folder.root / "data")
    folder.kgqa("run", "--select", "entities")
    assert not server.calls
    assert folder.sql("FROM spending") == spent


def test_runs_on_a_postgresql_ledger_share_a_rate_limit(tmp_path, server, services):
    relations, times = ["indication", "drug_protein"], []
    folder = Folder(tmp_path / "project", server.url, edges=15, relations=relations)
    folder.configure(ledger_url_env="KGQA_LEDGER_URL", models={"main": {"requests_per_minute": 300}})
    server.respond = lambda call: times.append(time.monotonic())
    runs = [folder.start("run", "--select", "classified_abstracts", "--relation", one) for one in relations]
    assert [run.wait(120) for run in runs] == [0, 0]
    assert len(times) == 30
    assert times[-1] - times[0] > 5
