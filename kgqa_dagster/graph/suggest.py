"""The paper's schema step: a model proposes the relations that bear on biomarkers, for a person to confirm."""

import polars as pl

from kgqa_dagster.config import Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.llm.caller import Caller
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.llm.replies import Failure

MAX_RELATIONS = 500


class Suggestion(Reply):
    relation: str
    reason: str


class Suggestions(Reply):
    suggestions: list[Suggestion]


_EXAMPLE = {"relation": "drug_protein", "types": ["drug - gene/protein"], "example": "Imatinib - ABL1"}
SUGGEST = Task("suggest_relations", Suggestions, "writer", {"relations": [_EXAMPLE]})


def suggest_relations(project: Project, counts: pl.DataFrame) -> dict[str, str]:
    """The reason for each proposed relation. One that the graph does not have is left out."""
    if len(counts) > MAX_RELATIONS:
        raise KgqaError(f"The graph has {len(counts):,} relations. --suggest takes at most {MAX_RELATIONS}.")
    listed = counts.select(*_EXAMPLE).sort("relation").to_dicts()
    [reply] = Caller(project, "relations").ask(SUGGEST, [{"relations": listed}])
    if isinstance(reply, Failure):
        raise KgqaError(f"The model made no suggestion: {reply.reason}. {reply.detail}".strip())
    reasons = {one.relation.lower(): one.reason for one in reply.suggestions}
    return {relation: reasons[relation] for relation in counts["relation"] if relation in reasons}
