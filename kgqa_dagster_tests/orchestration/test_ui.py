"""The real UI in Chromium. Screenshots are left in each test's temporary folder."""

import json
import os
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from kgqa_dagster.cli import main
from kgqa_dagster_tests.deployment import Deployment, wait_for
from kgqa_dagster_tests.projects import Folder

pytestmark = pytest.mark.full
JOBS = "/locations/kgqa_dagster.definitions/jobs"
LOOPBACK_ONLY = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-gpu"]


@pytest.fixture
def page():
    """Requests that would leave this machine are stopped, and listed in `page.elsewhere`."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=LOOPBACK_ONLY)
        page = browser.new_page(viewport={"width": 1500, "height": 950})
        page.set_default_timeout(90_000)
        page.elsewhere = []

        def note(request):
            if urlsplit(request.url).hostname not in ("127.0.0.1", None):
                page.elsewhere.append(request.url)

        page.on("request", note)
        yield page
        browser.close()


def test_materialize_edit_a_prompt_and_refresh(tmp_path, server, page):
    folder = Folder(tmp_path / "project", server.url, edges=3, relations=["drug_protein", "off-label use"])
    folder.kgqa("run", "--relation", "drug_protein")
    from_the_command_line = server.counts()

    def see(path, text):
        page.goto(ui.url + path)
        page.get_by_text(text).first.wait_for()
        page.screenshot(path=tmp_path / f"{len(list(tmp_path.glob('*.png')))}.png")

    def succeeded(job):
        runs = wait_for(lambda: [run for run in ui.runs() if run["jobName"] == job and run["endTime"]], pause=1)
        return runs[0]["status"] == "SUCCESS"

    with Deployment(folder) as ui:
        see("/runs", "kgqa_run")
        see(f"{JOBS}/benchmark", "summarization")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_text("Select a partition").click()
        page.get_by_role("menuitem", name="off-label use").click()
        page.get_by_text("Launch runs to materialize").click()
        page.get_by_role("button", name="Launch 1 run").click()
        assert succeeded("benchmark")
        assert server.counts() == from_the_command_line
        see("/assets/qa_pairs?view=partitions&partition=off-label+use", "summary_grades 3 → qa_pairs 3")

        folder.edit_prompt("answer_open", "Be brief.")
        wait_for(lambda: stale(ui, "model_answers") == ["drug_protein", "off-label use"], pause=1)
        assert stale(ui, "qa_dataset") == []
        see("/assets/stale_partitions", "prompt answer_open changed")
        see("/locations/kgqa_dagster.definitions/asset-groups/benchmark", "Passed")

        server.respond = lambda call: call.completion(answer="It is not known.") if call.name == "answer_open" else None
        page.goto(f"{ui.url}{JOBS}/refresh/playground")
        page.get_by_role("button", name="Launch Run").click()
        assert succeeded("refresh")
        assert server.counts() == {"answer_open": 6, "judge_answer": 6}
        wait_for(lambda: stale(ui, "model_answers") == [], pause=1)
        versions = folder.sql("SELECT DISTINCT prompt_version FROM spending WHERE prompt = 'answer_open'")
        assert len(versions) == 2
        for (version,) in versions:
            see("/assets/spending", version)
    assert not page.elsewhere
    assert "Traceback" not in (folder.root / "ui.log").read_text()


def stale(ui, asset):
    query = """query($asset: String!) { assetNodeOrError(assetKey: {path: [$asset]}) { ... on AssetNode {
        assetChecksOrError { ... on AssetChecks { checks {
            name partitionStatuses { ... on AssetCheckDefaultPartitionStatuses { failedPartitions } } } } } } } }"""
    checks = ui.ask(query, asset=asset)["assetNodeOrError"]["assetChecksOrError"]["checks"]
    return sorted(next(one for one in checks if one["name"] == "up_to_date")["partitionStatuses"]["failedPartitions"])


class DagsterDev(Deployment):
    def launch(self, log):
        command = [sys.executable, "-m", "dagster", "dev", "--port", str(self.port)]
        variables = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"}
        return subprocess.Popen(command, cwd=self.folder.root, env=variables, **log)


def test_plain_dagster_dev_shows_the_graph_of_a_new_project_without_telemetry(folder, page):
    CliRunner().invoke(main, ["init", str(folder.root)], catch_exceptions=False)
    with DagsterDev(folder) as ui:
        page.goto(f"{ui.url}/asset-groups")
        page.get_by_text("summarization").first.wait_for()
        assert json.loads(page.locator("#initialization-data").text_content())["telemetryEnabled"] is False
    assert not page.elsewhere
