"""The critic's side of a review."""

import polars as pl

from kgqa_dagster.config import Project
from kgqa_dagster.config.dataset import at_least


def critic_accepts(project: Project) -> pl.Expr:
    """Over the `grades` table."""
    return pl.col("supported") & pl.col("grade").is_in(at_least(project.dataset.min_grade))
