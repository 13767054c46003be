"""Finds the graph's nodes in abstracts."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy import ndarray as Array

from kgqa_dagster.files import replacing
from kgqa_dagster.literature.abbreviations import defined_after
from kgqa_dagster.literature.lexicon import Lexicon
from kgqa_dagster.literature.records import ARTICLE_COLUMNS
from kgqa_dagster.literature.rules import outermost, supported, well_spelled
from kgqa_dagster.literature.tokens import DOT, LOWER, NEWLINE, SPACE, Tokens, blocks
from kgqa_dagster.literature.walk import listed_conditions, listed_genes, walk

MAX_SPELLINGS = 3
MATCHES: dict[str, Any] = {
    "row": pl.UInt32,
    "node": pl.Int32,
    "sentences": pl.UInt64,
    "count": pl.UInt32,
    "spans": pl.List(pl.UInt32),
}


MENTION_COLUMNS: dict[str, Any] = {
    "node": pl.String,
    **{name: MATCHES[name] for name in ("sentences", "count", "spans")},
    **{name: kind for name, kind in ARTICLE_COLUMNS.items() if name not in ("title", "abstract")},
    "record_id": pl.Int64,
}


def match_file(lexicon: Lexicon, articles: Path, mentions: Path) -> None:
    with replacing(mentions) as draft:
        find_mentions(lexicon, pl.read_parquet(articles, glob=False)).write_parquet(draft, compression="lz4")


def find_mentions(lexicon: Lexicon, articles: pl.DataFrame) -> pl.DataFrame:
    """What `find_nodes` finds, with each node's key and all that ranks or filters its article."""
    found = find_nodes(lexicon, articles)
    about = articles.drop("title", "abstract")[found["row"]]
    return found.with_columns(*about, node=lexicon.nodes["node"][found["node"]]).select(*MENTION_COLUMNS)


def find_nodes(lexicon: Lexicon, articles: pl.DataFrame) -> pl.DataFrame:
    """One row for each `row` of the articles and `node` of the lexicon that it mentions.

    `sentences` has a bit for each sentence with a mention, the lowest for the title. `spans` has the places of
    the first few spellings, for `spellings`.
    """
    titles = articles["title"].str.len_chars().to_numpy()
    texts = articles.select(pl.concat_str("title", "abstract", separator="\n")).to_series().to_list()
    found = [_in_block(lexicon, tokens, titles[first:], first) for first, tokens in blocks(texts)]
    if not found:
        return pl.DataFrame(schema=MATCHES)
    rows = pl.DataFrame({name: np.concatenate([block[name] for block in found]) for name in found[0]})
    rows = rows.with_columns(pl.col("span").cast(pl.UInt32), group=pl.col("opens").cum_sum().set_sorted())
    totals = rows.group_by("group", maintain_order=True).agg(
        pl.col("row", "node").first(), sentences=pl.col("sentence").bitwise_or(), count=pl.len()
    )
    spans = rows.filter("new").group_by("group", maintain_order=True).agg("span")["span"].list.head(MAX_SPELLINGS)
    return totals.with_columns(spans=spans).select(pl.col(name).cast(kind) for name, kind in MATCHES.items())


def spellings(text: str, spans: list[int]) -> list[str]:
    """The words at the spans. A span is a start in characters times 256, plus a length."""
    found = (text[span >> 8 : (span >> 8) + (span & 255)] for span in spans)
    return list(dict.fromkeys(word + ")" * (word.count("(") > word.count(")")) for word in found))


def _in_block(lexicon: Lexicon, tokens: Tokens, titles: Array, first_row: int) -> dict[str, Array]:
    hits = walk(lexicon, tokens)
    hits = hits[well_spelled(lexicon, tokens, hits)]
    more = listed_genes(lexicon, tokens, hits), listed_conditions(lexicon, tokens, hits)
    hits = hits[outermost(lexicon, tokens, hits)]
    hits = hits[supported(lexicon, tokens, hits)]
    first, last, form = map(np.concatenate, zip((hits.first, hits.last, hits.entry), *more, strict=True))
    node = lexicon.entries["node"][form]
    named, short_first, short_last = defined_after(tokens, first, last)
    first, last = np.concatenate([first, short_first]), np.concatenate([last, short_last])
    node, form = np.concatenate([node, node[named]]), np.concatenate([form, np.full(len(named), -1)])
    row = tokens.row[first]
    group = row << 32 | node
    order = np.unique(node.astype(np.int64) << 32 | first, return_index=True)[1]  # by node, then by place
    first, last, node, form, row, group = (column[order] for column in (first, last, node, form, row, group))
    opens = np.diff(group, prepend=-1) != 0
    new = np.zeros(len(first), bool)
    new[np.unique(np.cumsum(opens) << 32 | (form + 1), return_index=True)[1]] = True
    start = tokens.start[first] - tokens.offsets[row]
    number = np.where(start < titles[row], 0, 1 + _sentences_before(tokens, first) % 63)
    return {
        "row": row + first_row,
        "node": node,
        "opens": opens,
        "new": new,
        "sentence": np.uint64(1) << number.astype(np.uint64),
        "span": start << 8 | np.minimum(tokens.end[last] - tokens.start[first], 255),
    }


def _sentences_before(tokens: Tokens, places: Array) -> Array:
    stops = np.flatnonzero(tokens.gap & (DOT | NEWLINE) != 0)
    gap = tokens.gap[stops]
    starts = stops[(gap & NEWLINE != 0) | ((gap & SPACE != 0) & (tokens.made_of[stops] != LOWER))]
    own_start = np.searchsorted(tokens.start[starts], tokens.offsets).take(tokens.row.take(places))
    return (
        np.repeat(np.arange(len(starts) + 1), np.diff(starts, prepend=0, append=len(tokens))).take(places) - own_start
    )
