"""How often the 95% intervals hold the truth, in simulated benchmarks whose questions cluster by edge."""

from itertools import product

import numpy as np
import polars as pl

from kgqa_dagster.benchmark.statistics import BASELINES, differences, scores


def simulate(edges: int, accuracy: float, correlation: float, trials: int, lead: float = 0.05) -> pl.DataFrame:
    """Verdicts of model `a`, and of `b`, which is right `1 - lead` times as often. An edge has 1 to 6 questions."""
    random = np.random.default_rng(0)
    edge = np.repeat(np.arange(trials * edges), random.integers(1, 7, trials * edges))
    firmness = 1 / max(correlation, 1e-6) - 1
    shared, own = random.beta(accuracy * firmness, (1 - accuracy) * firmness, (2, trials * edges))
    ease = {"a": shared, "b": np.where(random.random(trials * edges) < 0.5, shared, own) * (1 - lead)}
    items = pl.DataFrame({"trial": edge // edges, "edge_id": edge, "qa_id": np.arange(len(edge))})
    marks = [items.with_columns(model=pl.lit(m), correct=random.random(len(edge)) < p[edge]) for m, p in ease.items()]
    unused = [pl.lit(None, pl.Float64).alias(name) for name in BASELINES]
    return pl.concat(marks).with_columns(*unused, format=pl.lit("open"), status=pl.lit("answered"))


def coverage(edges: int, accuracy: float, correlation: float, trials: int, lead: float = 0.05) -> tuple[float, float]:
    """The shares of the intervals for an accuracy, and for a difference, that hold the truth."""
    verdicts = simulate(edges, accuracy, correlation, trials, lead)
    gap = pl.when(model="a").then(accuracy * lead).otherwise(-accuracy * lead)
    tables = (scores(verdicts.filter(model="a"), "trial"), pl.lit(accuracy)), (differences(verdicts, "trial"), gap)
    one, two = (table.select(truth.is_between("ci_low", "ci_high").mean()).item() for table, truth in tables)
    return one, two


if __name__ == "__main__":
    print("edges accuracy correlation   score  difference")
    for setting in product((30, 100, 300), (0.25, 0.7, 0.95), (0, 0.3, 0.6)):
        print("{:5} {:8.2f} {:11.1f} {:7.1%} {:11.1%}".format(*setting, *coverage(*setting, trials=2000)))
