"""Makes a Dagster asset of a step."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import dagster as dg

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.orchestration.host import Host
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.steps import STEPS
from kgqa_dagster.step import Step
from kgqa_dagster.store import Table


def build_asset(step: Step, pipeline: Pipeline) -> dg.AssetsDefinition:
    columns = [dg.TableColumn(name, str(kind)) for name, kind in step.schema.items()]
    across = {name for name in step.inputs if STEPS[name].partitions not in (None, step.partitions)}

    @dg.asset(
        name=step.name,
        description=step.description,
        group_name=step.group,
        kinds={"duckdb", "openai" if step.tasks else "polars"},
        metadata={"dagster/column_schema": dg.TableSchema(columns)},
        partitions_def=dg.StaticPartitionsDefinition(pipeline.partitions(step)) if step.partitions else None,
        ins={
            name: dg.AssetIn(partition_mapping=dg.AllPartitionMapping() if name in across else None)
            for name in step.inputs
        },
        required_resource_keys={"pipeline", "host"},
    )
    def asset(context: dg.AssetExecutionContext, **inputs: Any) -> Iterator[dg.MaterializeResult]:
        live: Pipeline = context.resources.pipeline
        host: Host = context.resources.host
        partition = context.partition_key if step.partitions else ""

        def report(progress: str) -> None:
            context.instance.report_engine_event(progress, context.run, step_key=step.name)
            host.progress(step.name, partition, progress)

        with ExitStack() as until_stored:
            try:
                with host.outside_dagster():
                    until_stored.enter_context(live.store.lock(step.name, partition))
                    table = live.refresh(step, partition, {name: inputs[name] for name in step.inputs}, report)
            except KgqaError as error:
                raise dg.Failure(str(error), allow_retries=False) from None
            yield dg.MaterializeResult(
                value=table, metadata=_metadata(table), data_version=dg.DataVersion(table.version)
            )
        host.progress(step.name, partition, table)

    return asset


def _metadata(table: Table) -> dict[str, Any]:
    counts = ("calls", "ledger_hits", "input_tokens", "output_tokens")
    return {
        "dagster/partition_row_count" if table.partition else "dagster/row_count": table.rows,
        "dropped": sum(table.drops.values()),
        "drop_reasons": table.drops,
        "complete": table.complete,
        **{name: int(table.stats.get(name, 0)) for name in counts},
        "cost_usd": float(table.stats.get("cost_usd", 0)),
    }
