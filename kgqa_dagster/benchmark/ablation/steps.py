"""The assets of this package."""

from kgqa_dagster.step import Step

STEPS: list[Step] = []
