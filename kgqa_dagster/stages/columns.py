"""Columns that several stages hand on, and the prompt variables that come from them."""

from typing import Any

import polars as pl

from kgqa_dagster.literature.sentences import numbered
from kgqa_dagster.step import Row

TEXTS = pl.List(pl.String)
EDGE = dict.fromkeys(["relation", "edge_id", "x_name", "x_type", "y_name", "y_type"], pl.String)
WORDS = {"x_words": TEXTS, "y_words": TEXTS}  # how the text spells each end of the edge
ARTICLE: dict[str, Any] = {"pmid": pl.String, "title": pl.String, "abstract": pl.String, "year": pl.Int32}
PAIR = {**EDGE, "pair_id": pl.String, **WORDS, **ARTICLE}
FEATURES = {
    **dict.fromkeys(["biomarker_class", "tissue", "cell_type", "mechanism"], pl.String),
    "up_genes": TEXTS,
    "down_genes": TEXTS,
}
SUMMARY = {
    **EDGE,
    "summary_id": pl.String,
    "pair_id": pl.String,  # null for a joint summary
    "summary": pl.String,
    **FEATURES,
    **WORDS,
    "sources": pl.List(pl.Struct(ARTICLE)),
}
EVIDENCE = pl.List(pl.Struct({"pmid": pl.String, "start": pl.Int32, "end": pl.Int32, "text": pl.String}))
QA = {"qa_id": pl.String, "question": pl.String, "answer": pl.String, "key_fact": pl.String, "evidence": EVIDENCE}

ENDS_EXAMPLE = {"x": "imatinib", "y": "ABL1"}
PASSAGE_EXAMPLE = {"passage": "[1] Imatinib inhibits ABL1.", **ENDS_EXAMPLE}
CLAIM_EXAMPLE = {**ENDS_EXAMPLE, "evidence": ["A."], "question": "Q?", "answer": "A.", "key_fact": "A"}
FEATURES_EXAMPLE = {name: ["ABL1"] if kind == TEXTS else "text" for name, kind in FEATURES.items()}


def spellings(row: Row, end: str) -> list[str]:
    """The graph's name for end `x` or `y` of the edge, and the text's."""
    return [row[f"{end}_name"], *row[f"{end}_words"]]


def ends(row: Row) -> Row:
    """The edge's two names, each with the words that stand for it in the text where those differ."""
    named = {}
    for end in "xy":
        name = row[f"{end}_name"]
        others = [word for word in row[f"{end}_words"] if word.lower() != name.lower()]
        named[end] = f"{name} (written as {', '.join(others)})" if others else name
    return named


def passage(row: Row) -> Row:
    """A local server reads the passage once for all the prompts that start with it."""
    return {"passage": numbered(row.get("sources") or [row]), **ends(row)}


def claim(row: Row) -> Row:
    """A pair and its evidence."""
    evidence = [sentence["text"] for sentence in row["evidence"]]
    return ends(row) | {"evidence": evidence} | {name: row[name] for name in ("question", "answer", "key_fact")}


def features(row: Row) -> Row:
    return {name: row[name] for name in FEATURES}
