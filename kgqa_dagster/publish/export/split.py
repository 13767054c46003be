"""Train and test sets that share no edge, abstract or near-duplicate."""

from collections.abc import Sequence

import polars as pl

from kgqa_dagster.ids import shuffled


def held_out(pairs: pl.DataFrame, links: Sequence[tuple[str, str]], share: float) -> set[str]:
    """Whole families go to the test set, in hash order, while they bring it nearer to its share."""
    chosen: set[str] = set()
    families = {min(family): family for family in _families(pairs, links)}
    for first in shuffled(families, "split"):
        if len(chosen) + len(families[first]) / 2 < share * pairs.height:
            chosen |= families[first]
    return chosen


def _families(pairs: pl.DataFrame, links: Sequence[tuple[str, str]]) -> list[set[str]]:
    """Pairs are joined by a link, a source abstract, an evidence sentence, or their two entities in any relation."""
    from scipy.cluster.hierarchy import DisjointSet

    families = DisjointSet(pairs["qa_id"])
    for link in links:
        families.merge(*link)
    holders: dict[object, str] = {}
    entities = pl.concat_list(pl.col("x_name", "y_name").str.to_lowercase()).list.sort()
    sentences = pl.col("evidence").list.eval(pl.element().struct.field("text"))
    for qa_id, ends, pmids, texts in pairs.select("qa_id", entities, "pmids", sentences).iter_rows():
        for shared in (tuple(ends), *pmids, *texts):
            families.merge(holders.setdefault(shared, qa_id), qa_id)
    return families.subsets()
