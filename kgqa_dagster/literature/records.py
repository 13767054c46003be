"""What is kept of a PubMed record, whichever format it came in."""

import re
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import polars as pl

RETRACTED_TYPES = {"Retracted Publication"}
NOTICE_TYPES = {"Retraction Notice", "Retraction of Publication"}
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")


class Record(NamedTuple):
    pmid: str
    title: str = ""
    abstract: str = ""
    year: int | None = None
    retracted: bool = False
    notice: bool = False  # it announces a retraction
    species: str | None = None  # by MeSH: `human`, `animal` if animals alone, or None
    version: int = 1
    deleted: bool = False


ARTICLE_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(["pmid", "title", "abstract"], pl.String),
    "year": pl.Int32,
    "retracted": pl.Boolean,
    "notice": pl.Boolean,
    "species": pl.String,
}
RECORD_COLUMNS: dict[str, Any] = {**ARTICLE_COLUMNS, "version": pl.Int32, "deleted": pl.Boolean}


def frame(records: Iterable[Record]) -> pl.DataFrame:
    columns = list(zip(*records, strict=True))
    return pl.DataFrame(dict(zip(RECORD_COLUMNS, columns, strict=False)), schema=RECORD_COLUMNS)


def year_in(date: str | None) -> int | None:
    """The first year of a date such as `1998 Dec-1999 Jan`."""
    return int(found[0]) if (found := _YEAR.search(date or "")) else None


def species_of(mesh: Collection[str | None]) -> str | None:
    return "human" if "Humans" in mesh else "animal" if "Animals" in mesh else None
