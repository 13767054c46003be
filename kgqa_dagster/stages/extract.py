"""Name the tissue, cells, mechanism and regulated genes."""

import re

import polars as pl

from kgqa_dagster.literature.sentences import full_text
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.stages.columns import FEATURES, PAIR, PASSAGE_EXAMPLE, TEXTS, passage
from kgqa_dagster.step import Row, Work, step

NOTHING = {"", "none", "null", "n/a", "unknown", "not specified", "not stated", "not mentioned"}


class Entities(Reply):
    tissue: str | None
    cell_type: str | None
    mechanism: str | None
    up_genes: list[str]
    down_genes: list[str]


EXTRACT = Task("extract_entities", Entities, "writer", PASSAGE_EXAMPLE)


@step(
    group="extraction",
    schema={**PAIR, **FEATURES, "removed_genes": TEXTS},
    key=("pair_id",),
    accounts_for="pair_id",
    tasks=[EXTRACT],
)
def entities(work: Work, classified_abstracts: pl.DataFrame) -> list[Row]:
    """Tissue, cell type, mechanism and up- and down-regulated genes, for human biomarkers only.

    A gene that the abstract does not mention is moved to `removed_genes`.
    """
    kept = work.keep(classified_abstracts, "pair_id", pl.col("biomarker_class") != "none", "not a biomarker")
    rows = work.keep(kept, "pair_id", pl.col("human"), "not human evidence").to_dicts()
    replies = work.caller.ask(EXTRACT, [passage(row) for row in rows])
    return [row | _checked(reply, full_text(row)) for row, reply in work.answered(rows, "pair_id", replies)]


def _checked(reply: Entities, text: str) -> Row:
    found = {gene for gene in (*reply.up_genes, *reply.down_genes) if _mentions(text, gene)}
    phrases = reply.model_dump(include={"tissue", "cell_type", "mechanism"})
    return {name: None if (phrase or "").lower() in NOTHING else phrase for name, phrase in phrases.items()} | {
        "up_genes": sorted(found.intersection(reply.up_genes)),
        "down_genes": sorted(found.intersection(reply.down_genes)),
        "removed_genes": sorted({*reply.up_genes, *reply.down_genes} - found),
    }


def _mentions(text: str, gene: str) -> bool:
    """As a whole word. A symbol of letters alone must match in case too, or `WAS` would be found everywhere."""
    if not (gene.isalpha() and gene.isupper()):
        text, gene = text.lower(), gene.lower()
    places = re.finditer(re.escape(gene), text) if gene.lower() not in NOTHING and gene in text else ()
    return any(not (text[p.start() - 1 : p.start()].isalnum() or text[p.end() : p.end() + 1].isalnum()) for p in places)
