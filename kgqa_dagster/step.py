"""What a step of the pipeline is: a function from tables to a table, and all that its result depends on.

`orchestration` makes a Dagster asset of each step, and plans runs from the same description.
"""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from kgqa_dagster.config import Project, need
from kgqa_dagster.llm.caller import Caller
from kgqa_dagster.llm.prompts import Task
from kgqa_dagster.llm.replies import Failure
from kgqa_dagster.store import DROPPED, Parts, Store, Table

Row = dict[str, Any]
T = TypeVar("T")


@dataclass
class Work:
    """What a step is given beside its inputs, and where it records the rows that it lets go.

    While `dry`, the step is being planned: it must not spend, download or write to `state/`.
    """

    project: Project
    partition: str
    store: Store
    caller: Caller
    previous: Table | None = None
    outdated: dict[str, str] = field(default_factory=dict)  # for the report: stale assets, with their groups
    notes: list[str] = field(default_factory=list)  # shown in the plan, the run's output and the UI
    complete: bool = True  # set to False when rows are left for the next run to retry
    unknown_rows: int = 0  # while dry: rows that a real run would add, which cannot be known yet
    _drops: list[tuple[str, str, str]] = field(default_factory=list)
    _dropped_frames: list[pl.DataFrame] = field(default_factory=list)

    @property
    def dry(self) -> bool:
        return self.caller.dry

    def report(self, progress: str) -> None:
        self.caller.report(progress)

    def drop(self, row_id: str, reason: str, detail: str = "") -> None:
        """`reason` is one of a few fixed phrases, for counting. What is particular to the row goes in `detail`."""
        self._drops.append((row_id, reason, detail))

    def drop_all(self, ids: pl.Series, reason: str) -> None:
        self._dropped_frames.append(ids.to_frame("id").with_columns(reason=pl.lit(reason), detail=pl.lit("")))

    def keep(self, rows: pl.DataFrame, id_column: str, condition: pl.Expr, otherwise: str) -> pl.DataFrame:
        """The rows that meet the condition. The others are dropped for the given reason."""
        self.drop_all(rows.filter(~condition.fill_null(False))[id_column], otherwise)
        return rows.filter(condition)

    def answered(self, rows: Iterable[Row], id_column: str, replies: Iterable[T | Failure]) -> list[tuple[Row, T]]:
        """Rows with their replies. A row whose call failed is dropped with the cause."""
        kept = []
        for row, reply in zip(rows, replies, strict=True):
            if isinstance(reply, Failure):
                self.drop(row[id_column], reply.reason, reply.detail)
            else:
                kept.append((row, reply))
        return kept

    def dropped(self) -> pl.DataFrame:
        listed = pl.DataFrame(self._drops, schema=DROPPED, orient="row")
        return pl.concat([listed, *self._dropped_frames]).sort("id", "reason")


def by_relation(project: Project) -> list[str]:
    return list(dict.fromkeys(need(need(project.graph, "graph").relations or None, "graph.relations")))


@dataclass(frozen=True, eq=False)
class Step:
    """
    The function takes a `Work`, then one argument per input, named after the step that makes it. An argument
    annotated `Table` gets the stored table to scan, `list[Table]` all its partitions, and any other a DataFrame.
    It returns a DataFrame or rows with the schema's columns (others are ignored), or `Parts`.
    """

    function: Callable[..., pl.DataFrame | list[Row] | Parts]
    group: str
    schema: dict[str, Any]
    key: tuple[str, ...]  # columns that identify a row, and by which the table is sorted
    accounts_for: str | None = None  # an id column of the first input: each value is kept or dropped
    tasks: Sequence[Task[Any]] = ()
    settings: Callable[[Project], Any] = lambda _: None  # JSON-like, and free of absolute paths
    files: Callable[[Project], Iterable[Path]] = lambda _: ()
    partitions: Callable[[Project], list[str]] | None = by_relation

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return inspect.cleandoc(self.function.__doc__ or "")

    @property
    def inputs(self) -> dict[str, Any]:
        """Annotation by name."""
        return {name: p.annotation for name, p in list(inspect.signature(self.function).parameters.items())[1:]}


def step(**about: Any) -> Callable[[Callable[..., Any]], Step]:
    """Declare a step. The arguments are the fields of `Step`."""
    return lambda function: Step(function, **about)
