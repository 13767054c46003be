"""Reads the graph file once, for all relations."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from kgqa_dagster.config import Project, need
from kgqa_dagster.config.section import is_url
from kgqa_dagster.download import fetch, local_path, on_disk, shown
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.step import Work, step
from kgqa_dagster.store import DROPPED, Parts, Table
from kgqa_dagster.tables import read_batches, tidy

NODE = ("type", "source", "id", "name")
ENDS = {f"{end}_{part}": pl.String for end in "xy" for part in NODE}
COLUMNS = {"relation": pl.String, "display_relation": pl.String, **ENDS}
REQUIRED = ["relation", "x_name", "x_type", "y_name", "y_type"]
LABEL = ("relation", "display_relation")
IDENTITY = ("type", "source", "id")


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
        relations = read_graph(fetch(work.project, source, work.report))
    return Parts([work.store.write("primekg", "", rows, nothing).paths[0] for rows in relations])


def read_graph(path: Path) -> Iterator[pl.DataFrame]:
    """One frame a relation. Millions of rows name few nodes, so rows are held as numbers and only nodes are cleaned."""
    hashes, labels, nodes = _hashed(path)
    labels = tidy(labels).with_columns(pl.col("relation").str.to_lowercase())
    nodes = tidy(nodes).with_columns(
        pl.col("type").str.to_lowercase(),
        pl.col("source").min().over(pl.col("source").str.to_lowercase()).fill_null(""),
        pl.col("id").fill_null(pl.col("name")),
    )
    nodes = nodes.drop_nulls().with_columns(pl.col("name").min().over(IDENTITY))
    labels, label_number = _numbered(labels.drop_nulls("relation"), LABEL)
    nodes, node_number = _numbered(nodes, NODE)
    rows = hashes.select(label_number(pl.col("label")), node_number(pl.col("x")), node_number(pl.col("y")))
    del hashes
    filled = pl.all().is_not_null()
    if (broken := rows.select(pl.arg_where(pl.any_horizontal(filled) & ~pl.all_horizontal(filled))).to_series()).len():
        raise KgqaError(f"{path}: row {broken[0] + 1:,} under the header lacks one of {', '.join(REQUIRED)}.")
    low, high = pl.min_horizontal("x", "y").cast(pl.UInt64), pl.max_horizontal("x", "y").cast(pl.UInt64)
    rows = rows.drop_nulls().select("label", ends=low * 2**32 + high)
    names = labels["relation"]
    relations = names.filter(names != "relation").unique(maintain_order=True)  # a repeated header is no relation
    if relations.is_empty():
        raise KgqaError(f"{path} has no edges.")
    for relation in relations:
        pieces = []
        for label in (names == relation).arg_true():
            ends = rows.filter(label=label)["ends"].sort().unique(maintain_order=True)
            x, y = nodes[ends // 2**32].rename(lambda part: f"x_{part}"), nodes[ends % 2**32].rename(lambda p: f"y_{p}")
            pieces.append(labels[[label]].join(x.hstack(y), how="cross", maintain_order="right"))
        yield pl.concat(pieces)


def _hashed(path: Path) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The hashes of each row's label and nodes, and the distinct labels and nodes, each with its `hash` as text."""
    hashes, labels, nodes = [], [], []
    known = pl.Series("hash", dtype=pl.UInt64)
    for batch in read_batches(path, REQUIRED, [name for name in COLUMNS if name not in REQUIRED]):
        x, y = (batch.select(pl.col(f"{end}_{part}").alias(part) for part in NODE) for end in "xy")
        label, x, y = (piece.with_columns(hash=piece.hash_rows()) for piece in (batch.select(LABEL), x, y))
        hashes.append(pl.DataFrame({"label": label["hash"], "x": x["hash"], "y": y["hash"]}))
        labels += _copied(label)
        for end in (x, y):
            new = end.filter(~pl.col("hash").is_in(known.implode()))
            known = pl.concat([known, new["hash"].unique()])
            nodes += _copied(new)
    label_rows, node_rows = (
        pl.DataFrame(rows, dict.fromkeys([*names, "hash"], pl.String), orient="row")
        for rows, names in ((list(dict.fromkeys(labels)), LABEL), (nodes, NODE))
    )
    return pl.concat(hashes), label_rows, node_rows


def _copied(rows: pl.DataFrame) -> list[tuple[str | None, ...]]:
    """The distinct rows as Python values: a frame would keep its whole batch's text in memory."""
    return rows.filter(pl.col("hash").is_first_distinct()).cast({"hash": pl.String}).rows()


def _numbered(rows: pl.DataFrame, columns: Sequence[str]) -> tuple[pl.DataFrame, Callable[[pl.Expr], pl.Expr]]:
    """The distinct rows in order, and what turns a hash into the number of its row."""
    distinct = rows.select(columns).unique().sort(columns)
    numbered = rows.join(distinct.with_row_index(), on=columns, nulls_equal=True)
    hashes, numbers = numbered["hash"].cast(pl.UInt64), numbered["index"]
    return distinct, lambda column: column.replace_strict(hashes, numbers, default=None, return_dtype=pl.UInt32)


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
