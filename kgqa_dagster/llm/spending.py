"""What the project has spent, by asset, relation, prompt version and model."""

import polars as pl

from kgqa_dagster.config import Project

SPENDING = "spending"
_SCHEMA = {
    **dict.fromkeys(["asset", "relation", "prompt", "prompt_version", "model"], pl.String),
    **dict.fromkeys(["calls", "lost_calls", "input_tokens", "output_tokens"], pl.Int64),
    "cost_usd": pl.Float64,
}


def spending_table(project: Project) -> pl.DataFrame:
    from kgqa_dagster.llm.ledger import open_ledger

    return pl.DataFrame(open_ledger(project).spending(), schema=_SCHEMA).sort(list(_SCHEMA))
