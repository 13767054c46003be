"""Turns each literature file into Parquet parts, once, and works out which records later ones replace."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from kgqa_dagster.files import replacing
from kgqa_dagster.ids import digest
from kgqa_dagster.literature.readers import read_records
from kgqa_dagster.literature.records import ARTICLE_COLUMNS

INDEX = {
    "pmid": pl.String,
    "record_id": pl.Int64,
    "version": pl.Int32,
    "deleted": pl.Boolean,
    "retracted": pl.Boolean,
    "part": pl.Int32,  # null for a record without an abstract, which is in no part
}


def ingest(path: Path, index: Path) -> None:
    """The index lists every record and deletion. It is written last, so it stands for a file that was read whole."""
    next_id, listed = int(digest(index.stem, length=15), 16), [pl.DataFrame(schema=INDEX)]
    for number, rows in enumerate(read_records(path)):
        rows = rows.with_columns(
            record_id=pl.int_range(next_id, next_id + len(rows)), part=pl.when(pl.col("abstract") != "").then(number)
        )
        next_id += len(rows)
        if len(kept := rows.drop_nulls("part").select(*ARTICLE_COLUMNS, "record_id")):
            with replacing(_part(index, number)) as draft:
                kept.write_parquet(draft, compression="lz4", row_group_size=1000)
        listed.append(rows.select(pl.col(name).cast(kind) for name, kind in INDEX.items()))
    with replacing(index) as draft:
        pl.concat(listed).write_parquet(draft, compression="lz4")


def parts_of(index: Path) -> list[Path] | None:
    """None if the file has to be read (again)."""
    if not index.exists():
        return None
    parts = [_part(index, number) for number in _read(index, "part").to_series().drop_nulls().unique().sort()]
    return parts if all(part.exists() for part in parts) else None


def replaced(indexes: Sequence[Path]) -> pl.DataFrame:
    """The `record_id` of each stored record that is not current.

    Of one version of a paper the last record counts, except that nothing but a deletion undoes a retraction.
    Of the versions that are not deleted, the highest is current.
    """
    repeated = _repeated_hashes(indexes)
    found = [pl.DataFrame(schema=INDEX)]
    for index in indexes if len(repeated) else ():
        rows = _read(index, *INDEX)
        hashes = rows["pmid"].hash().to_numpy()
        found.append(rows.filter(repeated.take(np.searchsorted(repeated, hashes), mode="clip") == hashes))
    rows, order = pl.concat(found).with_row_index(), pl.col("index").cast(pl.Int64)
    alive = rows.filter(order > pl.when("deleted").then(order).otherwise(-1).max().over("pmid", "version"))
    current = alive.sort("version", "retracted", "index").unique("pmid", keep="last")
    return rows.drop_nulls("part").join(current, on="index", how="anti").select("record_id").sort("record_id")


def _repeated_hashes(indexes: Sequence[Path]) -> np.ndarray:
    """Sorted. All of PubMed's ids fit in memory as hashes, and only the few that repeat are compared as text."""
    hashes = np.concatenate(
        [np.empty(0, np.uint64), *(_read(one, "pmid")["pmid"].hash().to_numpy() for one in indexes)]
    )
    hashes.sort()
    return hashes[1:][hashes[1:] == hashes[:-1]]


def _part(index: Path, number: int) -> Path:
    return index.with_name(f"{index.stem}-{number}.parquet")


def _read(index: Path, *columns: str) -> pl.DataFrame:
    return pl.read_parquet(index, columns=list(columns), glob=False)
