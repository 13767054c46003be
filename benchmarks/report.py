"""Building, opening and searching the report, and exporting, with 24,000 pairs on real abstracts and five contestants.

The tables are filled in directly. Questions and answers are sentences of the abstracts, and the marks are random.
"""

import argparse
import random
import shutil
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from kgqa_dagster.benchmark.statistics import BASELINES, scores
from kgqa_dagster.ids import digest
from kgqa_dagster.literature.sentences import sentences
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.steps import STEPS
from kgqa_dagster.publish.export.dataset import assemble
from kgqa_dagster.publish.export.formats import write_export
from kgqa_dagster.publish.steps import report, report_path
from kgqa_dagster.store import DROPPED
from kgqa_dagster_tests.projects import Folder, word

RELATIONS = ["drug_protein", "disease_protein", "indication", "contraindication"]
MODELS = ["main", "b", "c", "d", "e"]


@contextmanager
def timed(name):
    began, cpu = time.monotonic(), time.process_time()
    yield
    print(f"{name:20} {time.monotonic() - began:6.2f} s ({time.process_time() - cpu:.2f} s of CPU here)", flush=True)


def pairs(articles, count):
    split = [(article, found) for article in articles if len(found := sentences([article])) > 5]
    for i in range(count):
        article, found = split[i % len(split)]
        texts, edge, turn = [one["text"] for one in found], i // 2, i // len(split)
        yield {
            **{"qa_id": digest(i), "summary_id": digest(i), "edge_id": digest(edge), "sources": [article]},
            **{"relation": RELATIONS[edge % 4], "x_name": f"{word(edge)}nib", "y_name": f"KGQ{edge}X"},
            **{"x_words": [], "y_words": [], "biomarker_class": "predictive", "year": 1995 + i % 30},
            **{"question": f"KGQ{edge}X: {texts[turn % 5]}", "answer": texts[-1], "key_fact": texts[-1][-30:]},
            **{"evidence": found[-2:], "summary": " ".join(texts[-3:-1]), "options": texts[-4:], "right": "D"},
            **{"grade": "good", "supported": True, "conflict": False},
        }


def verdicts(rows):
    chance = random.Random(0)
    for row in rows:
        for rank, model in enumerate(MODELS):
            for name, response in (("open", chance.choice(rows)["answer"]), ("mcq", "A")):
                marks = {"status": "answered", "correct": chance.random() < 0.7 - rank / 20}
                guesses = dict.fromkeys(BASELINES, chance.random() < 0.25) if name == "mcq" else {}
                yield row | {"model": model, "format": name, "response": response} | marks | guesses


def fill(pipeline, name, rows):
    schema = STEPS[name].schema
    table = pl.DataFrame({column: [row.get(column) for row in rows] for column in schema}, schema=schema, strict=False)
    for relation in RELATIONS:
        part = table.filter(relation=relation)
        pipeline.store.point_at(pipeline.store.write(name, relation, part, pl.DataFrame(schema=DROPPED)))
    return table


def browse(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with timed("open in Chromium"):
            page.goto(path.as_uri(), timeout=120_000)
            page.wait_for_selector(".pair", timeout=120_000)
        with timed("search"):
            page.fill("#search", "patients cancer")
        with timed("open a pair"):
            page.locator(".pair summary").first.click()
            page.wait_for_selector("mark")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--pairs", type=int, default=24_000)
    options = parser.parse_args()
    articles = pl.read_ndjson(options.data / "pubmed/abstracts.jsonl.gz").to_dicts()
    rows = list(pairs(articles, options.pairs))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Folder(Path(scratch), "http://127.0.0.1", relations=RELATIONS)
        folder.configure(models={name: {"model": name} for name in MODELS}, benchmark={"models": MODELS})
        pipeline = Pipeline.of(folder.project)
        names = ("summaries", "summary_grades", "grades", "qa_dataset", "mcq_items")
        tables = {name: fill(pipeline, name, rows) for name in names}
        marked = fill(pipeline, "verdicts", list(verdicts(rows[:10_000])))
        fill(pipeline, "benchmark_scores", scores(marked, "relation", "model", "format").to_dicts())

        with timed("build the report"):
            pipeline.refresh(report, "", {"benchmark_scores": pipeline.current(STEPS["benchmark_scores"])}, print)
        print(f"{report_path(pipeline.store).stat().st_size / 1e6:.1f} MB")
        browse(report_path(pipeline.store))
        with timed("export"):
            frames = (tables[name] for name in ("qa_dataset", "grades", "mcq_items"))
            dataset = assemble(pipeline.project, *frames, tables=[], test_share=0.2)
            write_export(dataset, folder.root / "exports")
        print(dataset.about["splits"])


if __name__ == "__main__":
    main()
