"""The critic checks each pair against its evidence, and grades it."""

import polars as pl

from kgqa_dagster.config.dataset import Grade
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.stages.columns import CLAIM_EXAMPLE, QA, SUMMARY, claim
from kgqa_dagster.step import Row, Work, step


class PairGrade(Reply):
    supported: bool
    grade: Grade


GRADE_QA = Task("grade_qa", PairGrade, "critic", CLAIM_EXAMPLE)


@step(
    group="questions",
    schema={**SUMMARY, **QA, "supported": pl.Boolean, "grade": pl.String},
    key=("qa_id",),
    accounts_for="qa_id",
    tasks=[GRADE_QA],
)
def grades(work: Work, qa_pairs: pl.DataFrame) -> list[Row]:
    """Whether the evidence alone supports the answer, and the pair's grade on the paper's five-level scale."""
    rows = qa_pairs.to_dicts()
    replies = work.caller.ask(GRADE_QA, [*map(claim, rows)])
    return [row | reply.model_dump() for row, reply in work.answered(rows, "qa_id", replies)]
