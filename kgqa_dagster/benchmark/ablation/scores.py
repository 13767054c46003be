"""The paper's Table 1."""

import polars as pl

from kgqa_dagster.benchmark.ablation.levels import LEVELS
from kgqa_dagster.benchmark.answers import ANSWERED
from kgqa_dagster.benchmark.statistics import BASELINES, scores
from kgqa_dagster.step import Work, step


@step(
    group="ablation",
    schema={
        "level": pl.Int32,
        "context": pl.String,
        "n": pl.Int32,
        **dict.fromkeys(["best", "ci_low", "ci_high", "mean_rank", "diversity"], pl.Float64),
    },
    key=("level",),
    partitions=None,
)
def ablation_scores(work: Work, ablation_ranks: pl.DataFrame, ablation_map: pl.DataFrame) -> pl.DataFrame:
    """Per level: the share of `n` edges for which it was ranked best, with a 95% interval, and its diversity."""
    unguessed = dict.fromkeys(BASELINES, pl.lit(None, pl.Float64))
    verdicts = ablation_ranks.with_columns(correct=pl.col("rank") == 1, status=pl.lit(ANSWERED), **unguessed)
    wins = scores(verdicts, "level").rename({"accuracy": "best"})
    table = pl.DataFrame({"level": pl.Series(list(LEVELS), dtype=pl.Int32), "context": list(LEVELS.values())})
    for figures in (
        wins,
        ablation_ranks.group_by("level").agg(mean_rank=pl.col("rank").mean()),
        ablation_map.group_by("level").agg(diversity=pl.col("distance").mean().round(6)),
    ):
        table = table.join(figures, on="level", how="left", maintain_order="left")
    if not work.dry and wins.height:
        shares = ", ".join(f"{level}: {best:.0%}" for level, best in table.select("level", "best").iter_rows())
        work.notes.append(f"Ranked best, by level: {shares}. `kgqa report` shows the intervals and the map.")
    return table.with_columns(pl.col("n").fill_null(0))
