"""Builds the Dagster definitions of a project."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import dagster as dg

from kgqa_dagster.config import load_project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.orchestration.assets import build_asset
from kgqa_dagster.orchestration.host import Host
from kgqa_dagster.orchestration.io_manager import DuckDBIOManager
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.steps import STEPS


def build_definitions(root: Path, host: Host | None = None) -> dg.Definitions:
    """Steps whose partitions the project does not configure are left out, with all that needs them."""
    pipeline = Pipeline.of(load_project(root))
    assets: dict[str, dg.AssetsDefinition] = {}
    for step in STEPS.values():
        with suppress(KgqaError):
            if pipeline.partitions(step) and assets.keys() >= step.inputs.keys():
                assets[step.name] = build_asset(step, pipeline)

    @dg.resource(description="The project as kgqa.yaml describes it when the run starts.")
    def live_pipeline() -> Iterator[Pipeline]:
        live = Pipeline.of(load_project(root))
        try:
            yield live
        finally:
            live.publish()

    @dg.io_manager(required_resource_keys={"pipeline"}, description="Parquet tables behind data/kgqa.duckdb.")
    def io_manager(context: dg.InitResourceContext) -> DuckDBIOManager:
        return DuckDBIOManager(context.resources.pipeline)

    resources = {"pipeline": live_pipeline, "io_manager": io_manager, "host": host or Host()}
    return dg.Definitions(assets=list(assets.values()), resources=resources, executor=dg.in_process_executor)
