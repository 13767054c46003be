"""What an asset needs from the process that runs it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kgqa_dagster.store import Table

Progress = Callable[[str, str, str | Table], None]
"""Told an asset, a partition, and either how far it has got or its finished table."""


@dataclass
class Host:
    """Runs that share a process hold `turn` while they are in Dagster's code, whose logging set-up can deadlock."""

    progress: Progress = lambda *_: None
    turn: "threading.Lock | None" = None
    publish_after_run: bool = True  # False when the process publishes once for all its runs

    @contextmanager
    def outside_dagster(self) -> Iterator[None]:
        if self.turn:
            self.turn.release()
        try:
            yield
        finally:
            if self.turn:
                self.turn.acquire()
