import polars as pl
import pytest

from benchmarks.interval_coverage import coverage
from kgqa_dagster.benchmark.statistics import BASELINES, differences, scores

MARKS = {"1": (True, "answered"), "0": (False, "answered"), "r": (False, "refused"), "?": (None, "truncated")}


def verdicts(per_edge=1, **models):
    rows = [
        (model, str(i // per_edge), str(i), *MARKS[mark])
        for model, marks in models.items()
        for i, mark in enumerate(marks)
    ]
    schema = {"model": str, "edge_id": str, "qa_id": str, "correct": bool, "status": str}
    unused = [pl.lit(None, pl.Float64).alias(name) for name in (*BASELINES, "year")]
    return pl.DataFrame(rows, schema, orient="row").with_columns(*unused, format=pl.lit("open"))


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_intervals_cover_the_truth(correlation):
    assert coverage(40, 0.7, correlation, trials=1000) == pytest.approx((0.95, 0.95), abs=0.02)


def test_answers_on_one_edge_count_for_less():
    marks = ("1" * 10 + "0" * 10) * 10
    apart, together = (scores(verdicts(size, a=marks), "model").row(0, named=True) for size in (1, 10))
    assert (apart["ci_low"], apart["ci_high"]) == pytest.approx((0.431, 0.569), abs=0.001)  # Wilson's, for 100 of 200
    assert together["ci_low"] < 0.3


def test_abstentions_are_wrong_and_unscored_answers_are_apart():
    table = scores(verdicts(a="11r0?", b="??", c="11"), "model", "year")
    assert table["n", "abstained", "unscored", "accuracy"].rows() == [(4, 1, 1, 0.5), (0, 0, 2, None), (2, 0, 0, 1)]
    assert table["ci_low"][1] is None
    assert table["ci_low"][2] < 0.4


def test_models_are_compared_on_the_items_scored_for_both():
    table = differences(verdicts(a="0" * 20 + "1" * 10 + "1111", b="1" * 30 + "????", c="1" * 29 + "0"))
    assert table["model", "other", "n", "ranked"].rows() == [
        ("b", "a", 30, True),
        ("b", "c", 30, False),
        ("c", "a", 30, True),
    ]
    assert table["difference"][0] == pytest.approx(2 / 3)


def test_a_few_edges_rank_nobody():
    assert differences(verdicts(10, a="1" * 40, b="0" * 40))["ranked"].to_list() == [False]
    assert differences(verdicts(a="10")).is_empty()
    assert scores(verdicts(), "model").is_empty()
