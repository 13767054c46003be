"""The resources of a run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg

from kgqa_dagster.config import load_project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.orchestration.host import Host
from kgqa_dagster.orchestration.io_manager import DuckDBIOManager
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.recovery import alive


def build_resources(root: Path, host: Host) -> dict[str, Any]:
    @dg.resource(description="The project as kgqa.yaml describes it when the run starts.")
    def live_pipeline(context: dg.InitResourceContext) -> Iterator[Pipeline]:
        with alive(root, str(context.run and context.run.run_id)):
            try:
                live = Pipeline.of(load_project(root))
            except KgqaError as error:
                raise dg.Failure(str(error), allow_retries=False) from None
            try:
                yield live
            finally:
                if host.publish_after_run:
                    live.publish()

    @dg.io_manager(required_resource_keys={"pipeline"}, description="Parquet tables behind data/kgqa.duckdb.")
    def io_manager(context: dg.InitResourceContext) -> DuckDBIOManager:
        return DuckDBIOManager(context.resources.pipeline)

    return {"pipeline": live_pipeline, "io_manager": io_manager, "host": host}
