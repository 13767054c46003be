"""Reads the graph file once, for all relations."""

from pathlib import Path

import polars as pl

from kgqa_dagster.config import need
from kgqa_dagster.step import Work, step
from kgqa_dagster.tables import read_table

NODE = ("type", "source", "id", "name")
ENDS = {f"{end}_{part}": pl.String for end in "xy" for part in NODE}


@step(
    group="sources",
    schema={"relation": pl.String, "display_relation": pl.String, **ENDS},
    key=("relation", *ENDS, "display_relation"),
    files=lambda project: [Path(need(project.graph, "graph").path)],
    partitions=None,
)
def primekg(work: Work) -> pl.DataFrame:
    """The knowledge graph, with each edge's two nodes in sorted order."""
    rows = read_table(Path(need(work.project.graph, "graph").path), ["relation", *ENDS], ["display_relation"])
    x, y = (pl.concat_str([f"{end}_{part}" for part in NODE], separator="\t") for end in "xy")
    swapped = [
        pl.when(x <= y).then(f"{a}_{p}").otherwise(f"{b}_{p}").alias(f"{a}_{p}") for a, b in ("xy", "yx") for p in NODE
    ]
    return rows.with_columns(swapped).unique()
