"""Reads the local literature. Each file is parsed once, however many are added later."""

import time
from pathlib import Path
from typing import Any

import polars as pl

from kgqa_dagster.config import Project, need
from kgqa_dagster.config.section import is_url
from kgqa_dagster.download import check_md5, on_disk, shown, to_download
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import file_digest
from kgqa_dagster.ids import digest
from kgqa_dagster.literature.cores import on_all_cores
from kgqa_dagster.literature.ingest import ingest, parts_of, replaced
from kgqa_dagster.literature.library import files_at, gather, is_remote_folder, locations, md5_in
from kgqa_dagster.literature.records import ARTICLE_COLUMNS
from kgqa_dagster.step import Work, step
from kgqa_dagster.store import Parts
from kgqa_dagster.store.code import revision

COLUMNS = {**ARTICLE_COLUMNS, "record_id": pl.Int64}


def _settings(project: Project) -> Any:
    """A remote folder is listed again every `refresh_days`."""
    urls = [location for location in locations(project) if is_url(location)]
    period = time.time() // (need(project.literature, "literature").refresh_days * 86_400)
    return urls, any(map(is_remote_folder, urls)) and period


@step(
    group="sources",
    schema=COLUMNS,
    key=("pmid",),
    files=lambda project: [file for path in on_disk(locations(project)) for file in files_at(path)],
    settings=_settings,
    partitions=None,
)
def articles(work: Work) -> Parts | pl.DataFrame:
    """The current records of the local literature that have an abstract. Empty when the source is E-utilities."""
    if work.dry:
        missing = to_download(work.project, locations(work.project))
        work.notes += [f"will download {shown(url)}" for url in missing]
        folders = filter(is_remote_folder, locations(work.project))
        work.notes += [f"will look for new files in {shown(url)}" for url in folders if url not in missing]
    files: dict[Path, Path] = {}  # by index. Of two copies of a file, the later one's place counts.
    for path in gather(work.project, not work.dry, work.report):
        index = work.store.part("articles", digest(file_digest(path), revision(ingest.__module__), length=32))
        files.pop(index.with_suffix(".index"), None)
        files[index.with_suffix(".index")] = path
    new = [(path, index) for index, path in files.items() if parts_of(index) is None]
    for path, _ in new:
        _verify(path)
    on_all_cores(ingest, new, work.report)
    for index in work.store.part("articles", "any").parent.glob("*.index"):
        if index not in files and not work.dry and parts_of(index) is None:  # `kgqa clean` has freed its parts
            index.unlink(missing_ok=True)
    if parts := [part for index in files for part in parts_of(index) or ()]:
        gone = replaced(list(files))
        return Parts(parts, gone if len(gone) else None)
    if locations(work.project) and not work.notes:
        names = ", ".join(map(str, files.values() or locations(work.project)))
        raise KgqaError(f"There is no record with an abstract in {names[:500]}.")
    return pl.DataFrame(schema=COLUMNS)


def _verify(path: Path) -> None:
    sidecar = path.with_name(f"{path.name}.md5")
    if sidecar.is_file() and not check_md5(path, md5_in(sidecar.read_text(errors="replace"), str(path))):
        raise KgqaError(f"{path} is damaged: it does not have the checksum in {sidecar.name}. Download it again.")
