"""Ways to pick an option without knowing anything, and how each fares."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

GUESSES = ("longest_option", "most_overlap", "most_similar")
OPTIONS = 4


@cache
def line_ups(wrong: int) -> NDArray[np.intp]:
    """Every way to put option 0 with three of the `wrong` options after it."""
    return np.array([(0, *three) for three in combinations(range(1, wrong + 1), OPTIONS - 1)])


def hit_rates(question: str, right: str, wrong: Sequence[str]) -> NDArray[np.float64]:
    """The chance that each of `GUESSES` picks the right option, for each of the `line_ups`. Ties are shared.

    They pick the most characters, the most words of the question, and the most words in common with the other options.
    """
    options, chosen = [right, *wrong], line_ups(len(wrong))
    asked, *words = (set(re.findall(r"\w+", text.lower())) for text in (question, *options))
    alike = np.array([[len(a & b) / (len(a | b) or 1) if a is not b else 0 for a in words] for b in words])
    merits = np.array(
        [
            np.array([len(option) for option in options])[chosen],
            np.array([len(asked & option) for option in words])[chosen],
            alike[chosen[:, :, None], chosen[:, None, :]].sum(axis=2),
        ]
    )
    picked = merits >= merits.max(axis=2, keepdims=True) - 1e-9
    return (picked[:, :, 0] / picked.sum(axis=2)).T


def guesses(question: str, options: Sequence[str], right: int) -> dict[str, float]:
    """The hit rates on one finished item."""
    rates = hit_rates(question, options[right], [*options[:right], *options[right + 1 :]])
    return dict(zip(GUESSES, rates[0].tolist(), strict=True))
