"""Reads the user's table, a source's records and known matches."""

from collections import Counter
from pathlib import Path

import polars as pl

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest
from kgqa_dagster.mediator.terms import Record, Records
from kgqa_dagster.tables import column_name, read_table

MAX_COLUMNS = 200


def find_column(headings: list[str] | tuple[str, ...], wanted: str, where: object) -> str:
    """The heading that `wanted` names, whatever its case and punctuation."""
    for heading in sorted(headings, key=lambda heading: heading != wanted):
        if column_name(heading) == column_name(wanted):
            return heading
    raise KgqaError(f"{where} has no column `{wanted}`. It has: {', '.join(headings)[:300]}")


def _content_id(columns: tuple[str, ...], cells: tuple[str, ...]) -> str:
    return digest(sorted((name.lower(), cell) for name, cell in zip(columns, cells, strict=True) if cell))


def read_records(path: Path, id_column: str | None = None, need_ids: bool = False) -> tuple[pl.DataFrame, Records]:
    """A table, and a record for each of its rows. Without an id column, a row's id is a hash of its cells."""
    table = read_table(path)
    if table.width > MAX_COLUMNS:
        raise KgqaError(f"{path} has {table.width} columns; the limit is {MAX_COLUMNS}.")
    has_ids = id_column or need_ids or "id" in map(column_name, table.columns)
    key = find_column(table.columns, id_column or "id", path) if has_ids else None
    columns = tuple(name for name in table.columns if name != key)
    if not columns or table.is_empty():
        raise KgqaError(f"{path} has no text to search with: it needs a header, rows, and a column beside the id.")
    text = table.select(pl.nth(table.columns.index(name)) for name in columns).fill_null("")
    cells = text.select(pl.all().str.normalize("NFC")).rows()  # an accent stored on its own would split its word
    if key and table[key].has_nulls():
        raise KgqaError(f"{path}: row {table[key].is_null().arg_true()[0] + 1} under the header has no `{key}`.")
    ids = table[key].to_list() if key else [_content_id(columns, row) for row in cells]
    versions = Counter(one for one, _ in set(zip(ids, cells, strict=True)))
    if repeated := [one for one, count in versions.items() if count > 1]:
        raise KgqaError(f"{path}: different rows have the {key} `{min(repeated)}`.")
    return table, Records(columns, [Record(one, row) for one, row in zip(ids, cells, strict=True)])


def find_row(table: pl.DataFrame, records: Records, wanted: str, where: object) -> Record:
    """By its id or, in a table without ids, by its number under the header."""
    has_ids = table.width > len(records.columns)
    for number, row in enumerate(records.rows, 1):
        if wanted == (row.id if has_ids else str(number)):
            return row
    raise KgqaError(f"{where} has no row with the {'id' if has_ids else 'number'} `{wanted}`.")


def read_matches(path: Path, local: Records, external: Records | None) -> tuple[dict[str, set[str]], int]:
    """The ids of each row's records, and how many pairs were left out for naming an unknown row or record."""
    rows = {row.id for row in local.rows}
    records = {record.id for record in external.rows} if external else None
    matches: dict[str, set[str]] = {}
    pairs = read_table(path, ["local_id", "external_id"]).drop_nulls().unique(maintain_order=True)
    for row, record in pairs.iter_rows():
        if row in rows and (records is None or record in records):
            matches.setdefault(row, set()).add(record)
    if not matches:
        raise KgqaError(f"{path}: no line has a `local_id` from the table and an `external_id` from the source.")
    return matches, pairs.height - sum(map(len, matches.values()))
