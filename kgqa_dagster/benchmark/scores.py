"""Accuracy by model and format."""

import polars as pl

from kgqa_dagster.benchmark.statistics import SCORE, scores
from kgqa_dagster.step import Work, step

BY = ("relation", "model", "format")


@step(group="benchmark", schema={**dict.fromkeys(BY, pl.String), **SCORE}, key=("model", "format"))
def benchmark_scores(work: Work, verdicts: pl.DataFrame) -> pl.DataFrame:
    """Accuracy per model and format, with a 95% interval clustered by edge, and what guessing gets."""
    return scores(verdicts, *BY)
