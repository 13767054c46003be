"""The `dataset` and `benchmark` sections."""

from typing import Literal, get_args

from pydantic import Field, PositiveInt

from kgqa_dagster.config.section import LocalFile, Section

Grade = Literal["excellent", "good", "above average", "fair", "poor"]
"""The paper's five-level scale, best first."""


def at_least(grade: Grade) -> list[str]:
    grades = get_args(Grade)
    return list(grades[: grades.index(grade) + 1])


class Dataset(Section):
    examples: LocalFile | None = None
    min_summary_grade: Grade = "good"
    min_grade: Grade = "good"


class Benchmark(Section):
    models: list[str] = Field(min_length=1)
    max_items: PositiveInt = 1000
