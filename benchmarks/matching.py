"""Abstracts a second on one core, with PrimeKG's names and their synonyms.

python -m benchmarks.matching DATA
"""

import os
import sys
import time
from pathlib import Path


def main():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # before polars counts the cores
    import polars as pl

    from benchmarks.graph_load import real_nodes
    from kgqa_dagster.graph.primekg import NODE
    from kgqa_dagster.literature.lexicon import build_lexicon
    from kgqa_dagster.literature.matcher import find_mentions
    from kgqa_dagster.literature.readers import read_records

    data = Path(sys.argv[1])
    nodes = real_nodes(data).select(NODE)
    articles = pl.concat(read_records(data / "pubmed/abstracts.jsonl.gz")).with_row_index("record_id")
    cpu = time.process_time()
    lexicon = build_lexicon(nodes, sorted(data.glob("synonyms/*")))
    print(f"{len(nodes):,} nodes, {len(lexicon.entries['node']):,} spellings, {time.process_time() - cpu:.1f} s of CPU")
    for _ in range(5):
        wall, cpu = time.perf_counter(), time.process_time()
        found = find_mentions(lexicon, articles)
        wall, cpu = (len(articles) / span for span in (time.perf_counter() - wall, time.process_time() - cpu))
        print(
            f"{wall:,.0f} abstracts a second ({cpu:,.0f} by CPU time), {len(found) / len(articles):.1f} nodes in each"
        )


if __name__ == "__main__":
    main()
