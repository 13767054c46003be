"""A backfill of PrimeKG's 30 relations, 8 runs at once, under a reader and random kills, against a serial run."""

import argparse
import os
import random
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from kgqa_dagster.orchestration.steps import MAIN_CHAIN
from kgqa_dagster_tests.deployment import Deployment, reader, tables, wait_for
from kgqa_dagster_tests.model_server import ModelServer
from kgqa_dagster_tests.projects import Folder

RELATIONS = (  # noqa: SIM905
    "off-label use,indication,contraindication,drug_protein,drug_drug,drug_effect,protein_protein,disease_protein,"
    "disease_disease,disease_phenotype_positive,disease_phenotype_negative,phenotype_phenotype,phenotype_protein,"
    "anatomy_anatomy,anatomy_protein_present,anatomy_protein_absent,bioprocess_bioprocess,bioprocess_protein,"
    "cellcomp_cellcomp,cellcomp_protein,molfunc_molfunc,molfunc_protein,pathway_pathway,pathway_protein,"
    "exposure_exposure,exposure_disease,exposure_protein,exposure_bioprocess,exposure_molfunc,exposure_cellcomp"
).split(",")


def kill_a_run(ui, chance):
    """`kill -9` the process of a random run. Returns whether there was one."""
    started = [run["id"] for run in ui.runs() if run["status"] == "STARTED"]
    if started and (process := ui.process_of(chance.choice(started))):
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)
            return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--relations", type=int, default=30)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the projects and logs")
    arguments = parser.parse_args()
    relations, chance = RELATIONS[: arguments.relations], random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as server:
        root = arguments.keep or Path(scratch)
        serial, stressed = (Folder(root / name, server.url, 5, relations) for name in ("serial", "stressed"))
        for relation in relations:
            serial.kgqa("run", "--relation", relation)
        needed = server.counts().total()
        print(f"serial run: {needed:,} calls", flush=True)

        server.latency = 1
        with Deployment(stressed) as ui:
            wait_for((stressed.root / "data/kgqa.duckdb").exists)
            with reader(stressed) as reading:
                backfill = ui.backfill(relations, assets=[step.name for step in MAIN_CHAIN])
                kills = 0
                for calls in sorted(chance.sample(range(1, needed * 9 // 10), arguments.kills)):
                    wait_for(lambda calls=calls: len(server.calls) >= calls, 900)
                    time.sleep(chance.random())
                    kills += wait_for(lambda: kill_a_run(ui, chance), pause=1)
                outcome = wait_for(lambda: ui.outcome(backfill), 1800, pause=3)
            runs = [run for run in ui.runs() if run["startTime"] and run["jobName"] != "mark_stale"]
            at_once = max(sum(b["startTime"] <= a["startTime"] < b["endTime"] for b in runs) for a in runs)
            print(f"backfill: {outcome}, {at_once} runs at once, {kills} kills, {ui.count('FAILURE')} runs failed")
        [(lost,)] = stressed.sql("SELECT sum(lost_calls) FROM spending")
        print(f"calls repeated: {len(server.calls) - needed}, in flight at a kill: {lost}")
        print(f"reads: {reading['reads']:,}, failed: {len(reading['errors'])}", *reading["errors"][:3])
        expected, found = tables(serial), tables(stressed)
        different = [name for name in expected | found if expected.get(name) != found.get(name)]
        print(f"tables: {len(expected)}, different from the serial run: {different or 'none'}")
        raise SystemExit(bool(different or reading["errors"] or outcome != "COMPLETED_SUCCESS"))


if __name__ == "__main__":
    main()
