"""The assets of this package, partitioned by configured source."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from kgqa_dagster.config import Project, need
from kgqa_dagster.config.augmentation import Source
from kgqa_dagster.llm.caller import Caller
from kgqa_dagster.step import Row, Step, Work, step

PATHS = ("table", "records", "matches")


def _sources(project: Project) -> dict[str, Source]:
    return need(project.augmentation, "augmentation").sources


def by_source(project: Project) -> list[str]:
    return list(_sources(project))


def _files(project: Project) -> list[Path]:
    return [Path(path) for source in _sources(project).values() for key in PATHS if (path := getattr(source, key))]


def _settings(project: Project) -> dict[str, Any]:
    """The judge is here and not among the step's tasks, since a project without a judge needs no model."""
    from kgqa_dagster.mediator.feedback import JUDGE_MATCH
    from kgqa_dagster.mediator.journal import folder_of, open_journal

    found: dict[str, list[Any]] = {}
    caller = Caller(project, "augmented_rows", dry=True)
    for name, source in _sources(project).items():
        with open_journal(folder_of(project, name), read_only=True) as journal:
            found[name] = [source.model_dump(exclude={*PATHS, "synonyms"}), journal.answers_version()]
        if source.feedback == "judge":
            judge = caller.endpoint(project.models_in(JUDGE_MATCH.role)[0])
            found[name] += [caller.prompt(JUDGE_MATCH).version, judge.identity, judge.model.token_limit]
    return found


@step(
    group="augmentation",
    schema={
        **dict.fromkeys(("source", "row_id", "status"), pl.String),
        "confirmed": pl.Boolean,
        **dict.fromkeys(("confirmed_by", "query", "record_id", "row_json", "record_json"), pl.String),
    },
    key=("row_id",),
    settings=_settings,
    files=_files,
    partitions=by_source,
)
def augmented_rows(work: Work) -> list[Row]:
    """Each row of a table with its record from a keyword-search source, the query, and whether it is confirmed."""
    from kgqa_dagster.mediator.augment import augment

    result = augment(work.project, work.partition, work.caller)
    if not work.dry:
        work.notes += result.summary()
    elif calls := round(work.caller.stats["calls"]):
        most = calls * _sources(work.project)[work.partition].attempts
        work.notes.append(f"rows that are not found get further tries: {most:,} calls at most")
    rows = {}
    for cells, finding in zip(result.table.iter_rows(named=True), result.findings, strict=True):
        record = finding.record and dict(zip(result.source_columns, finding.record.cells, strict=True))
        rows[finding.row.id] = {
            "source": work.partition,
            "row_id": finding.row.id,
            "status": finding.status,
            "confirmed": finding.confirmed_by is not None,
            "confirmed_by": finding.confirmed_by,
            "query": " ".join(finding.words),
            "record_id": finding.record and finding.record.id,
            "row_json": json.dumps(cells, ensure_ascii=False),
            "record_json": record and json.dumps(record, ensure_ascii=False),
        }
    return list(rows.values())


@step(
    group="augmentation",
    schema=dict.fromkeys(("source", "name", "synonym"), pl.String),
    key=("name", "synonym"),
    settings=lambda project: {name: one.model_dump(include={"synonyms"}) for name, one in _sources(project).items()},
    partitions=by_source,
)
def augmented_synonyms(work: Work, augmented_rows: pl.DataFrame) -> pl.DataFrame | list[Row]:
    """Other names for the table's rows, from confirmed matches alone."""
    from kgqa_dagster.mediator.results import synonym_table

    if not (settings := _sources(work.project)[work.partition].synonyms):
        return []
    confirmed = augmented_rows.filter("confirmed").select("row_json", "record_json").iter_rows()
    pairs = ((json.loads(row), json.loads(record)) for row, record in confirmed)
    return synonym_table(settings, pairs).with_columns(source=pl.lit(work.partition))


STEPS: list[Step] = [augmented_rows, augmented_synonyms]
