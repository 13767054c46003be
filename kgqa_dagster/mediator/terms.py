"""Records and their terms. A term is the stem of one word; a query sends the word as the row spells it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

import tantivy

from kgqa_dagster.ids import digest

MAX_TERMS = 1000  # of a row: later ones are never sent
WORD = re.compile(r"[^\W_]+")
ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(tantivy.Filter.remove_long(100))
    .filter(tantivy.Filter.lowercase())
    .filter(tantivy.Filter.ascii_fold())
    .filter(tantivy.Filter.stopword("english"))
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)


@lru_cache(maxsize=1 << 18)
def stem(word: str) -> str:
    """Empty for a stop word."""
    return "".join(ANALYZER.analyze(word))


@dataclass(frozen=True)
class Occurrence:
    word: str
    column: int
    start: int  # in characters of the cell
    place: int  # in words of the cell
    before: str  # the neighbouring words, in lower case
    after: str


@dataclass(frozen=True, eq=False)
class Record:
    """A row of the user's table or a search result. The id is no part of its text."""

    id: str
    cells: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join(self.cells)

    @cached_property
    def key(self) -> str:
        """Unlike the id, this changes when the record is edited. Moved or empty columns do not change it."""
        return digest(self.id, sorted(filter(None, self.cells)))

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(ANALYZER.analyze(self.text))

    def occurrences(self) -> dict[str, list[Occurrence]]:
        """By term, in order of first appearance."""
        found: dict[str, list[Occurrence]] = {}
        for column, cell in enumerate(self.cells):
            words = list(WORD.finditer(cell))
            around = ["", *(word[0].lower() for word in words), ""]
            for i, word in enumerate(words):
                if (term := stem(word[0])) and (term in found or len(found) < MAX_TERMS):
                    one = Occurrence(word[0], column, word.start(), i, around[i], around[i + 2])
                    found.setdefault(term, []).append(one)
        return found


@dataclass(frozen=True, eq=False)
class Records:
    columns: tuple[str, ...]
    rows: list[Record]

    @cached_property
    def frequency(self) -> Counter[str]:
        """The number of rows with each term."""
        return Counter(term for row in self.rows for term in set(ANALYZER.analyze(row.text)))
