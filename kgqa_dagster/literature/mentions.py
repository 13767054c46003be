"""Finds the graph's nodes in the literature."""

import polars as pl
from ahocorasick_rs import AhoCorasick

from kgqa_dagster.step import Row, Work, step


@step(group="sources", schema={"name": pl.String, "pmid": pl.String}, key=("name", "pmid"), partitions=None)
def mentions(work: Work, primekg: pl.DataFrame, articles: pl.DataFrame) -> list[Row]:
    """Which node is named in which article, as whole words in any case."""
    names = pl.concat([primekg["x_name"], primekg["y_name"]]).unique().to_list()
    finder = AhoCorasick([name.lower() for name in names])
    rows = []
    for pmid, title, abstract in articles.select("pmid", "title", "abstract").iter_rows():
        text = f" {title}\n{abstract} ".lower()
        matches = finder.find_matches_as_indexes(text, overlapping=True)
        found = {names[i] for i, start, end in matches if not text[start - 1].isalnum() and not text[end].isalnum()}
        rows += [{"name": name, "pmid": pmid} for name in found]
    return rows
