"""Finds the graph's nodes in the local literature. Each part of `articles` is searched once."""

import threading
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import polars as pl

from kgqa_dagster.config import Project, need
from kgqa_dagster.config.section import is_url
from kgqa_dagster.download import fetch, on_disk, shown, to_download
from kgqa_dagster.files import file_digest
from kgqa_dagster.graph.primekg import NODE, nodes_of
from kgqa_dagster.ids import digest
from kgqa_dagster.literature.cores import on_all_cores
from kgqa_dagster.literature.lexicon import Lexicon, build_lexicon
from kgqa_dagster.literature.matcher import MENTION_COLUMNS, match_file
from kgqa_dagster.step import Work, step
from kgqa_dagster.store import Parts, Table
from kgqa_dagster.store.code import revision

_building = threading.Lock()


def synonyms(project: Project) -> list[str]:
    return need(project.literature, "literature").synonyms


@step(
    group="sources",
    schema=MENTION_COLUMNS,
    key=(),  # unique by construction, and too many rows to check on every update
    files=lambda project: on_disk(synonyms(project)),
    settings=lambda project: [location for location in synonyms(project) if is_url(location)],
    partitions=None,
)
def mentions(work: Work, primekg: Table, articles: Table) -> Parts | pl.DataFrame:
    """Which node is mentioned in which local article, and where. Empty when the source is E-utilities."""
    if work.dry:
        work.notes += [f"will download {shown(url)}" for url in to_download(work.project, synonyms(work.project))]
    if work.notes or not primekg.rows or not articles.rows:
        return pl.DataFrame(schema=MENTION_COLUMNS)
    nodes, files = nodes_of(primekg), _synonym_files(work)
    names = digest(nodes.write_csv(), [*map(file_digest, files)], revision(match_file.__module__))
    parts = {
        articles.root / name: work.store.part("mentions", digest(names, Path(name).name, length=32))
        for name in articles.files
    }
    if new := [(source, part) for source, part in parts.items() if not part.exists()]:
        on_all_cores(partial(match_file, build_lexicon(nodes, files)), new, work.report)
    return Parts(list(parts.values()), _replaced(articles))


def in_parts(table: Table) -> Iterator[pl.DataFrame]:
    """The current mentions, a part at a time. A part's record ids lie close together, so few are compared."""
    gone = _replaced(table)
    for name in table.files:
        rows = pl.read_parquet(table.root / name, glob=False)
        if gone is not None and len(rows):
            first, last = gone["record_id"].search_sorted(rows["record_id"].sort()[[0, -1]])
            rows = rows.join(gone[first : last + 1], on="record_id", how="anti")
        yield rows


def _replaced(table: Table) -> pl.DataFrame | None:
    return pl.read_parquet(table.root / table.without, glob=False) if table.without else None


def shared_lexicon(work: Work, primekg: Table) -> Lexicon:
    """One for all the relations that run side by side in this process."""
    with _building:
        files = tuple((path, file_digest(path)) for path in _synonym_files(work))
        return _lexicon(tuple(nodes_of(primekg).rows()), files)


@lru_cache(1)
def _lexicon(nodes: tuple[tuple[str, ...], ...], files: tuple[tuple[Path, str], ...]) -> Lexicon:
    return build_lexicon(pl.DataFrame(list(nodes), NODE, orient="row"), [path for path, _ in files])


def _synonym_files(work: Work) -> list[Path]:
    return [fetch(work.project, location, work.report) for location in synonyms(work.project)]
