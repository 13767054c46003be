"""Finds pairs that ask the same thing in nearly the same words."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from kgqa_dagster.stages.columns import spellings
from kgqa_dagster.stages.words import stems, symbols
from kgqa_dagster.step import Row

SAME_QUESTION = 0.9
SIMILAR_QUESTION = 0.6


@dataclass(frozen=True)
class _Gist:
    question: frozenset[str]
    names: frozenset[str]  # the question's symbols, numbers and ends of the edge
    key_fact: frozenset[str]
    answer: frozenset[str]

    @staticmethod
    def of(row: Row) -> "_Gist":
        question = stems(row["question"])
        ends = stems(" ".join([*spellings(row, "x"), *spellings(row, "y")]))
        names = symbols(row["question"]) | (ends & question)
        return _Gist(question, names or question, stems(row["key_fact"]) - question, stems(row["answer"]))

    def repeats(self, other: "_Gist") -> bool:
        alike = len(self.question & other.question) / len(self.question | other.question)
        same_answer = self.key_fact <= other.answer or other.key_fact <= self.answer
        return alike >= (SIMILAR_QUESTION if same_answer else SAME_QUESTION)


def near_duplicates(pairs: pl.DataFrame) -> list[tuple[str, str]]:
    """Links between `qa_id`s of `qa_dataset` rows, from any relations. The earlier row comes first in each link.

    Two pairs are linked when one question has all the other's names, and they share nine tenths of their words, or
    six tenths and the key fact. Exact copies are linked to the first of them alone.
    """
    columns = ["qa_id", "question", "answer", "key_fact", "x_name", "y_name", "x_words", "y_words"]
    first: dict[_Gist, int] = {}
    links = set()
    for i, row in enumerate(pairs.select(columns).iter_rows(named=True)):
        links.add((first.setdefault(_Gist.of(row), i), i))
    gists = {i: gist for gist, i in first.items()}
    holders: dict[str, set[int]] = defaultdict(set)
    for i, gist in gists.items():
        for word in gist.question:
            holders[word].add(i)
    for i, gist in gists.items():
        if gist.names:
            others = set.intersection(*sorted((holders[name] for name in gist.names), key=len))
            links.update((min(i, j), max(i, j)) for j in others if gist.repeats(gists[j]))
    ids = pairs["qa_id"].to_list()
    return [(ids[i], ids[j]) for i, j in sorted(links) if i != j]


def repeats(links: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The pairs to leave out, each with the pair that stays in its place."""
    found: dict[str, str] = {}
    for first, later in links:
        if first not in found:
            found.setdefault(later, first)
    return found
