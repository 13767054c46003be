"""Asset checks, derived from what a step declares. A table that breaks an invariant is not stored."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import dagster as dg
import polars as pl

from kgqa_dagster.benchmark.guessing import GUESSES, OPTIONS
from kgqa_dagster.orchestration.pipeline import Inputs
from kgqa_dagster.orchestration.steps import STEPS
from kgqa_dagster.step import Step
from kgqa_dagster.store import Table

MAX_FAILURE_RATE = 0.05
MAX_ROWS_AT_ONCE = 50_000_000  # a larger table's ids are compared within each of its files
UP_TO_DATE = "up_to_date"
WAITING = dg.AssetCheckResult(
    passed=False,
    check_name=UP_TO_DATE,
    description="Left for the run that brings the last partition up to date.",
    severity=dg.AssetCheckSeverity.WARN,
)
Finding = tuple[str, dict[str, Any]]
"""What is wrong (empty if nothing is), and figures to show."""


@dataclass(frozen=True)
class Check:
    function: Callable[[Step, Table, Inputs], Finding]
    applies: Callable[[Step], object]
    invariant: bool

    @property
    def name(self) -> str:
        return self.function.__name__


def schema(step: Step, table: Table, inputs: Inputs) -> Finding:
    """The columns and their types are the declared ones."""
    found, declared = table.scan().collect_schema(), pl.Schema(step.schema)
    return _some("columns differ", [name for name in {*found, *declared} if found.get(name) != declared.get(name)])


def unique_ids(step: Step, table: Table, inputs: Inputs) -> Finding:
    """No two rows have the same key."""
    pieces = [table] if table.rows <= MAX_ROWS_AT_ONCE else [replace(table, files=[name]) for name in table.files]
    for piece in pieces:
        keys = piece.scan().select(step.key)
        hashes = keys.select(pl.struct(pl.all()).hash()).collect(engine="streaming").to_series()
        if hashes.n_unique() < hashes.len():
            repeated = keys.filter(pl.struct(pl.all()).is_duplicated()).unique().collect()
            if repeated.height:
                return _some("keys are repeated", repeated.rows())
    return "", {}


def rows_accounted_for(step: Step, table: Table, inputs: Inputs) -> Finding:
    """Every input id is in the output or in `dropped`."""
    column = pl.col(str(step.accounts_for)).cast(pl.String).alias("id")
    given = pl.concat([source.scan().select(column) for source in next(iter(inputs.values()))])
    known = pl.concat([table.scan().select(column), table.dropped().lazy().select("id")])
    return _some("input ids vanished", given.drop_nulls().join(known, on="id", how="anti").collect()["id"].to_list())


def verbatim_evidence(step: Step, table: Table, inputs: Inputs) -> Finding:
    """Every row has evidence, and each sentence of it stands at its offsets in the abstract."""
    holders = [table] if "sources" in step.schema else next(inputs[name] for name in _with_sources(step))
    texts = pl.concat([holder.scan().select("sources") for holder in holders]).drop_nulls()
    texts = texts.explode("sources").unnest("sources").unique(["pmid", "title", "abstract"])
    sentences = table.scan().select(pl.col(step.key[0]).alias("id"), "evidence")
    bare = sentences.filter(pl.col("evidence").list.len().fill_null(0) == 0).select("id")
    sentences = sentences.filter(pl.col("evidence").list.len() > 0).explode("evidence").unnest("evidence")
    whole = pl.concat_str(pl.col("title", "abstract").fill_null(""), separator="\n")
    verbatim = whole.str.slice("start", (pl.col("end") - pl.col("start")).clip(0)) == pl.col("text")
    found = sentences.with_row_index().join(texts, on="pmid", how="left").group_by("index", "id")
    wrong = found.agg(ok=(verbatim & (pl.col("text") != "")).any()).filter(~pl.col("ok")).select("id")
    return _some("rows lack verbatim evidence", pl.concat([bare, wrong]).unique().collect()["id"].to_list())


def failure_rate(step: Step, table: Table, inputs: Inputs) -> Finding:
    """At most 5% of the model calls failed."""
    failures, requests = (int(table.stats.get(name, 0)) for name in ("failures", "requests"))
    rate = failures / max(requests, 1)
    problem = f"{failures:,} of {requests:,} calls failed. The table `dropped` has the reasons."
    return problem if rate > MAX_FAILURE_RATE else "", {"failure_rate": rate}


def guessing_baselines(step: Step, table: Table, inputs: Inputs) -> Finding:
    """No rule that ignores the subject picks the right option clearly more often than chance."""
    means = table.scan().select(pl.col(GUESSES).mean().fill_null(0)).collect().row(0, named=True)
    chance = 1 / OPTIONS
    limit = chance + max(0.1, 3 * (chance * (1 - chance) / max(table.rows, 1)) ** 0.5)
    return "; ".join(f"{name} scores {share:.0%}" for name, share in means.items() if share > limit), means


def up_to_date(step: Step, table: Table, inputs: Inputs) -> Finding:
    """The table was made with today's prompts, settings, code and inputs. The `show_status` sensor keeps this true."""
    return "" if table.complete else "incomplete: rows to retry", {}


def _with_sources(step: Step) -> list[str]:
    return [name for name in step.inputs if "sources" in STEPS[name].schema]


def _has_evidence(step: Step) -> bool:
    cites = isinstance(step.schema.get("evidence"), pl.List)
    return cites and bool("sources" in step.schema or _with_sources(step))


def _some(what: str, examples: list[Any]) -> Finding:
    return f"{len(examples):,} {what}, such as {examples[0]}" if examples else "", {}


CHECKS = [
    Check(schema, lambda _: True, invariant=True),
    Check(unique_ids, lambda step: step.key, invariant=True),
    Check(rows_accounted_for, lambda step: step.accounts_for, invariant=True),
    Check(verbatim_evidence, _has_evidence, invariant=True),
    Check(failure_rate, lambda step: step.tasks, invariant=False),
    Check(guessing_baselines, lambda step: set(GUESSES) <= step.schema.keys(), invariant=False),
    Check(up_to_date, lambda _: True, invariant=False),
]


def check_specs(step: Step, partitions: dg.PartitionsDefinition | None) -> list[dg.AssetCheckSpec]:
    warnings.filterwarnings("ignore", "Specifying a partitions_def on an AssetCheckSpec")
    return [
        dg.AssetCheckSpec(
            check.name,
            asset=step.name,
            description=check.function.__doc__,
            blocking=check.invariant,
            partitions_def=partitions,
        )
        for check in CHECKS
        if check.applies(step)
    ]


def run_checks(step: Step, table: Table, inputs: Inputs, reused: bool) -> Iterator[dg.AssetCheckResult]:
    """A `reused` table met the invariants when it was stored, and its files never change."""
    for check in CHECKS:
        if check.applies(step):
            problem, figures = ("", {}) if reused and check.invariant else check.function(step, table, inputs)
            severity = dg.AssetCheckSeverity.ERROR if check.invariant else dg.AssetCheckSeverity.WARN
            yield dg.AssetCheckResult(
                passed=not problem, check_name=check.name, description=problem, metadata=figures, severity=severity
            )
            if problem and check.function is schema:
                return


def broken(step: Step, table: Table, results: list[dg.AssetCheckResult]) -> str:
    """The message for a table that breaks an invariant, or else nothing."""
    errors = [one for one in results if not one.passed and one.severity is dg.AssetCheckSeverity.ERROR]
    faults = "; ".join(f"{one.check_name} ({one.description})" for one in errors)
    return faults and f"{f'{step.name} {table.partition}'.strip()} failed its checks, so it was not stored: {faults}."
