"""`kgqa.duckdb`: read-only views over the current tables, built aside and renamed in, so no reader blocks a run.

Each catalog leaves a stamp in `catalogs/`, named by its time and hash, that lists the files it reads.
"""

import fcntl
import json
import logging
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import hash_bytes, lock, replacing, write_text
from kgqa_dagster.ids import digest
from kgqa_dagster.store import Store, Table

# DuckDB reads relative paths from the working directory. But a client that opens a database gets a temp_directory
# beside it, which tells the views where they are now. Under ATTACH it does not, and they use the place of their birth.
_FOLDER = r"""CREATE MACRO kgqa_folder() AS regexp_replace(
    CASE WHEN parse_filename(current_setting('temp_directory')) = 'kgqa.duckdb.tmp'
    THEN replace(current_setting('temp_directory'), 'kgqa.duckdb.tmp', '') ELSE {born} END,
    '[*?\[]', '[\0]', 'g')"""


def catalog_lock(store: Store) -> FileLock:
    return lock(store.root / "catalog.lock")


def stamps(store: Store) -> list[Path]:
    """Oldest first."""
    return sorted(store.root.glob("catalogs/*.json"))


def publish(store: Store, current: Callable[[], Sequence[Table]], keep: Path) -> None:
    """Make the catalog show the current tables. One that somebody wrote to is first moved into `keep`."""
    catalog = store.root / "kgqa.duckdb"
    with catalog_lock(store):
        tables = current()
        statements = [_FOLDER.format(born=_text(f"{store.root}/")), *_views(store, tables)]
        with _untouched(store, catalog, keep) as stamp:
            if stamp and stamp.stem.endswith(digest(statements)):
                return
            with replacing(catalog) as draft:
                _build(draft, statements)
                files = sorted({os.path.relpath(path, store.root) for table in tables for path in table.paths})
                name = f"{time.time_ns()}-{hash_bytes(draft)}-{digest(statements)}.json"
                write_text(store.root / "catalogs" / name, json.dumps(files))


@contextmanager
def _untouched(store: Store, catalog: Path, keep: Path) -> Iterator[Path | None]:
    """Yield the stamp of a catalog that is as we left it, and keep writers out. Any other is set aside."""
    if not catalog.exists():
        yield None
        return
    found, wal = hash_bytes(catalog), catalog.with_suffix(".duckdb.wal")
    with catalog.open("rb") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)  # fails while DuckDB has it open for writing
            stamp = None if wal.exists() else max(store.root.glob(f"catalogs/*-{found}-*.json"), default=None)
        except (BlockingIOError, PermissionError):
            stamp = None
        if stamp is None:
            aside = keep / f"kgqa-edited-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.duckdb"
            keep.mkdir(parents=True, exist_ok=True)
            catalog.replace(aside)
            if wal.exists():
                wal.replace(aside.with_suffix(".duckdb.wal"))
            logging.getLogger(__name__).warning("%s was opened for writing, so it is kept as %s.", catalog, aside)
        yield stamp


def _build(path: Path, statements: list[str]) -> None:
    import duckdb

    try:
        with duckdb.connect(path, config={"storage_compatibility_version": "v1.0.0", "threads": 1}) as db:
            db.execute(";\n".join(["BEGIN", *statements, "COMMIT", "CHECKPOINT"]))  # closing would hide a full disk
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise KgqaError(f"Cannot write kgqa.duckdb, so it still shows the earlier tables: {error}") from None
    finally:
        path.with_name(f"{path.name}.wal").unlink(missing_ok=True)
    path.chmod(0o444)


def _views(store: Store, tables: Sequence[Table]) -> list[str]:
    def read(paths: Sequence[Path], option: str) -> str:
        names = ", ".join(f"kgqa_folder() || {_text(os.path.relpath(path, store.root))}" for path in paths)
        return f"read_parquet([{names}], hive_partitioning = false, {option})"

    selects = defaultdict(list)
    plain: dict[str, list[Path]] = defaultdict(list)
    for table in tables:
        paths = [table.root / name for name in table.files]
        if table.without:
            rows, without = (read(some, "filename = false") for some in (paths, [table.root / table.without]))
            selects[table.asset].append(
                f"SELECT * FROM (FROM {rows}) AS kept NATURAL ANTI JOIN (FROM {without}) AS gone"
            )
        else:
            plain[table.asset] += paths
    for asset, paths in plain.items():
        selects[asset].append(f"SELECT * FROM {read(paths, 'union_by_name = true')}")
    if dropping := [table for table in tables if table.drops] or tables[:1]:
        files = {Path(table.dropped_file).name: table.root / table.dropped_file for table in dropping}
        labels = [(table.partition, table.asset, Path(table.dropped_file).name) for table in dropping]
        values = ", ".join(f"({', '.join(map(_text, label))})" for label in labels)
        selects["dropped"].append(
            f"SELECT relation, asset, id, reason, detail FROM {read(list(files.values()), 'filename = true')} "
            f"JOIN (VALUES {values}) AS labels(relation, asset, file) ON file = parse_filename(filename)"
        )
    return [f'CREATE VIEW "{name}" AS {" UNION ALL BY NAME ".join(parts)}' for name, parts in selects.items()]


def _text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
