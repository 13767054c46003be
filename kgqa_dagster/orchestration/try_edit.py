"""Runs an edited prompt on a few rows, beside the replies behind the stored table. No table changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest
from kgqa_dagster.llm.caller import Ask, Caller
from kgqa_dagster.llm.prompts import Prompt
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.steps import STEPS
from kgqa_dagster.step import Row, Step


@dataclass
class Comparison:
    ask: Ask[Any]
    relation: str
    variables: Row
    old: Any
    new: Any = None


@dataclass
class _Recorder(Caller):
    seen: list[Comparison] = field(default_factory=list)

    def ask_all(self, asks: Sequence[Ask[Any]]) -> list[list[Any]]:
        results = super().ask_all(asks)
        for ask, replies in zip(asks, results, strict=True):
            self.seen += [Comparison(ask, self.relation, *pair) for pair in zip(ask.rows, replies, strict=True)]
        return results


def try_edit(pipeline: Pipeline, prompt: str, rows: int) -> list[Comparison]:
    """The same rows every time. Their new replies go into the ledger, where the full run finds them."""
    users = {task.name: step for step in reversed(STEPS.values()) for task in step.tasks}
    if prompt not in users:
        raise KgqaError(f"No asset uses a prompt `{prompt}`. The prompts are: {', '.join(sorted(users))}.")
    step = users[prompt]
    seen = [one for partition in pipeline.partitions(step) for one in _replay(pipeline, step, partition)]
    seen = [one for one in seen if one.ask.task.name == prompt]
    if not seen:
        needs = " ".join(f"--select {name}" for name in step.inputs)
        raise KgqaError(f"There are no rows to try `{prompt}` on. Make its inputs first: kgqa run {needs}")
    chosen = sorted(seen, key=lambda one: digest(one.variables))[:rows]
    for relation in dict.fromkeys(one.relation for one in chosen):
        here = [one for one in chosen if one.relation == relation]
        asks = [replace(one.ask, rows=[one.variables]) for one in here]
        for one, (reply,) in zip(here, Caller(pipeline.project, step.name, relation).ask_all(asks), strict=True):
            one.new = reply
    pipeline.publish()  # for the spending table
    return chosen


def _replay(pipeline: Pipeline, step: Step, partition: str) -> list[Comparison]:
    """What the step asks, and what it was told under the prompts that made its stored table."""
    inputs = pipeline.stored_inputs(step, partition)
    if not all(inputs.values()):
        return []
    work = pipeline.work(step, partition)
    old = {name: Prompt(Path(name), text) for name, text in (work.previous.prompts if work.previous else {}).items()}
    work.caller = recorder = _Recorder(pipeline.project, step.name, partition, dry=True, prompts=old)
    pipeline.call(step, work, inputs)
    return recorder.seen
