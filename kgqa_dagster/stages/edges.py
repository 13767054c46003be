"""Choose the edges."""

import polars as pl

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.graph.primekg import ENDS
from kgqa_dagster.ids import digest
from kgqa_dagster.stages.columns import EDGE, TEXTS
from kgqa_dagster.step import Work, step
from kgqa_dagster.store import Table

IDENTITY = ["relation", *(name for name in ENDS if not name.endswith("name"))]


@step(group="retrieval", schema={**EDGE, **ENDS, "display_relations": TEXTS}, key=("edge_id",))
def primekg_edges(work: Work, primekg: Table) -> pl.DataFrame:
    """One row per undirected edge of the relation."""
    rows = primekg.scan().filter(relation=work.partition.lower()).collect()
    if rows.is_empty() and primekg.rows:  # a graph without rows is one that a plan has not downloaded
        known = ", ".join(primekg.scan().select(pl.col("relation").unique().sort()).collect().to_series())
        raise KgqaError(f"The graph has no relation `{work.partition}`. It has: {known[:1000]}.")
    shown = pl.col("display_relation").drop_nulls().sort()
    edges = rows.group_by(IDENTITY).agg(pl.col("x_name", "y_name").first(), display_relations=shown)
    ids = pl.Series((digest(*edge) for edge in edges.select(IDENTITY).iter_rows()), dtype=pl.String)
    return edges.with_columns(edge_id=ids, relation=pl.lit(work.partition))
