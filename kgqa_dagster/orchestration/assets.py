"""Makes a Dagster asset of a step."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import dagster as dg

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.orchestration import checks, planner
from kgqa_dagster.orchestration.host import Host
from kgqa_dagster.orchestration.metadata import describe
from kgqa_dagster.orchestration.pipeline import Inputs, Pipeline
from kgqa_dagster.orchestration.steps import STEPS, with_upstream
from kgqa_dagster.step import Step
from kgqa_dagster.store import Table
from kgqa_dagster.store.locks import in_use


def build_asset(step: Step, pipeline: Pipeline) -> dg.AssetsDefinition:
    columns = [dg.TableColumn(name, str(kind)) for name, kind in step.schema.items()]
    partitions = dg.StaticPartitionsDefinition(pipeline.partitions(step)) if step.partitions else None
    gathered = [name for name in step.inputs if STEPS[name].partitions not in (None, step.partitions)]
    after_all = bool(gathered) and not step.partitions  # in a partition's run, it has to wait for the other runs
    # Dagster wants a result for every declared check, even of a step that made no table. All are enforced anyway.
    specs = [one for one in checks.check_specs(step, partitions) if one.name == checks.UP_TO_DATE or not after_all]

    @dg.asset(
        name=step.name,
        description=step.description,
        group_name=step.group,
        kinds={"duckdb", "openai" if step.tasks else "polars"},
        metadata={"dagster/column_schema": dg.TableSchema(columns)},
        partitions_def=partitions,
        ins={
            name: dg.AssetIn(partition_mapping=dg.AllPartitionMapping() if name in gathered else None)
            for name in step.inputs
        },
        check_specs=specs,
        output_required=not after_all,
        required_resource_keys={"pipeline", "host"},
    )
    def asset(context: dg.AssetExecutionContext, **loaders: Callable[[], list[Table]]) -> Iterator[Any]:
        live: Pipeline = context.resources.pipeline
        host: Host = context.resources.host
        partition = context.partition_key if step.partitions else ""

        def report(progress: str) -> None:
            context.instance.report_engine_event(progress, context.run, step_key=step.name)
            host.progress(step.name, partition, progress)

        try:
            with ExitStack() as until_stored:
                with host.outside_dagster():
                    until_stored.enter_context(live.store.lock(step.name, partition))
                    if after_all and context.has_partition_key and planner.stale(live, with_upstream(gathered)):
                        yield checks.WAITING
                        return
                    for name in (step.name, *step.inputs):
                        until_stored.enter_context(in_use(live.store.use_mark(name)))
                    inputs = {name: loaders[name]() for name in step.inputs}
                    table, results = make(live, step, partition, inputs, report)
                declared = [one for one in results if one.check_name in {spec.name for spec in specs}]
                if message := checks.broken(step, table, results):
                    yield from declared
                    raise KgqaError(message)
                yield dg.MaterializeResult(
                    value=table,
                    metadata=describe(table, funnel(live, step, partition)),
                    data_version=dg.DataVersion(table.version),
                    check_results=declared,
                )
        except (KgqaError, OSError) as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        host.progress(step.name, partition, table)

    return asset


def make(
    pipeline: Pipeline, step: Step, partition: str, inputs: Inputs, report: Callable[[str], None]
) -> tuple[Table, list[dg.AssetCheckResult]]:
    """An up-to-date table, not yet stored, and what the checks say of it."""
    previous = pipeline.store.current(step.name, partition)
    table = pipeline.refresh(step, partition, inputs, report)
    reused = previous is not None and previous.written_at == table.written_at
    return replace(table, written_at=time.time()), list(checks.run_checks(step, table, inputs, reused))


def funnel(pipeline: Pipeline, step: Step, partition: str) -> list[Table]:
    """The tables of this partition that led to a step, following first inputs."""
    source = STEPS[next(iter(step.inputs))] if step.inputs else None
    if source is None or source.partitions is not step.partitions:
        return []
    table = pipeline.store.current(source.name, partition)
    return [*funnel(pipeline, source, partition), table] if table else []
