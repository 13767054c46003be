"""Searches for each row, gets feedback, teaches the policy, and tries again for rows that were not found."""

from collections.abc import Callable
from dataclasses import dataclass, field

from kgqa_dagster.config.augmentation import Source
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest
from kgqa_dagster.llm.caller import stop
from kgqa_dagster.llm.replies import Failure
from kgqa_dagster.mediator.feedback import UNANSWERED, Feedback, Question, Verdict
from kgqa_dagster.mediator.journal import Journal, Search
from kgqa_dagster.mediator.policies.base import Outcome, Policy
from kgqa_dagster.mediator.sources import TOP, Searchable
from kgqa_dagster.mediator.terms import Record

CONFIRMED, UNCONFIRMED, NOT_FOUND = "confirmed", "unconfirmed", "not found"
FIRST_BATCH = 4  # batches grow with the rows done, so that early lessons are used at once


@dataclass
class Finding:
    """Where a row stands. The record of an unconfirmed one is only the best hit that nobody has rejected."""

    row: Record
    status: str = ""  # empty while the row waits for a search
    words: list[str] = field(default_factory=list)
    record: Record | None = None
    confirmed_by: str | None = None
    problem: str | None = None
    rejected: set[str] = field(default_factory=set)

    def open_hits(self, search: Search) -> list[Record]:
        return [hit for hit in search.hits if hit.key not in self.rejected]

    def settle(self, search: Search) -> None:
        """Without a verdict."""
        self.words, self.record = search.words, next(iter(self.open_hits(search)), None)
        self.status = UNCONFIRMED if self.record else NOT_FOUND


@dataclass
class Loop:
    """Searches are stored before anyone is asked about them, so a later run asks the very same questions."""

    settings: Source
    source: Searchable
    source_version: str
    policy: Policy
    lessons: set[str]  # the outcomes that the policy has learned from
    feedback: Feedback
    journal: Journal
    dry: bool
    report: Callable[[str], None]

    def run(self) -> dict[str, Finding]:
        """By the rows' keys."""
        findings = {row.key: Finding(row) for row in self.policy.table.rows}
        begun = self.journal.searched_rows()
        keys = sorted(findings, key=lambda key: (key not in begun, key))
        waiting = [findings[key] for key in keys if key in begun or self.feedback.covers(findings[key].row)]
        waiting = waiting[: self.settings.max_feedback_rows]
        for attempt in range(self.settings.attempts):
            done = 0
            while done < len(waiting):
                size = min(max(FIRST_BATCH, len(self.lessons) // 16), self.feedback.max_batch)
                self._round(waiting[done : done + size], attempt)
                done += size
                if self.settings.feedback != "person":
                    self.report(f"try {attempt + 1}: {min(done, len(waiting)):,} of {len(waiting):,} rows")
            waiting = [finding for finding in waiting if finding.status == NOT_FOUND]
        rest = [] if self.dry else [finding for finding in findings.values() if not finding.status]
        for done, finding in enumerate(rest, 1):
            finding.settle(self._search(self.policy.choose(finding.row, explore=False)))
            self.report(f"without feedback: {done:,} of {len(rest):,} rows")
        return findings

    def _search(self, words: list[str]) -> Search:
        if stop.is_set():
            raise KgqaError("Stopped. The feedback so far is kept.")
        return Search(words, self.source.search(words) if words else [], self.source_version)

    def _searches(self, batch: list[Finding], attempt: int) -> list[tuple[Finding, Search]]:
        searches, new = [], []
        for finding in batch:
            search = self.journal.search(finding.row, attempt)
            if not search and not self.feedback.covers(finding.row):
                finding.status = ""
                continue
            if not search or search.source_version != self.source_version:
                search = self._search(search.words if search else self.policy.choose(finding.row))
                new.append((finding.row, search))
            searches.append((finding, search))
        if not self.dry:
            self.journal.add_searches(attempt, new)
        return searches

    def _round(self, batch: list[Finding], attempt: int) -> None:
        """A person's earlier answers come before any other feedback."""
        asked = []
        for finding, search in self._searches(batch, attempt):
            answers, hits = self.journal.answers(finding.row), finding.open_hits(search)
            shown = hits[: TOP if self.settings.feedback == "matches" else self.settings.shown]
            finding.rejected.update(hit.key for hit in shown if hit.key in answers and not answers[hit.key])
            unanswered = [hit for hit in shown if hit.key not in answers]
            if (matches := [hit for hit in hits if answers.get(hit.key)]) or not unanswered:
                self._conclude(finding, search, shown, matches, "person")
            else:
                question = Question(finding.row, unanswered, self.policy.table.columns, self.source.columns)
                asked.append((finding, search, question))
        verdicts = self.feedback.verdicts([question for *_, question in asked]) if asked else []
        for (finding, search, question), verdict in zip(asked, verdicts, strict=True):
            self._conclude(finding, search, question.hits, verdict, self.settings.feedback)

    def _conclude(self, finding: Finding, search: Search, shown: list[Record], verdict: Verdict, by: str) -> None:
        if isinstance(verdict, Failure):
            finding.settle(search)
            finding.problem = None if verdict is UNANSWERED else verdict.reason
            return
        finding.words = search.words
        if verdict:
            finding.status, finding.record, finding.confirmed_by = CONFIRMED, verdict[0], by
        else:
            finding.status = NOT_FOUND
            finding.rejected.update(hit.key for hit in shown)
        lesson = digest(finding.row.key, search.words, [hit.key for hit in verdict])
        if lesson not in self.lessons:
            judged = search.hits.index(shown[-1]) + 1 if shown else len(search.hits)
            self.policy.learn(finding.row, Outcome(search.words, search.hits, {hit.id for hit in verdict}, judged))
            self.lessons.add(lesson)
