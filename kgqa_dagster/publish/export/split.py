"""Train and test sets that share no edge, abstract or near-duplicate."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import polars as pl

from kgqa_dagster.ids import digest

ENOUGH = 0.75  # of the test set's share
Ties = dict[str, list[Hashable]]
"""By `qa_id`, what the pair must not have in common with the other side."""


def split(pairs: pl.DataFrame, links: Sequence[tuple[str, str]], share: float) -> tuple[set[str], set[str]]:
    """The ids of the test set, and those that can be in neither set.

    Whole families go to the test set, in hash order, while they bring it nearer to its share. If that is not enough,
    a connected part of the largest family is added, provided that it gains more pairs than its border loses.
    """
    ties, wanted = _ties(pairs, links), share * pairs.height
    test: set[str] = set()
    largest: list[str] = []
    for family in _families(ties):
        if len(test) + len(family) / 2 < wanted:
            test.update(family)
        elif len(family) > len(largest):
            largest = family
    part = largest[: round(wanted) - len(test)] if len(test) < ENOUGH * wanted else []
    taken = {tie for qa_id in part for tie in ties[qa_id]}
    border = {qa_id for qa_id in largest[len(part) :] if not taken.isdisjoint(ties[qa_id])}
    return (test.union(part), border) if len(border) < len(part) else (test, set())


def _ties(pairs: pl.DataFrame, links: Sequence[tuple[str, str]]) -> Ties:
    """The two entities (in any relation), the source abstracts, the evidence sentences and the links."""
    entities = pl.concat_list(pl.col("x_name", "y_name").str.to_lowercase()).list.sort()
    sentences = pl.col("evidence").list.eval(pl.element().struct.field("text"))
    rows = pairs.select("qa_id", entities, "pmids", sentences).iter_rows()
    ties: Ties = {qa_id: [tuple(ends), *pmids, *texts] for qa_id, ends, pmids, texts in rows}
    for link in links:
        for qa_id in link:
            ties[qa_id].append(link)
    return ties


def _families(ties: Ties) -> list[list[str]]:
    """The groups that ties connect, in hash order, and each in breadth-first order."""
    holders = defaultdict(list)
    for qa_id, own in ties.items():
        for tie in own:
            holders[tie].append(qa_id)
    families, unseen = [], set(ties)
    for first in sorted(ties):
        if first in unseen:
            unseen.remove(first)
            families.append(family := [first])
            for qa_id in family:
                for other in (other for tie in ties[qa_id] for other in holders.pop(tie, ()) if other in unseen):
                    unseen.remove(other)
                    family.append(other)
    return sorted(families, key=lambda family: digest("split", family[0]))
