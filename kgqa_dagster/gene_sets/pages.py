"""Results as HTML: a dot plot of the significant terms, and each summary with its statistics."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from kgqa_dagster.gene_sets.enrichment import Enrichment, cells

Row = dict[str, Any]
PLOTTED_TERMS = 15
SMALLEST_P = 1e-300


@dataclass
class Result:
    name: str
    genes: list[str]
    left_out: list[str]
    terms: list[Row] | None  # the significant ones, best first, if they were stored
    summaries: list[Row] = field(default_factory=list)


def results_of(sets: Sequence[Enrichment], summaries: Iterable[Row]) -> list[Result]:
    grouped = by_set(summaries)
    return [Result(one.name, one.symbols, [*map(str, one.problems)], one.rows(), grouped[one.name]) for one in sets]


def by_set(rows: Iterable[Row]) -> dict[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["set"]].append(row)
    return grouped


def fragment(results: Sequence[Result], more: int = 0) -> Markup:
    """For use inside another page. `more` sets exist that are not shown."""
    return Markup(_templates().get_template("results.html").render(results=results, more=more))


def page(results: Sequence[Result], form: Row | None = None) -> str:
    """A whole page that loads nothing else. With `form`, it starts with the fields for another list."""
    return _templates().get_template("page.html").render(results=fragment(results), form=form)


def _dots(terms: Sequence[Row]) -> Row:
    """Position is -log10 of the adjusted p-value, as a share of the axis. Area is the number of genes."""
    shown = [term for term in terms if not term["redundant"]][:PLOTTED_TERMS]
    scores = [-math.log10(max(term["p_adjusted"], SMALLEST_P)) for term in shown]
    tick, most = max(1, math.ceil(max(scores) / 4)), max(len(term["genes"]) for term in shown)
    dots = [
        term | {"x": score / (4 * tick), "radius": 10 * math.sqrt(len(term["genes"]) / most)}
        for term, score in zip(shown, scores, strict=True)
    ]
    return {"dots": dots, "ticks": [tick * i for i in range(5)]}


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__package__)
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.globals.update(cells=cells, dots=_dots)
    return templates
