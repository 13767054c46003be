"""The judge ranks each edge's six pairs without knowing their levels."""

from typing import Literal, get_args

import polars as pl
from pydantic import Field

from kgqa_dagster.benchmark.ablation.levels import LEVEL
from kgqa_dagster.ids import shuffled
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.step import Row, Work, step

Letter = Literal["A", "B", "C", "D", "E", "F"]
LETTERS = get_args(Letter)


class Ranking(Reply):
    ranking: list[Letter] = Field(min_length=len(LETTERS), max_length=len(LETTERS))


RANK_LEVELS = Task("rank_levels", Ranking, "judge", {"pairs": {"A": {"question": "Q?", "answer": "A."}}})


@step(
    group="ablation",
    schema={**LEVEL, "shown_as": pl.String, "rank": pl.Int32},
    key=("edge_id", "level"),
    accounts_for="edge_id",
    tasks=[RANK_LEVELS],
    partitions=None,
)
def ablation_ranks(work: Work, ablation_pairs: pl.DataFrame) -> list[Row]:
    """Each pair's rank among its edge's six, where 1 is best, and the letter under which the judge saw it."""
    edges = [_lettered(six.to_dicts()) for six in ablation_pairs.partition_by("edge_id")]
    variables = [
        {"pairs": {letter: {"question": p["question"], "answer": p["answer"]} for letter, p in edge["shown"].items()}}
        for edge in edges
    ]
    ranks = []
    for edge, reply in work.answered(edges, "edge_id", work.caller.ask(RANK_LEVELS, variables)):
        if len(set(reply.ranking)) < len(LETTERS):
            work.drop(edge["edge_id"], "ranking repeats a pair", " ".join(reply.ranking))
        else:
            ranks += [edge["shown"][one] | {"shown_as": one, "rank": rank} for rank, one in enumerate(reply.ranking, 1)]
    return ranks


def _lettered(pairs: list[Row]) -> Row:
    edge_id = pairs[0]["edge_id"]
    return {"edge_id": edge_id, "shown": dict(sorted(zip(shuffled(LETTERS, edge_id), pairs, strict=True)))}
