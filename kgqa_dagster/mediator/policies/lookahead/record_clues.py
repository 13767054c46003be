"""What tells whether a record seen earlier is a row's match."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kgqa_dagster.mediator.policies.lookahead.term_clues import RowTerms
from kgqa_dagster.mediator.terms import ANALYZER, Record

SOURCE_COLUMNS = 12  # later ones get no weight of their own
OUTLINE_CHARACTERS = 10_000  # each code is looked for in the whole text, so longer ones would take quadratic time
GENERAL = {  # with each clue's weight before any feedback
    "constant": -5.0,
    "evidence": 0.5,
    "evidence against the best": 2.0,
    "likely terms it has": 3.0,
    "rarest shared term": 1.0,
    "share of the source seen": 2.0,
    "matched to another row": -2.0,
    "its terms that the row has": 2.0,
    "an equal value": 1.5,
    "closest cells": 2.0,
    "a code in common": 1.5,
    "a code the row lacks": -0.5,
    "length": 0.0,
}
_PUNCTUATION = re.compile(r"[\W_]+")
_CODE = re.compile(r"(?=.*\d)(?=.*\D).{4}")


@dataclass(frozen=True)
class Outline:
    """A record in forms that survive differences of spacing, such as PS-LX350H and PSLX350H."""

    cells: list[frozenset[str]]
    values: frozenset[str]
    codes: frozenset[str]
    squeezed: str


@lru_cache(maxsize=1 << 15)
def outline(record: Record) -> Outline:
    text = record.text[:OUTLINE_CHARACTERS].lower()
    values = [_PUNCTUATION.sub("", value) for value in re.split(r"[|;\n]", text)]
    words = (_PUNCTUATION.sub("", word) for word in re.split(r"[\s|,]+", text) if not word.isalpha())
    return Outline(
        [frozenset(ANALYZER.analyze(cell)) for cell in record.cells],
        frozenset(value for value in values if len(value) > 3 and not value.isdigit()),
        frozenset(filter(_CODE.match, words)),
        " ".join(values),
    )


def prior(columns: int) -> list[float]:
    return [*GENERAL.values(), *[0.0] * (SOURCE_COLUMNS + 2 * columns)]


def _likeness(row: Outline, terms: set[str], record: Record) -> list[float]:
    other = outline(record)
    filled = [cell for cell in other.cells[:SOURCE_COLUMNS] if cell]
    closest = [
        max((len(both := mine & cell) / (len(mine) + len(cell) - len(both)) for cell in filled), default=0)
        for mine in row.cells
    ]
    shared = [code for code in row.codes if code in other.squeezed]
    found = [code for code in other.codes if code in row.squeezed]
    covered = [len(cell & terms) / (len(cell) or 1) for cell in other.cells[:SOURCE_COLUMNS]]
    return [
        len(terms.intersection(record.counts)) / len(record.counts),
        min(len(row.values & other.values), 2),
        max(closest),
        min(max(map(len, shared + found), default=0), 12) / 6,
        len(found) < len(other.codes),
        np.log(len(record.counts)) - 3,
        *covered,
        *[0] * (SOURCE_COLUMNS - len(covered)),
        *closest,
    ]


def features(
    row: Record,
    terms: RowTerms,
    records: list[Record],
    has: np.ndarray,
    chances: np.ndarray,
    idf: np.ndarray,
    novelty: float,
    taken: list[bool],
) -> np.ndarray:
    """`has` is records by terms; `chances` are those of each term being in the match."""
    worth = chances * idf
    evidence = has @ np.log1p(chances * np.expm1(idf)) + ~has @ np.log1p(-0.99 * chances)
    mine, term_set = outline(row), set(terms.terms)
    by_column = terms.columns * idf[:, None]
    return np.column_stack(
        [
            np.ones(len(records)),
            evidence / 10,
            np.maximum(evidence - evidence.max(), -20) / 10,
            has @ worth / worth.sum(),
            (has * worth).max(axis=1) / worth.max(),
            np.full(len(records), 1 - novelty),
            taken,
            [_likeness(mine, term_set, record) for record in records],
            has @ by_column / by_column.sum(axis=0).clip(min=1e-9),
        ]
    )
