"""How well reviewers agree with each other and with the critic."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import fmean, pvariance, variance
from typing import get_args

import polars as pl

from kgqa_dagster.config import Project
from kgqa_dagster.config.dataset import Grade
from kgqa_dagster.publish.review.critic import critic_accepts
from kgqa_dagster.stages.reviews import Ratings, stored_reviews
from kgqa_dagster.step import Row

SCALES = {"verdict": ("reject", "accept"), "grade": get_args(Grade)}


def agreement(project: Project, grades: pl.DataFrame) -> Row:
    """Over all stored reviews, against the critic's current grades. `unsure` counts as no verdict."""
    people = dict(sorted(stored_reviews(project).items()))
    verdict = pl.when(critic_accepts(project)).then(pl.lit("accept")).otherwise(pl.lit("reject"))
    critic = {row["qa_id"]: row for row in grades.select("qa_id", "grade", verdict=verdict).to_dicts()}
    verdicts = defaultdict(list)
    for ratings in people.values():
        for qa_id, value in _values(ratings, "verdict").items():
            verdicts[qa_id].append(value)
    rejected = {qa_id for qa_id, values in verdicts.items() if not all(values)}
    passed = {qa_id for qa_id, value in _values(critic, "verdict").items() if value} & verdicts.keys()
    return {
        "reviewers": len(people),
        "rated": len(verdicts),
        "rejected": len(rejected),
        "critic_accepted": len(passed),
        "critic_accepted_rejected": len(passed & rejected),
        "alpha": alpha(verdicts.values()),
        "comparisons": [
            *({"a": a, "b": b} | _compare(people[a], people[b]) for a, b in combinations(people, 2)),
            *({"a": name, "b": "the critic"} | _compare(ratings, critic) for name, ratings in people.items()),
        ],
    }


def kappa(pairs: Sequence[tuple[int, int]]) -> float | None:
    """Cohen's kappa with quadratic weights, which is the plain one for two categories. None if no rating varies."""
    if not pairs:
        return None
    first, second = zip(*pairs, strict=True)
    by_chance = pvariance(first) + pvariance(second) + (fmean(first) - fmean(second)) ** 2
    return 1 - fmean((a - b) ** 2 for a, b in pairs) / by_chance if by_chance else None


def alpha(units: Iterable[Sequence[int]]) -> float | None:
    """Krippendorff's alpha over ratings of 0 and 1, which allows each pair a different set of raters."""
    shared = [unit for unit in units if len(unit) > 1]
    every = [value for unit in shared for value in unit]
    if len(set(every)) < 2:
        return None
    return 1 - sum(len(unit) * variance(unit) for unit in shared) / len(every) / variance(every)


def _values(ratings: Ratings, name: str) -> dict[str, int]:
    return {qa_id: SCALES[name].index(one[name]) for qa_id, one in ratings.items() if one[name] in SCALES[name]}


def _compare(first: Ratings, second: Ratings) -> Row:
    def both(name: str) -> list[tuple[int, int]]:
        theirs = _values(second, name)
        return [(value, theirs[qa_id]) for qa_id, value in _values(first, name).items() if qa_id in theirs]

    verdicts = both("verdict")
    same = fmean(a == b for a, b in verdicts) if verdicts else None
    return {"n": len(verdicts), "same": same, "kappa": kappa(verdicts), "grade_kappa": kappa(both("grade"))}
