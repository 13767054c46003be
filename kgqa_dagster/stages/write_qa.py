"""Write a question and its answer from each summary."""

import polars as pl

from kgqa_dagster.ids import digest
from kgqa_dagster.literature.sentences import cited
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.stages.columns import FEATURES_EXAMPLE, PASSAGE_EXAMPLE, QA, SUMMARY, features, passage
from kgqa_dagster.step import Row, Work, step


class Pair(Reply):
    question: str
    answer: str
    key_fact: str
    sentences: list[int]


WRITE_QA = Task("write_qa", Pair, "writer", {**PASSAGE_EXAMPLE, **FEATURES_EXAMPLE, "summary": "A summary."})


@step(group="questions", schema={**SUMMARY, **QA}, key=("qa_id",), accounts_for="summary_id", tasks=[WRITE_QA])
def qa_pairs(work: Work, summary_grades: pl.DataFrame) -> list[Row]:
    """A challenging question and its answer, with the exact sentences that are its evidence."""
    kept = work.keep(summary_grades, "summary_id", pl.col("accurate"), "inaccurate summary")
    rows = work.keep(kept, "summary_id", pl.col("passed"), "summary graded too low").to_dicts()
    replies = work.caller.ask(WRITE_QA, [passage(row) | features(row) | {"summary": row["summary"]} for row in rows])
    pairs: dict[str, Row] = {}
    for row, reply in work.answered(rows, "summary_id", replies):
        qa_id = digest(row["edge_id"], reply.question, reply.answer)
        evidence = cited(row["sources"], reply.sentences)
        if not (reply.question and reply.answer and reply.key_fact):
            work.drop(row["summary_id"], "empty question or answer")
        elif not evidence:
            work.drop(row["summary_id"], "evidence not in the abstract", f"sentences {reply.sentences}")
        elif qa_id in pairs:
            work.drop(row["summary_id"], "duplicate", qa_id)
        else:
            pairs[qa_id] = row | reply.model_dump() | {"qa_id": qa_id, "evidence": evidence}
    return list(pairs.values())
