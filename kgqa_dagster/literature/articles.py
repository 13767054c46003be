"""Reads the local literature."""

from pathlib import Path

import polars as pl

from kgqa_dagster.config import Project, need
from kgqa_dagster.step import Work, step
from kgqa_dagster.tables import read_table


def _files(project: Project) -> list[Path]:
    return [Path(path) for path in need(project.literature, "literature").paths]


@step(
    group="sources",
    schema={"pmid": pl.String, "title": pl.String, "abstract": pl.String, "year": pl.Int32, "retracted": pl.Boolean},
    key=("pmid",),
    files=_files,
    partitions=None,
)
def articles(work: Work) -> pl.DataFrame:
    """The current records of the local literature that have an abstract."""
    rows = pl.concat(read_table(path, ["pmid", "abstract"], ["title", "year"]) for path in _files(work.project))
    rows = rows.drop_nulls("abstract").unique("pmid", keep="last")
    return rows.with_columns(pl.col("title").fill_null(""), retracted=False)
