"""Write a pair at each of the six context levels."""

from itertools import product

import polars as pl

from kgqa_dagster.ids import digest
from kgqa_dagster.literature.sentences import full_text
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.llm.replies import NOT_ASKED, Failure
from kgqa_dagster.stages.columns import EDGE, ENDS_EXAMPLE, FEATURES_EXAMPLE, ends, features
from kgqa_dagster.step import Row, Work, step

LEVELS = {
    1: "nothing",
    2: "one entity",
    3: "both entities",
    4: "entities and abstract",
    5: "entities and summary",
    6: "entities, summary and features",
}
LEVEL = {"relation": pl.String, "edge_id": pl.String, "level": pl.Int32}


class LevelPair(Reply):
    question: str
    answer: str


_EXAMPLE = {"serial": 1, "abstract": "An abstract.", "summary": "A summary.", **ENDS_EXAMPLE, **FEATURES_EXAMPLE}
WRITE_LEVEL = Task("write_level", LevelPair, "writer", _EXAMPLE)


@step(
    group="ablation",
    schema={**EDGE, **LEVEL, "question": pl.String, "answer": pl.String},
    key=("edge_id", "level"),
    accounts_for="edge_id",
    tasks=[WRITE_LEVEL] * len(LEVELS),  # plans expect one call per task and input row
    partitions=None,
)
def ablation_pairs(work: Work, ablation_contexts: pl.DataFrame) -> list[Row]:
    """Six pairs per edge, from one instruction and six contexts. An edge that lacks a level is dropped whole."""
    rows = ablation_contexts.to_dicts()
    replies = iter(work.caller.ask(WRITE_LEVEL, [_context(row, level) for row, level in product(rows, LEVELS)]))
    pairs = []
    for row in rows:
        six = {level: next(replies) for level in LEVELS}
        failures = {level: reply for level, reply in six.items() if isinstance(reply, Failure)}
        written = {level: reply for level, reply in six.items() if isinstance(reply, LevelPair)}
        if failures:
            level, failure = min(failures.items())
            work.drop(row["edge_id"], failure.reason, f"level {level}: {failure.detail}")
        elif not all(pair.question and pair.answer for pair in written.values()):
            work.drop(row["edge_id"], "empty question or answer")
        else:
            pairs += [row | {"level": level} | pair.model_dump() for level, pair in written.items()]
    if work.dry:  # plans take each missing reply for a row to come, but an edge's pairs are ranked in one call
        work.unknown_rows = work.dropped().filter(reason=NOT_ASKED).height - round(work.caller.stats["not_asked"])
    return pairs


def _context(row: Row, level: int) -> Row:
    """`serial` says nothing about the edge. Without it, all edges would share one stored reply at level 1."""
    biomarker = row["y_name"] if row["y_type"] == "gene/protein" != row["x_type"] else row["x_name"]
    told = {
        1: {},
        2: {"x": biomarker},
        3: {"x": row["x_name"], "y": row["y_name"]},
        4: ends(row) | {"abstract": full_text(row["sources"][0]).strip()},
        5: ends(row) | {"summary": row["plain_summary"]},
        6: ends(row) | {"summary": row["summary"]} | features(row),
    }
    return dict.fromkeys(_EXAMPLE) | {"serial": int(digest(row["edge_id"], length=7), 16)} | told[level]
