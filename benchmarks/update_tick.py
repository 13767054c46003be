"""What a schedule tick pays after one update file, on a real graph and real abstracts, against a fake model."""

import argparse
import tempfile
from pathlib import Path

import polars as pl

from kgqa_dagster.orchestration.home import open_instance
from kgqa_dagster_tests.literature.steps import write_xml
from kgqa_dagster_tests.model_server import ModelServer
from kgqa_dagster_tests.orchestration.test_automation import Daemon
from kgqa_dagster_tests.projects import Folder

UPDATE = 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path, help="PrimeKG's kg.csv")
    parser.add_argument("abstracts", type=Path, help="JSON lines with pmid, title and abstract")
    arguments = parser.parse_args()
    records = pl.read_ndjson(arguments.abstracts).select("pmid", "title", "abstract").fill_null("")
    records = records.sample(fraction=1, shuffle=True, seed=0).to_dicts()
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as server:
        folder = Folder(Path(scratch), server.url)
        graph = {"path": str(arguments.graph.resolve()), "relations": ["drug_protein", "indication"]}
        folder.configure(graph=graph, literature={"paths": ["pubmed"], "max_edges": 100_000})
        write_xml(folder.root / "pubmed/pubmed26n0001.xml.gz", records[UPDATE:])
        folder.kgqa("run")
        before = set(folder.sql("SELECT edge_id, pmid FROM abstracts"))
        print(f"first run: {len(before):,} abstracts for edges, {server.counts().total():,} calls")

        write_xml(folder.root / "pubmed/pubmed26n0002.xml.gz", records[:UPDATE])
        with open_instance(folder.project) as instance:
            daemon = Daemon(folder, instance)
            assert all(daemon.carry_out(daemon.schedule()))
            added = [pmid for _, pmid in set(folder.sql("SELECT edge_id, pmid FROM abstracts")) - before]
            new = {str(record["pmid"]) for record in records[:UPDATE]}
            print(f"tick: {len(added):,} more, {sum(pmid in new for pmid in added):,} of them from the update file")
            print(f"calls: {dict(server.counts())}")
            print(f"next tick: {len(daemon.schedule().run_requests)} runs, {len(server.calls)} calls")


if __name__ == "__main__":
    main()
