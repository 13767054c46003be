"""Which files make up the local literature, and in what order they apply."""

import re
from collections.abc import Callable
from pathlib import Path

from kgqa_dagster.config import Project, need
from kgqa_dagster.config.section import is_url
from kgqa_dagster.download import fetch, local_path, read_page, shown
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import write_text
from kgqa_dagster.tables import SPREADSHEETS, suffix

SUFFIXES = (".xml", ".nbib", ".txt", ".medline", ".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".pq")
_NLM_NAME = re.compile(r"pubmed(\d\d)n(\d{4})\.xml")


def locations(project: Project) -> list[str]:
    literature = need(project.literature, "literature")
    return literature.paths if literature.source == "files" else []


def is_remote_folder(location: str) -> bool:
    return is_url(location) and location.endswith(("/", "/baseline", "/updatefiles"))


def files_at(path: Path) -> list[Path]:
    """The file itself, or the literature files in and under a folder, by name with numbers in numeric order."""
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in path.rglob("*")
        if suffix(file) in SUFFIXES + SPREADSHEETS
        and file.is_file()
        and not any(part.lower().startswith((".", "~$", "readme", "__macosx")) for part in file.relative_to(path).parts)
    ]
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), str(file)))


def gather(project: Project, download: bool, report: Callable[[str], None]) -> list[Path]:
    """All files in the order in which they apply. Without `download`, those that are on disk."""
    files: list[Path] = []
    for location in locations(project):
        if is_remote_folder(location):
            files += _mirror(project, location, download, report)
        elif is_url(location):
            path = fetch(project, location, report) if download else local_path(project, location)
            files += [path] if path.exists() else []
        elif found := files_at(Path(location)):
            files += found
        elif len(locations(project)) == 1:
            raise KgqaError(f"{location} holds no literature: no file there ends in {', '.join(SUFFIXES)}.")
    return _in_nlm_order(files)


def _mirror(project: Project, folder: str, download: bool, report: Callable[[str], None]) -> list[Path]:
    """The PubMed files that a folder's listing names, each verified by the MD5 published beside it."""
    listing = local_path(project, folder)  # written last, so it names only files that are here
    if not download:
        names = listing.read_text().split() if listing.exists() else []
    else:
        names = sorted({f"{name[0]}.gz" for name in _NLM_NAME.finditer(read_page(folder.rstrip("/") + "/"))})
        if not names and "updatefiles" not in folder:  # which is empty just after a new baseline
            raise KgqaError(f"{shown(folder)} lists no file such as pubmed26n0001.xml.gz.")
    urls = [f"{folder.rstrip('/')}/{name}" for name in names]
    if download:
        for number, url in enumerate(urls, 1):
            if not local_path(project, url).exists():
                report(f"downloading file {number:,} of {len(urls):,}")
                fetch(project, url, md5=md5_in(read_page(f"{url}.md5"), shown(url)))
        write_text(listing, "\n".join(names))
    return [path for url in urls if (path := local_path(project, url)).exists()]


def md5_in(sidecar: str, name: str) -> str:
    if found := re.search(r"\b[0-9a-fA-F]{32}\b", sidecar):
        return found[0]
    raise KgqaError(f"{name}.md5 holds no MD5 checksum.")


def _in_nlm_order(files: list[Path]) -> list[Path]:
    """NLM's files apply by number, wherever they are kept. A year's baseline replaces all earlier years."""
    numbers = {file: (int(name[1]), int(name[2])) for file in files if (name := _NLM_NAME.match(file.name))}
    ordered = iter(sorted((file for file in files if file in numbers), key=numbers.__getitem__))
    files = [next(ordered) if file in numbers else file for file in files]
    baseline = max((year for year, number in numbers.values() if number == 1), default=0)
    return [file for file in files if file not in numbers or numbers[file][0] >= baseline]
