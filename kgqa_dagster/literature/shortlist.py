"""Pairs a relation's edges with the articles that mention both ends, and keeps only the best of them in memory."""

import numpy as np
import polars as pl

from kgqa_dagster.config.sources import Literature
from kgqa_dagster.graph.primekg import node_key
from kgqa_dagster.literature.matcher import MAX_SPELLINGS, MENTION_COLUMNS

_STARTS = [f"start_{i}" for i in range(MAX_SPELLINGS)]
_PLACES = ("sentences", "count", *_STARTS)


class Shortlist:
    """Edges are numbered in the order in which they get a place: earlier picks, then by id, which is a hash."""

    def __init__(self, edges: pl.DataFrame, picks: pl.DataFrame, settings: Literature) -> None:
        picks = picks.with_row_index("pick")
        edges = edges.join(picks.group_by("edge_id").agg(pl.col("pick").min()), on="edge_id", how="left")
        edges = edges.sort("pick", "edge_id", nulls_last=True).with_row_index("edge")
        self.edges = edges.with_columns(x_key=node_key("x_"), y_key=node_key("y_"))
        self.settings = settings
        self.picks = picks.join(edges.select("edge_id", "edge"), on="edge_id").select("edge", "pmid", "pick")
        self.mentioned, self.usable = np.zeros(len(edges), bool), np.zeros(len(edges), bool)  # by edge
        keys = pl.concat([self.edges["x_key"], self.edges["y_key"]]).unique()
        self._nodes = keys.to_frame("node").with_row_index("number")
        x, y = (self.edges[key].cast(pl.Enum(keys)).to_physical().cast(pl.UInt32) for key in ("x_key", "y_key"))
        self._ends = pl.DataFrame({"ends": x.cast(pl.UInt64) * 2**32 + y, "edge": edges["edge"]}).sort("ends")
        self._x, self._y = x.unique().implode(), y.unique().implode()
        self._best = [self._candidates(pl.DataFrame(schema=MENTION_COLUMNS), None)]

    def add(self, mentions: pl.DataFrame, only: pl.DataFrame | None = None) -> None:
        """Take in the mentions of some articles. `only` limits the pairs, by `edge` and `pmid`."""
        self._best.append(self._candidates(mentions, only))
        if sum(map(len, self._best[1:])) > len(self._best[0]):
            self._best = [self.best()]

    def best(self) -> pl.DataFrame:
        """In order, the pairs that win a place, whose `reason` is null, and as many again for each reason to refuse."""
        return self._cut(pl.concat(self._best))

    def _cut(self, pairs: pl.DataFrame) -> pl.DataFrame:
        last = np.flatnonzero(self.usable)[self.settings.max_edges - 1 :][:1]
        pairs = pairs.filter(pl.col("edge") <= (last[0] if len(last) else len(self.usable)))
        pairs = pairs.sort("edge", "pick", "score", "pmid", descending=[False, False, True, True], nulls_last=True)
        fits = pl.int_range(pl.len()).over("edge", "reason") < self.settings.max_abstracts_per_edge
        return pairs.filter(fits | (pl.col("reason").is_not_null() & pl.col("pick").is_not_null()))

    def _candidates(self, mentions: pl.DataFrame, only: pl.DataFrame | None) -> pl.DataFrame:
        """Nodes are paired within each article and then looked up, so a hub's many edges multiply nothing."""
        starts = {name: pl.col("spans").list.get(i, null_on_oob=True) for i, name in enumerate(_STARTS)}
        mentions = mentions.join(self._nodes, on="node").with_columns(**starts)
        numbers = mentions.select("record_id", "number").with_row_index("row")
        x, y = (numbers.filter(pl.col("number").is_in(side)) for side in (self._x, self._y))
        pairs = x.join(y, on="record_id", suffix="_y")
        wanted, ends = pairs["number"].cast(pl.UInt64) * 2**32 + pairs["number_y"], self._ends["ends"]
        found = self._ends[ends.search_sorted(wanted).clip(upper_bound=max(len(ends) - 1, 0))]
        pairs = pairs.with_columns(found["edge"]).filter(found["ends"] == wanted)
        other = mentions.select(pl.col(*_PLACES).name.suffix("_y"))[pairs["row_y"]]
        pairs = mentions.drop("node", "spans")[pairs["row"]].hstack(other).hstack(pairs.select("edge", "row", "row_y"))
        if only is not None:
            pairs = pairs.join(only, on=["edge", "pmid"], how="semi")
        same_words = _only_as(end="", other="_y") | _only_as(end="_y", other="")
        pairs = pairs.filter(~same_words).with_columns(reason=_reason(self.settings), score=_score())
        self.mentioned[pairs["edge"].to_numpy()] = True
        self.usable[pairs.filter(pl.col("reason").is_null())["edge"].to_numpy()] = True
        pairs = self._cut(pairs.join(self.picks, on=["edge", "pmid"], how="left"))
        spans = {"x_spans": mentions["spans"][pairs["row"]], "y_spans": mentions["spans"][pairs["row_y"]]}
        return pairs.select("edge", "pmid", "record_id", "pick", "score", "reason").with_columns(**spans)


def _only_as(end: str, other: str) -> pl.Expr:
    """Whether one end occurs only in words that stand for the other too, as PLP does for a vitamin and a gene."""
    theirs = [pl.col(name + other) for name in _STARTS]
    own = (pl.col(name + end) for name in _STARTS)
    shared = (start.is_null() | pl.any_horizontal(start.eq_missing(one) for one in theirs) for start in own)
    return pl.all_horizontal(shared) & (pl.col(f"count{end}") <= pl.col(f"count{other}"))


def _score() -> pl.Expr:
    """Both ends in one sentence come first, then ends in the title, then human studies, then frequent mentions."""
    x, y = pl.col("sentences"), pl.col("sentences_y")
    together, in_title = (x & y) != 0, (x % 2 + y % 2).cast(pl.Int32)
    human, often = pl.col("species").eq_missing("human"), pl.min_horizontal("count", "count_y").clip(0, 9)
    return together.cast(pl.Int32) * 1000 + in_title * 100 + human.cast(pl.Int32) * 10 + often.cast(pl.Int32)


def _reason(settings: Literature) -> pl.Expr:
    """Why an article is of no use, or null. It costs no model call to see."""
    year, limited = pl.col("year"), bool(settings.min_year or settings.max_year)
    reasons = {
        "retracted": pl.col("retracted"),
        "retraction notice": pl.col("notice"),
        "animal-only study": pl.col("species") == "animal",
        "no publication year": year.is_null() & limited,
        "published outside the years asked for": ~year.is_between(settings.min_year or 0, settings.max_year or 9999),
    }
    return pl.coalesce(pl.when(applies).then(pl.lit(reason)) for reason, applies in reasons.items())
