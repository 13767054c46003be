"""What tells whether a row's term is in the row's match."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kgqa_dagster.mediator.terms import Record, Records

CAUTION = 40  # the terms of one row are far from independent examples, so the first few matches count for less
GENERAL = {  # with each clue's weight before any feedback
    "constant": -1.3,
    "share of rows": -0.5,
    "in one row only": 0.0,
    "repeats": 0.7,
    "columns": 0.5,
    "place": -0.4,
    "first in its cell": 0.0,
    "cell length": -0.3,
    "digits": 0.0,
    "letters and digits": 0.5,
    "upper case": 0.0,
    "title case": 0.0,
    "length": 0.0,
    "short": 0.0,
    "its column tells rows apart": 1.5,
}
LEARNED = {
    "records seen": 0.5,
    "none seen": 0.0,
    "known to be absent": -4.0,
    "record of the term": 1.0,
    "record of the word before": 0.5,
    "record of the word after": 0.5,
    "record of the ending": 0.3,
    "record of the pair before": 0.3,
    "record of the pair after": 0.3,
}


@dataclass(frozen=True)
class RowTerms:
    terms: list[str]
    words: list[str]
    shares: np.ndarray  # of the table's other rows that have each term
    columns: np.ndarray  # terms by columns: 1 where it occurs
    clues: np.ndarray
    habits: list[str]  # for each term in turn, the keys of its track records


def without_records(features: np.ndarray) -> np.ndarray:
    """A track record is kept against what the other clues predict."""
    kept = np.ones(features.shape[1])
    kept[: len(LEARNED)] = [not name.startswith("record of") for name in LEARNED]
    return features * kept


class TermClues:
    def __init__(self, table: Records) -> None:
        self._table = table
        self.prior = [*LEARNED.values(), *GENERAL.values(), *[0.0] * 2 * len(table.columns)]
        self.caution = CAUTION * (np.arange(len(self.prior)) != len(LEARNED))  # the constant is free to move at once
        by_column = zip(*(row.cells for row in table.rows), strict=True)
        self._distinct = np.array([len(set(cells) - {""}) for cells in by_column]) / len(table.rows)
        self.tallies: dict[str, list[float]] = {}  # by key: matches above expectation, and their variance
        self.of = lru_cache(maxsize=4096)(self._of)

    def _of(self, row: Record) -> RowTerms:
        found = row.occurrences()
        columns = np.zeros((len(found), len(row.cells)))
        for i, places in enumerate(found.values()):
            for place in places:
                columns[i, place.column] = 1
        firsts = [places[0] for places in found.values()]
        words = [first.word for first in firsts]
        rows = np.array([max(self._table.frequency[term], 1) for term in found])
        earliest = np.array([min(one.place for one in places) for places in found.values()])
        lengths = np.array([len(word) for word in words])
        shapes = [(w.isdigit(), not (w.isdigit() or w.isalpha()), w.isupper(), w.istitle()) for w in words]
        clues = [
            np.ones(len(found)),
            np.log(rows) / 2,
            rows == 1,
            np.log([len(places) for places in found.values()]),
            columns.sum(axis=1) - 1,
            np.log1p(earliest),
            earliest == 0,
            np.log(np.where(columns, columns.sum(axis=0), np.inf).min(axis=1)),
            np.reshape(shapes, (-1, 4)),
            np.log(lengths / 6),
            lengths <= 2,
            (columns * self._distinct).max(axis=1),
            columns,
            columns * np.log(rows)[:, None] / 4,
        ]
        habits = [
            key
            for term, one in zip(found, firsts, strict=True)
            for key in (
                term,
                f"{one.before} _",
                f"_ {one.after}",
                f"-{one.word[-3:].lower()}",
                f"{one.before} {term}",
                f"{term} +{one.after}",
            )
        ]
        return RowTerms(list(found), words, (rows - 1) / len(self._table.rows), columns, np.column_stack(clues), habits)

    def features(self, row: RowTerms, seen: np.ndarray, absent: np.ndarray) -> np.ndarray:
        tallies = np.array([self.tallies.get(key, (0.0, 0.0)) for key in row.habits]).reshape(len(row.terms), -1, 2)
        records = tallies[..., 0] / (tallies[..., 1] + 1)
        return np.column_stack([np.log1p(seen) / 2, seen == 0, absent, records, row.clues])

    def tally(self, row: RowTerms, chances: np.ndarray, present: np.ndarray) -> None:
        each = len(row.habits) // len(row.terms)
        surprises, variances = (np.repeat(x, each).tolist() for x in (present - chances, chances * (1 - chances)))
        for key, surprise, variance in zip(row.habits, surprises, variances, strict=True):
            tally = self.tallies.setdefault(key, [0.0, 0.0])
            tally[0] += surprise
            tally[1] += variance + abs(surprise) / 4
