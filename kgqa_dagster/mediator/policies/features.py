"""The paper's lexical, distributional and column features of a row's terms."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kgqa_dagster.mediator.terms import Occurrence, Record, Records

IDF_BINS = 7
TF_EDGES = np.arange(1, 6) / 6
LENGTH_EDGES = (3, 5, 7, 9, 12)


@dataclass(frozen=True)
class Candidates:
    occurrences: dict[str, list[Occurrence]]
    features: np.ndarray  # a row per term

    def words(self, places: np.ndarray | list[int]) -> list[str]:
        firsts = list(self.occurrences.values())
        return [firsts[place][0].word for place in places]

    def rewarded(self, rewards: dict[str, float]) -> tuple[list[int], np.ndarray]:
        """The places of the terms that have a reward, and their rewards."""
        sent = {place: rewards[term] for place, term in enumerate(self.occurrences) if term in rewards}
        return list(sent), np.array(list(sent.values()))


class PaperFeatures:
    def __init__(self, table: Records) -> None:
        self._table = table
        counts = np.array([1, *table.frequency.values()])
        weighted = np.repeat(counts, counts)  # over the rows' terms, since most of a vocabulary occurs once
        self._edges = np.unique([1, *np.quantile(weighted, np.arange(1, IDF_BINS - 1) / (IDF_BINS - 1))])
        self.size = IDF_BINS + 6 + 6 + 4 + 2 * len(table.columns)
        self.of = lru_cache(maxsize=4096)(self._of)

    def _of(self, row: Record) -> Candidates:
        found = row.occurrences()
        words = [places[0].word for places in found.values()]
        columns = np.zeros((len(found), len(self._table.columns)))
        for i, places in enumerate(found.values()):
            for place in places:
                columns[i, place.column] += 1
        count = columns.sum(axis=1, keepdims=True)
        tf = count[:, 0] / count.max(initial=1)
        blocks = [
            np.eye(IDF_BINS)[np.searchsorted(self._edges, [self._table.frequency[term] for term in found])],
            np.eye(6)[np.searchsorted(TF_EDGES, tf)],
            np.eye(6)[np.searchsorted(LENGTH_EDGES, [len(word) for word in words])],
            tf,
            np.array([(not word.isalpha(), word.istitle(), word.isupper()) for word in words]).reshape(-1, 3),
            columns / count,
            columns > 0,
        ]
        return Candidates(found, np.column_stack(blocks))
