"""The one reader of users' tables: CSV in its many dialects, JSON Lines, Parquet and Excel."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import polars as pl
from isal import igzip, isal_zlib

from kgqa_dagster.errors import KgqaError

SEPARATORS = "\t,;|"
HEADER_SEARCH_LINES = 50


def open_bytes(path: Path) -> IO[bytes]:
    """Open a file that may be gzipped."""
    return cast(IO[bytes], igzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb"))


def suffix(path: Path) -> str:
    """The file's ending in lower case, without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def column_name(heading: str) -> str:
    """`Biomarker Class`, `biomarker-class` and `#biomarker_class` are the same column."""
    return re.sub(r"\W+", "_", heading.lower()).strip("_")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which a file can be unreadable into an error that names it."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise KgqaError(f"{path} is not UTF-8 text. Save it as UTF-8 and run again.") from error
    except (OSError, EOFError, csv.Error, isal_zlib.IsalError, pl.exceptions.PolarsError) as error:  # type: ignore[misc]
        raise KgqaError(f"{path} cannot be read: {str(error).splitlines()[0]}") from error


def read_table(path: Path, required: Sequence[str] = (), optional: Sequence[str] = ()) -> pl.DataFrame:
    """Read a table as trimmed text, with empty cells null and empty rows left out.

    With column names (spelled as `column_name` does), exactly those columns come back, and a missing optional
    one is null. Without, all columns come back under their own headings.
    """
    with reading(path):
        table = _scan(path, required)
        headings = table.collect_schema().names()
        columns = [pl.col(heading).alias(heading.strip() or f"column_{i}") for i, heading in enumerate(headings)]
        if required or optional:
            found = {column_name(heading): pl.col(heading) for heading in reversed(headings)}
            if missing := [name for name in required if name not in found]:
                raise KgqaError(f"{path} has no column {', '.join(missing)}. It has: {', '.join(headings)[:300]}")
            columns = [found.get(name, pl.lit(None)).alias(name) for name in (*required, *optional)]
        text = table.select(column.cast(pl.String).str.strip_chars().replace("", None) for column in columns)
        return text.filter(pl.any_horizontal(pl.all().is_not_null())).collect()


def _scan(path: Path, required: Sequence[str]) -> pl.LazyFrame:
    if suffix(path) == ".parquet":
        return pl.scan_parquet(path, glob=False)
    if suffix(path) in (".jsonl", ".ndjson"):
        with open_bytes(path) as file:
            return pl.read_ndjson(file.read().removeprefix(b"\xef\xbb\xbf"), infer_schema_length=None).lazy()
    if suffix(path) in (".xlsx", ".xls", ".ods"):
        cells = pl.read_excel(path, has_header=False, infer_schema_length=0)
        _, top = _header(
            {"": [[cell or "" for cell in row] for row in cells.head(HEADER_SEARCH_LINES).rows()]}, required
        )
        headings = [cell or f"column_{i}" for i, cell in enumerate(cells.row(top))]
        return cells.slice(top + 1).rename(dict(zip(cells.columns, headings, strict=True))).lazy()
    with open_bytes(path) as file:
        lines = [file.readline(1 << 20).decode("utf-8-sig") for _ in range(HEADER_SEARCH_LINES)]
    separator, top = _header({mark: [_cells(line, mark) for line in lines] for mark in SEPARATORS}, required)
    return pl.scan_csv(path, separator=separator, skip_lines=top, infer_schema=False, glob=False)


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000].strip("\r\n")], delimiter=separator), [])


def _header(readings: dict[str, list[list[str]]], required: Sequence[str]) -> tuple[str, int]:
    """The separator and row of the header, which may stand under a title.

    It is the row with the most required names. Failing that, it is the first row with several cells.
    """

    def merit(separator: str, row: int) -> tuple[int, int, int, int]:
        names = {column_name(cell) for cell in readings[separator][row]} - {""}
        return len(names & set(required)), min(len(names), 2), -row, len(names)

    places = [(separator, row) for separator, rows in readings.items() for row in range(len(rows))]
    return max(places, key=lambda place: merit(*place))
