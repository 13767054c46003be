"""Evaluates summaries as the paper does: from live models, or from recorded completions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.gene_sets.enrichment import Enrichment
from kgqa_dagster.gene_sets.grounding import Grounder
from kgqa_dagster.gene_sets.metrics import Gold, Run
from kgqa_dagster.gene_sets.sets import read_text
from kgqa_dagster.gene_sets.summaries import MARKERS, Summarizer
from kgqa_dagster.ids import digest, shuffled

PERTURBED_SHARE = 0.1
RECORDED_MODES = {"no_synopsis": "none", "narrative_synopsis": "narrative", "ontological_synopsis": "ontological"}


def perturbed(original: Enrichment, seed: int) -> Enrichment:
    """The set with a tenth of its genes, and at least one, swapped for others of the background."""
    analysis, symbols = original.analysis, original.knowledge.symbols
    others = np.setdiff1d(np.flatnonzero(analysis.in_background), original.genes).tolist()
    count = min(max(1, int(PERTURBED_SHARE * len(original.genes))), len(others), len(original.genes))
    key = digest(seed, original.symbols)
    kept, added = (shuffled([(symbols[gene], gene) for gene in genes], key) for genes in (original.genes, others))
    genes = sorted(gene for _, gene in kept[count:] + added[:count])
    return Enrichment(analysis, f"{original.name} (perturbed)", genes, [])


def live(
    summarizer: Summarizer, sets: Sequence[Enrichment], models: Sequence[str], seed: int
) -> tuple[list[Run], dict[str, Gold]]:
    """Runs and golds for each set and its perturbed copy. Nothing is paid for a set that could not be scored."""
    report = summarizer.caller.report
    sets = [one for original in sets for one in (original, perturbed(original, seed))]
    if skipped := [one.name for one in sets if not one.significant]:
        report(f"Not scored, for lack of a significant term: {', '.join(skipped)}")
    sets = [one for one in sets if one.significant]
    for model in models:
        summarizer.caller.endpoint(model)  # a mistyped name fails before any call
    runs = []
    for model, marker in product(dict.fromkeys(models) or [""], MARKERS):
        for summary in summarizer.summarize(sets, summarizer.settings.modes, model, marker):
            if summary.failure:
                report(f"Not scored: {summary.set} ({summary.model}, {summary.mode}): {summary.failure.reason}")
                continue
            terms = [named.term.term_id if named.term else _unparsed(named.phrase) for named in summary.terms]
            text = f"{summary.summary}\n{summary.mechanism}"
            runs.append(Run(summary.model, summary.mode, summary.set, marker, terms, text))
    return runs, {one.name: Gold([term.term_id for term in one.significant], one.closure) for one in sets}


def _unparsed(phrase: str) -> str:
    """The phrase in a form that cannot pass for an id."""
    return phrase.lower().replace(":", " ")


def recorded(folder: Path, grounder: Grounder | None = None) -> tuple[list[Run], dict[str, Gold]]:
    """The runs and golds of a folder. With a grounder, the recorded phrases get its ids instead of their own."""
    try:
        golds = {
            row["set"]: Gold([term["class_id"] for term in row["standard"]], set(row["closure_term_ids"]))
            for row in _records(folder, "gold")
        }
        rows = list(_records(folder, "completions"))
        runs = [
            Run(
                row["model"],
                RECORDED_MODES.get(row["method"], row["method"]),
                row["set"],
                row["prompt_variant"],
                row["term_strings" if grounder else "term_ids"],
                row.get("summary") or "",
            )
            for row in rows
        ]
    except (KeyError, TypeError, orjson.JSONDecodeError) as error:
        raise KgqaError(f"{folder} has a record that lacks a field or is not JSON: {error}") from None
    if missing := {run.set for run in runs} - golds.keys():
        raise KgqaError(f"{folder}: gold.jsonl has no record for the set `{min(missing)}`.")
    if grounder:
        found = grounder.ground(phrase for run in runs for phrase in run.terms)
        ids = {phrase: match.terms[0] if match else _unparsed(phrase) for phrase, match in found.items()}
        runs = [replace(run, terms=[ids[phrase] for phrase in run.terms]) for run in runs]
    return runs, golds


def _records(folder: Path, name: str) -> Iterator[dict[str, Any]]:
    path = folder / f"{name}.jsonl"
    text = read_text(path.with_suffix(".jsonl.gz") if path.with_suffix(".jsonl.gz").exists() else path)
    return (orjson.loads(line) for line in text.split("\n") if line.strip())
