"""Real deployments on loopback for tests and benchmarks: `kgqa ui`, workers, PostgreSQL and Redis."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb

from kgqa_dagster.config import STARTER

LOCATION = {"repositoryLocationName": "kgqa_dagster.definitions", "repositoryName": "__repository__"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=180, pause=0.25):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(pause)
    return result


def kill(process):
    """`kill -9` a process that was started in a session of its own, with all that it started."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def logged(path):
    """Options for a process in a session of its own."""
    with path.open("a") as log:
        yield {"start_new_session": True, "stdout": log, "stderr": log}


def tables(folder):
    """The rows of every table of the main chain."""
    with duckdb.connect(folder.root / "data/kgqa.duckdb", read_only=True) as db:
        names = {name for (name,) in db.sql("SHOW TABLES").fetchall()} - {"spending", "report"}
        return {name: sorted(map(repr, db.sql(f"FROM {name}").fetchall())) for name in names}


class Deployment:
    """`kgqa ui`, driven through the GraphQL API that its pages use."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def launch(self, log):
        return self.folder.start("ui", "--port", str(self.port), **log)

    def __enter__(self):
        with logged(self.folder.root / "ui.log") as log:
            self.process = self.launch(log)
        try:
            wait_for(self._loaded)
        except BaseException:
            kill(self.process)
            raise
        return self

    def __exit__(self, *_):
        kill(self.process)

    def restart(self):
        kill(self.process)
        wait_for(self._port_is_free)
        self.__enter__()

    def _port_is_free(self):
        with suppress(OSError), socket.create_server(("127.0.0.1", self.port)):
            return True

    def _loaded(self):
        assert self.process.poll() is None, (self.folder.root / "ui.log").read_text()
        with suppress(OSError):
            return self.ask("{ assetNodes { id } }")["assetNodes"]

    def ask(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = urllib.request.Request(f"{self.url}/graphql", body, {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as response:
            reply = json.load(response)
        assert "errors" not in reply, reply
        return reply["data"]

    def runs(self):
        """Newest first."""
        found = self.ask("{ runsOrError { ... on Runs { results { id status jobName startTime endTime } } } }")
        return found["runsOrError"]["results"]

    def count(self, status):
        return sum(run["status"] == status and run["jobName"] != "mark_stale" for run in self.runs())

    def backfill(self, partitions, job=None, assets=()):
        """As from a job's page, or as from the asset graph."""
        chosen = {"assetSelection": [{"path": [name]} for name in assets]}
        if job:
            chosen = {"selector": {"partitionSetName": f"{job}_partition_set", "repositorySelector": LOCATION}}
        launched = self.ask(
            """mutation($with: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $with) {
                ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message } } }""",
            **{"with": chosen | {"partitionNames": list(partitions)}},
        )["launchPartitionBackfill"]
        assert "backfillId" in launched, launched
        return launched["backfillId"]

    def outcome(self, backfill):
        """None while the backfill is going."""
        query = (
            "query($id: String!) { partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } } }"
        )
        status = self.ask(query, id=backfill)["partitionBackfillOrError"]["status"]
        return None if status == "REQUESTED" else status

    def process_of(self, run):
        """The id of the process that this deployment started for a run."""
        query = """query($id: ID!) { logsForRun(runId: $id, limit: 200) {
            ... on EventConnection { events { ... on EngineEvent { message } } } } }"""
        found = re.search(r"Started process for run \(pid: (\d+)\)", json.dumps(self.ask(query, id=run)))
        with suppress(ProcessLookupError):
            return int(found[1]) if found and os.getpgid(int(found[1])) == self.process.pid else None


@contextmanager
def cluster_services():
    """Starts PostgreSQL and Redis, and yields the variables that cluster/dagster.yaml and the ledger read."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None) or Path(shutil.which("initdb")).parent
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    sql, redis = free_port(), free_port()
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if user:
            shutil.chown(home, user)
        quietly = {"cwd": home, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        made = [programs / "initdb", "-D", "db", "-U", "kgqa", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(made, check=True, user=user, **quietly)
        options = ["-D", "db", "-h", "127.0.0.1", "-p", str(sql), "-k", "", "-N", "200"]
        postgres = stack.enter_context(subprocess.Popen([programs / "postgres", *options], user=user, **quietly))
        stack.callback(postgres.send_signal, signal.SIGQUIT)
        broker = ["redis-server", "--bind", "127.0.0.1", "--port", str(redis), "--save", ""]
        stack.callback(stack.enter_context(subprocess.Popen(broker, **quietly)).kill)
        for name in ("dagster", "ledger"):
            create = [programs / "createdb", "-h", "127.0.0.1", "-p", str(sql), "-U", "kgqa", name]
            wait_for(lambda create=create: subprocess.run(create, **quietly).returncode == 0)
        server = f"postgresql+psycopg2://kgqa@127.0.0.1:{sql}"
        yield {
            "KGQA_DAGSTER_URL": f"{server}/dagster",
            "KGQA_LEDGER_URL": f"{server}/ledger",
            "KGQA_REDIS_URL": f"redis://127.0.0.1:{redis}/0",
        }


def use_cluster(folder):
    shutil.copy(STARTER / "cluster/dagster.yaml", folder.root)
    folder.configure(ledger_url_env="KGQA_LEDGER_URL")


@contextmanager
def worker(folder, runs):
    with logged(folder.root / "worker.log") as log:
        process = folder.start("worker", "--runs", str(runs), **log)
    try:
        yield process
    finally:
        kill(process)


READER = """
import sys, threading, time, duckdb
done = threading.Event()
threading.Thread(target=lambda: (sys.stdin.read(), done.set())).start()
reads = 0
while not done.wait(0.1):
    try:
        with duckdb.connect(sys.argv[1], read_only=True) as db:
            names = [name for (name,) in db.sql("SHOW TABLES").fetchall()]
            db.sql(f"FROM {names[reads % len(names)]}").fetchall()
            db.sql("FROM dropped").fetchall()
        reads += 1
    except duckdb.Error as error:
        print(repr(error))
print(reads)
"""


@contextmanager
def reader(folder):
    """Another process queries the catalog again and again. Afterwards the result has its `reads` and `errors`."""
    command = [sys.executable, "-c", READER, str(folder.root / "data/kgqa.duckdb")]
    result = {}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield result
        *errors, reads = process.communicate("")[0].splitlines()
    result.update(reads=int(reads), errors=errors)
