"""The DuckDB IO manager: an asset's output becomes the current table, and the catalog follows."""

import time

import dagster as dg

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.store import Table

PUBLISH_SECONDS = 10


class DuckDBIOManager(dg.IOManager):
    """Assets exchange `Table`s, which name Parquet files. No DuckDB file is ever opened for writing in place."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.published_at = time.monotonic()

    def handle_output(self, context: dg.OutputContext, obj: Table) -> None:
        self.pipeline.store.point_at(obj)
        if time.monotonic() > self.published_at + PUBLISH_SECONDS:
            self.pipeline.publish()
            self.published_at = time.monotonic()

    def load_input(self, context: dg.InputContext) -> list[Table]:
        asset, tables = context.asset_key.path[-1], []
        for partition in context.asset_partition_keys if context.has_asset_partitions else [""]:
            if (table := self.pipeline.store.current(asset, partition)) is None:
                raise KgqaError(
                    f"`{asset}` {partition} has not been made yet. Materialize it first, or use `kgqa run`."
                )
            tables.append(table)
        return tables
