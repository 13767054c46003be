"""Which steps a project has, and which of them it keeps up to date."""

from contextlib import suppress

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.steps import STEPS, with_upstream
from kgqa_dagster.step import Step

MAIN = with_upstream([])


def configured(pipeline: Pipeline) -> dict[str, list[str]]:
    """Partitions by asset. A step whose section kgqa.yaml lacks is left out, with all that needs it."""
    found: dict[str, list[str]] = {}
    for step in STEPS.values():
        with suppress(KgqaError):
            if found.keys() >= step.inputs.keys() and (partitions := pipeline.partitions(step)):
                for task in step.tasks:
                    pipeline.project.models_in(task.role)
                if step.group != "sources" or pipeline.project.graph:
                    found[step.name] = partitions
    return found


def main_chain(pipeline: Pipeline) -> list[Step]:
    present = configured(pipeline)
    return [step for step in MAIN if step.name in present]


def kept_up(pipeline: Pipeline) -> list[Step]:
    """The main chain, and whatever else has been made before."""
    names = [name for name in configured(pipeline) if STEPS[name] in MAIN or pipeline.current(STEPS[name])]
    return with_upstream(names) if names else []
