"""Keeps the UI true between runs: which partitions are stale, what was spent, and which relations there are."""

import json
import os
import threading
import urllib.request
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import dagster as dg
import polars as pl

from kgqa_dagster.config import load_project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest
from kgqa_dagster.llm.spending import SPENDING, spending_table
from kgqa_dagster.orchestration import marks, planner, scope
from kgqa_dagster.orchestration.metadata import grid
from kgqa_dagster.orchestration.pipeline import Pipeline

UI_PORT = "KGQA_UI_PORT"
STALE = "stale_partitions"
STATUS_ASSETS = [
    dg.AssetSpec(STALE, group_name="status", description="What is not up to date, and why. `refresh` makes it."),
    dg.AssetSpec(SPENDING, group_name="status", description="Calls and dollars by asset, prompt version and model."),
]


def stale_grid(stale: Mapping[planner.Place, str]) -> dg.MetadataValue:
    alike = defaultdict(list)
    for (asset, partition), reason in stale.items():
        alike[asset, reason].append(partition)
    return grid(
        [
            {"asset": asset, "why": reason, "count": len(partitions), "partitions": ", ".join(partitions)}
            for (asset, reason), partitions in alike.items()
        ]
    )


def status_sensor(root: Path, loaded: Mapping[str, list[str]]) -> dg.SensorDefinition:
    """`loaded` is the partitions, by asset, that the definitions were built with."""

    @dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
    def show_status(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Marks stale partitions, and updates the assets `stale_partitions` and `spending`. It launches nothing."""
        try:
            pipeline = Pipeline.of(load_project(root))
            if scope.configured(pipeline) != loaded:
                _reload_definitions()
            pipeline.publish()
            steps = scope.kept_up(pipeline)
            marked = marks.shown_now(context.instance, steps)
            stale = planner.stale(pipeline, steps)
            marks.correct(context.instance, marked, stale)
            news = {SPENDING: _spending(pipeline), STALE: {"count": len(stale), "stale": stale_grid(stale)}}
        except KgqaError as error:
            news = {STALE: {"error": str(error)}}
        shown, states = json.loads(context.cursor or "{}"), {name: digest(repr(one)) for name, one in news.items()}
        events = [
            dg.AssetMaterialization(name, metadata=news[name]) for name in news if shown.get(name) != states[name]
        ]
        return dg.SensorResult(asset_events=events, cursor=json.dumps(shown | states))

    return show_status


def _spending(pipeline: Pipeline) -> dict[str, Any]:
    spent = spending_table(pipeline.project)
    by = ["asset", "prompt", "prompt_version", "model"]
    rows = spent.drop("relation").group_by(by).agg(pl.all().sum()).sort(by).to_dicts()
    return {
        "spent_usd": float(spent["cost_usd"].sum()),
        "budget_usd": float(pipeline.project.budget_usd),
        "spending": grid([{"cost": f"${row.pop('cost_usd'):,.6f}"} | row for row in rows]),
    }


def _reload_definitions() -> None:
    """Ask `kgqa ui` to load the new relations or assets. The reply comes only after this process is replaced."""
    if port := os.environ.get(UI_PORT):
        query = json.dumps({"query": "mutation { reloadWorkspace { __typename } }"}).encode()
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/graphql", query, {"Content-Type": "application/json"}
        )
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        threading.Thread(target=opener.open, args=(request, None, 120), daemon=True).start()
