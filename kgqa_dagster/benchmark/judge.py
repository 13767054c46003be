"""Mark each answer right, wrong or unscored."""

from typing import Literal

import polars as pl

from kgqa_dagster.benchmark.answers import ANSWER, ANSWERED, WRONG_STATUSES
from kgqa_dagster.benchmark.guessing import GUESSES
from kgqa_dagster.config.dataset import Grade, at_least
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.llm.replies import Failure
from kgqa_dagster.stages.words import stems
from kgqa_dagster.step import Row, Work, step

VARIABLES = ("question", "answer", "key_fact", "response")


class Verdict(Reply):
    """The phrases are not kept. With the two side by side, even a small model sees that they differ."""

    key_fact: str
    candidate_gives: str
    comparison: Literal["same", "different"]
    grade: Grade


JUDGE_ANSWER = Task("judge_answer", Verdict, "judge", {**dict.fromkeys(VARIABLES, "Text."), "missing": ["T790M"]})


@step(
    group="benchmark",
    schema={
        **ANSWER,
        "grade": pl.String,
        "correct": pl.Boolean,
        "biomarker_class": pl.String,
        "year": pl.Int32,
        **dict.fromkeys(GUESSES, pl.Float64),
        "options_only": pl.Boolean,
    },
    key=("qa_id", "model", "format"),
    accounts_for="qa_id",
    tasks=[JUDGE_ANSWER],
)
def verdicts(work: Work, model_answers: pl.DataFrame, qa_dataset: pl.DataFrame, mcq_items: pl.DataFrame) -> list[Row]:
    """Whether each answer is correct, or null if it is unscored.

    An open answer is correct when the judge finds the key fact in it and grades it good or excellent.
    """
    pairs = qa_dataset.select("qa_id", "biomarker_class", "year", *VARIABLES[:-1])
    items = mcq_items.select("qa_id", "right", *GUESSES, format=pl.lit("mcq"))
    table = model_answers.join(pairs, on="qa_id").join(items, on=["qa_id", "format"], how="left")
    rows = table.with_columns(correct=_marked(""), options_only=_marked("options_only_")).to_dicts()
    to_judge = [row for row in rows if row["format"] == "open" and row["status"] == ANSWERED]
    replies = work.caller.ask(JUDGE_ANSWER, [*map(_variables, to_judge)])
    for row, reply in zip(to_judge, replies, strict=True):
        if isinstance(reply, Failure):
            row["status"] = f"no verdict: {reply.reason}"
        else:
            row |= {"grade": reply.grade, "correct": reply.comparison == "same" and reply.grade in at_least("good")}
    return rows


def _variables(row: Row) -> Row:
    """`missing` is a hint and no verdict, since a right answer may use a synonym."""
    said = stems(row["response"]) | stems(row["question"])
    missing = [word for word in row["key_fact"].split() if stems(word) - said]
    return {name: row[name] for name in VARIABLES} | {"missing": missing}


def _marked(prefix: str) -> pl.Expr:
    """What code can mark: a choice, or an answer that is missing through the contestant's own doing."""
    return (
        pl.when(pl.col(f"{prefix}status").is_in(WRONG_STATUSES))
        .then(False)
        .otherwise(pl.col(f"{prefix}response") == pl.col("right"))
    )
