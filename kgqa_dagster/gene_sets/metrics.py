"""The paper's measures of a list of terms, against a statistical enrichment of the same genes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from kgqa_dagster.llm.embeddings import embed


@dataclass(frozen=True)
class Gold:
    significant: list[str]  # best first
    closure: set[str]


@dataclass(frozen=True)
class Run:
    """One reply. Each of its `terms` is an id, or the model's own phrase where none was found."""

    model: str
    mode: str
    set: str
    variant: str
    terms: list[str]
    summary: str


def measures(terms: Sequence[str], gold: Gold) -> dict[str, float | None]:
    ids = [term for term in terms if term.startswith("GO:")]
    return {
        "proportion_significant": fmean(term in gold.significant for term in ids) if ids else None,
        "has_top_term": gold.significant[0] in terms,
        "go_terms": len(ids),
        "unannotated": sum(term not in gold.closure for term in ids),
        "unparsed": sum(not _has_id(term) for term in terms),
        "all_terms": len(terms),
    }


def _has_id(term: str) -> bool:
    return ":" in term and " " not in term


def jaccard(a: Sequence[str], b: Sequence[str]) -> float | None:
    return len({*a} & {*b}) / len({*a, *b}) if a or b else None


def scores(runs: Sequence[Run], golds: dict[str, Gold], cosine: bool = True) -> list[dict[str, Any]]:
    """Means by model and mode. Stability compares a set's two prompt variants. Sets with no gold term are left out."""
    runs = [run for run in runs if golds[run.set].significant]
    texts = list({run.summary for run in runs if run.summary and cosine})
    vectors = dict(zip(texts, embed(texts), strict=True))
    groups: dict[tuple[str, str], list[dict[str, float | None]]] = defaultdict(list)
    first: dict[tuple[str, str, str], Run] = {}
    for run in runs:
        row = measures(run.terms, golds[run.set]) | {"jaccard": None, "cosine": None}
        if (other := first.setdefault((run.model, run.mode, run.set), run)) is not run:
            row["jaccard"] = jaccard(run.terms, other.terms)
            if run.summary in vectors and other.summary in vectors:
                row["cosine"] = float(vectors[run.summary] @ vectors[other.summary])
        groups[run.model, run.mode].append(row)
    return [
        {"model": model, "mode": mode, "runs": len(rows)} | {name: _mean(rows, name) for name in rows[0]}
        for (model, mode), rows in sorted(groups.items())
    ]


def _mean(rows: Sequence[dict[str, float | None]], name: str) -> float | None:
    values = [value for row in rows if (value := row[name]) is not None]
    return fmean(values) if values else None
