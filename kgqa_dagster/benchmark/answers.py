"""Every contestant answers in both formats, without the source."""

import re
from typing import Any, Literal

import polars as pl

from kgqa_dagster.benchmark.items import LETTERS, max_items, sample
from kgqa_dagster.llm.caller import Ask
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.llm.replies import INVALID, REFUSED, Failure
from kgqa_dagster.step import Row, Work, step

ANSWER = dict.fromkeys(["relation", "edge_id", "qa_id", "model", "format", "status", "response"], pl.String)
ANSWERED, ABSTAINED = "answered", "abstained"
ABSTENTIONS = (REFUSED, ABSTAINED)
WRONG_STATUSES = (*ABSTENTIONS, INVALID)
"""These are the contestant's own doing. Any other failure leaves the answer unscored."""
_NO_ANSWER = re.compile(
    r"(?i)(sorry, )?i( do not| don.t| cannot| can.t|( am|.m) not| am unable to) (know|answer|say|sure)\W*"
)


class OpenAnswer(Reply):
    answer: str


class Choice(Reply):
    answer: Literal["A", "B", "C", "D"]


ANSWER_OPEN = Task("answer_open", OpenAnswer, "contestant", {"question": "Q?"})
_ITEM = {"options": {"A": "One", "B": "Two"}}
ANSWER_MCQ = Task("answer_mcq", Choice, "contestant", {"question": "Q?", **_ITEM})
ANSWER_OPTIONS_ONLY = Task("answer_options_only", Choice, "contestant", _ITEM)


@step(
    group="benchmark",
    schema={**ANSWER, "options_only_status": pl.String, "options_only_response": pl.String},
    key=("qa_id", "model", "format"),
    accounts_for="qa_id",
    tasks=[ANSWER_OPEN, ANSWER_MCQ, ANSWER_OPTIONS_ONLY],
    settings=max_items,
)
def model_answers(work: Work, qa_dataset: pl.DataFrame, mcq_items: pl.DataFrame) -> list[Row]:
    """Each model's answer to each question, open-ended and multiple choice. `status` says why one is missing.

    As a control, the model also picks among each item's options without seeing the question.
    """
    pairs, items = sample(work, qa_dataset), mcq_items.to_dicts()
    questions = [{"question": row["question"]} for row in pairs]
    options = [{"options": dict(zip(LETTERS, row["options"], strict=True))} for row in items]
    whole = [{"question": row["question"], **shown} for row, shown in zip(items, options, strict=True)]
    tasks: list[tuple[Task[Any], list[Row]]] = [
        (ANSWER_OPEN, questions),
        (ANSWER_MCQ, whole),
        (ANSWER_OPTIONS_ONLY, options),
    ]
    models = work.project.models_in("contestant")
    replies = iter(work.caller.ask_all([Ask(task, rows, model) for model in models for task, rows in tasks]))
    answers = []
    for model in models:
        for row, reply in zip(pairs, next(replies), strict=True):
            answers.append(row | {"model": model, "format": "open"} | _response(reply))
        for row, reply, blind in zip(items, next(replies), next(replies), strict=True):
            answers.append(
                row | {"model": model, "format": "mcq"} | _response(reply) | _response(blind, "options_only_")
            )
    return answers


def _response(reply: OpenAnswer | Choice | Failure, prefix: str = "") -> Row:
    if isinstance(reply, Failure):
        return {f"{prefix}status": reply.reason}
    status = INVALID if not reply.answer else ABSTAINED if _NO_ANSWER.fullmatch(reply.answer) else ANSWERED
    return {f"{prefix}status": status, f"{prefix}response": reply.answer}
