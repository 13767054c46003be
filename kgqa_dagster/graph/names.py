"""The names of the graph's nodes: their own, and those in the synonym files."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from kgqa_dagster.graph.genes import read_genes
from kgqa_dagster.graph.obo import read_obo
from kgqa_dagster.tables import column_name, open_bytes, read_table, reading, suffix

OWN, SYNONYM, VARIANT = 0, 1, 2  # ranks: where two things have one name, the lower rank has the claim
# `node` is the row in the table of nodes, or null for a thing outside the graph. Those are kept because they
# show that an alias is shared, and that a match is only part of a longer name.
NAMES = {"node": pl.Int32, "thing": pl.String, "kind": pl.String, "text": pl.String, "rank": pl.Int8}
_SOURCE_OF_PREFIX = {"hp": "hpo"}


def names_of(nodes: pl.DataFrame, synonym_files: Sequence[Path]) -> pl.DataFrame:
    """`kind` is gene, disease, drug or other. `thing` tells the bearers of names apart."""
    kind = (
        pl.when(pl.col("type").str.contains("gene|protein"))
        .then(pl.lit("gene"))
        .when(pl.col("type").str.contains("disease|phenotype|effect|symptom"))
        .then(pl.lit("disease"))
        .when(pl.col("type").str.contains("drug|exposure|compound|chemical"))
        .then(pl.lit("drug"))
        .otherwise(pl.lit("other"))
    )
    nodes = nodes.with_row_index("node").with_columns(kind=kind, thing=pl.format("node {}", "node"))
    gene_files = [path for path in synonym_files if _is_gene_file(path)]
    found = []
    if gene_files:
        genes = pl.concat(map(read_genes, gene_files)).with_columns(gene=pl.coalesce("entrez", "hgnc"))
        nodes = _with_genes(nodes, genes)
        found.append(_gene_names(nodes, genes))
    own = pl.when(pl.col("thing").str.starts_with("gene")).then(SYNONYM).otherwise(OWN)  # the file knows the symbol
    found.append(nodes.with_columns(text="name", rank=own))
    for path in synonym_files:
        if path not in gene_files:
            found.append(_ontology_names(nodes, path) if suffix(path) == ".obo" else _table_names(nodes, path))
    rows = pl.concat(rows.select(pl.col(name).cast(kind) for name, kind in NAMES.items()) for rows in found)
    return rows.filter(pl.col("text").str.len_chars() <= 200).with_columns(pl.col("text").str.normalize())


def _is_gene_file(path: Path) -> bool:
    with reading(path), open_bytes(path) as file:
        start = column_name(file.read(2000).decode(errors="replace"))
    return suffix(path) != ".obo" and "symbol" in start and ("geneid" in start or "hgnc_id" in start)


def _with_genes(nodes: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    """A node's gene is found by its id, because symbols change hands. Failing that, by its symbol."""

    def gene(key: pl.Expr, column: str) -> pl.Expr:
        known = genes.sort("protein_coding", descending=True, maintain_order=True).drop_nulls(column)
        known = known.unique(column, keep="first")
        return key.replace_strict(known[column], known["gene"], default=None, return_dtype=pl.String)

    source, number = pl.col("source").str.to_lowercase(), pl.col("id").str.extract(r"^(?:\w+:+)?(\d+)$")
    found = pl.coalesce(
        pl.when(source.str.contains("ncbi|entrez")).then(gene(number, "entrez")),
        pl.when(source.str.contains("hgnc")).then(gene("HGNC:" + number, "hgnc")),
        gene(pl.col("id"), "ensembl"),
        gene(pl.col("name").str.to_uppercase(), "symbol"),
        gene(pl.col("name"), "symbol"),
    )
    return nodes.with_columns(thing=pl.coalesce(pl.when(kind="gene").then("gene " + found), "thing"))


def _gene_names(nodes: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    genes = genes.with_columns(thing="gene " + pl.col("gene"), kind=pl.lit("gene"))
    genes = genes.join(nodes.select("thing", "node"), on="thing", how="left")
    genes = genes.filter(pl.col("protein_coding") | pl.col("node").is_not_null())
    own = genes.with_columns(text=pl.concat_list("approved", "name"), rank=OWN)
    others = genes.with_columns(text=pl.concat_list("symbol", "aliases", "other_names"), rank=SYNONYM)
    return pl.concat([own, others]).select(*NAMES).explode("text")


def _table_names(nodes: pl.DataFrame, path: Path) -> pl.DataFrame:
    rows = read_table(path, ["name", "synonym"]).drop_nulls()
    rows = rows.select(key=_plain("name"), text=pl.col("synonym").str.split("|")).explode("text")
    rows = rows.join(nodes.select("node", "thing", "kind", key=_plain("name")), on="key", how="left")
    return rows.with_columns(pl.coalesce("thing", "key"), pl.col("kind").fill_null("other"), rank=SYNONYM)


def _ontology_names(nodes: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Names and exact synonyms. A term belongs to the nodes that have its id or, failing that, its name."""
    listed = [
        (
            term.id,
            [term.id, *term.alt_id],
            term.name,
            [term.name, *(t for t, scope in term.synonyms if scope == "EXACT")],
        )
        for term in read_obo(path)
        if not term.obsolete
    ]
    texts = pl.List(pl.String)
    terms = pl.DataFrame(listed, {"term": pl.String, "ids": texts, "name": pl.String, "text": texts}, orient="row")
    ids = terms.select("term", "ids").explode("ids")
    prefix = pl.col("ids").str.extract("^([^:]*)").str.to_lowercase().replace(_SOURCE_OF_PREFIX)
    ids = ids.select("term", source=prefix, id=_number(pl.col("ids")))
    members = nodes.select(  # a grouped disease has its members' ids joined by underscores
        "node",
        source=pl.col("source").str.to_lowercase().str.strip_suffix("_grouped").replace(_SOURCE_OF_PREFIX),
        id=pl.col("id").str.split("_"),
    )
    by_id = members.explode("id").with_columns(id=_number(pl.col("id"))).join(ids, on=["source", "id"])
    rest = nodes.filter(pl.col("kind") != "gene").join(by_id, on="node", how="anti")
    by_name = rest.select("node", key=_plain("name")).join(terms.select("term", key=_plain("name")), on="key")
    links = pl.concat(found.select("term", "node") for found in (by_id, by_name))
    rows = terms.join(links.join(nodes.select("node", "thing", "kind"), on="node"), on="term", how="left")
    rows = rows.with_columns(pl.coalesce("thing", "term"), pl.col("kind").fill_null("other"), rank=SYNONYM)
    return rows.select(*NAMES).explode("text")


def _plain(column: str) -> pl.Expr:
    return pl.col(column).str.normalize().str.to_lowercase().str.replace_all(r"\s+", " ")


def _number(identifier: pl.Expr) -> pl.Expr:
    return identifier.str.replace(r"^([^:]*:)?0*", "")
