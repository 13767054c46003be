"""Every contestant answers in both formats, without the source."""

from typing import Any, Literal

import polars as pl

from kgqa_dagster.benchmark.items import LETTERS, max_items, sample
from kgqa_dagster.llm.caller import Ask
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.llm.replies import INVALID, REFUSED, Failure
from kgqa_dagster.step import Row, Work, step

ANSWER = dict.fromkeys(["relation", "edge_id", "qa_id", "model", "format", "status", "response"], pl.String)
ANSWERED = "answered"
WRONG_STATUSES = (REFUSED, INVALID)
"""These are the contestant's own doing. Any other failure leaves the answer unscored."""


class OpenAnswer(Reply):
    answer: str


class Choice(Reply):
    answer: Literal["A", "B", "C", "D"]


ANSWER_OPEN = Task("answer_open", OpenAnswer, "contestant", {"question": "Q?"})
ANSWER_MCQ = Task("answer_mcq", Choice, "contestant", {"question": "Q?", "options": {"A": "One", "B": "Two"}})


@step(
    group="benchmark",
    schema=ANSWER,
    key=("qa_id", "model", "format"),
    accounts_for="qa_id",
    tasks=[ANSWER_OPEN, ANSWER_MCQ],
    settings=max_items,
)
def model_answers(work: Work, qa_dataset: pl.DataFrame, mcq_items: pl.DataFrame) -> list[Row]:
    """Each model's answer to each question, open-ended and multiple choice. `status` says why one is missing."""
    pairs, items = sample(work, qa_dataset), mcq_items.to_dicts()
    choices = [
        {"question": row["question"], "options": dict(zip(LETTERS, row["options"], strict=True))} for row in items
    ]
    formats: list[tuple[str, Task[Any], list[Row], list[Row]]] = [
        ("open", ANSWER_OPEN, pairs, [{"question": row["question"]} for row in pairs]),
        ("mcq", ANSWER_MCQ, items, choices),
    ]
    rounds = [(model, *one) for model in work.project.models_in("contestant") for one in formats]
    replies = work.caller.ask_all([Ask(task, variables, model) for model, _, task, _, variables in rounds])
    return [
        row | {"model": model, "format": name} | _response(reply)
        for (model, name, _, rows, _), answers in zip(rounds, replies, strict=True)
        for row, reply in zip(rows, answers, strict=True)
    ]


def _response(reply: OpenAnswer | Choice | Failure) -> Row:
    if isinstance(reply, Failure):
        return {"status": reply.reason, "response": None}
    return {"status": ANSWERED if reply.answer else INVALID, "response": reply.answer}
