"""Example summaries for the summarizing prompts, from a TheMarker file or the bundled model-written set."""

from bisect import bisect
from pathlib import Path

import polars as pl

from kgqa_dagster.config import PACKAGE, Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest
from kgqa_dagster.tables import read_table

SPELLINGS = {
    "diagnostic": "diagnos",
    "predictive": r"predict|\bprd\b",
    "prognostic": "prognos",
    "pharmacodynamic": r"pharmacodynamic|\bpdy\b",
    "safety": r"safety|\bsaf\b",
}


def example_files(project: Project) -> list[Path]:
    own = [Path(project.dataset.examples)] if project.dataset.examples else []
    return [*own, PACKAGE / "sample" / "examples.tsv"]


class Examples:
    """Each class comes from the first file that has two examples of it."""

    def __init__(self, project: Project) -> None:
        self._rings: dict[str, list[tuple[str, str]]] = {}
        for path in example_files(project):
            table = read_table(path, ["biomarker_class"], ["description", "function"])
            table = table.select("biomarker_class", text=pl.coalesce("description", "function")).drop_nulls()
            for name, pattern in SPELLINGS.items():
                texts = table.filter(pl.col("biomarker_class").str.contains(f"(?i){pattern}"), pl.col("text") != ".")
                if len(ring := sorted((digest(text), text) for text in set(texts["text"]))) >= 2:
                    self._rings.setdefault(name, ring)
            if not self._rings:
                raise KgqaError(f"{path} has no two rows of one biomarker class with a Description or Function.")

    def pick(self, biomarker_class: str, row_id: str) -> list[str]:
        """The two that follow the row's id in hash order, so a longer file changes few rows' examples."""
        ring = self._rings[biomarker_class]
        place = bisect(ring, (row_id, ""))
        return [ring[(place + offset) % len(ring)][1] for offset in (0, 1)]
