"""The critic checks each summary against its abstracts."""

import polars as pl

from kgqa_dagster.config.dataset import Grade, at_least
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.stages.columns import FEATURES_EXAMPLE, PASSAGE_EXAMPLE, SUMMARY, features, passage
from kgqa_dagster.step import Row, Work, step


class SummaryGrade(Reply):
    accurate: bool
    faithfulness: Grade
    completeness: Grade
    conciseness: Grade
    features_covered: int
    grade: Grade


GRADE_SUMMARY = Task("grade_summary", SummaryGrade, "critic", {**PASSAGE_EXAMPLE, **FEATURES_EXAMPLE, "summary": "A."})


@step(
    group="summarization",
    schema={
        **SUMMARY,
        "accurate": pl.Boolean,
        **dict.fromkeys(["faithfulness", "completeness", "conciseness"], pl.String),
        "features_covered": pl.Int32,
        "grade": pl.String,
        "passed": pl.Boolean,
    },
    key=("summary_id",),
    accounts_for="summary_id",
    tasks=[GRADE_SUMMARY],
    settings=lambda project: project.dataset.min_summary_grade,
)
def summary_grades(work: Work, summaries: pl.DataFrame) -> list[Row]:
    """Accuracy first, then faithfulness, completeness, conciseness and features covered. Only `passed` rows go on."""
    kept = work.keep(summaries, "summary_id", ~pl.col("conflict"), "abstracts conflict")
    rows = work.keep(kept, "summary_id", pl.col("summary") != "", "empty summary").to_dicts()
    replies = work.caller.ask(
        GRADE_SUMMARY, [passage(row) | features(row) | {"summary": row["summary"]} for row in rows]
    )
    enough = at_least(work.project.dataset.min_summary_grade)
    return [
        row
        | reply.model_dump()
        | {"features_covered": min(max(reply.features_covered, 0), sum(map(bool, features(row).values())))}
        | {"passed": reply.accurate and reply.grade in enough}
        for row, reply in work.answered(rows, "summary_id", replies)
    ]
