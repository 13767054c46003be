"""Files that several processes share: whole writes, content hashes and signs of life."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xxhash
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest


def cache_folder(name: str) -> Path:
    """A folder for things that all of a user's projects share and that can be made again."""
    folder = user_cache_path("kgqa") / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a name to write to. It becomes `path` only when it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"draft-{uuid.uuid4().hex}.tmp")
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def hash_bytes(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()  # type: ignore[arg-type]


def file_digest(path: Path) -> str:
    """The hash of a file's content. A large file is read again only when the file system says it changed."""
    if not path.is_file():
        raise KgqaError(f"{path}: no such file. Check its path in kgqa.yaml.")
    stat = path.stat()
    if stat.st_size < 5_000_000:
        return hash_bytes(path)
    memo = cache_folder("digests") / digest(str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)
    if not memo.exists():
        write_text(memo, hash_bytes(path))
    return memo.read_text()


def lock(path: Path) -> FileLock:
    """A lock among threads, processes and machines. The system frees it when its holder dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path, thread_local=False)


def is_held(path: Path) -> bool:
    try:
        with lock(path).acquire(timeout=0):
            return False
    except Timeout:
        return True
