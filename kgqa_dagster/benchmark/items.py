"""Turn accepted pairs into multiple-choice items."""

from collections.abc import Iterator

import polars as pl
from pydantic import Field

from kgqa_dagster.benchmark.distractors import really_wrong, true_by_graph
from kgqa_dagster.benchmark.guessing import GUESSES, OPTIONS, guesses
from kgqa_dagster.benchmark.options import alike, capitalized, choose, trimmed
from kgqa_dagster.config import Project, need
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.stages.columns import CLAIM_EXAMPLE, TEXTS, claim
from kgqa_dagster.stages.words import stems
from kgqa_dagster.step import Row, Work, step
from kgqa_dagster.store import Table

LETTERS = "ABCD"


class Distractors(Reply):
    """Wrong options on both sides of the right one's length, so that code can hide it among them."""

    longer: list[str] = Field(json_schema_extra={"minItems": 4, "maxItems": 4})
    shorter: list[str] = Field(json_schema_extra={"minItems": 4, "maxItems": 4})


WRITE_DISTRACTORS = Task("write_distractors", Distractors, "writer", CLAIM_EXAMPLE)


def max_items(project: Project) -> int:
    return need(project.benchmark, "benchmark").max_items


def sample(work: Work, qa_dataset: pl.DataFrame) -> list[Row]:
    """The pairs that the benchmark uses. Ids are hashes, so the lowest are a fair and stable sample."""
    return work.keep(
        qa_dataset, "qa_id", pl.col("qa_id").rank() <= max_items(work.project), "over max_items"
    ).to_dicts()


@step(
    group="benchmark",
    schema={
        **dict.fromkeys(["relation", "edge_id", "qa_id", "question"], pl.String),
        "options": TEXTS,
        "right": pl.String,
        **dict.fromkeys(GUESSES, pl.Float64),
    },
    key=("qa_id",),
    accounts_for="qa_id",
    tasks=[WRITE_DISTRACTORS],
    settings=max_items,
)
def mcq_items(work: Work, qa_dataset: pl.DataFrame, grades: Table, primekg: Table) -> list[Row]:
    """Each sampled question with its key fact among three wrong options. `right` is the key fact's letter.

    The last columns are the chances that three ways of guessing pick it.
    """
    rows = sample(work, qa_dataset.join(grades.scan().select("qa_id", "sources").collect(), on="qa_id"))
    replies = work.caller.ask(WRITE_DISTRACTORS, [*map(claim, rows)])
    pairs: list[Row] = [
        row | {"wrong": really_wrong(row, reply.longer + reply.shorter)}
        for row, reply in work.answered(rows, "qa_id", replies)
    ]
    true = true_by_graph(primekg.scan(), pairs) if pairs else {}
    items = []
    for pair in pairs:
        item = make_item(pair, [option for option in pair["wrong"] if option not in true.get(pair["qa_id"], ())])
        if isinstance(item, str):
            work.drop(pair["qa_id"], item)
        else:
            items.append(item)
    return items


def make_item(pair: Row, wrong: list[str]) -> Row | str:
    """The item in the first form that hides the right option, or the reason that there is none."""
    reason = "too few usable wrong options"
    for right, others in _forms(pair, wrong):
        if len(others := alike(right := capitalized(right), others)) >= OPTIONS - 1:
            reason = "right option stands out"
            if options := choose(pair["qa_id"], pair["question"], right, others):
                place = options.index(right)
                return pair | {"options": options, "right": LETTERS[place]} | guesses(pair["question"], options, place)
    return reason


def _forms(pair: Row, wrong: list[str]) -> Iterator[tuple[str, list[str]]]:
    yield pair["key_fact"], wrong
    question = stems(pair["question"])
    yield trimmed(pair["key_fact"], question), [trimmed(option, question) for option in wrong]
    if len(alike(pair["answer"], wrong)) > len(alike(pair["key_fact"], wrong)):  # the writer gave whole sentences
        yield pair["answer"], wrong
