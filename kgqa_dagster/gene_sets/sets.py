"""Reads gene sets as users have them: lists, table columns, GMT, MSigDB JSON and TALISMAN's YAML."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from kgqa_dagster.config import Project, need
from kgqa_dagster.download import fetch
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.tables import HEADER_SEARCH_LINES, NOT_DELIMITED, column_name, open_bytes, read_table, reading, suffix

MAX_BYTES = 200_000_000
MAX_GENES = 200_000
HEADINGS = [  # of a column of genes, the surest first
    *("gene_symbol", "gene_symbols", "genesymbol", "hgnc_symbol", "approved_symbol", "symbol", "symbols", "hgnc_id"),
    *("ensembl_gene_id", "ensembl_id", "ensembl", "entrez_gene_id", "entrez_id", "entrezid", "entrez", "gene_id"),
    *("geneid", "gene", "genes", "gene_name", "gene_names", "external_gene_name"),
]
_FILE_NAME = re.compile(r"\.[a-zA-Z]{2,7}$|/[a-zA-Z]")
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class GeneSet:
    name: str
    given: tuple[str, ...]  # the genes as they were written
    taxon: str = ""

    def __post_init__(self) -> None:
        if not self.given:
            raise KgqaError(f"The gene set `{self.name}` has no genes.")
        if len(self.given) > MAX_GENES:
            raise KgqaError(f"The gene set `{self.name}` has more than {MAX_GENES:,} genes.")


def chosen_sets(project: Project, arguments: Sequence[str], report: Callable[[str], None]) -> list[GeneSet]:
    """The sets of the arguments that are files, and one of those that are genes. Without any, the project's."""
    settings = need(project.gene_sets, "gene_sets")
    if not arguments and not settings.sets:
        raise KgqaError("Give files or genes, or list files under gene_sets.sets in kgqa.yaml.")
    if not arguments:
        return read_sets([fetch(project, location, report) for location in settings.sets], settings.column)
    files = [one for one in arguments if _FILE_NAME.search(one) or (len(one) < 100 and Path(one).is_file())]
    genes = [one for one in arguments if one not in files]
    return read_sets(map(Path, files), settings.column) + ([pasted(" ".join(genes).replace(" ", ","))] if genes else [])


def read_sets(paths: Iterable[Path], column: str | None = None) -> list[GeneSet]:
    """The sets of several files. A set that is given twice counts once."""
    found: dict[str, GeneSet] = {}
    for path in paths:
        for one in _read(path, column):
            if set(found.setdefault(one.name, one).given) != set(one.given):
                raise KgqaError(f"{path}: two different gene sets are named `{one.name}`. Rename one.")
    return list(found.values())


def read_text(path: Path) -> str:
    with reading(path), open_bytes(path) as file:
        if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise KgqaError(f"{path} is larger than {MAX_BYTES:,} bytes.")
        return content.decode("utf-8-sig")


def pasted(text: str, name: str = "genes") -> GeneSet:
    """A list separated by lines, commas, semicolons, tabs or blanks."""
    rows = _rows(text)
    if rows and len(rows[0]) == 1 and column_name(rows[0][0]) in HEADINGS:
        rows = rows[1:]
    cells = [cell for row in rows for cell in row]
    if 2 * sum(" " in cell for cell in cells) > len(cells):  # a lone title must not give the genes SET or WAS
        rows = [" ".join(row).split() for row in rows]
    body = rows[1:]  # the first may be a header
    mixed = sum(len({bool(_NUMBER.fullmatch(cell)) for cell in row}) > 1 for row in body)
    columns = zip(*body, strict=True) if len({len(row) for row in body}) == 1 else ()
    numeric_column = len({all(map(_NUMBER.fullmatch, column)) for column in columns}) > 1
    if numeric_column or (mixed and 2 * mixed >= len(body)):  # counts would pass for Entrez ids
        raise _which_column(name)
    return GeneSet(name, tuple(cell for row in rows for cell in row))


def _rows(text: str) -> list[list[str]]:
    lines = (line for line in text.splitlines() if not line.lstrip().startswith("#"))
    rows = ([cell.strip().strip("\"'[]").strip() for cell in re.split(r"[\t,;|]", line)] for line in lines)
    return [cells for row in rows if (cells := list(filter(None, row)))]


def _which_column(name: str) -> KgqaError:
    return KgqaError(
        f"`{name}` is a table. Give only its column of genes or, in a file, head it `gene` or name it with --column."
    )


def _read(path: Path, column: str | None) -> list[GeneSet]:
    name, kind = Path(re.sub(r"(?i)\.gz$", "", path.name)).stem, suffix(path)
    if kind == ".gmt":
        rows = (line.split("\t") for line in read_text(path).splitlines() if line.strip())
        found = [GeneSet(row[0].strip(), _texts(row[2:], path)) for row in rows]
    elif kind in (".json", ".yaml", ".yml"):
        found = _documented(path, name)
    else:
        found = [_listed(path, name, column)]
    if not found:
        raise KgqaError(f"{path} holds no gene set.")
    return found


def _listed(path: Path, name: str, column: str | None) -> GeneSet:
    if column:
        return _column(path, name, column_name(column))
    if suffix(path) in NOT_DELIMITED:
        table = read_table(path)
        text = table.select(table.columns[:1000]).write_csv(separator="\t", quote_style="never")
    else:
        text = read_text(path)
    top = [re.split(r"[\t,;|]", line) for line in text.splitlines()[:HEADER_SEARCH_LINES]]
    cells = {column_name(cell) for row in top for cell in row}
    widths = Counter(min(len(row), 2) for row in _rows(text))
    heading = next((heading for heading in HEADINGS if heading in cells), None)
    place = next((i for i, row in enumerate(top) if heading in [*map(column_name, row)]), -1)
    beside_others = sum(bool(cell.strip()) for cell in top[place]) > 1 if heading else False
    if heading and (widths[2] > 1 or (beside_others and widths[1])):
        return _column(path, name, heading)
    if widths[2] > 1 and suffix(path) not in ("", ".txt", ".grp"):
        return _row_names(path, name)
    return pasted("\n".join(text.splitlines()[0 if beside_others else place + 1 :]), name)


def _row_names(path: Path, name: str) -> GeneSet:
    """R and pandas save genes in a first column without a heading. They save row numbers there too."""
    first = read_table(path).to_series().drop_nulls()
    if first.name != "column_0" or any(map(_NUMBER.fullmatch, first)):
        raise _which_column(path.name)
    return GeneSet(name, tuple(first))


def _column(path: Path, name: str, heading: str) -> GeneSet:
    return GeneSet(name, tuple(read_table(path, [heading])[heading].drop_nulls()))


def _documented(path: Path, name: str) -> list[GeneSet]:
    text = read_text(path)
    try:  # BaseLoader keeps the genes NO and ON as text
        tree = json.loads(text) if suffix(path) == ".json" else yaml.load(text, yaml.BaseLoader)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise KgqaError(f"{path} cannot be read: {error}") from None
    if not isinstance(tree, dict):
        return [GeneSet(name, _texts(tree, path))]
    if "gene_symbols" in tree or "gene_ids" in tree:
        genes = _texts(tree.get("gene_symbols"), path) + _texts(tree.get("gene_ids"), path)
        title, taxon = ("".join(_texts([tree.get(key)], path)) for key in ("name", "taxon"))
        return [GeneSet(title or name, genes, taxon)]
    lists = {key: value.get("geneSymbols") if isinstance(value, dict) else value for key, value in tree.items()}
    if not all(isinstance(genes, list) for genes in lists.values()):
        raise KgqaError(f"{path}: expected `gene_symbols`, `gene_ids`, or named sets with `geneSymbols`.")
    return [GeneSet(key, _texts(genes, path)) for key, genes in lists.items()]


def _texts(items: Any, path: Path) -> tuple[str, ...]:
    if not items or items in ("null", "~"):
        return ()
    if not isinstance(items, list) or any(isinstance(item, list | dict) for item in items):
        raise KgqaError(f"{path}: expected a plain list of genes.")
    return tuple(text for item in items if item is not None and (text := str(item).strip()) not in ("", "null", "~"))
