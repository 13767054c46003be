"""PubMed's replies, kept in `state/` so that nothing is asked again before a refresh is due."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import lock

FORMAT = 1
_TABLES = f"""
BEGIN;
CREATE TABLE replies (kind TEXT, key TEXT, at REAL, value BLOB, PRIMARY KEY (kind, key));
CREATE TABLE started (at REAL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Replies:
    """Refreshes fall due every `refresh_days`, counted from the first reply, for all replies at once."""

    path: Path
    refresh_days: float

    def period(self) -> tuple[int, float]:
        """How many refreshes have fallen due, and when the last one did."""
        if not self.path.exists():
            return 0, 0
        with self._open() as db:
            started = db.execute("SELECT min(at) FROM started").fetchone()[0] or time.time()
        length = self.refresh_days * 86_400
        count = max(int((time.time() - started) // length), 0)
        return count, started + count * length if count else 0

    def get(self, kind: str, keys: Sequence[str], since: float = 0) -> dict[str, Any]:
        if not keys or not self.path.exists():
            return {}
        query = "SELECT key, value FROM replies WHERE kind = ? AND at >= ? AND key IN (SELECT value FROM json_each(?))"
        with self._open() as db:
            rows = db.execute(query, (kind, since, orjson.dumps(list(keys)).decode())).fetchall()
        return {key: orjson.loads(value) for key, value in rows}

    def put(self, kind: str, values: dict[str, Any]) -> None:
        now = time.time()
        with self._open() as db, db:
            db.execute("INSERT INTO started SELECT ? WHERE NOT EXISTS (SELECT * FROM started)", (now,))
            rows = [(kind, key, now, orjson.dumps(value)) for key, value in values.items()]
            db.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", rows)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            guard = lock(self.path.with_suffix(".lock"))
            with guard.acquire(poll_interval=0.005), closing(sqlite3.connect(self.path)) as db:
                found = db.execute("PRAGMA user_version").fetchone()[0]
                if found > FORMAT:
                    raise KgqaError(f"{self.path} was written by a later release. Upgrade kgqa-dagster.")
                if not found:
                    db.executescript(_TABLES)
                yield db
        except sqlite3.DatabaseError as error:
            raise KgqaError(f"{self.path}: {error}. If it is damaged, delete it, and PubMed is asked again.") from None
