"""The part of the source that searches have shown, and what it suggests about the rest."""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kgqa_dagster.mediator.policies.base import Outcome
from kgqa_dagster.mediator.sources import TOP
from kgqa_dagster.mediator.terms import Record

MAX_RECORDS = 200_000
MAX_POSTINGS = 3000  # of a common term, only the latest records are looked at
K1, B = 1.2, 0.75  # the usual BM25
PRIOR_RECORDS = 30
LOCAL_RECORDS = 300  # in a guess at the source's frequencies, the user's table counts as this many records seen


@dataclass(frozen=True)
class Postings:
    """Where some terms occur among the records seen. The arrays run side by side."""

    term: np.ndarray
    record: np.ndarray
    strength: np.ndarray  # BM25's factor for the term's count and the record's length
    shape: tuple[int, int]

    def totals(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.record, weights, self.shape[0]).astype(float)

    def matrix(self, records: np.ndarray) -> np.ndarray:
        """Strengths, with a row for each of the records and a column for each term."""
        slots = np.full(self.shape[0], -1)
        slots[records] = np.arange(len(records))
        rows = slots[self.record]
        kept = np.flatnonzero(rows >= 0)
        strengths = np.zeros((len(records), self.shape[1]))
        strengths[rows[kept], self.term[kept]] = self.strength[kept]
        return strengths


class Seen:
    def __init__(self) -> None:
        self.records: list[Record] = []
        self.places: dict[str, int] = {}
        self.exhausted: set[str] = set()  # terms whose records have probably all been shown
        self.novelty = 0.9  # the share of recent hits that were new
        self._postings: dict[str, array] = defaultdict(lambda: array("i"))  # record, count, record, count...
        self._lengths = array("i")
        self._words = 0

    def add(self, record: Record) -> None:
        if record.key not in self.places:
            place = self.places[record.key] = len(self.records)
            self.records.append(record)
            self._lengths.append(record.counts.total())
            self._words += self._lengths[-1]
            for term, count in record.counts.items():
                self._postings[term].extend((place, count))

    def observe(self, outcome: Outcome, first_try: bool) -> None:
        hits, terms = outcome.hits, outcome.terms
        if hits and first_try:
            self.novelty += 0.02 * (sum(hit.key not in self.places for hit in hits) / len(hits) - self.novelty)
        full = len(self.records) >= MAX_RECORDS
        for hit in outcome.matches if full else hits:
            self.add(hit)
        if not full:
            rarities = {term: self.rarity(term) for term in terms}
            cutoff = sum(rarities[term] for term in terms if term in hits[-1].counts) if len(hits) >= TOP else -1
            self.exhausted.update(term for term in terms if cutoff < 0.9 * rarities[term])

    def frequency(self, term: str) -> int:
        return len(self._postings.get(term, ())) // 2

    def rarity(self, term: str) -> float:
        return math.log((len(self.records) + PRIOR_RECORDS) / (self.frequency(term) + 0.5))

    def estimate(self, terms: Sequence[str], local_shares: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each term: the records seen with it, a guess at those not seen, and a guess at the source's IDF."""
        seen = np.array([self.frequency(term) for term in terms])
        hidden = self.novelty / (1.03 - self.novelty)  # records not seen for each one seen
        is_open = np.array([term not in self.exhausted for term in terms])
        unseen = (seen + 0.3 + LOCAL_RECORDS * local_shares) * hidden * np.where(is_open, 1, 0.02)
        size = (len(self.records) + LOCAL_RECORDS) * (1 + hidden)
        return seen, unseen, np.log1p(np.maximum(size - seen - unseen, 0.5) / (seen + unseen + 0.5))

    def strength(self, counts: np.ndarray, lengths: np.ndarray | int) -> np.ndarray:
        mean = max(self._words, 1) / max(len(self.records), 1)
        return counts * (K1 + 1) / (counts + K1 * (1 - B) + K1 * B / mean * lengths)

    def postings(self, terms: Sequence[str]) -> Postings:
        lists = [self._postings.get(term, array("i"))[-2 * MAX_POSTINGS :] for term in terms]
        records, counts = np.frombuffer(b"".join(lists), dtype=np.intc).reshape(-1, 2).T
        records = records.astype(np.intp)
        strengths = self.strength(counts, np.frombuffer(self._lengths, dtype=np.intc)[records])
        places = np.repeat(np.arange(len(terms)), [len(one) // 2 for one in lists])
        return Postings(places, records, strengths, (len(self.records), len(terms)))
