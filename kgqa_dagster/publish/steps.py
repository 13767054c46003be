"""The `report` asset."""

from pathlib import Path
from typing import Any

import polars as pl

from kgqa_dagster.config import Project
from kgqa_dagster.files import write_text
from kgqa_dagster.gene_sets.steps import stored_files
from kgqa_dagster.publish.report.page import TEMPLATES, render
from kgqa_dagster.publish.report.stored import Stored
from kgqa_dagster.stages.reviews import review_files
from kgqa_dagster.step import Row, Work, step
from kgqa_dagster.store import Store


def report_path(store: Store) -> Path:
    return store.root / "report.html"


def _edition(store: Store) -> int:
    """One more when the page is missing. That makes the report stale, and leaves it fresh once it is remade."""
    table = store.current("report")
    return table.read()["edition"].item() + (not report_path(store).exists()) if table else 1


def _shown(project: Project) -> Any:
    """The page shows tables that are not its inputs, some of which are made only when asked for."""
    store = Store(project.data)
    return _edition(store), Stored(project, store).versions(), project.budget_usd, project.dataset.min_grade


@step(
    group="publishing",
    schema={"file": pl.String, "edition": pl.Int32},
    key=("file",),
    settings=_shown,
    files=lambda project: [*TEMPLATES, *review_files(project), *stored_files(project, Store(project.data))],
    partitions=None,
)
def report(work: Work, benchmark_scores: pl.DataFrame) -> list[Row]:
    """One self-contained HTML page: funnel, cost, leaderboard, ablation, conflicts, and each pair with its evidence."""
    path, edition = report_path(work.store), _edition(work.store)
    if not work.dry:
        write_text(path, render(Stored(work.project, work.store), benchmark_scores, work.outdated))
        work.notes.append(f"`kgqa report` opens {path.relative_to(work.project.root)}.")
    return [{"file": path.name, "edition": edition}]


STEPS = [report]
