"""What every policy does, and what it learns from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from kgqa_dagster.mediator.sources import TOP
from kgqa_dagster.mediator.terms import Record, Records, stem


@dataclass(frozen=True)
class Outcome:
    """A search with its feedback, which covers the first `judged` hits."""

    words: Sequence[str]
    hits: Sequence[Record]
    matched: Collection[str]  # ids; only those among the hits count
    judged: int = TOP

    @property
    def terms(self) -> list[str]:
        return [stem(word) for word in self.words]

    @property
    def matches(self) -> list[Record]:
        return [hit for hit in self.hits if hit.id in self.matched]

    @property
    def reciprocal_rank(self) -> float:
        return next((1 / rank for rank, hit in enumerate(self.hits, 1) if hit.id in self.matched), 0.0)

    def rewards(self) -> dict[str, float]:
        """The paper's target for a term sent: a match's reciprocal rank if it has the term, averaged over matches."""
        ranked = [(rank, hit) for rank, hit in enumerate(self.hits, 1) if hit.id in self.matched]
        return {
            term: sum(1 / rank for rank, hit in ranked if term in hit.counts) / max(len(ranked), 1)
            for term in self.terms
        }


class Policy:
    def __init__(self, table: Records, length: int) -> None:
        self.table, self.length = table, length

    def choose(self, row: Record, explore: bool = True) -> list[str]:
        """At most `length` of the row's words. This teaches the policy nothing."""
        raise NotImplementedError

    def learn(self, row: Record, outcome: Outcome) -> None:
        """The query need not be one that this policy chose."""

    def state(self) -> dict[str, Any]:
        """All that was learned, as JSON values and numpy arrays."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        """Take over a `state` that has been through JSON."""
