"""The same backfill on one worker and on two, against a slow server, with real Redis and PostgreSQL."""

import argparse
import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from kgqa_dagster_tests.deployment import Deployment, cluster_services, use_cluster, wait_for, worker
from kgqa_dagster_tests.model_server import ModelServer
from kgqa_dagster_tests.projects import Folder

RELATIONS = ["indication", "off-label use", "drug_protein", "disease_protein"]


def measure(workers, latency):
    """Seconds from the first run's start to the last one's end. Dagster takes up to 35 s more to begin a backfill."""
    with ExitStack() as stack:
        os.environ.update(stack.enter_context(cluster_services()))
        server = stack.enter_context(ModelServer())
        server.latency = latency
        folder = Folder(Path(stack.enter_context(tempfile.TemporaryDirectory())), server.url, 20, RELATIONS)
        use_cluster(folder)
        for _ in range(workers):
            stack.enter_context(worker(folder, runs=1))
        ui = stack.enter_context(Deployment(folder))
        launched = time.time()
        ui.backfill(RELATIONS, job="dataset")
        wait_for(lambda: ui.count("SUCCESS") == len(RELATIONS), 900, pause=2)
        runs = [run for run in ui.runs() if run["jobName"] == "dataset"]
        began, ended = min(run["startTime"] for run in runs), max(run["endTime"] for run in runs)
        print(
            f"{workers} workers: {ended - began:.1f} s after {began - launched:.1f} s in Dagster's queue, "
            f"{len(server.calls)} calls",
            flush=True,
        )
        return ended - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=2, help="seconds for each reply")
    latency = parser.parse_args().latency
    print(f"{measure(1, latency) / measure(2, latency):.2f}x")


if __name__ == "__main__":
    main()
