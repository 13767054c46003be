"""Picks the query with the best expected reciprocal rank, by playing a BM25 engine on guesses at the match."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kgqa_dagster.mediator.policies.lookahead.regression import sigmoid

DOUBT = 1.0  # scores closer than this may fall either way
TYPICAL_STRENGTH, STRENGTH_SPREAD = 1.1, 0.25
TOLL = 0.015  # of the value, for each further term: it may bring in rivals that were never seen


@dataclass(frozen=True)
class Forecast:
    """Every array has a column per term. Those of records hold the term's score in each."""

    guesses: np.ndarray  # what the match may be: records seen, and imagined ones
    chances: np.ndarray  # of each guess
    rivals: np.ndarray  # records seen that could outrank the match
    competes: np.ndarray  # guesses by rivals: 0 where they are one record
    others: np.ndarray  # how many more records have the term
    idf: np.ndarray
    tried: Mapping[frozenset[int], float]  # the real reciprocal ranks of earlier queries

    def _values(self, query: list[int]) -> np.ndarray:
        """The expected reciprocal rank of the query with each term added."""
        mine = self.guesses.T + self.guesses[:, query].sum(axis=1)
        theirs = self.rivals.T + self.rivals[:, query].sum(axis=1)
        lead = (theirs / (2 * DOUBT) + 0.5)[:, None, :] - (mine / (2 * DOUBT))[:, :, None]
        ahead = np.einsum("tgr,gr->tg", lead.clip(0, 1, out=lead), self.competes)
        ahead += self.others[:, None] * _outranks(mine / self.idf[:, None])
        ahead += _outranks(mine[:, :, None] / self.idf[query]) @ self.others[query]
        values = ((mine > 0) / (1 + ahead)) @ self.chances * (1 - TOLL * len(query))
        for earlier, rank in self.tried.items():
            if len(earlier) == len(query) + 1 and earlier.issuperset(query):
                values[min(earlier.difference(query))] = rank
        values[query] = -1
        return values

    def best(self, length: int) -> tuple[list[int], float]:
        """Adds the best term in turn and keeps the best length, then tries to swap each term for a better one."""
        grown: list[int] = []
        query, value = grown, -1.0
        for _ in range(min(length, len(self.idf))):
            values = self._values(grown)
            grown = [*grown, int(values.argmax())]
            if values.max() > value:
                query, value = grown, values.max()
        for term in query[:-1]:
            rest = [other for other in query if other != term]
            if (values := self._values(rest)).max() > value:
                query, value = [*rest, int(values.argmax())], values.max()
        return query, value


def _outranks(strength_needed: np.ndarray) -> np.ndarray:
    """The chance that a record with a term has it this strongly."""
    return sigmoid((TYPICAL_STRENGTH - strength_needed) / STRENGTH_SPREAD)
