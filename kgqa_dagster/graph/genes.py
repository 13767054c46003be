"""Reads human genes and their other names from an NCBI gene_info or HGNC file."""

from pathlib import Path

import polars as pl

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.tables import read_table

# Our column, and its headings in gene_info, HGNC's complete set and HGNC's custom download
HEADINGS = {
    "symbol": ["symbol", "approved_symbol"],
    "approved": ["symbol_from_nomenclature_authority", "symbol", "approved_symbol"],
    "entrez": ["geneid", "entrez_id", "ncbi_gene_id"],
    "hgnc": ["hgnc_id"],
    "ensembl": ["ensembl_gene_id"],
    "name": ["description", "name", "approved_name"],
    "kind": ["type_of_gene", "locus_group"],
}
ALIASES = ["synonyms", "symbol_from_nomenclature_authority", "alias_symbol", "prev_symbol"]
COMMA_ALIASES = ["alias_symbols", "previous_symbols"]
OTHER_NAMES = ["full_name_from_nomenclature_authority", "other_designations", "alias_name", "prev_name"]


def read_genes(path: Path) -> pl.DataFrame:
    """One row per gene: `symbol`, `entrez`, `hgnc` (as `HGNC:5`), `ensembl` and `name` as text or null,
    `aliases` (other symbols) and `other_names` (spelled out) as lists, `protein_coding`, and `approved`: HGNC's
    symbol, which for a few genes is not NCBI's (MT-CO2 for COX2)."""
    wanted = [*(name for names in HEADINGS.values() for name in names), *ALIASES, *COMMA_ALIASES, *OTHER_NAMES]
    rows = read_table(path, optional=[*wanted, "dbxrefs", "tax_id", "status"]).select(pl.all().replace("-", None))
    rows = rows.with_columns(pl.coalesce(names).alias(ours) for ours, names in HEADINGS.items())
    rows = rows.filter(
        pl.col("symbol") != "NEWENTRY",
        pl.col("tax_id").fill_null("9606") == "9606",
        ~pl.col("status").fill_null("").str.contains("(?i)withdrawn"),
        pl.any_horizontal(pl.col("entrez", "hgnc").is_not_null()),
    )
    if rows.is_empty():
        raise KgqaError(f"{path} has no human genes. Expected an NCBI gene_info file or HGNC's complete set.")
    links = pl.col("dbxrefs")
    return rows.select(
        "symbol",
        "entrez",
        hgnc="HGNC:" + pl.coalesce(pl.col("hgnc").str.extract(r"(\d+)"), links.str.extract(r"HGNC:(\d+)")),
        ensembl=pl.coalesce("ensembl", links.str.extract(r"Ensembl:(ENSG\d+)")),
        name="name",
        approved="approved",
        aliases=_listed([*ALIASES, *(pl.col(name).str.replace_all(", ?", "|") for name in COMMA_ALIASES)]),
        other_names=_listed([*OTHER_NAMES]),
        protein_coding=pl.col("kind").str.starts_with("protein-coding").fill_null(False),
    ).with_columns(pl.col("aliases").list.set_difference(pl.concat_list("symbol")))


def _listed(columns: list[str | pl.Expr]) -> pl.Expr:
    values = pl.concat_str(columns, separator="|", ignore_nulls=True).str.split("|")
    return values.list.filter(pl.element() != "").list.unique(maintain_order=True)
