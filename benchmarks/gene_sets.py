"""Checks enrichment, grounding and the metrics against the paper's recorded runs.

python -m benchmarks.gene_sets [DATA] [--cosine]
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path
from statistics import fmean, median

import numpy as np

from kgqa_dagster.config import Project
from kgqa_dagster.config.gene_sets import GeneSets
from kgqa_dagster.gene_sets.enrichment import Analysis
from kgqa_dagster.gene_sets.evaluation import recorded
from kgqa_dagster.gene_sets.grounding import load_grounder
from kgqa_dagster.gene_sets.metrics import jaccard, scores
from kgqa_dagster.gene_sets.sets import GeneSet
from kgqa_dagster.gene_sets.statistics import upper_tail
from kgqa_dagster.ids import digest, shuffled

LABELS = Path(__file__).with_name("grounding_labels.tsv")
SAMPLE_SEED, SAMPLE_SIZE = "final rules", 200


def project_on(data):
    files = {
        "ontology": "gene_sets/go/go-2022-07-01.obo.gz",
        "annotations": "gene_sets/go/genes2go.tsv.gz",
        "gene_info": "synonyms/Homo_sapiens.gene_info.gz",
    }
    return Project(root=Path.cwd(), gene_sets=GeneSets(**{key: str(data.resolve() / at) for key, at in files.items()}))


def records(data, name):
    with gzip.open(data / f"gene_sets/recorded/{name}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def held_out(phrase):
    """The rules were last revised on the other half of the phrases."""
    return int(digest(phrase), 16) % 2 == 1


def p_values(golds):
    errors = []
    for terms in filter(None, (gold["standard"] for gold in golds)):
        hits, sizes, p = (np.array([t[k] for t in terms]) for k in ("sample_count", "background_count", "p_value"))
        ours = upper_tail(hits, sizes, terms[0]["sample_total"], terms[0]["background_total"])
        errors += list(abs(ours - p) / np.maximum(p, np.finfo(float).tiny))
    print(f"P-values from {len(errors):,} recorded counts: largest relative error {max(errors):.1e}")


def agreement(project, runs, golds):
    analysis = Analysis.of(project)
    theirs = {g["set"]: [t["class_id"] for t in g["standard"] if t["class_id"].startswith("GO:")] for g in golds}
    for column in ("gene_symbols", "gene_ids"):
        pairs = [
            ([term.term_id for term in analysis.enrich(GeneSet("", tuple(run[column]))).significant], gold)
            for run in runs
            if (gold := theirs[run["set"]])
        ]
        overlaps = [jaccard(*pair) for pair in pairs]
        same_top = sum(ours[:1] == gold[:1] for ours, gold in pairs)
        print(
            f"Enrichment from {column}, {len(pairs)} runs: Jaccard mean {fmean(overlaps):.3f}, median "
            f"{median(overlaps):.3f}, least {min(overlaps):.2f}; same top term in {same_top}"
        )


def new_groundings(completions, found):
    """The held-out phrases that we give a GO id and the recording does not, in a seeded order."""
    pairs = {pair for row in completions for pair in zip(row["term_strings"], row["term_ids"], strict=True)}
    had = {phrase for phrase, term in pairs if term.startswith("GO:")}
    return shuffled({phrase for phrase in found if found[phrase] and held_out(phrase)} - had, SAMPLE_SEED)


def grounding(grounder, completions):
    phrases = [phrase for row in completions for phrase in row["term_strings"]]
    found = grounder.ground(phrases)
    for name, part in [("all", phrases), ("held-out", list(filter(held_out, phrases)))]:
        print(f"Without a GO id, of {name} {len(part):,} phrases: {fmean(not found[one] for one in part):.1%}")
    print("Found by:", dict(Counter(found[one].method for one in phrases if found[one])))
    verdicts = dict(line.split("\t") for line in LABELS.read_text().splitlines() if not line.startswith("#"))
    sample = new_groundings(completions, found)[-SAMPLE_SIZE:]  # the first 200 led to the last revision of the rules
    print(
        "Model-labelled new groundings:",
        dict(Counter(verdicts.get(digest(p, found[p].terms), "new") for p in sample)),
    )


def table(title, rows):
    print(f"\n{title}\n" + " | ".join(rows[0]))
    for row in rows:
        print(" | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell or "") for cell in row.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cosine", action="store_true", help="also embed the summaries, which takes minutes")
    arguments = parser.parse_args()
    data, folder = arguments.data, arguments.data / "gene_sets/recorded"
    project, golds = project_on(data), records(data, "gold")
    p_values(golds)
    agreement(project, records(data, "runs"), golds)
    grounder = load_grounder(project, print)
    grounding(grounder, records(data, "completions"))
    table("With the recorded ids", scores(*recorded(folder), cosine=arguments.cosine))
    table("With our grounding", scores(*recorded(folder, grounder), cosine=False))


if __name__ == "__main__":
    main()
