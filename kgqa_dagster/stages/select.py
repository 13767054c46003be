"""Keep the pairs that make the dataset."""

import polars as pl

from kgqa_dagster.config.dataset import at_least
from kgqa_dagster.stages.columns import EDGE, FEATURES, QA, WORDS
from kgqa_dagster.stages.duplicates import near_duplicates, repeats
from kgqa_dagster.stages.reviews import rejected_ids, review_files
from kgqa_dagster.step import Work, step


@step(
    group="questions",
    schema={**EDGE, **QA, "grade": pl.String, "year": pl.Int32, "summary": pl.String, **FEATURES, **WORDS},
    key=("qa_id",),
    accounts_for="qa_id",
    settings=lambda project: project.dataset.min_grade,
    files=review_files,
)
def qa_dataset(work: Work, grades: pl.DataFrame) -> pl.DataFrame:
    """The accepted pairs: supported by their evidence, graded good or excellent, distinct, and not rejected."""
    kept = work.keep(grades, "qa_id", pl.col("supported"), "evidence does not support the answer")
    kept = work.keep(kept, "qa_id", pl.col("grade").is_in(at_least(work.project.dataset.min_grade)), "graded too low")
    kept = _without_repeats(work, kept)  # before reviews, or a rejected pair's twin would take its place
    rejected = pl.Series(list(rejected_ids(work.project)), dtype=pl.String).implode()
    kept = work.keep(kept, "qa_id", ~pl.col("qa_id").is_in(rejected), "rejected by a reviewer")
    return kept.with_columns(year=pl.col("sources").list.eval(pl.element().struct.field("year")).list.max())


def _without_repeats(work: Work, pairs: pl.DataFrame) -> pl.DataFrame:
    """The first stays, in the order in which higher caps add rows, so that a newcomer evicts nothing."""
    pairs = pairs.sort("edge_id", "pair_id", "qa_id", nulls_last=True)
    found = repeats(near_duplicates(pairs))
    for later, first in found.items():
        work.drop(later, "near-duplicate", first)
    return pairs.filter(~pl.col("qa_id").is_in(pl.Series(list(found), dtype=pl.String).implode()))
