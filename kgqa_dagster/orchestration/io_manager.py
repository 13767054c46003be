"""The DuckDB IO manager: an asset's output becomes the current table, and the catalog follows."""

import time
from collections.abc import Callable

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

    def load_input(self, context: dg.InputContext) -> Callable[[], list[Table]]:
        """A function, because a step may wait for another run first, and must then read what is current."""
        asset = context.asset_key.path[-1]
        partitions = list(context.asset_partition_keys) if context.has_asset_partitions else [""]
        return lambda: [self._current(asset, partition) for partition in partitions]

    def _current(self, asset: str, partition: str) -> Table:
        if (table := self.pipeline.store.current(asset, partition)) is None:
            name = f"{asset} {partition}".strip()
            raise KgqaError(f"`{name}` has not been made yet. Materialize it first, or launch the job `refresh`.")
        return table
