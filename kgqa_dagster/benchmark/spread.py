"""Stratified samples."""

from collections.abc import Sequence

import polars as pl


def spread(rows: pl.DataFrame, strata: Sequence[str], id_column: str, size: int) -> pl.DataFrame:
    """Take a row from each stratum in turn, so that a small stratum leaves its places to the others.

    Ids are hashes, so the lowest are a fair sample, and a larger sample contains every smaller one.
    """
    return rows.sort(pl.col(id_column).rank("ordinal").over(strata), id_column).head(size)
