"""Reads what is written about each gene: NCBI's summaries, the Alliance's descriptions, or a table of one's own."""

import re
from collections.abc import Collection
from pathlib import Path

import polars as pl

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.gene_sets.knowledge import Knowledge
from kgqa_dagster.tables import open_bytes, read_table, reading, suffix

GENE_COLUMNS = ["geneid", "hgnc_id", "symbol", "gene"]
_ALLIANCE = re.compile(rb"(HGNC:\d+)\t[^\t]+\t([^\t]*)")


def read_synopses(path: Path, mode: str, knowledge: Knowledge, genes: Collection[int]) -> dict[int, str]:
    """The synopses of the wanted genes. Those that the file does not describe are left out."""
    found = {}
    wanted = knowledge.names_of(genes)
    for name, text in _alliance(path) or _table(path, mode, wanted):
        if name.upper() in wanted and text.strip() not in ("", "-", "No description available"):
            found[knowledge.find(name)[0]] = " ".join(text.split())
    return found


def _alliance(path: Path) -> list[tuple[str, str]]:
    """Id, symbol and description under comments, with no header. Empty for a file of another kind."""
    if suffix(path) not in (".tsv", ".txt"):
        return []
    rows = []
    with reading(path), open_bytes(path) as file:
        for line in file:
            if match := _ALLIANCE.match(line):
                rows.append((match[1].decode(), match[2].decode()))
            elif not rows and line.strip() and not line.startswith(b"#"):
                break
    return rows


def _table(path: Path, mode: str, wanted: set[str]) -> list[tuple[str, str]]:
    texts = [f"{mode}_synopsis", "synopsis", "summary", "description"]
    table = read_table(path, optional=[*GENE_COLUMNS, *texts])
    table = table.select(gene=pl.coalesce(GENE_COLUMNS), text=pl.coalesce(texts)).drop_nulls()
    if table.is_empty():
        raise KgqaError(f"{path} needs a column of genes ({', '.join(GENE_COLUMNS)}) and of text ({', '.join(texts)}).")
    return table.filter(pl.col("gene").str.to_uppercase().is_in(wanted)).rows()
