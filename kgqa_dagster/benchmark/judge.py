"""Mark each answer right, wrong or unscored."""

import polars as pl

from kgqa_dagster.benchmark.answers import ANSWER, ANSWERED, WRONG_STATUSES
from kgqa_dagster.config.dataset import Grade, at_least
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.llm.replies import Failure
from kgqa_dagster.step import Row, Work, step

VARIABLES = ("question", "answer", "key_fact", "response")


class Verdict(Reply):
    grade: Grade


JUDGE_ANSWER = Task("judge_answer", Verdict, "judge", dict.fromkeys(VARIABLES, "Text."))


@step(
    group="benchmark",
    schema={**ANSWER, "grade": pl.String, "correct": pl.Boolean},
    key=("qa_id", "model", "format"),
    accounts_for="qa_id",
    tasks=[JUDGE_ANSWER],
)
def verdicts(work: Work, model_answers: pl.DataFrame, qa_dataset: pl.DataFrame, mcq_items: pl.DataFrame) -> list[Row]:
    """Whether each answer is correct, or null if it is unscored.

    An open answer is correct when the judge grades it good or excellent against the reference.
    """
    references = qa_dataset.select("qa_id", *VARIABLES[:-1]).join(mcq_items["qa_id", "right"], on="qa_id", how="left")
    rows = model_answers.join(references, on="qa_id").to_dicts()
    to_judge = []
    for row in rows:
        if row["status"] != ANSWERED:
            row["correct"] = False if row["status"] in WRONG_STATUSES else None
        elif row["format"] == "open":
            to_judge.append(row)
        else:
            row["correct"] = row["response"] == row["right"]
    replies = work.caller.ask(JUDGE_ANSWER, [{name: row[name] for name in VARIABLES} for row in to_judge])
    for row, reply in zip(to_judge, replies, strict=True):
        if isinstance(reply, Failure):
            row["status"] = f"no verdict: {reply.reason}"
        else:
            row |= {"grade": reply.grade, "correct": reply.grade in at_least("good")}
    return rows
