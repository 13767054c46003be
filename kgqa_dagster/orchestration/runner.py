"""Brings stale partitions up to date in this process: one Dagster run per partition, side by side."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import dagster as dg

from kgqa_dagster.files import lock
from kgqa_dagster.llm import caller
from kgqa_dagster.orchestration.build import build_definitions
from kgqa_dagster.orchestration.home import dagster_home
from kgqa_dagster.orchestration.host import Host, Progress
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.planner import Place
from kgqa_dagster.orchestration.steps import STEPS

SIDE_BY_SIDE = 8
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def waves(places: Iterable[Place]) -> list[dict[str, list[str]]]:
    """Assets by partition. The runs of a wave need only earlier waves."""
    found: list[dict[str, list[str]]] = []
    last = None
    for asset, partition in places:
        if not found or STEPS[asset].partitions is not last:
            found.append(defaultdict(list))
            last = STEPS[asset].partitions
        found[-1][partition].append(asset)
    return found


def run(pipeline: Pipeline, places: Iterable[Place], progress: Progress) -> list[str]:
    """Returns the messages of the steps that failed."""
    turn = threading.Lock()
    definitions = build_definitions(pipeline.project.root, Host(progress, turn))
    every = [asset for asset in definitions.assets or () if isinstance(asset, dg.AssetsDefinition)]
    home = dagster_home(pipeline.project)
    with lock(home / "setup.lock"):
        instance = dg.DagsterInstance.from_config(str(home))

    def materialize(partition: str, assets: list[str]) -> list[str]:
        with turn:
            result = dg.materialize(
                every,
                QUIET,
                instance,
                definitions.resources,
                partition or None,
                raise_on_error=False,
                selection=dg.AssetSelection.assets(*assets),
            )
        errors = [
            _message(event) for event in result.all_events if event.is_step_failure or event.is_resource_init_failure
        ]
        return errors or ([] if result.success else [f"Run {result.run_id} failed. `kgqa ui` shows its log."])

    with instance, ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        try:
            for wave in waves(places):
                if errors := [error for errors in pool.map(materialize, wave, wave.values()) for error in errors]:
                    return errors
        except KeyboardInterrupt:
            caller.stop.set()
            pool.shutdown(cancel_futures=True)
            raise
    return []


def _message(event: dg.DagsterEvent) -> str:
    data = event.event_specific_data
    if known := getattr(data, "user_failure_data", None):
        return str(known.description)
    return f"{event.step_key}: {getattr(data, 'error_display_string', event.message)}"
