"""The one reader of users' tables: CSV in its many dialects, JSON Lines, Parquet and Excel."""

import bz2
import csv
import io
import json
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from isal import igzip, isal_zlib

from kgqa_dagster.errors import KgqaError

SEPARATORS = "\t,;|"
HEADER_SEARCH_LINES = 50
BLOCK_BYTES = 1 << 24  # also the limit on one row
MAX_COLUMNS = 10_000
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_WHOLE_NUMBERS = re.compile(r"(^|_)(id|ids|pmid|geneid|entrez|year)$")
_UNREADABLE = (OSError, EOFError, csv.Error, lzma.LZMAError, zipfile.BadZipFile, zlib.error, isal_zlib.IsalError)
csv.field_size_limit(BLOCK_BYTES)


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise KgqaError(f"{path} holds {len(names)} files. Unpack it, and name the file to read.")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": igzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def open_bytes(path: Path) -> IO[bytes]:
    """Open a file that may be compressed."""
    return _OPENERS.get(path.suffix.lower(), lambda plain: plain.open("rb"))(path)


def suffix(path: Path) -> str:
    """The file's ending in lower case, without that of its compression."""
    return Path(path.stem if path.suffix.lower() in _OPENERS else path.name).suffix.lower()


def column_name(heading: str) -> str:
    """`Biomarker Class`, `biomarker-class` and `#biomarker_class` are the same column."""
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which a file can be unreadable into an error that names it."""
    try:
        yield
    except UnicodeError as error:
        raise KgqaError(f"{path} is not UTF-8 text. Save it as UTF-8 and run again.") from error
    except (*_UNREADABLE, RecursionError, pl.exceptions.PolarsError) as error:  # type: ignore[misc]
        raise KgqaError(f"{path} cannot be read: {str(error).partition(chr(10))[0][:200]}") from error


def read_table(path: Path, required: Sequence[str] = (), optional: Sequence[str] = ()) -> pl.DataFrame:
    """Read a table as trimmed text, with empty cells null and empty rows left out.

    With column names (spelled as `column_name` does), exactly those columns come back, and a missing optional
    one is null. Without, all columns come back under their own headings.
    """
    return tidy(pl.concat(read_batches(path, required, optional), how="diagonal"))


def tidy(rows: pl.DataFrame) -> pl.DataFrame:
    """Trim cells, leave out empty rows and repeats of the header, and undo the `123.0` that pandas makes of ids."""
    rows = rows.select(pl.all().str.strip_chars().replace("", None))
    rows = rows.filter(pl.any_horizontal(pl.all().is_not_null()))
    if rows.width > 1:
        header = (pl.nth(i).str.to_lowercase().eq_missing(name.lower()) for i, name in enumerate(rows.columns[:2]))
        rows = rows.filter(~pl.all_horizontal(header))
    ids = [rows[name] for name in rows.columns if _WHOLE_NUMBERS.search(column_name(name))]
    whole = [
        column for column in ids if not column.str.contains(r"^\d+\.\d*[1-9]").any()
    ]  # 250.0 beside 250.1 is a code
    return rows.with_columns(column.str.replace(r"^(\d+)\.0+$", "$1") for column in whole)


def read_batches(path: Path, required: Sequence[str] = (), optional: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
    """The columns of `read_table` in at least one piece of bounded size, for the caller to `tidy`."""
    kind, columns = suffix(path), _Columns(path, required, optional)
    read = _sheet if kind in SPREADSHEETS else _READERS.get(kind, _delimited)
    with reading(path):
        for rows in read(path, columns):
            absent = [name for name in columns.wanted if name not in rows.columns]
            rows = rows.with_columns(
                pl.Series(name, dtype=pl.String).extend_constant(None, len(rows)) for name in absent
            )
            yield rows.select(columns.wanted) if columns.wanted else rows


class _Columns:
    def __init__(self, path: Path, required: Sequence[str], optional: Sequence[str]) -> None:
        self.path, self.required, self.wanted = path, required, list(dict.fromkeys([*required, *optional]))

    def among(self, headings: Sequence[str]) -> dict[int, str]:
        """The positions to read, and the names that they get."""
        if len(headings) > MAX_COLUMNS:
            raise KgqaError(f"{self.path} has more than {MAX_COLUMNS:,} columns.")
        names = [column_name(heading) if self.wanted else heading.strip() for heading in headings]
        if missing := [name for name in self.required if name not in names]:
            raise KgqaError(f"{self.path} has no column {', '.join(missing)}. It has: {', '.join(headings)[:300]}")
        chosen = {i: name or f"column_{i}" for i, name in enumerate(names) if not self.wanted or name in self.wanted}
        if twice := [name for name, count in Counter(chosen.values()).items() if count > 1]:
            raise KgqaError(f"{self.path} has two columns named {twice[0]}. Remove or rename one.")
        return chosen

    def header(self, rows: Sequence[Sequence[str]]) -> tuple[tuple[float, ...], int]:
        """How well the rows read as a table, and which of them is the header, for it may stand under a title.

        It is the first row with the most wanted names or, failing that, the first that is as wide as most rows.
        """
        filled = {i: row for i, row in enumerate(rows) if any(cell.strip() for cell in row)}
        if not filled:
            raise KgqaError(f"{self.path} is empty.")
        widths = Counter(len(row) for row in filled.values())
        width = max(widths, key=lambda width: (widths[width], width))
        named = {i: len({column_name(cell) for cell in row} & {*self.wanted}) for i, row in filled.items()}
        cells = {i: sum(bool(cell.strip()) for cell in row) for i, row in filled.items()}
        enough = min(2, max(cells[i] for i in filled if len(filled[i]) == width))
        top = max(filled, key=lambda i: (named[i], cells[i] >= enough and len(filled[i]) >= width, -i))
        first = min(filled)
        too_short = cells[first] * 2 > width > 2  # for its rows: that is an error, and no title
        over_row_names = not filled[first][0].strip() and cells[first] == width - 1  # as R and pandas write it
        if len(filled[first]) > 1 and named[first] == named[top] and (too_short or over_row_names):
            top = first
        return (named[top], len(filled[top]) > 1, widths[width] / len(filled), width), top


def _delimited(path: Path, columns: _Columns) -> Iterator[pl.DataFrame]:
    with open_bytes(path) as file:
        start = file.read(1 << 18)
        if b"\0" in start:
            raise UnicodeError
        lines = start.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
        sample = [line.decode(errors="replace") for line in lines[: HEADER_SEARCH_LINES * 4]]
        readings = {mark: _first_rows(sample, mark) for mark in SEPARATORS}
        places = {mark: columns.header([row for row, _ in rows]) for mark, rows in readings.items()}
        separator = max(places, key=lambda mark: places[mark][0])
        headings, line = readings[separator][places[separator][1]]
        b"".join(lines[:line]).decode()
        chosen, width = columns.among(headings), len(headings)
        for block in _blocks(b"".join(lines[line:]), file, old_mac=lines[line - 1].endswith(b"\r")):
            cells = _cells(block, separator, width, [*chosen, width])
            if (extra := cells[str(width)].drop_nulls().str.strip_chars().replace("", None).drop_nulls()).len():
                raise KgqaError(
                    f"{path} has a row with more cells than its {width} headings (`{extra[0][:40]}` is left over). "
                    f"Put quotes around text that holds {separator!r}."
                )
            yield cells.select(pl.col(str(i)).alias(name) for i, name in chosen.items())


def _first_rows(lines: Sequence[str], separator: str) -> list[tuple[list[str], int]]:
    """Rows, each with the number of its last line."""
    rows = csv.reader(lines, delimiter=separator)
    return [(row, rows.line_num) for row in islice(rows, HEADER_SEARCH_LINES)]


def _blocks(block: bytes, file: IO[bytes], old_mac: bool = False) -> Iterator[bytes]:
    """Whole rows: a block does not end inside quotes."""
    if old_mac:
        yield (block + file.read()).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return
    pieces = [block, file.read(BLOCK_BYTES)]
    while True:
        quotes, room = sum(map(_quotes, pieces)), BLOCK_BYTES
        while line := file.readline(BLOCK_BYTES):
            if len(line) == BLOCK_BYTES:
                raise csv.Error(f"a row is longer than {BLOCK_BYTES >> 20} MB")
            pieces.append(line)
            quotes, room = quotes + line.count(b'"'), room - len(line)
            if quotes % 2 == 0 or room < 0:
                break
        yield b"".join(pieces)
        if not (pieces := [file.read(BLOCK_BYTES)])[0]:
            return


def _quotes(piece: bytes) -> int:
    """Several times quicker than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord('"'))) if b'"' in piece else 0


def _cells(block: bytes, separator: str, width: int, positions: list[int]) -> pl.DataFrame:
    """Columns named by position. The one at `width` holds what a row has beyond its headings."""
    names = [str(i) for i in range(width + 1)]
    header = separator.join(names).encode() + b"\n"
    if separator == "\t" or not re.search(re.escape(separator.encode()) + b' +"[^"]', block[: 1 << 16]):
        with suppress(pl.exceptions.ComputeError):
            options: dict[str, Any] = {"separator": separator, "infer_schema": False, "truncate_ragged_lines": True}
            return pl.read_csv(header + block, columns=positions, **options)
    rows: list[list[str]] = []
    text = io.StringIO(block.decode(), newline="")  # quotes that polars refuses, as in 5" or after a space
    try:
        for row in csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True):
            rows.append(row)
    except csv.Error:
        if separator != "\t":
            place = f"the row after `{separator.join(rows[-1])[:60]}`" if rows else "the first row"
            raise csv.Error(f"{place} has a quote that is not closed, or text after a closing quote") from None
        rows = [line.split("\t") for line in text.getvalue().split("\n")]  # most tab-separated files use no quoting
    cells = {names[i]: [row[i] if i < len(row) else None for row in rows] for i in positions}
    return pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))


def _parquet(path: Path, columns: _Columns) -> Iterator[pl.DataFrame]:
    table = pl.scan_parquet(path, glob=False)
    schema = table.collect_schema()
    chosen = columns.among(schema.names())
    text = table.select(_as_text(pl.nth(i), schema.dtypes()[i]).alias(name) for i, name in chosen.items())
    yield text.clear().collect()
    yield from text.collect_batches(chunk_size=50_000)


def _as_text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if isinstance(kind, pl.List):
        return column.cast(pl.List(pl.String)).list.join("; ")
    return (column.fill_nan(None) if kind.is_float() else column).cast(pl.String)


def _json(path: Path, columns: _Columns) -> Iterator[pl.DataFrame]:
    objects, seen = _objects(path), dict[str, None]()
    while rows := list(islice(objects, 10_000)):
        seen |= dict.fromkeys(key for row in rows for key in row)
        keys = list(seen)
        cells = {name: [_cell(row.get(keys[i])) for row in rows] for i, name in columns.among(keys).items()}
        yield pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))
    if not seen:
        raise KgqaError(f"{path} is empty.")


def _objects(path: Path) -> Iterator[dict[str, Any]]:
    """From one object a line, or from one list of objects."""
    with io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(BLOCK_BYTES), ""), 1):
            if line.isspace():
                continue
            try:
                found = json.loads(line + file.read()) if line.lstrip().startswith("[") else [json.loads(line)]
            except ValueError as error:
                raise KgqaError(f"{path}, line {number}: not JSON ({getattr(error, 'msg', error)}).") from None
            if not all(isinstance(row, dict) for row in found):
                raise KgqaError(f'{path}, line {number}: expected an object such as {{"name": "value"}}.')
            yield from found


def _cell(value: Any) -> str | None:
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, list):
        return "; ".join(filter(None, map(_cell, value)))
    return None if value != value else json.dumps(value, ensure_ascii=False)  # NaN is pandas' empty cell


def _sheet(path: Path, columns: _Columns) -> Iterator[pl.DataFrame]:
    """The first sheet among those with the most wanted columns."""
    import fastexcel

    try:
        book = pl.read_excel(
            path.read_bytes(), sheet_id=0, has_header=False, infer_schema_length=0, raise_if_empty=False
        )
    except fastexcel.FastExcelError as error:
        raise OSError(f"it is no spreadsheet, or a damaged one ({error})") from None
    sheets = [sheet for sheet in book.values() if len(sheet)] or [pl.DataFrame()]
    places = [columns.header(sheet.head(HEADER_SEARCH_LINES).fill_null("").rows()) for sheet in sheets]
    sheet, (_, top) = max(zip(sheets, places, strict=True), key=lambda pair: pair[1][0][0])
    chosen = columns.among([cell or "" for cell in sheet.row(top)])
    yield sheet.slice(top + 1).select(pl.nth(i).alias(name) for i, name in chosen.items())


_READERS = {".parquet": _parquet, ".pq": _parquet, ".jsonl": _json, ".ndjson": _json, ".json": _json}
NOT_DELIMITED = (*SPREADSHEETS, *_READERS)
