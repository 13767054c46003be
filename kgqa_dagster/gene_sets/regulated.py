"""Gene sets from the literature: the genes reported as up or down, for each disease and drug."""

import polars as pl


def regulated_sets(entities: pl.DataFrame) -> pl.DataFrame:
    """`set`, its `subject`, `subject_type` and `direction`, the genes as `given`, and their `pmids`."""
    reports = pl.concat(
        entities.select("pmid", subject=f"{end}_name", subject_type=f"{end}_type", given=f"{direction}_genes")
        .with_columns(direction=pl.lit(direction))
        .filter(pl.col("subject_type").is_in(["disease", "drug"]), pl.col("given").list.len() > 0)
        for end in "xy"
        for direction in ("up", "down")
    )
    return (
        reports.explode("given")
        .group_by("subject", "subject_type", "direction")
        .agg(pl.col("given").unique().sort(), pmids=pl.col("pmid").unique().sort())
        .with_columns(set=pl.format("{} ({}): {}", "subject", "subject_type", "direction"))
    )
