"""Brings stale partitions up to date in this process: one Dagster run per partition, side by side."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache

import dagster as dg

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.llm import caller
from kgqa_dagster.orchestration.assets import build_asset
from kgqa_dagster.orchestration.home import open_instance
from kgqa_dagster.orchestration.host import Host, Progress
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.planner import Place
from kgqa_dagster.orchestration.resources import build_resources
from kgqa_dagster.orchestration.steps import STEPS, with_upstream

SIDE_BY_SIDE = 8
JOB = "kgqa_run"
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
NO_RETRY = {"dagster/max_retries": "0"}  # the daemon cannot launch these runs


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


def run(
    pipeline: Pipeline, places: Iterable[Place], progress: Progress, instance: dg.DagsterInstance | None = None
) -> list[str]:
    """Returns the messages of the steps that failed. The runs go into the project's history unless told otherwise."""
    turn = threading.Lock()
    resources = build_resources(pipeline.project.root, Host(progress, turn, publish_after_run=False))
    asset = cache(lambda name: build_asset(STEPS[name], pipeline))

    @cache
    def job(names: tuple[str, ...]) -> dg.JobDefinition:
        needed = [step.name for step in with_upstream(names)]
        jobs = [dg.define_asset_job(JOB, dg.AssetSelection.assets(*names), tags=NO_RETRY)]
        return dg.Definitions(list(map(asset, needed)), jobs=jobs, resources=resources).resolve_job_def(JOB)

    def materialize(partition: str, names: list[str]) -> list[str]:
        with turn:
            result = job(tuple(names)).execute_in_process(QUIET, history, partition or None, raise_on_error=False)
        errors = [
            _message(event) for event in result.all_events if event.is_step_failure or event.is_resource_init_failure
        ]
        return errors or ([] if result.success else [f"Run {result.run_id} failed. `kgqa ui` shows its log."])

    errors: list[str] = []
    opened = nullcontext(instance) if instance else open_instance(pipeline.project)
    with opened as history, ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        try:
            for wave in waves(places):
                if errors := [error for errors in pool.map(materialize, wave, wave.values()) for error in errors]:
                    break
        except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
            caller.stop.set()
            pool.shutdown(cancel_futures=True)
            pipeline.publish()
            raise
    try:
        pipeline.publish()
    except (KgqaError, OSError) as error:
        errors.append(str(error))
    return errors


def _message(event: dg.DagsterEvent) -> str:
    data = event.event_specific_data
    if known := getattr(data, "user_failure_data", None):
        return str(known.description)
    return f"{event.step_key}: {getattr(data, 'error_display_string', None) or getattr(data, 'error', event.message)}"
