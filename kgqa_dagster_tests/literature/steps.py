"""Runs the steps up to `abstracts` without Dagster, which would take most of these tests' time."""

import gzip
import json

from kgqa_dagster.orchestration import checks
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster_tests.eutils_server import set_xml


def make(folder, asset="abstracts"):
    """The asset's last partition, after the same checks as in a run."""
    pipeline = Pipeline.of(folder.project)
    for step in pipeline.select([asset]):
        for partition in pipeline.partitions(step):
            inputs = pipeline.stored_inputs(step, partition)
            table = pipeline.refresh(step, partition, inputs, lambda _: None)
            assert not checks.broken(step, table, list(checks.run_checks(step, table, inputs, reused=False)))
            pipeline.store.point_at(table)
    return table


def pmids(table):
    return sorted(table.read()["pmid"])


def write_xml(path, articles, deleted=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(set_xml(articles, deleted).encode()))


def articles_of(folder):
    return [json.loads(line) for line in (folder.root / "abstracts.jsonl").read_text().splitlines()]
