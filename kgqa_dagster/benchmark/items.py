"""Turn accepted pairs into multiple-choice items."""

import polars as pl

from kgqa_dagster.benchmark.guessing import GUESSES, guesses
from kgqa_dagster.config import Project, need
from kgqa_dagster.ids import shuffled
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.stages.columns import TEXTS
from kgqa_dagster.step import Row, Work, step

LETTERS = "ABCD"


class Distractors(Reply):
    wrong_1: str
    wrong_2: str
    wrong_3: str


WRITE_DISTRACTORS = Task("write_distractors", Distractors, "writer", {"question": "Q?", "answer": "A."})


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
def mcq_items(work: Work, qa_dataset: pl.DataFrame) -> list[Row]:
    """Each sampled question with its answer among three wrong ones. `right` is the answer's letter."""
    rows = sample(work, qa_dataset)
    replies = work.caller.ask(
        WRITE_DISTRACTORS, [{"question": row["question"], "answer": row["answer"]} for row in rows]
    )
    items = []
    for row, reply in work.answered(rows, "qa_id", replies):
        options = shuffled([row["answer"], *reply.model_dump().values()], row["qa_id"])
        if len({option.lower() for option in options} - {""}) < len(LETTERS):
            work.drop(row["qa_id"], "options not distinct")
        else:
            right = options.index(row["answer"])
            items.append(row | {"options": options, "right": LETTERS[right]} | guesses(row["question"], options, right))
    return items
