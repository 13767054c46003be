"""Accuracy, and differences between models, with 95% intervals.

Questions on one edge tend to be right or wrong together, so the edge is the unit of evidence.
"""

import polars as pl

from kgqa_dagster.benchmark.answers import ABSTENTIONS
from kgqa_dagster.benchmark.guessing import GUESSES
from kgqa_dagster.llm.replies import INVALID

MIN_EDGES_APART = 6  # five coin tosses fall alike more than 5% of the time
LEAN = 0.25
FLOOR = 0.4  # the least spread believed, as a share of one whole edge's, or agreement would look like certainty
BASELINES = (*GUESSES, "options_only")
SCORE = {
    **dict.fromkeys(["n", "edges", "abstained", "invalid", "unscored"], pl.Int32),
    **dict.fromkeys(["accuracy", "ci_low", "ci_high", *BASELINES], pl.Float64),
}


def scores(verdicts: pl.DataFrame, *by: str) -> pl.DataFrame:
    """For each group of verdicts: accuracy over the `n` scored answers, and what guessing gets on the same items.

    The interval is Wilson's, on the number of independent answers that would give the variance seen between edges.
    """
    scored, size, right = pl.col("correct").is_not_null(), pl.col("size"), pl.col("right")
    n, edges, p = pl.col("n"), pl.col("edges"), pl.col("accuracy")
    table = verdicts.group_by(by).agg(
        pl.col(BASELINES).filter(scored).mean(),
        n=scored.sum(),
        abstained=pl.col("status").is_in(ABSTENTIONS).sum(),
        invalid=(pl.col("status") == INVALID).sum(),
        unscored=(~scored).sum(),
        accuracy=pl.col("correct").mean(),
    )
    by_edge = verdicts.filter(scored).group_by(*by, "edge_id").agg(size=pl.len(), right=pl.col("correct").sum())
    spread = by_edge.group_by(by).agg(
        edges=pl.len(),
        squares=((right - size * right.sum() / size.sum()) ** 2).sum(),
        worst=(size.cast(pl.Float64) ** 2).sum() / size.sum(),  # the variance inflation if each edge were all alike
    )
    table = table.join(spread, on=by, how="left", nulls_equal=True).with_columns(edges.fill_null(0))
    # Few wrong (or right) answers show little of the clustering, so the estimate leans towards the worst case.
    inflation = (pl.col("squares") + LEAN * pl.col("worst")) / (n * p * (1 - p) + LEAN)
    worth = n / pl.when(edges > 1).then(inflation.clip(1)).otherwise("worst")
    k = _t(table["edges"]) ** 2 / worth
    margin = (k * p * (1 - p) + k**2 / 4).sqrt()
    low, high = (((p + k / 2 + sign * margin) / (1 + k)).round(12).clip(0, 1) for sign in (-1, 1))
    return table.with_columns(ci_low=low, ci_high=high).select(*by, *SCORE).sort(by)


def differences(verdicts: pl.DataFrame, *by: str) -> pl.DataFrame:
    """For each format, group and two models: `model`'s accuracy less `other`'s, on the items scored for both.

    `model` is the one ahead. The two cannot be ranked, and `ranked` is false, when the interval holds zero or they
    differ on too few edges.
    """
    keys = list(dict.fromkeys(["format", *by]))
    marks = verdicts.drop_nulls("correct").select(*keys, "edge_id", "qa_id", "model", pl.col("correct").cast(pl.Int64))
    others = marks.rename({"model": "other", "correct": "theirs"})
    both = marks.join(others, on=[*keys, "edge_id", "qa_id"], nulls_equal=True)
    keys += ["model", "other"]
    by_edge = both.group_by(*keys, "edge_id").agg(size=pl.len(), lead=(pl.col("correct") - pl.col("theirs")).sum())
    size, lead = pl.col("size").cast(pl.Float64), pl.col("lead")
    difference = lead.sum() / size.sum()
    least = FLOOR * ((size**2).sum() / size.sum()) ** 2
    table = by_edge.group_by(keys).agg(
        n=pl.col("size").sum(),
        edges=pl.len(),
        difference=difference,
        error=pl.max_horizontal(((lead - size * difference) ** 2).sum(), least).sqrt() / size.sum(),
        enough=(lead != 0).sum() >= MIN_EDGES_APART,
    )
    ahead = (pl.col("difference") > 0) | ((pl.col("difference") == 0) & (pl.col("model") < pl.col("other")))
    table = table.filter(ahead)
    low, high = ((pl.col("difference") + sign * _t(table["edges"]) * pl.col("error")).clip(-1, 1) for sign in (-1, 1))
    return (
        table.with_columns(ci_low=low, ci_high=high, ranked=(low > 0) & pl.col("enough"))
        .drop("enough", "error")
        .sort(keys)
    )


def _t(edges: pl.Series) -> pl.Expr:
    from scipy.special import stdtrit

    return pl.lit(pl.Series(stdtrit(edges.cast(pl.Float64).clip(2).to_numpy() - 1, 0.975)))
