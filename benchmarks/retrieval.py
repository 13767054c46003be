"""Recall and precision of `abstracts` on labelled abstracts, through the command line.

python -m benchmarks.retrieval DATA [--errors]

The matcher's rules were tuned on the abstracts with an even PMID. `--errors` lists the mistakes on those alone.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import polars as pl
import yaml

HALVES = {"even PMIDs": {0}, "odd PMIDs": {1}, "all": {0, 1}}


def retrieved(data):
    gold = data / "retrieval_gold"
    relations = pl.read_csv(gold / "kg.csv", infer_schema=False)["relation"].unique().sort().to_list()
    literature = {
        "paths": [str(gold / "abstracts.jsonl.gz")],
        "synonyms": sorted(map(str, data.glob("synonyms/*"))),
        "max_edges": 10**6,
        "max_abstracts_per_edge": 10**6,
    }
    with tempfile.TemporaryDirectory() as folder:
        settings = {"graph": {"path": str(gold / "kg.csv"), "relations": relations}, "literature": literature}
        Path(folder, "kgqa.yaml").write_text(yaml.safe_dump(settings))
        command = [sys.executable, "-m", "kgqa_dagster.cli", "run", "--select", "abstracts", "--project", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        with duckdb.connect(Path(folder, "data/kgqa.duckdb"), read_only=True) as db:
            return db.sql("SELECT x_name, y_name, pmid, x_words, y_words FROM abstracts").fetchall()


def main():
    data = Path(sys.argv[1]).resolve()
    related, mentioned = (
        set(pl.read_csv(data / f"retrieval_gold/{name}.tsv", separator="\t", infer_schema=False).rows())
        for name in ("related", "mentioned")
    )
    rows = retrieved(data)
    for half, remainders in HALVES.items():
        found = [(x, y, pmid) for x, y, pmid, *_ in rows if int(pmid) % 2 in remainders]
        wanted = {(frozenset((a, b)), pmid) for a, b, pmid in related if int(pmid) % 2 in remainders}
        recall = len(wanted & {(frozenset((x, y)), pmid) for x, y, pmid in found}) / len(wanted)
        precision = sum({(pmid, x), (pmid, y)} <= mentioned for x, y, pmid in found) / len(found)
        print(f"{half}: recall {recall:.3f} of {len(wanted):,}, precision {precision:.3f} of {len(found):,}")
    if "--errors" in sys.argv:
        ends = {(pmid, name, *words) for x, y, pmid, *both in rows for name, words in zip((x, y), both, strict=True)}
        print(*sorted(end for end in ends if int(end[0]) % 2 == 0 and end[:2] not in mentioned), sep="\n")


if __name__ == "__main__":
    main()
