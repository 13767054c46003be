"""Decide whether an abstract shows a human biomarker."""

from typing import Literal

import polars as pl

from kgqa_dagster.literature.sentences import full_text
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.stages.columns import PAIR, PASSAGE_EXAMPLE, passage
from kgqa_dagster.stages.words import stems
from kgqa_dagster.step import Row, Work, step


class Classification(Reply):
    """The phrases are not kept. Writing them first is what lets a small model choose well."""

    studied_in: str
    organism: Literal["human", "animal", "other"]
    marker: str
    marker_indicates: str
    biomarker_class: Literal["diagnostic", "predictive", "prognostic", "pharmacodynamic", "safety", "none"]


CLASSIFY = Task("classify", Classification, "writer", PASSAGE_EXAMPLE)


@step(
    group="extraction",
    schema={**PAIR, "biomarker_class": pl.String, "human": pl.Boolean},
    key=("pair_id",),
    accounts_for="pair_id",
    tasks=[CLASSIFY],
)
def classified_abstracts(work: Work, abstracts: pl.DataFrame) -> list[Row]:
    """Each abstract's biomarker class (one of the five BEST types, or none), and whether its evidence is human."""
    rows = abstracts.to_dicts()
    replies = work.caller.ask(CLASSIFY, [passage(row) for row in rows])
    return [
        row | {"biomarker_class": checked_class(row, reply), "human": reply.organism == "human"}
        for row, reply in work.answered(rows, "pair_id", replies)
    ]


def checked_class(row: Row, reply: Classification) -> str:
    """A marker of which the abstract has not one word is the model's invention, and no biomarker of this abstract."""
    text, marker = " ".join([full_text(row), row["x_name"], row["y_name"]]), stems(reply.marker)
    named = marker and (reply.marker in text or marker & stems(text))
    return reply.biomarker_class if named else "none"
