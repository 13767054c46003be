"""Summarize each abstract, and each group of abstracts on one edge that share an entity."""

from collections import defaultdict
from statistics import mode
from typing import Any

import polars as pl

from kgqa_dagster.ids import digest
from kgqa_dagster.llm.caller import Ask
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.stages.columns import ARTICLE, FEATURES_EXAMPLE, PASSAGE_EXAMPLE, SUMMARY, features, passage
from kgqa_dagster.stages.examples import Examples, example_files
from kgqa_dagster.step import Row, Work, step

MAX_JOINT = 5


class Summary(Reply):
    summary: str


class JointSummary(Reply):
    summary: str
    conflict: bool


_EXAMPLE = {**PASSAGE_EXAMPLE, **FEATURES_EXAMPLE, "examples": ["One.", "Two."]}
SUMMARIZE = Task("summarize", Summary, "writer", _EXAMPLE)
SUMMARIZE_MANY = Task("summarize_many", JointSummary, "writer", _EXAMPLE)


@step(
    group="summarization",
    schema={**SUMMARY, "conflict": pl.Boolean},
    key=("summary_id",),
    accounts_for="pair_id",
    tasks=[SUMMARIZE, SUMMARIZE_MANY],
    files=example_files,
)
def summaries(work: Work, entities: pl.DataFrame) -> list[Row]:
    """A summary per abstract, guided by its entities and two examples of its class.

    Abstracts on one edge that share an entity also get a joint summary (`pair_id` is null), or a recorded conflict.
    """
    examples, rows = Examples(work.project), entities.to_dicts()
    singles = [_merged([row]) for row in rows]
    joints = [_merged(group) for group in _sharing_an_entity(rows)]

    def variables(row: Row) -> Row:
        return passage(row) | features(row) | {"examples": examples.pick(row["biomarker_class"], row["summary_id"])}

    asks: list[Ask[Any]] = [Ask(SUMMARIZE, [*map(variables, singles)]), Ask(SUMMARIZE_MANY, [*map(variables, joints)])]
    one, many = work.caller.ask_all(asks)
    answered = work.answered(singles, "pair_id", one) + work.answered(joints, "summary_id", many)
    return [row | {"conflict": False} | reply.model_dump() for row, reply in answered]


def _sharing_an_entity(rows: list[Row]) -> list[list[Row]]:
    by_edge: dict[str, list[tuple[set[str], list[Row]]]] = defaultdict(list)
    for row in rows:
        names = {
            name.lower() for name in (row["tissue"], row["cell_type"], *row["up_genes"], *row["down_genes"]) if name
        }
        groups = by_edge[row["edge_id"]]
        for shared, group in groups:
            if shared & names and len(group) < MAX_JOINT:
                shared |= names
                group.append(row)
                break
        else:
            groups.append((names, [row]))
    return [group for groups in by_edge.values() for _, group in groups if len(group) > 1]


def _merged(group: list[Row]) -> Row:
    row = group[0] | {
        "summary_id": digest([one["pair_id"] for one in group]),
        "pair_id": group[0]["pair_id"] if len(group) == 1 else None,
        "biomarker_class": mode(one["biomarker_class"] for one in group),
        "sources": [{name: one[name] for name in ARTICLE} for one in group],
    }
    for name in ("tissue", "cell_type", "mechanism"):
        row[name] = "; ".join(dict.fromkeys(one[name] for one in group if one[name])) or None
    for name in ("up_genes", "down_genes", "x_words", "y_words"):
        row[name] = list(dict.fromkeys(item for one in group for item in one[name]))
    return row
