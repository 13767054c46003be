"""Write a question and its answer from each summary."""

import polars as pl
from pydantic import Field

from kgqa_dagster.ids import digest
from kgqa_dagster.literature.sentences import cited
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.stages.columns import FEATURES_EXAMPLE, PASSAGE_EXAMPLE, QA, SUMMARY, features, passage
from kgqa_dagster.stages.evidence import excerpt, narrowed
from kgqa_dagster.stages.gates import fault
from kgqa_dagster.step import Row, Work, step
from kgqa_dagster.store import Table


class Pair(Reply):
    """In this order, each field is drawn from the one before, which keeps a small model to the text."""

    sentences: list[int] = Field(json_schema_extra={"minItems": 1, "items": {"type": "integer", "minimum": 1}})
    answer: str
    question: str
    key_fact: str


WRITE_QA = Task("write_qa", Pair, "writer", {**PASSAGE_EXAMPLE, **FEATURES_EXAMPLE, "summary": "A summary."})


@step(group="questions", schema={**SUMMARY, **QA}, key=("qa_id",), accounts_for="summary_id", tasks=[WRITE_QA])
def qa_pairs(work: Work, summary_grades: pl.DataFrame, primekg: Table) -> list[Row]:
    """A challenging question and its answer, with the exact sentences that are its evidence.

    Pairs that fail a check by code are dropped here, before the critic is paid. The graph supplies drug names for that.
    """
    kept = work.keep(summary_grades, "summary_id", pl.col("accurate"), "inaccurate summary")
    rows = work.keep(kept, "summary_id", pl.col("passed"), "summary graded too low").to_dicts()
    asked = [passage(row) | features(row) | {"summary": row["summary"]} for row in rows]
    if work.project.writer_is_embedded:  # a small model strays in a whole abstract
        asked = [one | {"passage": excerpt(row)} for one, row in zip(asked, rows, strict=True)]
    replies = work.caller.ask(WRITE_QA, asked)
    answered = work.answered(rows, "summary_id", replies)
    drugs = _drugs(primekg) if answered else set()
    pairs: dict[str, Row] = {}
    for row, reply in sorted(answered, key=lambda one: one[0]["pair_id"] or "~"):
        qa_id = digest(row["edge_id"], reply.question, reply.answer)
        evidence = narrowed(cited(row["sources"], reply.sentences), f"{reply.answer} {reply.key_fact}")
        pair = row | reply.model_dump() | {"qa_id": qa_id, "evidence": evidence}
        if found := fault(pair, drugs):
            reason, words = found
            detail = f"{words or reply.sentences} | Q: {reply.question} | A: {reply.answer}"
            work.drop(row["summary_id"], reason, detail)
        elif qa_id in pairs:
            work.drop(row["summary_id"], "duplicate", qa_id)
        else:
            pairs[qa_id] = pair
    return list(pairs.values())


def _drugs(primekg: Table) -> set[str]:
    sides = [primekg.scan().filter(pl.col(f"{end}_type") == "drug").select(name=f"{end}_name") for end in "xy"]
    return {name.lower() for name in pl.concat(sides).unique().collect()["name"]}
