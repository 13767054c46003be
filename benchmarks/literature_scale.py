"""Time and memory of `kgqa run --select abstracts` as the literature grows, and the cost of one more file.

python -m benchmarks.literature_scale DATA [ABSTRACTS...]

The graph has all of PrimeKG's names in 160,000 edges. Each of ten hubs, such as `cancer`, has 10,000 of them.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import yaml

from benchmarks.graph_load import real_nodes

HUBS = ["cancer", "neoplasm (disease)", "breast cancer", "TP53", "TNF", "IL6", "INS", "AKT1", "EGFR", "liver"]
FILE_ABSTRACTS = 25_000


def write_graph(data, path):
    nodes, random = real_nodes(data), np.random.default_rng(0)
    hubs, genes = (
        nodes.filter(pl.col("name").is_in(HUBS)).unique("name", maintain_order=True),
        nodes.filter(source="NCBI"),
    )
    half = len(nodes) // 2
    x = pl.concat([nodes.head(half), hubs[np.repeat(np.arange(len(hubs)), 10_000)]])
    y = pl.concat([nodes.tail(half), genes[random.integers(len(genes), size=len(x) - half)]])
    ends = [end.select(pl.all().name.prefix(prefix)) for prefix, end in (("x_", x), ("y_", y))]
    ends[0].hstack(ends[1]).with_columns(relation=pl.lit("linked")).write_csv(path)


def write_abstracts(real, folder, number):
    """Real abstracts over and over, each time under a new PMID."""
    pmids = np.arange(number * FILE_ABSTRACTS, (number + 1) * FILE_ABSTRACTS)
    real[pmids % len(real)].with_columns(pmid=pmids).write_parquet(folder / f"{number}.parquet", compression="lz4")


def memory(pid):
    """Resident bytes of a process and all its descendants together."""
    with suppress(OSError):
        children = [
            child for tasks in Path(f"/proc/{pid}/task").glob("*/children") for child in tasks.read_text().split()
        ]
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") + sum(
            map(memory, children)
        )
    return 0


def run(folder):
    began, cpu, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    command = [sys.executable, "-m", "kgqa_dagster.cli", "run", "--select", "abstracts", "--project", folder]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, memory(process.pid))
        time.sleep(0.1)
    assert process.returncode == 0
    return f"{time.perf_counter() - began:.1f} s, {sum(os.times()[2:4]) - cpu:.1f} s of CPU, {peak / 1e9:.2f} GB"


def main():
    data = Path(sys.argv[1]).resolve()
    real = pl.read_ndjson(data / "pubmed/abstracts.jsonl.gz")
    literature = {"paths": ["pubmed"], "synonyms": sorted(map(str, data.glob("synonyms/*")))}
    settings = {"graph": {"path": "kg.csv", "relations": ["linked"]}, "literature": literature}
    for size in map(int, sys.argv[2:] or [100_000, 1_000_000]):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kgqa.yaml").write_text(yaml.safe_dump(settings))
            write_graph(data, Path(folder, "kg.csv"))
            Path(folder, "pubmed").mkdir()
            for number in range(size // FILE_ABSTRACTS):
                write_abstracts(real, Path(folder, "pubmed"), number)
            print(f"{size:,} abstracts: {run(folder)}", flush=True)
            write_abstracts(real, Path(folder, "pubmed"), size // FILE_ABSTRACTS)
            print(f"{FILE_ABSTRACTS:,} more: {run(folder)}", flush=True)


if __name__ == "__main__":
    main()
