"""Find abstracts for the edges."""

import polars as pl

from kgqa_dagster.config import need
from kgqa_dagster.ids import digest
from kgqa_dagster.stages.columns import PAIR
from kgqa_dagster.step import Work, step
from kgqa_dagster.store import Table


@step(
    group="retrieval",
    schema=PAIR,
    key=("pair_id",),
    accounts_for="edge_id",
    settings=lambda project: need(project.literature, "literature").model_dump(exclude={"paths", "synonyms"}),
)
def abstracts(work: Work, primekg_edges: pl.DataFrame, mentions: Table, articles: Table) -> pl.DataFrame:
    """Abstracts that mention both ends of an edge: one row per edge and abstract."""
    literature = need(work.project.literature, "literature")
    pairs = (
        primekg_edges.lazy()
        .join(mentions.scan(), left_on="x_name", right_on="name")
        .join(mentions.scan(), left_on=["y_name", "pmid"], right_on=["name", "pmid"])
        .collect()
    )
    ids = [digest(*pair) for pair in pairs.select("edge_id", "pmid").iter_rows()]
    pairs = pairs.with_columns(pair_id=pl.Series(ids, dtype=pl.String)).sort("pair_id")
    edges = work.keep(primekg_edges, "edge_id", pl.col("edge_id").is_in(pairs["edge_id"].implode()), "no abstract")
    edges = work.keep(edges, "edge_id", pl.col("edge_id").rank() <= literature.max_edges, "over max_edges")
    picks = pairs.join(edges, on="edge_id", how="semi").sort("pair_id").group_by("edge_id")
    picked = picks.head(literature.max_abstracts_per_edge).lazy().join(articles.scan(), on="pmid").collect()
    return picked.with_columns(x_words=pl.concat_list("x_name"), y_words=pl.concat_list("y_name"))
