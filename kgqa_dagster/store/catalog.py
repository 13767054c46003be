"""`kgqa.duckdb`: read-only views over the current tables, built aside and renamed in, so no reader blocks a run."""

import glob
import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from kgqa_dagster.files import hash_bytes, lock, replacing, write_text
from kgqa_dagster.ids import digest
from kgqa_dagster.store import Store, Table

KEPT_STAMPS = 20


def publish(store: Store, current: Callable[[], Sequence[Table]], keep: Path) -> None:
    """Make the catalog show the current tables. One that somebody wrote to is first moved into `keep`."""
    catalog, stamps_file = store.root / "kgqa.duckdb", store.root / "catalog.json"
    with lock(store.root / "catalog.lock"):
        tables = current()
        statements = _views(tables)
        stamps = json.loads(stamps_file.read_bytes()) if stamps_file.exists() else []
        if catalog.exists():
            wal, found = catalog.with_suffix(".duckdb.wal"), hash_bytes(catalog)
            ours = [stamp for stamp in stamps if stamp["hash"] == found]
            if wal.exists() or not ours:
                keep.mkdir(parents=True, exist_ok=True)
                aside = catalog.replace(keep / f"kgqa-edited-{time.strftime('%Y%m%d-%H%M%S')}-{found[:6]}.duckdb")
                if wal.exists():
                    wal.replace(aside.with_suffix(".duckdb.wal"))
            elif ours[-1]["views"] == digest(statements):
                return
        with replacing(catalog) as draft:
            _build(draft, statements)
            stamp = {"hash": hash_bytes(draft), "views": digest(statements), "at": time.time()}
            write_text(stamps_file, json.dumps([*stamps[-KEPT_STAMPS:], stamp]))


def _build(path: Path, statements: list[str]) -> None:
    import duckdb

    with duckdb.connect(path, config={"storage_compatibility_version": "v1.0.0"}) as db:
        db.execute(";\n".join(["BEGIN", *statements, "COMMIT"]))
    path.chmod(0o444)


def _views(tables: Sequence[Table]) -> list[str]:
    selects = defaultdict(list)
    for table in tables:
        select = f"SELECT * FROM {_parquet(table, table.files)}"
        if table.without:
            select += f" NATURAL ANTI JOIN {_parquet(table, [table.without])}"
        selects[table.asset].append(select)
        if table.drops or not selects["dropped"]:
            labels = f"{_text(table.partition)} AS relation, {_text(table.asset)} AS asset"
            selects["dropped"].append(f"SELECT {labels}, * FROM {_parquet(table, [table.dropped_file])}")
    return [f'CREATE VIEW "{name}" AS {" UNION ALL BY NAME ".join(parts)}' for name, parts in selects.items()]


def _parquet(table: Table, names: Sequence[str]) -> str:
    paths = ", ".join(_text(glob.escape(str(table.root / name))) for name in names)
    return f"read_parquet([{paths}], hive_partitioning = false)"


def _text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
