"""The stored tables that the report shows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from kgqa_dagster.config import Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.step import by_relation
from kgqa_dagster.store import Store, Table

FUNNEL = {
    "primekg_edges": "Edges in the graph",
    "abstracts": "Abstracts on an edge",
    "classified_abstracts": "Classified",
    "entities": "Human biomarkers",
    "summaries": "Summaries",
    "summary_grades": "Summaries graded",
    "qa_pairs": "Pairs written",
    "grades": "Pairs graded",
    "qa_dataset": "Pairs accepted",
    "mcq_items": "Multiple-choice items",
}
ABLATION = ["ablation_contexts", "ablation_pairs", "ablation_ranks", "ablation_map", "ablation_scores"]


@dataclass(frozen=True)
class Stored:
    project: Project
    store: Store

    @cached_property
    def tables(self) -> dict[str, list[Table]]:
        """Looked up once, so that a run beside this one cannot change them halfway."""
        places = dict.fromkeys([*FUNNEL, "model_answers", "verdicts"], by_relation(self.project))
        return {
            asset: [table for partition in partitions if (table := self.store.current(asset, partition))]
            for asset, partitions in (places | {asset: [""] for asset in ABLATION}).items()
        }

    def versions(self) -> Any:
        return {
            asset: [(table.version, table.dropped_file, table.complete, table.fingerprint) for table in tables]
            for asset, tables in self.tables.items()
        }

    def scan(self, asset: str) -> pl.LazyFrame:
        if not self.tables[asset]:
            raise KgqaError(f"`{asset}` has not been made yet. Materialize it first, or use `kgqa run`.")
        return pl.concat([table.scan() for table in self.tables[asset]], how="diagonal_relaxed")
