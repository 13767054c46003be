"""The tables that come out of an augmentation."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from kgqa_dagster.config.augmentation import Synonyms
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import replacing
from kgqa_dagster.mediator.augment import Augmented
from kgqa_dagster.mediator.inputs import find_column
from kgqa_dagster.mediator.loop import CONFIRMED

SEPARATORS = {".csv": ",", ".tsv": "\t"}
Cells = dict[str, str | None]


def wide_table(result: Augmented) -> pl.DataFrame:
    """The user's table, then how each row stands, then its record's columns."""
    findings, width = result.findings, len(result.source_columns)
    added = [
        ("confirmed", [str(finding.status == CONFIRMED).lower() for finding in findings]),
        ("match_status", [finding.status for finding in findings]),
        ("query", [" ".join(finding.words) for finding in findings]),
        ("match_id", [finding.record.id if finding.record else "" for finding in findings]),
    ]
    cells = zip(*(finding.record.cells if finding.record else [""] * width for finding in findings), strict=True)
    added += [(f"match_{name}", list(values)) for name, values in zip(result.source_columns, cells, strict=True)]
    table = result.table
    for name, values in added:
        while name in table.columns:
            name += "_2"
        table = table.with_columns(pl.Series(name, [value or None for value in values], pl.String))
    return table


def confirmed_pairs(result: Augmented) -> Iterable[tuple[Cells, Cells]]:
    for row, finding in zip(result.table.iter_rows(named=True), result.findings, strict=True):
        if finding.status == CONFIRMED and finding.record:
            yield row, dict(zip(result.source_columns, finding.record.cells, strict=True))


def synonym_table(settings: Synonyms, pairs: Iterable[tuple[Cells, Cells]]) -> pl.DataFrame:
    """From rows and their confirmed records, in the form that `literature.synonyms` takes."""
    found = set()
    for row, record in pairs:
        if not (name := row[find_column(list(row), settings.name, "The table")]):
            continue
        for column in settings.columns:
            others = (record[find_column(list(record), column, "The source")] or "").split(settings.separator)
            found |= {(name, one) for one in map(str.strip, others) if one.lower() not in ("", "-", name.lower())}
    return pl.DataFrame(sorted(found), schema={"name": pl.String, "synonym": pl.String}, orient="row")


def check_targets(targets: Sequence[Path], inputs: Iterable[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for target in targets:
        if target.suffix.lower() not in SEPARATORS:
            raise KgqaError(f"{target}: give a name that ends in .csv or .tsv.")
        if target.resolve() in taken:
            raise KgqaError(f"{target} is already an input or output of this command. Give another name.")
        taken.add(target.resolve())


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = pl.all()
    formula = text.str.contains(r"^\s*[=+\-@]") & ~text.str.contains(r"^[+-]?[0-9.,]*([eE][+-]?[0-9]+)?$")
    lines = pl.concat([pl.DataFrame({name: [name] for name in table.columns}), table])
    safe = lines.select(pl.when(formula).then(text.str.replace("^", "'")).otherwise(text))
    with replacing(path) as draft:
        safe.write_csv(draft, include_header=False, separator=SEPARATORS[path.suffix.lower()])
