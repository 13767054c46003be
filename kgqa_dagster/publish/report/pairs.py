"""The list of pairs as compressed JSON: one index to search, and blocks of details to unpack when a pair is opened."""

from base64 import b64encode

import polars as pl
from isal import igzip

from kgqa_dagster.publish.report.stored import Stored
from kgqa_dagster.step import Row

BLOCK = 250
INDEX = ["qa_id", "relation", "x_name", "y_name", "question", "answer", "biomarker_class", "grade", "pmids", "marks"]
DETAILS = ["key_fact", "evidence", "sources", "summary", "summary_grade", "options", "right", "answers"]


def packed_pairs(stored: Stored, verdicts: pl.DataFrame) -> Row:
    answer = pl.struct("model", "format", "status", "response", "grade", "correct")
    answers = verdicts.sort("format", "model", descending=[True, False]).group_by("qa_id")
    summary_grades = stored.scan("summary_grades").select("summary_id", summary_grade="grade")
    pairs = (
        stored.scan("qa_dataset")
        .join(stored.scan("grades").select("qa_id", "summary_id", "sources"), on="qa_id", how="left")
        .join(summary_grades, on="summary_id", how="left")
        .join(stored.scan("mcq_items").select("qa_id", "options", "right"), on="qa_id", how="left")
        .join(answers.agg(answers=answer, marks="correct").lazy(), on="qa_id", how="left")
        .with_columns(pmids=pl.col("evidence").list.eval(pl.element().struct.field("pmid")).list.unique().list.sort())
        .sort(pl.col("marks").is_null(), "edge_id", "qa_id")
        .collect()
    )
    blocks = [_packed(block) for block in pairs.select(DETAILS).iter_slices(BLOCK)]
    return {"count": pairs.height, "index": _packed(pairs.select(INDEX)), "blocks": blocks, "block_size": BLOCK}


def _packed(rows: pl.DataFrame) -> str:
    """Base64 has no character that means anything in HTML, whatever the text holds."""
    return b64encode(igzip.compress(rows.write_json().encode(), mtime=0)).decode()
