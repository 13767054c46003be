"""Computes one partition of one step, and says whether the stored one is still right."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from kgqa_dagster.config import Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import file_digest
from kgqa_dagster.ids import digest
from kgqa_dagster.llm.caller import Caller
from kgqa_dagster.llm.spending import SPENDING, spending_table
from kgqa_dagster.orchestration.steps import SHOW_ALL, STEPS, with_upstream
from kgqa_dagster.step import Row, Step, Work
from kgqa_dagster.store import DROPPED, Parts, Store, Table, catalog
from kgqa_dagster.store.code import revision

Inputs = Mapping[str, Sequence[Table]]
"""By name, the partitions of each input that a step reads."""


@dataclass(frozen=True)
class Pipeline:
    project: Project
    store: Store

    @staticmethod
    def of(project: Project) -> "Pipeline":
        return Pipeline(project, Store(project.data))

    def partitions(self, step: Step) -> list[str]:
        return step.partitions(self.project) if step.partitions else [""]

    def has(self, step: Step) -> bool:
        """Whether the project configures the step, and all that it needs."""
        try:
            return all(self.partitions(one) for one in with_upstream([step.name]))
        except KgqaError:
            return False

    def select(self, names: Sequence[str]) -> list[Step]:
        """The named assets or groups with all upstream of them. A group counts as the part that the project has."""
        chosen = []
        for name in names:
            members = [step.name for step in STEPS.values() if step.group == name and self.has(step)]
            chosen += [name] if name in STEPS or not members else members
        return with_upstream(chosen)

    def sources(self, step: Step, partition: str) -> dict[str, list[str]]:
        """By input, the partitions read: the same one if it is partitioned alike, or else all."""
        return {
            name: [partition] if STEPS[name].partitions is step.partitions else self.partitions(STEPS[name])
            for name in step.inputs
        }

    def current(self, step: Step) -> list[Table]:
        """The stored partitions that the config still names."""
        with suppress(KgqaError):  # the project has no section for this step
            partitions = self.partitions(step)
            return [table for partition in partitions if (table := self.store.current(step.name, partition))]
        return []

    def read(self, step: Step) -> pl.DataFrame:
        """A step's rows over all partitions."""
        return _concatenated(step, self.current(step))

    def work(self, step: Step, partition: str, **caller: Any) -> Work:
        previous = self.store.current(step.name, partition)
        work = Work(self.project, partition, self.store, Caller(self.project, step.name, partition, **caller), previous)
        if step in SHOW_ALL:
            shown = (one for one in STEPS.values() if one.group not in (step.group, "augmentation"))
            work.outdated = {one.name: one.group for one in shown if self._outdated(one)}
        return work

    def _outdated(self, step: Step) -> bool:
        """Whether a stored partition is stale, given the stored tables upstream."""
        try:
            for table in self.current(step):
                work = self.work(step, table.partition)
                if why_stale(table, self.fingerprint(step, work, self.stored_inputs(step, table.partition))):
                    return True
        except KgqaError:  # a file or a model that it was made from is gone
            return True
        return False

    def stored_inputs(self, step: Step, partition: str) -> Inputs:
        sources = self.sources(step, partition).items()
        return {name: [table for one in ones if (table := self.store.current(name, one))] for name, ones in sources}

    def fingerprint(self, step: Step, work: Work, inputs: Inputs) -> dict[str, str]:
        """All that decides a step's result. The names are what `plan` reports as having changed."""
        parts = {"code": revision(step.function.__module__), "settings": digest(step.settings(self.project))}
        for task in step.tasks:
            parts[f"prompt {task.name}"] = work.caller.prompt(task).version
            for name in self.project.models_in(task.role):
                endpoint = work.caller.endpoint(name)
                parts[f"model {name}"] = digest(endpoint.identity, endpoint.model.token_limit)
        if work.outdated:
            parts["shown tables"] = digest(work.outdated)
        parts["input files"] = digest([file_digest(path) for path in step.files(self.project)])
        return parts | {f"input {name}": digest([table.version for table in tables]) for name, tables in inputs.items()}

    def call(self, step: Step, work: Work, inputs: Inputs) -> pl.DataFrame | list[Row] | Parts:
        return step.function(work, *(_argument(STEPS[name], kind, inputs[name]) for name, kind in step.inputs.items()))

    def compute(self, step: Step, work: Work, inputs: Inputs, into: Store | None = None) -> Table:
        """Run a step and write its files, without making them current."""
        fingerprint = self.fingerprint(step, work, inputs)
        rows = self.call(step, work, inputs)
        if isinstance(rows, list):
            rows = pl.DataFrame([[*map(row.get, step.schema)] for row in rows], step.schema, orient="row")
        if not isinstance(rows, Parts):
            rows = rows.select(pl.col(name).cast(kind) for name, kind in step.schema.items()).sort(step.key)
        first: Sequence[Table] = next(iter(inputs.values()), [])
        return (into or self.store).write(
            step.name,
            work.partition,
            rows,
            work.dropped(),
            fingerprint=fingerprint,
            complete=work.complete and not work.caller.stats["to_retry"],
            stats={**work.caller.stats, "input_rows": sum(table.rows for table in first)},
            prompts={name: prompt.text for name, prompt in work.caller.prompts.items()},
            notes=work.notes,
        )

    def refresh(self, step: Step, partition: str, inputs: Inputs, report: Callable[[str], None]) -> Table:
        """The stored table if it is up to date, or else a new one."""
        work = self.work(step, partition, report=report)
        if work.previous and not why_stale(work.previous, self.fingerprint(step, work, inputs)):
            stats = work.previous.stats
            hits = stats.get("ledger_hits", 0) + stats.get("calls", 0)
            return replace(work.previous, stats=stats | {"calls": 0, "cost_usd": 0, "ledger_hits": hits})
        return self.compute(step, work, inputs)

    def publish(self) -> None:
        """Bring `kgqa.duckdb` up to date."""

        def tables() -> list[Table]:
            spent = self.store.write(SPENDING, "", spending_table(self.project), pl.DataFrame(schema=DROPPED))
            self.store.point_at(spent)
            return [spent, *(table for step in STEPS.values() for table in self.current(step))]

        catalog.publish(self.store, tables, keep=self.project.state)


def why_stale(table: Table | None, fingerprint: dict[str, str]) -> str:
    """Empty if the table is up to date."""
    if table is None:
        return "never made"
    changed = sorted({name for name, _ in table.fingerprint.items() ^ fingerprint.items()})
    reasons = [f"{', '.join(changed)} changed"] if changed else []
    return "; ".join(reasons if table.complete else [*reasons, "incomplete: rows to retry"])


def _argument(source: Step, annotation: Any, tables: Sequence[Table]) -> Any:
    if annotation is Table:
        return tables[0]
    return list(tables) if annotation == list[Table] else _concatenated(source, tables)


def _concatenated(step: Step, tables: Sequence[Table]) -> pl.DataFrame:
    frames = [pl.DataFrame(schema=step.schema), *(table.read() for table in tables)]
    return pl.concat(frames, how="diagonal_relaxed")
