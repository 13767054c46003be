"""The hypergeometric test and its corrections, for thousands of terms at once."""

import math
from functools import lru_cache

import numpy as np

from kgqa_dagster.config.gene_sets import Correction


def upper_tail(hits: np.ndarray, sizes: np.ndarray, drawn: int, population: int) -> np.ndarray:
    """For each term, the chance of at least `hits` among `drawn` genes, when `sizes` of the population have it.

    This is `scipy.stats.hypergeom.sf`, which takes longer to import than a hundred sets take here.
    """
    if not len(hits):
        return np.zeros(0)
    pairs, back = np.unique(sizes.astype(np.int64) * (drawn + 1) + hits, return_inverse=True)
    size, least = np.divmod(pairs, drawn + 1)
    lengths = np.minimum(size, drawn) - least + 1
    starts = np.cumsum(lengths) - lengths
    x = np.arange(lengths.sum()) + np.repeat(least - starts, lengths)
    of = np.repeat(size, lengths)
    log = _log_factorials(population)
    fixed = log[size] + log[population - size] + log[drawn] + log[population - drawn] - log[population]
    chances = np.repeat(fixed, lengths) - log[x] - log[of - x] - log[drawn - x] - log[population - drawn - of + x]
    return np.minimum(np.add.reduceat(np.exp(chances), starts), 1)[back]


def adjusted(p: np.ndarray, correction: Correction) -> np.ndarray:
    """Adjust p-values that are sorted from the smallest."""
    scaled = p * len(p)
    if correction == "bh":
        scaled = np.minimum.accumulate((scaled / np.arange(1, len(p) + 1))[::-1])[::-1]
    return np.minimum(scaled, 1)


@lru_cache(maxsize=8)
def _log_factorials(population: int) -> np.ndarray:
    return np.fromiter(map(math.lgamma, range(1, population + 2)), float)
