"""Times enrichment on the whole GO beside gseapy and goatools, and a warm `kgqa genes enrich`.

python -m benchmarks.enrichment_speed [DATA] --peers PYTHON   (a Python that has gseapy and goatools)
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.gene_sets import project_on
from kgqa_dagster.gene_sets.enrichment import Analysis
from kgqa_dagster.gene_sets.sets import read_sets

EVERY = 8  # of the 72 sets


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--peers")
    arguments = parser.parse_args()
    project, folder = project_on(arguments.data), arguments.data / "gene_sets/sets"
    analysis, sets = Analysis.of(project), read_sets(sorted(folder.glob("*.yaml"))[::EVERY])
    start, cpu = time.perf_counter(), time.process_time()
    results = [analysis.enrich(one) for one in sets]
    rows = [one.rows() for one in results]
    ours = np.array([time.perf_counter() - start, time.process_time() - cpu]) / len(sets)
    print(f"{len(sets)} sets of {', '.join(str(len(one.genes)) for one in results)} genes; loading is not timed")
    print(f"kgqa: {ours[0]:.4f} s a set ({ours[1]:.4f} s of CPU), {sum(map(len, rows)):,} significant terms")

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "kgqa.yaml").write_text(json.dumps({"gene_sets": project.gene_sets.model_dump()}))
        command = [sys.executable, "-m", "kgqa_dagster.cli", "genes", "enrich", "--json", "--project", scratch]
        times = []
        for _ in range(5):
            start = time.perf_counter()
            subprocess.run([*command, folder / "HALLMARK_HYPOXIA.yaml"], check=True, capture_output=True)
            times.append(time.perf_counter() - start)
        print(f"Warm `kgqa genes enrich` of 200 genes: {median(times):.2f} s")
        if not arguments.peers:
            return
        known = analysis.knowledge
        genes = np.flatnonzero(analysis.in_background)
        terms = {known.symbols[gene]: [known.term_ids[term] for term in known.terms_of[gene]] for gene in genes}
        (root / "input.json").write_text(json.dumps({"terms": terms, "sets": [one.symbols for one in results]}))
        (root / "go.obo").write_bytes(gzip.decompress(Path(project.gene_sets.ontology).read_bytes()))
        subprocess.run([arguments.peers, Path(__file__).with_name("enrichment_peers.py"), scratch], check=True)
        for name, (seconds, cpu, found) in json.loads((root / "output.json").read_text()).items():
            print(
                f"{name}: {seconds:.3f} s a set ({cpu:.3f} s of CPU), {found:,} significant terms; "
                f"kgqa is {seconds / ours[0]:.0f}x as fast ({cpu / ours[1]:.0f}x by CPU)"
            )


if __name__ == "__main__":
    main()
