"""The graph's names as arrays of hashes, each with the conditions under which a text may be taken to mean it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy import ndarray as Array

from kgqa_dagster.graph.hash_index import Index
from kgqa_dagster.graph.names import OWN, SYNONYM, VARIANT, names_of
from kgqa_dagster.graph.primekg import node_key
from kgqa_dagster.literature import words
from kgqa_dagster.literature.tokens import COMMA, DIGIT, GREEK, SPACE, Tokens, blocks, hashes_of, powers
from kgqa_dagster.literature.variants import with_variants

MAX_BEARERS = 12  # a name that more things have says nothing
MAX_HINT_BEARERS = 300
KIN = 1000
MAX_SEARCH_TERMS = 8
ENTRY = (
    "node",  # or -1 for a thing outside the graph
    "gene",
    "symbol",  # spaces and case matter
    "letters",  # a symbol that is one run of letters
    "small_first",  # as in mTOR
    "ordinary",  # it is also an ordinary word
    "doubtful",  # it needs support, which a word such as `mutation` beside it can give
    "shared",  # other things have this name too, so only the node's other names can support it
    "spaces",
    "commas",
)


@dataclass(frozen=True)
class Lexicon:
    nodes: pl.DataFrame  # `node` (its key), `name`, and `terms` to search PubMed for
    keys: Index  # the hash of every name, and of every beginning of one
    first_entry: Array  # by key, and one more
    entries: dict[str, Array]
    first_hint: Array  # by node, and one more
    hints: Array  # the uncommon words of a node's names


def build_lexicon(nodes: pl.DataFrame, synonym_files: Sequence[Path]) -> Lexicon:
    names = with_variants(names_of(nodes, synonym_files)).with_row_index("name")
    shapes, beginnings, name_words = _measured(names["text"].to_list())
    names = names.join(shapes, on="name").with_columns(pl.col("thing").rank("dense"))
    entries = _entries(names)
    hashes = entries["hash"].to_numpy()
    keys = pl.concat([entries["hash"], beginnings]).sort().unique(maintain_order=True).to_numpy()
    hints = (
        name_words.join(names.filter(pl.col("rank") < VARIANT).select("name", "thing", "node", "symbol"), on="name")
        .filter(~pl.col("symbol"))
        .unique(["hash", "thing", "node"])
        .filter(pl.len().over("hash") <= MAX_HINT_BEARERS, ~_listed(words.ORDINARY + words.CLASSES + words.GENE_CUES))
        .drop_nulls("node")
        .sort("node", "hash")
    )
    return Lexicon(
        nodes.select("name", node=node_key(), terms=_search_terms(entries, nodes["name"])),
        Index(keys),
        np.append(np.searchsorted(hashes, keys), len(hashes)).astype(np.int32),
        {name: entries[name].to_numpy() for name in ENTRY},
        np.searchsorted(hints["node"].to_numpy(), np.arange(len(nodes) + 1)),
        hints["hash"].to_numpy(),
    )


def _entries(names: pl.DataFrame) -> pl.DataFrame:
    """One row for each name and bearer, in the order of the hashes."""
    symbol, rank, size, gene = pl.col("symbol"), pl.col("rank"), pl.col("size"), pl.col("kind") == "gene"
    ordinary, letters = _listed(words.ORDINARY) & (pl.col("tokens") == 1), symbol & (pl.col("tokens") == 1)
    names = _with_closeness(names).filter(
        size > 1,
        ~pl.col("numeric"),
        ~(_listed(words.CLASSES) & (rank > OWN)),
        ~(ordinary & ~symbol & (gene | (rank > OWN))),
    )
    names = names.sort("hash", "thing", "node", "rank", "symbol", "text").with_columns(
        pl.col("spaces", "commas").max().over("hash"),
        pl.col("closeness").max().over("hash", "thing"),
        small_first=pl.col("text").str.contains(r"^\p{Ll}").any().over("hash", "thing"),
    )
    names = names.unique(["hash", "thing", "node"], keep="first", maintain_order=True)
    # Rivals for a name. A drug and a gene's product may be one thing under one spelled-out name, so they are none.
    rivalry = [pl.col("hash"), pl.when(symbol).then(0).when(gene).then(1).otherwise(2).alias("field")]
    claim = pl.when(symbol & (rank == SYNONYM) & ~gene).then(0.5).otherwise(rank)  # HCC is a cancer before it is a gene
    names = names.with_columns(best=claim == claim.min().over(rivalry), bearers=pl.len().over("hash"))
    best, closeness = pl.col("best"), pl.col("closeness")
    names = names.with_columns(
        rivals=pl.col("thing").filter(best).n_unique().over(rivalry),
        likeliest=best & (closeness > 0) & (closeness == closeness.filter(best).max().over(rivalry)),
    )
    contested = ~best | ((rank > OWN) & (pl.col("rivals") > 1))
    # The graph has a disease, a phenotype and a near twin or two under what papers take for one name.
    twins = (
        ~symbol & ~gene & (pl.col("bearers") <= 3) & (best | ((pl.col("kind") == "disease") & (pl.col("tokens") > 1)))
    )
    short = (size < 3) | (letters & (size < 4) & (rank > OWN) & (closeness < KIN))
    names = names.with_columns(
        gene=gene,
        letters=letters,
        ordinary=ordinary,
        shared=contested & ~twins & ~(pl.col("likeliest") & (size > 2)),
        doubtful=symbol & (short | contested | _listed(words.ABBREVIATIONS)),
    )
    in_graph = pl.col("node").is_not_null() & ((pl.col("bearers") <= MAX_BEARERS) | ~pl.col("shared"))
    longer = (pl.col("tokens") > 1) & pl.col("hash").is_first_distinct()
    return names.filter(in_graph | longer).with_columns(node=pl.when(in_graph).then("node").otherwise(-1))


def _with_closeness(names: pl.DataFrame) -> pl.DataFrame:
    """How closely a gene's alias belongs to it: how many of its spelled-out names hold the alias as a word, or KIN
    if the alias is its symbol but for a final 1 (AKT and AKT1)."""
    genes, word = names.filter(kind="gene"), pl.col("text").str.to_lowercase()
    used = genes.filter(~pl.col("symbol"), pl.col("rank") < VARIANT).unique(["thing", "text"])
    used = (
        used.select("thing", word=word.str.extract_all(r"\w+"))
        .explode("word")
        .group_by("thing", "word")
        .len("closeness")
    )
    own = genes.filter("symbol", rank=OWN)
    kin = pl.concat(own.select("thing", word=near) for near in (word + "1", word.str.strip_suffix("1")))
    close = pl.concat([used, kin.with_columns(closeness=pl.lit(KIN, pl.UInt32))]).group_by("thing", "word").max()
    names = names.with_columns(word=pl.when("symbol").then(word)).join(close, on=["thing", "word"], how="left")
    return names.with_columns(pl.col("closeness").fill_null(0))


def _listed(text: str) -> pl.Expr:
    return pl.col("hash").is_in(pl.Series(hashes_of(text)).implode())


def _search_terms(entries: pl.DataFrame, own_names: pl.Series) -> pl.Series:
    """A node's least ambiguous names: its own first, then the shortest."""
    sure = entries.filter(pl.col("node") >= 0, ~pl.any_horizontal("shared", "doubtful"))
    sure = sure.filter(~pl.col("ordinary") | (pl.col("rank") == OWN)).sort("rank", "size", "text")
    terms = sure.group_by("node").agg(pl.col("text").head(MAX_SEARCH_TERMS))
    every = own_names.to_frame().with_row_index("node").cast({"node": pl.Int32})
    every = every.join(terms, on="node", how="left", maintain_order="left")
    return every.select(pl.col("text").fill_null(pl.concat_list("name"))).to_series()


def _measured(texts: list[str]) -> tuple[pl.DataFrame, pl.Series, pl.DataFrame]:
    """Each name's hash and shape, the hashes of all beginnings of names, and the names' longer words."""
    parts = [_measure(first, tokens) for first, tokens in blocks(texts or [""])]
    shapes, beginnings, name_words = zip(*parts, strict=True)
    return pl.concat(shapes), pl.Series("hash", np.concatenate(beginnings)), pl.concat(name_words)


def _measure(first_name: int, tokens: Tokens) -> tuple[pl.DataFrame, Array, pl.DataFrame]:
    row, size, hashes = tokens.row[:-1], tokens.size[:-1], tokens.hash[:-1]
    opens = np.diff(row, prepend=-1) != 0
    firsts, name = np.flatnonzero(opens), np.cumsum(opens) - 1

    def running(values: Array) -> Array:
        totals = np.cumsum(values)
        return totals - (totals - values)[firsts][name]

    so_far = running(hashes * powers()[running(size) - size])
    lasts = np.append(firsts[1:], len(row))[: len(firsts)] - 1
    gaps = np.where(opens, 0, tokens.gap[:-1])
    shapes = {
        "name": (row[firsts] + first_name).astype(np.uint32),
        "hash": so_far[lasts],
        "tokens": lasts - firsts + 1,
        "size": running(size)[lasts],
        "numeric": running((tokens.made_of[:-1] & (DIGIT | GREEK) == 0).astype(int))[lasts] == 0,
        "spaces": running((gaps & SPACE != 0).astype(int))[lasts].astype(np.int8),
        "commas": running((gaps & COMMA != 0).astype(int))[lasts].astype(np.int8),
    }
    long = (size > 4) & (tokens.made_of[:-1] & (DIGIT | GREEK) == 0)
    name_words = {"name": (row[long] + first_name).astype(np.uint32), "hash": hashes[long]}
    return pl.DataFrame(shapes), np.unique(so_far), pl.DataFrame(name_words)
