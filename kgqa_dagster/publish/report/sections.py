"""The figures in each section of the page."""

from collections import Counter
from typing import Any

import polars as pl

from kgqa_dagster.benchmark.statistics import BASELINES, differences, scores
from kgqa_dagster.llm.spending import spending_table
from kgqa_dagster.publish.report.stored import ABLATION, FUNNEL, Stored
from kgqa_dagster.step import Row

MAX_CONFLICTS = 500
YEARS_TOGETHER = 5
_BEST_GUESS = pl.max_horizontal(BASELINES).alias("best_guess")


def funnel(stored: Stored) -> list[Row]:
    rows = {asset: sum(table.rows for table in stored.tables[asset]) for asset in FUNNEL}
    longest = max(*list(rows.values())[1:], 1)  # the graph's edges would dwarf the rest
    return [
        {"asset": asset, "label": label, "rows": rows[asset], "width": rows[asset] / longest}
        | {"drops": _drops(stored, asset)}
        for asset, label in FUNNEL.items()
    ]


def _drops(stored: Stored, *assets: str) -> list[tuple[str, int]]:
    return sum((Counter(table.drops) for asset in assets for table in stored.tables[asset]), Counter()).most_common()


def cost(stored: Stored) -> Row:
    spent = spending_table(stored.project)
    sums = pl.col("calls", "input_tokens", "output_tokens", "cost_usd").sum()
    lines = spent.group_by("asset", "model").agg(sums).sort(-pl.col("cost_usd"), -pl.col("calls"), "asset", "model")
    return spent.select(sums).row(0, named=True) | {"lines": lines.to_dicts()}


def benchmark(verdicts: pl.DataFrame, by_relation: pl.DataFrame) -> Row:
    start = pl.col("year") // YEARS_TOGETHER * YEARS_TOGETHER
    dated = verdicts.with_columns(years=pl.format("{}–{}", start, start + YEARS_TOGETHER - 1))
    overall = scores(verdicts, "model", "format").sort("accuracy", "model", descending=[True, False], nulls_last=True)
    return {
        "scores": overall.with_columns(_BEST_GUESS).to_dicts(),
        "differences": differences(verdicts).to_dicts(),
        "breakdowns": {
            "relation": _grid(by_relation, "relation"),
            "biomarker class": _grid(scores(verdicts, "biomarker_class", "model", "format"), "biomarker_class"),
            "publication year": _grid(scores(dated, "years", "model", "format"), "years"),
        },
    }


def _grid(table: pl.DataFrame, by: str) -> dict[str, Any]:
    """Scores by format, group and model."""
    grid: dict[str, Any] = {}
    for row in table.with_columns(_BEST_GUESS).sort(by, nulls_last=True).to_dicts():
        grid.setdefault(row["format"], {}).setdefault(row[by] or "unknown", {})[row["model"]] = row
    return grid


def ablation(stored: Stored) -> Row | None:
    if not all(stored.tables[asset] for asset in ABLATION):
        return None
    x, y = ((pl.col(axis) - pl.col(axis).min()) / (pl.col(axis).max() - pl.col(axis).min() + 1e-9) for axis in "xy")
    questions = stored.scan("ablation_pairs").select("edge_id", "level", "question", "answer", "x_name", "y_name")
    points = stored.scan("ablation_map").drop_nulls("x").with_columns(x, y).join(questions, on=["edge_id", "level"])
    winners = stored.scan("ablation_ranks").filter(rank=1).collect()
    return {
        "levels": stored.scan("ablation_scores").collect().to_dicts(),
        "points": points.sort("edge_id", "level").collect().to_dicts(),
        "first_shown_wins": (winners["shown_as"] == "A").mean(),
        "drops": [drop for drop in _drops(stored, *ABLATION) if drop[0] != "over ablation.edges"],
    }


def conflicts(stored: Stored) -> Row:
    articles = pl.element().struct
    sources = pl.col("sources").list.eval(pl.struct(articles.field("pmid"), articles.field("title")))
    found = stored.scan("summaries").filter("conflict").select("relation", "x_name", "y_name", "summary", sources)
    table = found.sort("relation", "x_name", "y_name", "summary").collect()
    return {"count": table.height, "listed": table.head(MAX_CONFLICTS).to_dicts()}
