"""The jobs: one per part of the product, and `refresh`, which makes exactly what is stale."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import dagster as dg

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.orchestration import planner, runner, scope
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.status import stale_grid
from kgqa_dagster.orchestration.steps import STEPS, with_upstream
from kgqa_dagster.step import Step
from kgqa_dagster.store import Table

TAGS = {"dagster/retry_strategy": "ALL_STEPS"}  # a step that had finished costs nothing the second time


def asset_jobs(present: Mapping[str, object]) -> Iterator[Any]:
    def job(name: str, steps: Sequence[Step], description: str) -> Iterator[Any]:
        if names := [step.name for step in steps if step.name in present]:
            yield dg.define_asset_job(name, dg.AssetSelection.assets(*names), description=description, run_tags=TAGS)

    yield from job("dataset", with_upstream(["qa_dataset"]), "From the graph and the literature to accepted pairs.")
    yield from job("benchmark", scope.MAIN, "The dataset, every model's answers and scores, and the report.")
    others = [step for step in STEPS.values() if step not in scope.MAIN and step.name in present]
    for group in dict.fromkeys(step.group for step in others):
        members = [step for step in others if step.group == group]
        if len({step.partitions for step in members} - {None}) <= 1:  # a job has one kind of partitions
            yield from job(group, members, f"The asset group {group}.")


@dg.op(required_resource_keys={"pipeline"})
def make_stale_tables(context: dg.OpExecutionContext) -> None:
    pipeline: Pipeline = context.resources.pipeline

    def progress(asset: str, partition: str, news: str | Table) -> None:
        text = news if isinstance(news, str) else f"{news.rows:,} rows, {news.stats.get('calls', 0):,.0f} calls"
        context.instance.report_engine_event(f"{asset} {partition}: {text}", context.run, step_key="make_stale_tables")

    try:
        steps = scope.kept_up(pipeline)
        stale = planner.stale(pipeline, steps)
        planner.check_prices(pipeline, stale)
        context.add_output_metadata({"made": stale_grid(stale)})
        if errors := runner.run(pipeline, stale, progress, context.instance):
            raise KgqaError("\n".join(dict.fromkeys(errors)))
        if left := planner.stale(pipeline, steps):
            raise dg.Failure("Some tables are still not up to date. Launch this again.", {"left": stale_grid(left)})
    except KgqaError as error:
        raise dg.Failure(str(error), allow_retries=False) from None


@dg.job(run_tags=TAGS)
def refresh() -> None:
    """Brings exactly the stale and missing partitions up to date, each in a run of its own."""
    make_stale_tables()
