"""Time the code that every pair goes through, at the paper's 24,000 pairs.

The pairs are those of `planted_errors`, each copy with one end renamed to one of 2,000 genes.

Usage: python -m benchmarks.gates DATA
"""

import random
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import polars as pl

from benchmarks.planted_errors import gene_symbols, read_pairs
from kgqa_dagster.benchmark.distractors import really_wrong
from kgqa_dagster.benchmark.items import make_item
from kgqa_dagster.ids import digest
from kgqa_dagster.stages.duplicates import near_duplicates
from kgqa_dagster.stages.gates import fault
from kgqa_dagster.step import Row

PAIRS = 24_000


def renamed(pair: Row, gene: str, number: int) -> Row:
    texts = {name: pair[name].replace(pair["x_name"], gene) for name in ("question", "answer", "key_fact")}
    evidence = [{"text": sentence["text"].replace(pair["x_name"], gene)} for sentence in pair["evidence"]]
    return pair | texts | {"qa_id": digest(number), "x_name": gene, "evidence": evidence, "sources": [pair]}


if __name__ == "__main__":
    draw, data = random.Random(0), Path(sys.argv[1])
    genes, originals = draw.sample(gene_symbols(data)[0], 2000), read_pairs(data)
    pairs = [renamed(pair, draw.choice(genes), i) for i, pair in enumerate(islice(cycle(originals), PAIRS))]
    table = pl.DataFrame(pairs).drop("sources")
    key_facts = [pair["key_fact"] for pair in originals]
    jobs = {
        "gates: pairs passed": lambda: sum(fault(pair) is None for pair in pairs),
        "near-duplicates: links": lambda: len(near_duplicates(table)),
        "multiple choice: items": lambda: sum(
            isinstance(make_item(pair, really_wrong(pair, draw.sample(key_facts, 8))), dict) for pair in pairs
        ),
    }
    for name, job in jobs.items():
        wall, cpu = time.perf_counter(), time.process_time()
        print(f"{name:24} {job():7,} in {time.perf_counter() - wall:5.1f} s ({time.process_time() - cpu:.1f} s of CPU)")
