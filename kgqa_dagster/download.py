"""Files that the config names by URL: downloaded once, resumed after a break, and verified."""

import hashlib
import re
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from kgqa_dagster.config import Project
from kgqa_dagster.config.section import is_url
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import lock
from kgqa_dagster.ids import digest

USER_AGENT = "kgqa-dagster"  # Dataverse refuses the HTTP libraries' own
KNOWN = {"/api/access/datafile/6180620": ("kg.csv", "aac8191d4fbc5bf09cdf8c3c78b4e75f")}  # PrimeKG 2.1: name, MD5
TIMEOUT = (15, 120)
TRIES = 5
BACKOFF_SECONDS = 1.0


def local_path(project: Project, location: str) -> Path:
    """Where a path or URL is, or will be, on disk."""
    if not is_url(location):
        return Path(location)
    path = urlsplit(location).path
    name = KNOWN[path][0] if path in KNOWN else re.sub(r"[^\w.-]", "_", path.rpartition("/")[2]).lstrip(".")[-100:]
    return project.data / "downloads" / digest(location, length=8) / (name or "index")


def on_disk(locations: list[str]) -> list[Path]:
    """For a step's `files`. A URL belongs in its `settings`, which are the same before and after the download."""
    return [Path(location) for location in locations if not is_url(location)]


def to_download(project: Project, locations: list[str]) -> list[str]:
    return [location for location in locations if is_url(location) and not local_path(project, location).exists()]


def fetch(project: Project, location: str, report: Callable[[str], None] = lambda _: None, md5: str = "") -> Path:
    """The file, downloaded first if it is not on disk yet."""
    path = local_path(project, location)
    if is_url(location) and not path.exists():
        with lock(path.with_name("download.lock")):
            if not path.exists():
                _download(location, path, report, md5 or KNOWN.get(urlsplit(location).path, ("", ""))[1])
    return path


def read_page(url: str) -> str:
    """A small text that may change, such as a folder's listing."""
    import requests

    for attempt in range(TRIES):
        time.sleep(BACKOFF_SECONDS * (2**attempt - 1))
        try:
            with requests.get(url, headers={"User-Agent": USER_AGENT}, timeout=TIMEOUT) as reply:
                _check_status(url, reply.status_code)
                return reply.text
        except OSError as error:
            cause = _cause(error)
    raise KgqaError(f"{shown(url)} cannot be reached ({cause}). Check the address and the network, and run again.")


def check_md5(path: Path, expected: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest() == expected.lower()


def shown(url: str) -> str:
    """The URL without a password or query, which may hold a token."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _download(url: str, path: Path, report: Callable[[str], None], md5: str) -> None:
    from urllib3.exceptions import HTTPError

    partial, failures, furthest = path.with_name(path.name + ".part"), 0, 0
    partial.touch()
    while failures < TRIES:
        time.sleep(BACKOFF_SECONDS * (2**failures - 1))
        try:
            _continue(url, partial, report)
        except (OSError, HTTPError) as error:
            size, cause = partial.stat().st_size, _cause(error)
            failures, furthest = 0 if size > furthest else failures + 1, max(size, furthest)
            continue
        if not md5 or check_md5(partial, md5):
            partial.replace(path)
            return
        partial.write_bytes(b"")
        failures, cause = failures + 3, f"its MD5 checksum is not {md5}"
    raise KgqaError(
        f"{shown(url)} could not be downloaded ({cause}). Run again to continue, "
        "or download it yourself and put the file's path in kgqa.yaml."
    )


def _continue(url: str, partial: Path, report: Callable[[str], None]) -> None:
    """Add the rest of the file to `partial`, or start again if the server's copy has changed."""
    import requests

    have, tag = partial.stat().st_size, partial.with_name("download.tag")
    headers = {"User-Agent": USER_AGENT, "Accept-Encoding": "identity"}
    if have:
        headers |= {"Range": f"bytes={have}-", "If-Range": tag.read_text() if tag.exists() else ""}
    sent = {name: value for name, value in headers.items() if value}
    with requests.get(url, headers=sent, stream=True, timeout=TIMEOUT) as reply:
        resumed = reply.status_code == 206
        if reply.status_code == 416 or (resumed and f" {have}-" not in reply.headers.get("Content-Range", "")):
            partial.write_bytes(b"")
            raise ConnectionError("the server cannot resume")
        _check_status(url, reply.status_code)
        if reply.headers.get("Content-Type", "").startswith("text/html"):
            raise KgqaError(f"{shown(url)} is a web page. Put the address of the file itself in kgqa.yaml.")
        tag.write_text(reply.headers.get("ETag") or reply.headers.get("Last-Modified", ""))
        total = have * resumed + int(reply.headers.get("Content-Length", 0))
        with partial.open("ab" if resumed else "wb") as file:
            due = 0.0
            while block := reply.raw.read1(1 << 20):
                file.write(block)
                if time.monotonic() > due:
                    due = time.monotonic() + 5
                    of = f" of {total / 1e6:,.0f}" if total >= file.tell() else ""
                    report(f"downloading {partial.stem}: {file.tell() / 1e6:,.0f}{of} MB")
            if file.tell() < total:
                raise ConnectionError("the connection broke")


def _check_status(url: str, status: int) -> None:
    if status >= 500 or status in (408, 429):
        raise ConnectionError(f"HTTP {status}")
    if status >= 400:
        raise KgqaError(f"{shown(url)} answered HTTP {status}. Check the address in kgqa.yaml.")


def _cause(error: Exception) -> str:
    """The HTTP libraries' own messages quote the whole URL."""
    return str(error) if type(error) in (ConnectionError, OSError) else type(error).__name__
