"""The schedule, the sensors and the jobs, on a real Dagster instance but without its daemon."""

import os
import shutil
from collections import Counter

import dagster as dg
import duckdb
import pytest

from kgqa_dagster.orchestration.build import build_definitions
from kgqa_dagster.orchestration.home import open_instance
from kgqa_dagster.orchestration.recovery import alive, recover
from kgqa_dagster.orchestration.runner import QUIET
from kgqa_dagster.orchestration.steps import STEPS
from kgqa_dagster_tests.literature.steps import write_xml
from kgqa_dagster_tests.model_server import ModelServer, error
from kgqa_dagster_tests.projects import Folder, write_inputs

RELATIONS = ["drug_protein", "off-label use"]


class Daemon:
    """Definitions loaded once, as in a code server. Each run loads its own, as a run's process does."""

    def __init__(self, folder, instance):
        self.folder, self.instance, self.cursors = folder, instance, {}
        self.definitions = build_definitions(folder.root)

    def schedule(self):
        context = dg.build_schedule_context(self.instance, repository_def=self.definitions.get_repository_def())
        return self.definitions.resolve_schedule_def("nightly_update").evaluate_tick(context)

    def sensor(self, name):
        context = dg.build_sensor_context(self.instance, self.cursors.get(name), definitions=self.definitions)
        tick = self.definitions.resolve_sensor_def(name).evaluate_tick(context)
        self.cursors[name] = tick.cursor
        return tick

    def launch(self, job, config=None, **options):
        job = build_definitions(self.folder.root).resolve_job_def(job)
        config = QUIET | {"ops": {"small_trial": {"config": config}}} if config else QUIET
        return job.execute_in_process(config, self.instance, raise_on_error=False, **options)

    def carry_out(self, tick):
        return [
            self.launch("benchmark", asset_selection=one.asset_selection, tags=one.tags).success
            for one in tick.run_requests
        ]

    def marked(self):
        """The assets whose check `up_to_date` Dagster shows as failed, with the reasons."""
        keys = [dg.AssetCheckKey(dg.AssetKey(name), "up_to_date") for name in STEPS]
        latest = self.instance.event_log_storage.get_latest_asset_check_execution_by_key(keys)
        results = [record.evaluation for record in latest.values()]
        return {one.asset_key.path[0]: one.description for one in results if not one.passed}

    def pretend(self, status, **tags):
        run = dg.DagsterRun("benchmark", status=status, tags=tags)
        return self.instance.add_run(run).run_id


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A project whose first relation is up to date."""
    with ModelServer() as server:
        folder = Folder(tmp_path_factory.mktemp("made"), server.url, edges=3, relations=RELATIONS)
        folder.configure(graph={"relations": RELATIONS[:1]}, models={"main": {"identity": "fake"}})
        folder.kgqa("run")
    return folder


@pytest.fixture
def daemon(made, folder, server):
    shutil.copytree(made.root, folder.root, dirs_exist_ok=True)
    folder.configure(models={"main": {"identity": "fake"}})
    with open_instance(folder.project) as instance:
        yield Daemon(folder, instance)


def test_the_definitions_load_with_spending_automation_stopped(daemon):
    definitions = daemon.definitions
    dg.Definitions.validate_loadable(definitions)
    assert {job.name for job in definitions.jobs} == {"dataset", "benchmark", "ablation", "refresh", "trial"}
    assert {one.name: one.default_status.name for one in (*definitions.schedules, *definitions.sensors)} == {
        "nightly_update": "STOPPED",
        "on_edit": "STOPPED",
        "show_status": "RUNNING",
        "recover_runs": "RUNNING",
    }
    graph = definitions.resolve_asset_graph()
    chain = "primekg_edges abstracts classified_abstracts entities summaries summary_grades qa_pairs grades qa_dataset"
    keys = [dg.AssetKey(name) for name in chain.split()]
    assert all(keys[i] in graph.get(key).parent_keys for i, key in enumerate(keys[1:]))
    assert not daemon.instance.telemetry_enabled


def test_a_tick_pays_only_for_a_new_file_and_then_launches_nothing(daemon, folder, server):
    write_xml(folder.root / "pubmed/pubmed26n0001.xml.gz", [{"pmid": 8, "abstract": "Nothing was found."}])
    folder.configure(graph={"relations": RELATIONS}, literature={"paths": ["abstracts.jsonl", "pubmed"]})
    assert daemon.carry_out(daemon.schedule()) == [True, True]
    assert daemon.schedule().skip_message == "Everything is up to date."
    server.counts()
    text = "Patients gave blood. High KGQ0X predicted a relapse on babebibonib."
    write_xml(folder.root / "pubmed/pubmed26n0002.xml.gz", [{"pmid": 9, "title": "A new study", "abstract": text}])
    assert daemon.carry_out(daemon.schedule()) == [True, True]
    assert all("A new study" in call.text for call in server.calls if call.name in ("classify", "summarize"))
    assert not [call for call in server.calls if "KGQ10000" in call.text]  # the other relation's genes
    assert server.counts()["classify"] == 1
    assert folder.sql("SELECT count(*) FROM abstracts") == [(7,)]
    assert not daemon.schedule().run_requests


def test_relations_are_added_and_removed_without_loading_the_definitions_again(daemon, folder, server):
    folder.configure(graph={"relations": RELATIONS})
    tick = daemon.schedule()
    assert [one.tags["dagster/partition"] for one in tick.run_requests] == ["off-label use"]
    assert daemon.carry_out(tick) == [True]
    assert server.counts()["classify"] == 3
    folder.configure(graph={"relations": RELATIONS[1:]})
    daemon.sensor("show_status")
    assert folder.sql("SELECT DISTINCT relation FROM qa_dataset") == [("off-label use",)]
    assert all(daemon.carry_out(daemon.schedule()))
    assert not server.calls
    assert not daemon.schedule().run_requests


def test_the_sensor_waits_for_editing_and_running_work_and_gives_up_after_three_retries(daemon, folder, server):
    write_inputs(folder.root, 3, RELATIONS, padding=1)
    daemon.sensor("on_edit")
    assert "left to the schedule" in daemon.sensor("on_edit").skip_message
    write_inputs(folder.root, 3, RELATIONS)

    folder.edit_prompt("judge_answer", "Be strict.")
    assert "editing" in daemon.sensor("on_edit").skip_message
    running = daemon.pretend(dg.DagsterRunStatus.STARTED, **{"dagster/partition": "drug_protein"})
    assert "already at work" in daemon.sensor("on_edit").skip_message
    daemon.instance.delete_run(running)

    server.respond = lambda call: error(401, "bad key")
    assert [daemon.carry_out(daemon.sensor("on_edit")) for _ in range(5)] == [[False]] * 4 + [[]]
    assert "failed 4 times" in daemon.schedule().skip_message
    folder.configure(budget_usd=6)
    [request] = daemon.schedule().run_requests
    assert {key.path[0] for key in request.asset_selection} - {"report"} == {"verdicts", "benchmark_scores"}


def test_an_edit_shows_as_stale_and_refresh_makes_exactly_that(daemon, folder, server):
    def news():
        events = daemon.sensor("show_status").asset_events
        return daemon.marked(), {one.asset_key.path[0]: one.metadata for one in events}

    assert news()[0] == {}
    assert news() == ({}, {})
    folder.edit_prompt("judge_answer", "Be kind.")
    assert news()[0]
    (folder.root / "prompts/judge_answer.md").unlink()
    assert not news()[0]
    folder.edit_prompt("judge_answer", "Be strict.")
    marks, shown = news()
    assert (marks["verdicts"], marks["benchmark_scores"]) == ("prompt judge_answer changed", "verdicts is stale")
    assert shown["stale_partitions"]["count"].value == len(marks) <= 3
    assert news() == (marks, {})
    assert daemon.instance.get_runs_count(dg.RunsFilter(job_name="mark_stale")) == 3

    assert daemon.launch("refresh").success
    assert server.counts() == {"judge_answer": 3}
    marks, shown = news()
    assert not marks
    rows = [record.data for record in shown["spending"]["spending"].records]
    assert [(row["model"], row["calls"]) for row in rows if row["prompt"] == "judge_answer"] == [("main", "3")] * 2


def test_the_report_waits_for_the_last_partition_without_failing_the_run(daemon, folder):
    folder.configure(graph={"relations": RELATIONS})
    assert daemon.launch("benchmark", partition_key="drug_protein", asset_selection=[dg.AssetKey("report")]).success
    assert "last partition" in daemon.marked()["report"]


def test_materializing_an_up_to_date_asset_shows_its_rows_and_prompt_and_no_calls(daemon, server):
    result = daemon.launch("dataset", partition_key="drug_protein", asset_selection=[dg.AssetKey("entities")])
    shown = {name: one.value for name, one in result.asset_materializations_for_node("entities")[0].metadata.items()}
    assert (shown["calls"], shown["cost_usd"], shown["ledger_hits"], server.calls) == (0, 0, 3, [])
    assert shown["funnel"] == "primekg_edges 3 → abstracts 3 → classified_abstracts 3 → entities 3"
    assert "KGQ0X" in shown["preview"]
    assert "{{ passage }}" in shown["prompt extract_entities"]


def test_a_trial_leaves_the_full_tables_alone_and_the_full_run_reuses_its_replies(daemon, folder, server):
    def pointers():
        return {path: path.read_bytes() for path in folder.root.glob("data/pointers/*/*.json")}

    folder.edit_prompt("classify", "Think twice.")
    before = {path: content for path, content in pointers().items() if path.parent.name != "spending"}
    assert daemon.launch("trial", {"max_edges": 1, "select": "entities"}).success
    assert server.counts() == {"classify": 1}
    assert pointers().items() >= before.items()
    with duckdb.connect(folder.root / "data/trial/kgqa.duckdb", read_only=True) as db:
        assert db.sql("SELECT count(*) FROM entities JOIN articles USING (pmid)").fetchall() == [(1,)]
    assert not (folder.root / "data/trial/tables/articles").exists()
    assert folder.plan("--select", "entities")["steps"][0]["calls"] == 2


def test_only_a_run_whose_process_is_gone_is_failed_for_retry(daemon, folder):
    living, dead = (daemon.pretend(dg.DagsterRunStatus.STARTED) for _ in range(2))
    with alive(folder.root, living):
        (folder.root / f"state/locks/{dead}.run").touch()
        for path in folder.root.glob("state/locks/*.run"):
            os.utime(path, (0, 0))
        assert recover(daemon.instance, folder.root) == [dead]
    assert daemon.instance.get_run_by_id(dead).tags["dagster/will_retry"] == "true"
    assert Counter(run.status.name for run in daemon.instance.get_runs(limit=2)) == {"STARTED": 1, "FAILURE": 1}


def test_clean_frees_a_removed_relation_and_leaves_state_alone(daemon, folder, server):
    folder.configure(graph={"relations": RELATIONS[1:]})
    folder.kgqa("run", "--select", "primekg_edges")
    state = sorted(folder.root.glob("state/**/*"))
    assert "Freed 0 bytes" in folder.kgqa("clean").output
    assert "Freed 0 bytes" not in folder.kgqa("clean", "--keep-hours", "0").output
    assert not list(folder.root.glob("data/tables/qa_dataset/*"))
    assert sorted(folder.root.glob("state/**/*")) == state
    assert folder.sql("SELECT count(*) FROM primekg_edges") == [(3,)]
