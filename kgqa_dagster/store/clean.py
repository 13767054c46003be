"""Frees the files that no current table and no recent catalog names."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from kgqa_dagster.files import hash_bytes
from kgqa_dagster.store import Store, Table
from kgqa_dagster.store.catalog import catalog_lock, stamps
from kgqa_dagster.store.locks import if_unused


@dataclass
class Cleaned:
    freed: list[int] = field(default_factory=list)  # the size of each file
    too_recent: list[int] = field(default_factory=list)
    busy: list[str] = field(default_factory=list)  # assets that a run is using


def clean(store: Store, wanted: Callable[[Table], bool], keep_seconds: float) -> Cleaned:
    """Partitions that are not `wanted` are forgotten. Whatever a reader was shown in the last `keep_seconds` stays."""
    result, since = Cleaned(), time.time() - keep_seconds
    with catalog_lock(store):
        recent = _named_since(store, since)
        for draft in store.root.glob("draft-*.tmp*"):
            if draft.stat().st_mtime < min(since, time.time() - 3600):
                draft.unlink(missing_ok=True)
        for folder in sorted(store.root.glob("tables/*/")):
            with if_unused(store.use_mark(folder.name)) as unused:
                if not unused:
                    result.busy.append(folder.name)
                    continue
                current = set()
                for table in store.stored(folder.name):
                    if wanted(table):
                        current.update(table.paths)
                    else:
                        store.forget(table)
                for path in {*folder.glob("*.parquet"), *folder.glob("draft-*.tmp")} - current:
                    stat = path.stat()
                    if path in recent or stat.st_mtime > since:
                        result.too_recent.append(stat.st_size)
                    else:
                        path.unlink()
                        result.freed.append(stat.st_size)
    return result


def _named_since(store: Store, since: float) -> set[Path]:
    """The files of each catalog that was the current one at some time after `since`. Older stamps are deleted."""
    catalog = store.root / "kgqa.duckdb"
    files: set[Path] = set()
    # A stamp is written just before its catalog is renamed in, so after a crash the newest may be of none.
    in_place = hash_bytes(catalog) if catalog.exists() else ""
    replaced_at = float("inf")
    for stamp in reversed(stamps(store)):
        written_ns, catalog_hash, _ = stamp.stem.split("-")
        if replaced_at > since or catalog_hash == in_place:
            files.update(store.root / name for name in json.loads(stamp.read_bytes()))
        else:
            stamp.unlink()
        replaced_at = int(written_ns) / 1e9
    return files
