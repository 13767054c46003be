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
    cells = table.select(pl.nth(table.columns.index(name)) for name in columns).fill_null("").rows()
    if key and table[key].has_nulls():
        raise KgqaError(f"{path}: row {table[key].is_null().arg_true()[0] + 1} under the header has no `{key}`.")
    ids = table[key].to_list() if key else [digest(row) for row in cells]
    versions = Counter(one for one, _ in set(zip(ids, cells, strict=True)))
    if repeated := [one for one, count in versions.items() if count > 1]:
        raise KgqaError(f"{path}: different rows have the {key} `{min(repeated)}`.")
    return table, Records(columns, [Record(one, row) for one, row in zip(ids, cells, strict=True)])


def read_matches(path: Path, local: Records, external: Records | None) -> dict[str, set[str]]:
    """The ids of each row's records. Pairs that name an unknown row or record are left out."""
    rows = {row.id for row in local.rows}
    records = {record.id for record in external.rows} if external else None
    matches: dict[str, set[str]] = {}
    for row, record in read_table(path, ["local_id", "external_id"]).drop_nulls().iter_rows():
        if row in rows and (records is None or record in records):
            matches.setdefault(row, set()).add(record)
    if not matches:
        raise KgqaError(f"{path}: no line has a `local_id` from the table and an `external_id` from the source.")
    return matches
