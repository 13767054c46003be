"""Builds the Dagster definitions of a project."""

from pathlib import Path

import dagster as dg

from kgqa_dagster.config import load_project
from kgqa_dagster.orchestration import scope
from kgqa_dagster.orchestration.assets import build_asset
from kgqa_dagster.orchestration.automation import schedule_and_sensor
from kgqa_dagster.orchestration.host import Host
from kgqa_dagster.orchestration.jobs import asset_jobs, refresh
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.recovery import recovery_sensor
from kgqa_dagster.orchestration.resources import build_resources
from kgqa_dagster.orchestration.status import STATUS_ASSETS, status_sensor
from kgqa_dagster.orchestration.steps import STEPS
from kgqa_dagster.orchestration.trial import trial


def build_definitions(root: Path) -> dg.Definitions:
    pipeline = Pipeline.of(load_project(root))
    present = scope.configured(pipeline)
    jobs = {job.name: job for job in asset_jobs(present)}
    definitions = dg.Definitions(
        assets=[*(build_asset(STEPS[name], pipeline) for name in present), *STATUS_ASSETS],
        jobs=[*jobs.values(), refresh],
        sensors=[status_sensor(root, present), recovery_sensor(root)],
        resources=build_resources(root, Host()),
        executor=dg.in_process_executor,
    )
    if "benchmark" not in jobs:
        return definitions
    schedule, sensor = schedule_and_sensor(root, jobs["benchmark"], present)
    return dg.Definitions.merge(definitions, dg.Definitions(jobs=[trial], schedules=[schedule], sensors=[sensor]))
