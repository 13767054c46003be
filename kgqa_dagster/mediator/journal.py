"""What the mediator keeps in state/ for a source: searches that were put up for feedback, answers, and policies."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from kgqa_dagster.config import Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import replacing
from kgqa_dagster.ids import digest
from kgqa_dagster.mediator.terms import Record

FORMAT = 1
_TABLES = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS searches (row, attempt, words, source_version, hits, PRIMARY KEY (row, attempt));
CREATE TABLE IF NOT EXISTS records (key PRIMARY KEY, id, cells);
CREATE TABLE IF NOT EXISTS answers (row, record, is_match, PRIMARY KEY (row, record));
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Search:
    words: list[str]
    hits: list[Record]
    source_version: str


def folder_of(project: Project, source: str) -> Path:
    return project.state / "mediator" / source


def _check_format(path: Path, version: int) -> None:
    if version > FORMAT:
        raise KgqaError(f"{path} was written by a later release. Upgrade kgqa-dagster.")


class Journal:
    """Rows and records are known by their `key`, so nothing said of one carries over to an edited one."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._records: dict[str, Record] = {}

    def searched_rows(self) -> set[str]:
        return {row for (row,) in self._db.execute("SELECT row FROM searches WHERE attempt = 0")}

    def search(self, row: Record, attempt: int) -> Search | None:
        query = "SELECT words, hits, source_version FROM searches WHERE row = ? AND attempt = ?"
        for words, hits, version in self._db.execute(query, (row.key, attempt)).fetchall():
            return Search(orjson.loads(words), [self._record(key) for key in orjson.loads(hits)], version)
        return None

    def _record(self, key: str) -> Record:
        if key not in self._records:
            record, cells = self._db.execute("SELECT id, cells FROM records WHERE key = ?", (key,)).fetchone()
            self._records[key] = Record(record, tuple(orjson.loads(cells)))
        return self._records[key]

    def add_searches(self, attempt: int, searches: Sequence[tuple[Record, Search]]) -> None:
        """Hits are stored by their exact cells, whose order their `key` leaves out."""
        stored = {hit: digest(hit.id, hit.cells) for _, search in searches for hit in search.hits}
        hits = {key: hit for hit, key in stored.items() if key not in self._records}
        records = [(key, hit.id, _json(hit.cells)) for key, hit in hits.items()]
        lines = [
            (row.key, attempt, _json(one.words), one.source_version, _json([stored[hit] for hit in one.hits]))
            for row, one in searches
        ]
        with self._db:
            self._db.executemany("INSERT OR IGNORE INTO records VALUES (?, ?, ?)", records)
            self._db.executemany("INSERT OR REPLACE INTO searches VALUES (?, ?, ?, ?, ?)", lines)
        self._records |= hits

    def answers(self, row: Record) -> dict[str, bool]:
        """By record, whether a person called it the row's match."""
        return dict(self._db.execute("SELECT record, is_match FROM answers WHERE row = ?", (row.key,)))

    def add_answers(self, row: Record, answers: Iterable[tuple[Record, bool]]) -> None:
        lines = [(row.key, record.key, is_match) for record, is_match in answers]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", lines)

    def forget_answers(self, rows: Iterable[Record]) -> None:
        for row in rows:
            with self._db:
                self._db.execute("DELETE FROM answers WHERE row = ?", (row.key,))

    def answers_version(self) -> str:
        return digest(self._db.execute("SELECT * FROM answers ORDER BY row, record").fetchall())


def _json(value: Any) -> str:
    return orjson.dumps(value).decode()


@contextmanager
def open_journal(folder: Path, read_only: bool = False) -> Iterator[Journal]:
    path = folder / "journal.sqlite"
    try:
        absent = read_only and not (path.exists() and path.stat().st_size)
        with closing(sqlite3.connect(":memory:" if absent else path, timeout=60)) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            _check_format(path, version)
            if not version:
                db.executescript(_TABLES)
            yield Journal(db)
    except sqlite3.DatabaseError as error:
        raise KgqaError(f"{path} cannot be used: {error}") from None


def load_policy(path: Path) -> dict[str, Any] | None:
    """The policy's `state`, and the `lessons` that it has had."""
    if not path.exists():
        return None
    try:
        saved = orjson.loads(path.read_bytes())
        _check_format(path, saved["format"])
    except (ValueError, LookupError, TypeError):
        raise KgqaError(f"{path} is damaged. Delete it, and the policy learns again from the saved feedback.") from None
    return saved


def save_policy(path: Path, state: dict[str, Any], lessons: set[str]) -> None:
    saved = {"format": FORMAT, "lessons": sorted(lessons), "state": state}
    with replacing(path) as draft:
        draft.write_bytes(orjson.dumps(saved, default=lambda array: array.tolist()))
