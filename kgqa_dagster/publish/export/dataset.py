"""Chooses the rows of an export, and describes them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from kgqa_dagster.config import Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest
from kgqa_dagster.publish.export.split import split
from kgqa_dagster.publish.provenance import provenance
from kgqa_dagster.stages.columns import EDGE, FEATURES, QA
from kgqa_dagster.stages.duplicates import near_duplicates, repeats
from kgqa_dagster.stages.reviews import rejected_ids
from kgqa_dagster.step import Row
from kgqa_dagster.store import Table

COLUMNS = [*QA, "pmids", "year", *EDGE, *FEATURES, "grade", "options", "right", "split"]


@dataclass(frozen=True)
class Dataset:
    rows: pl.DataFrame
    about: Row  # manifest.json, and the facts on the card

    @property
    def splits(self) -> dict[str, pl.DataFrame]:
        """Those that have rows: `datasets` refuses an empty one."""
        return {name: self.rows.filter(split=name) for name in self.about["splits"]}


def assemble(
    project: Project,
    qa_dataset: pl.DataFrame,
    grades: pl.DataFrame,
    mcq_items: pl.DataFrame,
    *,
    tables: Sequence[Table],
    test_share: float,
    stale: Sequence[str] = (),
) -> Dataset:
    """Reviews are applied again here, since the tables may be older than the last import."""
    sources = grades.select("qa_id", sources=pl.col("sources").list.eval(pl.element().struct.field("pmid")))
    cited = pl.col("evidence").list.eval(pl.element().struct.field("pmid"))
    pairs = (
        qa_dataset.filter(~pl.col("qa_id").is_in(list(rejected_ids(project))))
        .join(sources, on="qa_id", how="left")
        .join(mcq_items.select("qa_id", "options", "right"), on="qa_id", how="left")
        .with_columns(pmids=pl.coalesce("sources", cited).list.unique().list.sort())
        .sort("qa_id")
    )
    if pairs.is_empty():
        raise KgqaError("There are no accepted pairs to export. `kgqa report` shows where they were dropped.")
    links = near_duplicates(pairs)
    test, border = split(pairs, links, test_share)
    repeated = repeats(link for link in links if border.isdisjoint(link))
    rows = (
        pairs.filter(~pl.col("qa_id").is_in([*repeated, *border]))
        .with_columns(split=pl.when(pl.col("qa_id").is_in(list(test))).then(pl.lit("test")).otherwise(pl.lit("train")))
        .select(COLUMNS)
    )
    about = provenance(project, tables) | {
        "splits": dict(rows["split"].value_counts().sort("split", descending=True).iter_rows()),
        "relations": dict(rows["relation"].value_counts().sort("relation").iter_rows()),
        "multiple_choice": rows["right"].count(),
        "near_duplicates_removed": len(repeated),
        "between_splits_removed": len(border),
        "stale": list(stale),
    }
    version = digest(about, hashlib.sha256(rows.write_ndjson().encode()).hexdigest(), length=12)
    return Dataset(rows.with_columns(version=pl.lit(version)), {"version": version} | about)
