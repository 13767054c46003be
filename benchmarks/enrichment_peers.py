"""The peers' side of `enrichment_speed`, run by their own Python. They get the annotations already propagated."""

import io
import json
import sys
import time
from collections import defaultdict
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path

import gseapy
from goatools.go_enrichment import GOEnrichmentStudy
from goatools.obo_parser import GODag


def timed(significant_terms, sets):
    start, cpu = time.perf_counter(), time.process_time()
    found = int(sum(map(significant_terms, sets)))
    return (time.perf_counter() - start) / len(sets), (time.process_time() - cpu) / len(sets), found


def main(folder):
    given = json.loads((folder / "input.json").read_text())
    terms, genes_of = {gene: set(ids) for gene, ids in given["terms"].items()}, defaultdict(list)
    for gene, ids in terms.items():
        for term in ids:
            genes_of[term].append(gene)
    ontology = GODag(str(folder / "go.obo"))
    study = GOEnrichmentStudy(list(terms), terms, ontology, propagate_counts=False, methods=["bonferroni"])

    def with_gseapy(genes):
        p = gseapy.enrich(genes, dict(genes_of), background=list(terms), no_plot=True).results["P-value"]
        return int((p * len(p) <= 0.05).sum())

    def with_goatools(genes):
        return sum(r.enrichment == "e" and r.p_bonferroni <= 0.05 for r in study.run_study(genes, prt=None))

    peers = {"gseapy": with_gseapy, "goatools": with_goatools}
    found = {f"{name} {version(name)}": timed(peer, given["sets"]) for name, peer in peers.items()}
    (folder / "output.json").write_text(json.dumps(found))


if __name__ == "__main__":
    with redirect_stdout(io.StringIO()):
        main(Path(sys.argv[1]))
