"""Dagster's SQLite event log, with its connections kept open.

Dagster's own builds an engine and opens the file anew for each event, which takes longer than most steps' work.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage, SqlPollingEventWatcher


class PooledEventLog(ConsolidatedSqliteEventLogStorage):
    """Named in the dagster.yaml that `home` writes."""

    @cached_property
    def _engine(self) -> sa.Engine:
        url = sa.URL.create("sqlite", database=self.get_db_path())
        engine = sa.create_engine(url, max_overflow=-1, connect_args={"timeout": 120})
        sa.event.listen(engine, "connect", lambda raw, _: raw.execute("PRAGMA synchronous=NORMAL"))
        return engine

    @cached_property
    def _watcher(self) -> SqlPollingEventWatcher:
        """Polls, because the file that Dagster would watch changes only when its last connection closes."""
        return SqlPollingEventWatcher(self)

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def has_table(self, table_name: str) -> bool:
        return sa.inspect(self._engine).has_table(table_name)

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
        del self._watcher
        self._engine.dispose()
