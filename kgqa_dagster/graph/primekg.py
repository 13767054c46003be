"""Reads the graph file once, for all relations."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from numpy import ndarray as Array

from kgqa_dagster.config import Project, need
from kgqa_dagster.config.section import is_url
from kgqa_dagster.download import fetch, local_path, on_disk, shown
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.graph.hash_index import Index
from kgqa_dagster.step import Work, step
from kgqa_dagster.store import DROPPED, Parts, Table
from kgqa_dagster.tables import read_batches, tidy

NODE = ("type", "source", "id", "name")
ENDS = {f"{end}_{part}": pl.String for end in "xy" for part in NODE}
COLUMNS = {"relation": pl.String, "display_relation": pl.String, **ENDS}
REQUIRED = ["relation", "x_name", "x_type", "y_name", "y_type"]
LABEL = ("relation", "display_relation")
IDENTITY = ("type", "source", "id")
NODE_BITS = 24
MAX_NODES, MAX_LABELS = 2**NODE_BITS, 30_000


def location(project: Project) -> str:
    return need(project.graph, "graph").path


@step(
    group="sources",
    schema=COLUMNS,
    key=("relation", *ENDS, "display_relation"),
    files=lambda project: on_disk([location(project)]),
    settings=lambda project: is_url(location(project)) and location(project),
    partitions=None,
)
def primekg(work: Work) -> Parts:
    """The knowledge graph: each edge once for each of its labels, with its two nodes in sorted order."""
    source, nothing = location(work.project), pl.DataFrame(schema=DROPPED)
    relations: Iterable[pl.DataFrame] = [pl.DataFrame(schema=COLUMNS)]
    if work.dry and not local_path(work.project, source).exists():
        work.notes.append(f"will download {shown(source)}")
    else:
        relations = _ahead(read_graph(fetch(work.project, source, work.report)))
    return Parts([work.store.write("primekg", "", rows, nothing).paths[0] for rows in relations])


def read_graph(path: Path) -> Iterator[pl.DataFrame]:
    """One frame a relation. Millions of rows name few nodes, so rows are held as numbers and only nodes are cleaned."""
    seen_labels, seen_nodes, batches = _Seen(LABEL), _Seen(NODE), []
    for batch in _ahead(read_batches(path, REQUIRED, [name for name in COLUMNS if name not in REQUIRED])):
        x, y = (seen_nodes.numbers(batch[[f"{end}_{part}" for part in NODE]]) for end in "xy")
        batches.append((seen_labels.numbers(batch[list(LABEL)]), x, y))
    labels = tidy(seen_labels.frame()).with_columns(pl.col("relation").str.to_lowercase())
    nodes = tidy(seen_nodes.frame()).with_columns(
        pl.col("type").str.to_lowercase(),
        pl.col("source").min().over(pl.col("source").str.to_lowercase()).fill_null(""),
        pl.col("id").fill_null(pl.col("name")),
    )
    nodes = nodes.drop_nulls().with_columns(pl.col("name").min().over(IDENTITY))
    labels, label_place = seen_labels.in_order(labels.drop_nulls("relation"))
    nodes, node_place = seen_nodes.in_order(nodes)
    if len(labels) > MAX_LABELS or len(nodes) > MAX_NODES:
        raise KgqaError(f"{path} has more than {MAX_LABELS:,} relations and labels, or {MAX_NODES:,} nodes.")
    keys = _edge_keys(path, ((label_place.take(n), node_place.take(x), node_place.take(y)) for n, x, y in batches))
    del batches
    starts, names = np.searchsorted(keys, np.arange(len(labels) + 1) * MAX_NODES**2), labels["relation"]
    relations = names.filter(names != "relation").unique(maintain_order=True)  # a repeated header is no relation
    if relations.is_empty():
        raise KgqaError(f"{path} has no edges.")
    for relation in relations:
        pieces = []
        for label in (names == relation).arg_true():
            edges = keys[starts[label] : starts[label + 1]]
            x, y = (nodes[(edges >> shift & MAX_NODES - 1).astype(np.uint32)] for shift in (NODE_BITS, 0))
            ends = (column.alias(name) for name, column in zip(ENDS, [*x, *y], strict=True))
            pieces.append(pl.DataFrame([*(column.new_from_index(label, len(edges)) for column in labels), *ends]))
        yield pl.concat(pieces)


def _ahead(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The next frame is made while this one is used."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def _edge_keys(path: Path, batches: Iterable[tuple[Array, Array, Array]]) -> Array:
    """The distinct edges in order, each as its label, its lower node and its higher node in one number."""
    found, before = [], 0
    for label, x, y in batches:
        low, high = np.minimum(x, y), np.maximum(x, y)
        whole = np.minimum(label, low) >= 0
        if len(broken := np.flatnonzero(~whole & (np.maximum(label, high) >= 0))):
            row = before + broken[0] + 1
            raise KgqaError(f"{path}: row {row:,} under the header lacks one of {', '.join(REQUIRED)}.")
        found.append(((label << NODE_BITS | low) << NODE_BITS | high)[whole])
        before += len(label)
    keys = np.concatenate(found)
    keys.sort()
    first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    return keys.compress(first)


class _Seen:
    """Numbers distinct rows as they first appear. They are kept as Python values, as a frame would keep its batch."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns, self.rows = columns, list[tuple[str | None, ...]]()
        self.hashes, self.by_hash = np.empty(0, np.uint64), np.empty(0, np.int32)
        self.index = Index(self.hashes)

    def numbers(self, rows: pl.DataFrame) -> Array:
        hashes = rows.hash_rows().to_numpy()
        found, places = self.index.find(hashes)
        if len(found) == len(hashes):
            return self.by_hash.take(places)
        numbers = np.full(len(hashes), -1, np.int32)
        numbers[found] = self.by_hash.take(places)
        unknown = np.flatnonzero(numbers < 0)
        new, first, which = np.unique(hashes[unknown], return_index=True, return_inverse=True)
        numbers[unknown], at = len(self.rows) + which, np.searchsorted(self.hashes, new)
        self.by_hash = np.insert(self.by_hash, at, len(self.rows) + np.arange(len(new)))
        self.hashes = np.insert(self.hashes, at, new)
        self.index = Index(self.hashes)
        self.rows += rows[unknown[first]].rows()
        return numbers

    def frame(self) -> pl.DataFrame:
        rows = pl.DataFrame(self.rows, dict.fromkeys(self.columns, pl.String), orient="row")
        return rows.with_columns(number=pl.int_range(pl.len()).cast(pl.String))

    def in_order(self, cleaned: pl.DataFrame) -> tuple[pl.DataFrame, Array]:
        """The distinct rows of the cleaned frame in order, and for each number its place among them, or -1."""
        cleaned = cleaned.sort(self.columns)
        first = cleaned.select(pl.struct(*self.columns).is_first_distinct()).to_series()
        places = np.full(len(self.rows), -1)
        places[cleaned["number"].cast(pl.Int64).to_numpy()] = first.cum_sum().to_numpy() - 1
        return cleaned.filter(first).drop("number"), places


def node_key(end: str = "") -> pl.Expr:
    """A node's type, source and id as one text. `end` is `x_` or `y_` in a table of edges."""
    return pl.concat_str([end + part for part in IDENTITY], separator=":")


def nodes_of(graph: Table) -> pl.DataFrame:
    """The distinct nodes in order."""
    ends = (graph.scan().select(pl.col(f"{end}_{part}").alias(part) for part in NODE).unique() for end in "xy")
    return pl.concat(ends).unique().sort(NODE).collect(engine="streaming")


def relation_counts(graph: Table) -> pl.DataFrame:
    """Each relation's number of edges, its labels, the types that it joins, and an example. The largest is first."""
    types = pl.concat_str("x_type", "y_type", separator=" - ")
    summary = (
        graph.scan()
        .group_by("relation")
        .agg(
            edges=pl.struct(*ENDS).hash().n_unique(),
            labels=pl.col("display_relation").drop_nulls().unique().sort(),
            types=types.unique().sort(),
            example=pl.concat_str(pl.col("x_name").first(), pl.col("y_name").first(), separator=" - "),
        )
    )
    return summary.sort("edges", "relation", descending=[True, False]).collect()
