"""Tables on disk: immutable Parquet files named by content, and one pointer per partition to the current ones."""

import json
import os
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl
from filelock import FileLock

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import hash_bytes, lock, replacing, write_text
from kgqa_dagster.ids import digest

FORMAT = 1
DROPPED = {"id": pl.String, "reason": pl.String, "detail": pl.String}


@dataclass(frozen=True)
class Parts:
    """A table too large to hold: files from `Store.part`, less the rows that match a row of `without`."""

    files: list[Path]
    without: pl.DataFrame | None = None


@dataclass(frozen=True)
class Table:
    """One version of one partition. File names are relative to `root`, so a project can be moved."""

    root: Path
    asset: str
    partition: str
    files: list[str]
    without: str | None
    dropped_file: str
    rows: int
    drops: dict[str, int]
    fingerprint: dict[str, str] = field(default_factory=dict)
    complete: bool = True
    stats: dict[str, float] = field(default_factory=dict)
    prompts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    written_at: float = 0

    @property
    def version(self) -> str:
        return digest([Path(name).name for name in (*self.files, self.without or "")])

    @property
    def paths(self) -> list[Path]:
        """Every file that this version needs."""
        return [self.root / name for name in (*self.files, self.without, self.dropped_file) if name]

    def scan(self) -> pl.LazyFrame:
        rows = pl.scan_parquet([self.root / name for name in self.files], glob=False)
        if not self.without:
            return rows
        without = pl.scan_parquet(self.root / self.without, glob=False)
        return rows.join(without, on=without.collect_schema().names(), how="anti")

    def read(self) -> pl.DataFrame:
        return self.scan().collect()

    def dropped(self) -> pl.DataFrame:
        return pl.read_parquet(self.root / self.dropped_file, glob=False)


@dataclass(frozen=True)
class Store:
    root: Path

    def _pointer(self, asset: str, partition: str) -> Path:
        return self.root / "pointers" / asset / f"{quote(partition, safe='')[:100]}-{digest(partition, length=6)}.json"

    def lock(self, asset: str, partition: str) -> FileLock:
        """Held while a partition is computed, so that a second run waits and then reuses the result."""
        return lock(self._pointer(asset, partition).with_suffix(".lock"))

    def use_mark(self, asset: str) -> Path:
        """Marked `in_use` by a step that reads or writes the asset's files, so that cleaning leaves them alone."""
        return self.root / "pointers" / asset / "in-use.lock"

    def current(self, asset: str, partition: str = "") -> Table | None:
        """The stored table, or None if there is none or some of its files were deleted."""
        return self._read(self._pointer(asset, partition))

    def stored(self, asset: str) -> list[Table]:
        """Every partition of an asset, whether the config still names it or not."""
        return [table for path in (self.root / "pointers" / asset).glob("*.json") if (table := self._read(path))]

    def forget(self, table: Table) -> None:
        self._pointer(table.asset, table.partition).unlink(missing_ok=True)

    def _read(self, pointer: Path) -> Table | None:
        try:
            fields = json.loads(pointer.read_bytes())
        except (FileNotFoundError, json.JSONDecodeError):
            return None
        if fields.pop("format") > FORMAT:
            raise KgqaError(f"{self.root} was written by a later release. Upgrade kgqa-dagster.")
        table = Table(self.root, **fields)
        return table if all(path.exists() for path in table.paths) else None

    def write(
        self, asset: str, partition: str, rows: pl.DataFrame | Parts, dropped: pl.DataFrame, **about: Any
    ) -> Table:
        """Write a version's files. Nobody sees it until `point_at`."""
        parts = rows if isinstance(rows, Parts) else Parts([self.root / self._write_file(asset, rows)])
        without = None if parts.without is None else self._write_file(asset, parts.without)
        files = [Path(os.path.relpath(path, self.root)).as_posix() for path in parts.files]
        drops = dict(dropped["reason"].value_counts().sort("count", "reason", descending=True).iter_rows())
        table = Table(self.root, asset, partition, files, without, self._write_file(asset, dropped), 0, drops, **about)
        count = rows.height if isinstance(rows, pl.DataFrame) else table.scan().select(pl.len()).collect().item()
        return replace(table, rows=count, written_at=time.time())

    def point_at(self, table: Table) -> None:
        fields = asdict(table) | {"format": FORMAT}
        del fields["root"]
        write_text(self._pointer(table.asset, table.partition), json.dumps(fields, indent=1))

    def part(self, asset: str, key: str) -> Path:
        """Where to keep a piece of a large table that depends only on `key`. Write it with `files.replacing`."""
        return self.root / "tables" / asset / f"{key}.parquet"

    def _write_file(self, asset: str, rows: pl.DataFrame) -> str:
        scratch = self.part(asset, f"new-{os.urandom(8).hex()}")
        try:
            with replacing(scratch) as draft:
                rows.rechunk().write_parquet(draft, compression="lz4")
        except (OSError, pl.exceptions.ComputeError) as error:
            raise KgqaError(
                f"Cannot store `{asset}` in {self.root}: {error}\nThe last good table is kept. "
                "If the disk is full, `kgqa clean` frees old files."
            ) from None
        return scratch.replace(self.part(asset, hash_bytes(scratch))).relative_to(self.root).as_posix()
