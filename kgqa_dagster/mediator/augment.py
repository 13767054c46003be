"""Augments a project's table from one of its sources."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from kgqa_dagster.config import Project, need
from kgqa_dagster.config.augmentation import Source
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import file_digest, is_held, lock
from kgqa_dagster.ids import digest
from kgqa_dagster.llm.caller import Caller
from kgqa_dagster.mediator.feedback import Asking, Feedback, Judge, KnownMatches, Person
from kgqa_dagster.mediator.inputs import find_column, find_row, read_matches, read_records
from kgqa_dagster.mediator.journal import folder_of, load_policy, open_journal, save_policy
from kgqa_dagster.mediator.loop import CONFIRMED, NOT_FOUND, UNCONFIRMED, Finding, Loop
from kgqa_dagster.mediator.policies import make_policy
from kgqa_dagster.mediator.policies.base import Policy
from kgqa_dagster.mediator.policies.linear import StaticIdf
from kgqa_dagster.mediator.pubmed import PubMedSource
from kgqa_dagster.mediator.sources import Searchable, TableSource
from kgqa_dagster.mediator.terms import Records
from kgqa_dagster.tables import column_name

REPORT_SECONDS = 5


@dataclass(frozen=True)
class Augmented:
    table: pl.DataFrame  # as it was read
    source_columns: tuple[str, ...]
    findings: list[Finding]  # one for each row of the table
    unknown_pairs: int  # lines of the known matches that were left out

    def summary(self) -> list[str]:
        counts = Counter(finding.status for finding in self.findings)
        problems = Counter(finding.problem for finding in self.findings if finding.problem)
        left_out = f"{self.unknown_pairs:,} known matches were left out: their row or record does not exist"
        return [
            ", ".join(f"{counts[status]:,} {status}" for status in (CONFIRMED, UNCONFIRMED, NOT_FOUND)),
            *(f"{count:,} without a verdict: {problem}" for problem, count in sorted(problems.items())),
            *([left_out] if self.unknown_pairs else []),
        ]


def settings_of(project: Project, name: str) -> Source:
    sources = need(project.augmentation, "augmentation").sources
    if name not in sources:
        raise KgqaError(f"`{name}` is not under augmentation.sources in kgqa.yaml, which has: {', '.join(sources)}.")
    return sources[name]


def augment(
    project: Project, name: str, caller: Caller, ask: Asking | None = None, forget: Sequence[str] = ()
) -> Augmented:
    """With a dry caller, this counts the judge's next calls and changes nothing.

    `forget` names rows whose answers a person takes back.
    """
    settings, folder = settings_of(project, name), folder_of(project, name)
    need_ids = bool(settings.matches)
    table, rows = read_records(Path(settings.table), settings.table_id, need_ids)
    records = read_records(Path(settings.records), settings.records_id, need_ids)[1] if settings.records else None
    matches, unknown = read_matches(Path(settings.matches), rows, records) if settings.matches else (None, 0)
    forgotten = [find_row(table, rows, one, settings.table) for one in forget]
    source: Searchable = TableSource(records) if records else PubMedSource(project, caller.dry)
    version = digest(file_digest(Path(settings.records)), source.columns) if settings.records else "pubmed"
    if settings.synonyms:  # a wrong name must stop the run before it pays
        find_column(table.columns, settings.synonyms.name, settings.table)
        for column in settings.synonyms.columns:
            find_column(source.columns, column, settings.records or "PubMed")
    if not caller.dry and is_held(folder / "lock"):
        raise KgqaError(f"Another run is augmenting from `{name}`. Let it finish or quit it, then run again.")
    with (
        nullcontext() if caller.dry else lock(folder / "lock"),
        open_journal(folder, read_only=caller.dry) as journal,
        _saved_policy(folder, settings, rows, caller.dry) as (policy, lessons),
    ):
        journal.forget_answers(forgotten)
        others: Feedback = KnownMatches(matches) if matches else Judge(caller)
        feedback = Person(journal, ask) if settings.feedback == "person" else others
        report = _now_and_then(caller.report)
        findings = Loop(settings, source, version, policy, lessons, feedback, journal, caller.dry, report).run()
    return Augmented(table, source.columns, [findings[row.key] for row in rows.rows], unknown)


@contextmanager
def _saved_policy(folder: Path, settings: Source, rows: Records, dry: bool) -> Iterator[tuple[Policy, set[str]]]:
    """Each kind of policy and each set of columns has its own file. A new one learns from the journal."""
    if dry:  # the number of calls does not depend on the policy, and an encoder might be downloaded
        yield StaticIdf(rows, settings.terms), set()
        return
    encoder = settings.encoder.model_dump(exclude={"batch"}) if settings.policy == "lm" else None
    path = folder / f"{settings.policy}-{digest([column_name(name) for name in rows.columns], encoder, length=8)}.json"
    policy, lessons = make_policy(settings, rows), set()
    if saved := load_policy(path):
        policy.restore(saved["state"])
        lessons.update(saved["lessons"])
    before = len(lessons)
    try:
        yield policy, lessons
    finally:
        if len(lessons) > before:
            save_policy(path, policy.state(), lessons)


def _now_and_then(report: Callable[[str], None]) -> Callable[[str], None]:
    due = time.monotonic() + REPORT_SECONDS

    def sometimes(progress: str) -> None:
        nonlocal due
        if time.monotonic() > due:
            report(progress)
            due = time.monotonic() + REPORT_SECONDS

    return sometimes
