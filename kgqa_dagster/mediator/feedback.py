"""Who says whether a hit is a row's record: a person, a file of known matches, or a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from kgqa_dagster.llm.caller import Caller
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.llm.replies import Failure
from kgqa_dagster.mediator.journal import Journal
from kgqa_dagster.mediator.terms import Record

CELL_CHARACTERS, RECORD_CHARACTERS = 800, 3000
Verdict = list[Record] | Failure
"""The matches among the hits that were shown, or why nobody said."""
UNANSWERED = Failure("not answered")


@dataclass(frozen=True)
class Question:
    row: Record
    hits: list[Record]
    row_columns: Sequence[str]
    hit_columns: Sequence[str]

    def texts(self) -> tuple[str, list[str]]:
        """The row and the hits, each on one line."""
        return _line(self.row, self.row_columns), [_line(hit, self.hit_columns) for hit in self.hits]


def _line(record: Record, columns: Sequence[str]) -> str:
    cells = (f"{name}: {cell[:CELL_CHARACTERS]}" for name, cell in zip(columns, record.cells, strict=True) if cell)
    return " ".join("; ".join(cells).split())[:RECORD_CHARACTERS]


class Feedback:
    max_batch = 256

    def covers(self, row: Record) -> bool:
        """Whether a new search for the row would get a verdict."""
        return True

    def verdicts(self, questions: Sequence[Question]) -> list[Verdict]:
        raise NotImplementedError


class KnownMatches(Feedback):
    def __init__(self, matches: dict[str, set[str]]) -> None:
        self._matches = matches

    def covers(self, row: Record) -> bool:
        return row.id in self._matches

    def verdicts(self, questions: Sequence[Question]) -> list[Verdict]:
        return [
            [hit for hit in one.hits if hit.id in self._matches[one.row.id]] if self.covers(one.row) else UNANSWERED
            for one in questions
        ]


Asking = Callable[[Question], int | Literal["skip", "quit"]]
"""Gives the number of the matching hit, from 1, or 0 if none matches."""


class Person(Feedback):
    """Without a way to ask, as in a pipeline run, only earlier answers count."""

    max_batch = 1

    def __init__(self, journal: Journal, ask: Asking | None) -> None:
        self._journal, self._ask = journal, ask

    def covers(self, row: Record) -> bool:
        return self._ask is not None

    def verdicts(self, questions: Sequence[Question]) -> list[Verdict]:
        return [self._verdict(question) for question in questions]

    def _verdict(self, question: Question) -> Verdict:
        answer = self._ask(question) if self._ask else "quit"
        if isinstance(answer, str):
            self._ask = self._ask if answer == "skip" else None
            return UNANSWERED
        chosen = question.hits[answer - 1 : answer] if answer else []
        self._journal.add_answers(question.row, [(hit, bool(answer)) for hit in chosen or question.hits])
        return chosen


class Match(Reply):
    match: int = Field(ge=0, le=20)


JUDGE_MATCH = Task("judge_match", Match, "judge", {"row": "name: Text", "records": ["name: Text"]})


class Judge(Feedback):
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def verdicts(self, questions: Sequence[Question]) -> list[Verdict]:
        rows = [dict(zip(("row", "records"), question.texts(), strict=True)) for question in questions]
        replies = self._caller.ask(JUDGE_MATCH, rows)
        return [_chosen(question, reply) for question, reply in zip(questions, replies, strict=True)]


def _chosen(question: Question, reply: Match | Failure) -> Verdict:
    if isinstance(reply, Failure):
        return reply
    if reply.match > len(question.hits):
        return Failure("the judge named a record that it was not shown")
    return [question.hits[reply.match - 1]] if reply.match else []
