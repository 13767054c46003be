"""Accuracy by model and format."""

import polars as pl

from kgqa_dagster.step import Work, step

Z = 1.959964
SCORE = {
    **dict.fromkeys(["relation", "model", "format"], pl.String),
    **dict.fromkeys(["n", "unscored"], pl.Int32),
    **dict.fromkeys(["accuracy", "ci_low", "ci_high"], pl.Float64),
}


def scores(verdicts: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Accuracy over the `n` scored answers, with a 95% Wilson interval."""
    correct, n, p = pl.col("correct"), pl.col("n"), pl.col("accuracy")
    table = verdicts.group_by(by).agg(n=correct.count(), unscored=correct.null_count(), accuracy=correct.mean())
    centre, margin = p + Z**2 / (2 * n), Z * (p * (1 - p) / n + Z**2 / (4 * n**2)).sqrt()
    low, high = (((centre + sign * margin) / (1 + Z**2 / n)).clip(0, 1) for sign in (-1, 1))
    return table.with_columns(ci_low=low, ci_high=high).sort(by)


@step(group="benchmark", schema=SCORE, key=("model", "format"))
def benchmark_scores(work: Work, verdicts: pl.DataFrame) -> pl.DataFrame:
    """Accuracy with a 95% interval, per model and format."""
    return scores(verdicts, "relation", "model", "format")
