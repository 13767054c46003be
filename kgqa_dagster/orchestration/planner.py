"""What a run would do: which partitions are stale, why, and what they would cost."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.llm.order import BYTES_PER_TOKEN, TYPICAL_OUTPUT_TOKENS
from kgqa_dagster.llm.prices import rates
from kgqa_dagster.llm.replies import Usage
from kgqa_dagster.orchestration.pipeline import Pipeline, why_stale
from kgqa_dagster.orchestration.steps import SHOW_ALL, STEPS
from kgqa_dagster.step import Step, Work, by_relation
from kgqa_dagster.store import Store, Table

TYPICAL_ROW_TOKENS = 400
Place = tuple[str, str]  # asset, partition


@dataclass
class Planned:
    asset: str
    relation: str
    reason: str
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0
    exact: bool = True  # whether the count of calls is
    searches: int = 0  # of PubMed, at most
    search_seconds: float = 0
    notes: list[str] = field(default_factory=list)


def _places(pipeline: Pipeline, steps: Sequence[Step], relations: Sequence[str]) -> Iterator[tuple[Step, str]]:
    """With `relations`, only those partitions, and nothing that needs the others."""
    if relations and (unknown := set(relations) - set(by_relation(pipeline.project))):
        known = ", ".join(by_relation(pipeline.project))
        raise KgqaError(f"`{min(unknown)}` is not under graph.relations in kgqa.yaml, which has: {known}.")
    seen: set[Place] = set()
    for step in steps:
        for partition in pipeline.partitions(step):
            chosen = not relations or step.partitions is not by_relation or partition in relations
            if chosen and seen.issuperset(_reads(pipeline, step, partition)):
                seen.add((step.name, partition))
                yield step, partition


def _reads(pipeline: Pipeline, step: Step, partition: str) -> list[Place]:
    return [(name, one) for name, partitions in pipeline.sources(step, partition).items() for one in partitions]


def _inputs(pipeline: Pipeline, step: Step, partition: str, tables: dict[Place, Table]) -> dict[str, list[Table]]:
    sources = pipeline.sources(step, partition)
    return {name: [tables[name, one] for one in ones if (name, one) in tables] for name, ones in sources.items()}


def stale(pipeline: Pipeline, steps: Sequence[Step], relations: Sequence[str] = ()) -> dict[Place, str]:
    """Each partition that is not up to date, with the reason, from fingerprints alone.

    This reads every prompt and input file of the steps, so a broken one fails here, before any call.
    """
    found: dict[Place, str] = {}
    tables: dict[Place, Table] = {}
    prompts: dict = {}
    for step, partition in _places(pipeline, steps, relations):
        work = pipeline.work(step, partition, prompts=prompts)
        if work.previous:
            tables[step.name, partition] = work.previous
        reason = why_stale(work.previous, pipeline.fingerprint(step, work, _inputs(pipeline, step, partition, tables)))
        waiting = [name for name, one in _reads(pipeline, step, partition) if (name, one) in found]
        if step in SHOW_ALL:
            waiting += [name for name, _ in found]
        if reason or waiting:
            found[step.name, partition] = reason or f"{waiting[0]} is stale"
    return found


def plan(pipeline: Pipeline, steps: Sequence[Step], relations: Sequence[str] = ()) -> list[Planned]:
    """Runs the stale steps on the ledger's replies alone. Rows that lack a reply are estimated from there on."""
    reasons = stale(pipeline, steps, relations)
    planned: list[Planned] = []
    tables: dict[Place, Table] = {}
    unknown: dict[Place, float] = {}
    counted: set[str] = set()
    with tempfile.TemporaryDirectory() as scratch:
        for step, partition in _places(pipeline, steps, relations):
            place, work = (step.name, partition), pipeline.work(step, partition, dry=True, planned=counted)
            inputs = _inputs(pipeline, step, partition, tables)
            coming: dict[str, float] = {}
            for source in _reads(pipeline, step, partition):
                if source in unknown:
                    coming[source[0]] = coming.get(source[0], 0) + unknown[source]
            if work.previous and not coming and not why_stale(work.previous, pipeline.fingerprint(step, work, inputs)):
                tables[place] = work.previous
                continue
            table = tables[place] = pipeline.compute(step, work, inputs, into=Store(Path(scratch)))
            entry = Planned(*place, reasons[place], exact=not coming, notes=table.notes)
            stats = work.caller.stats
            more = _estimate(entry, step, work, max(coming.values(), default=0))
            entry.calls += round(stats["calls"])
            entry.input_tokens += round(stats["input_tokens"])
            entry.output_tokens += round(stats["output_tokens"])
            entry.cost_usd += stats["cost_usd"]
            entry.searches, entry.search_seconds = round(stats["searches"]), stats["search_seconds"]
            if coming or stats["not_asked"] or work.unknown_rows:
                unknown[place] = more + stats["not_asked"] + work.unknown_rows
            planned.append(entry)
    return planned


def _estimate(entry: Planned, step: Step, work: Work, rows: float) -> float:
    """Add the calls for input rows that do not exist yet, and return how many rows they will make.

    The share of rows that get a call is the last run's. Without one, every row is taken to go all the way.
    """
    last = work.previous.stats if work.previous and work.previous.stats.get("input_rows", 0) >= 10 else None
    askers = [(task, work.caller.endpoint(name)) for task in step.tasks for name in work.project.models_in(task.role)]
    calls = rows * (last.get("requests", 0) / last["input_rows"] if last else len(askers))
    answered = last.get("calls", 0) + last.get("ledger_hits", 0) if last else 0
    for task, endpoint in askers:
        size = len(work.caller.prompt(task).text) / BYTES_PER_TOKEN + TYPICAL_ROW_TOKENS, TYPICAL_OUTPUT_TOKENS
        if last and answered:
            size = last["input_tokens"] / answered, round(last["output_tokens"] / answered)
        usage = Usage(*(round(tokens * calls / len(askers)) for tokens in size))
        entry.input_tokens += usage.input
        entry.output_tokens += usage.output
        entry.cost_usd += endpoint.rates.cost(usage)
    entry.calls += round(calls)
    return rows * work.previous.rows / last["input_rows"] if last and work.previous else rows


def check_prices(pipeline: Pipeline, places: Iterable[Place]) -> None:
    """Refuse to start when a later step's model has no price."""
    project = pipeline.project
    for role in {task.role for asset, _ in places for task in STEPS[asset].tasks}:
        for name in project.models_in(role):
            rates(name, project.models[name])
