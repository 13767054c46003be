"""Choose the edges, and gather what each level may be told about them."""

import polars as pl

from kgqa_dagster.benchmark.spread import spread
from kgqa_dagster.stages.columns import SUMMARY, features, passage
from kgqa_dagster.stages.examples import Examples, example_files
from kgqa_dagster.stages.summarize import SUMMARIZE
from kgqa_dagster.step import Row, Work, step


@step(
    group="ablation",
    schema={**SUMMARY, "plain_summary": pl.String},
    key=("edge_id",),
    accounts_for="edge_id",
    tasks=[SUMMARIZE],
    settings=lambda project: project.ablation.edges,
    files=example_files,
    partitions=None,
)
def ablation_contexts(work: Work, summaries: pl.DataFrame) -> list[Row]:
    """Edges spread evenly over relations, each with one abstract, its summary, and a summary made without entities.

    They are drawn before the critic grades the summaries, which would favor level 6.
    """
    edges = summaries.sort(pl.col("pair_id").is_null(), "summary_id").unique("edge_id", keep="first")
    edges = work.keep(edges, "edge_id", pl.col("pair_id").is_not_null(), "no summary of a single abstract")
    sample = spread(edges, ["relation"], "edge_id", work.project.ablation.edges)
    work.drop_all(edges.join(sample, on="edge_id", how="anti")["edge_id"], "over ablation.edges")

    examples, rows = Examples(work.project), sample.to_dicts()
    variables = [
        passage(row)
        | dict.fromkeys(features(row))
        | {"biomarker_class": row["biomarker_class"]}
        | {"examples": examples.pick(row["biomarker_class"], row["summary_id"])}
        for row in rows
    ]
    replies = work.caller.ask(SUMMARIZE, variables)
    return [row | {"plain_summary": reply.summary} for row, reply in work.answered(rows, "edge_id", replies)]
