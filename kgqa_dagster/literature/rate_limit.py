"""A limit on requests a second that holds across threads, processes, projects and machines."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import Timeout

from kgqa_dagster.files import lock


@contextmanager
def turn(folders: Sequence[Path], per_second: int) -> Iterator[None]:
    """Hold one of `per_second` slots in each folder while a request is sent and answered.

    A slot rests for a second after its last answer. However long a request takes to arrive, the server therefore
    never sees more than `per_second` in one second, which spacing the departures cannot promise.
    """
    with ExitStack() as held:
        stamps = [_take(folder, per_second, held) for folder in folders]
        time.sleep(min(max(max(map(_used_at, stamps)) + 1.01 - time.time(), 0), 1.01))
        try:
            _touch(stamps)  # for the case that this process dies
            yield
        finally:
            _touch(stamps)


def _take(folder: Path, slots: int, held: ExitStack) -> Path:
    while True:
        for stamp in sorted((folder / f"{slot}.used" for slot in range(slots)), key=_used_at):
            try:
                held.enter_context(lock(stamp.with_suffix(".lock")).acquire(timeout=0))
                return stamp
            except Timeout:
                continue
        time.sleep(0.05)


def _used_at(stamp: Path) -> float:
    return stamp.stat().st_mtime if stamp.exists() else 0


def _touch(stamps: Sequence[Path]) -> None:
    for stamp in stamps:
        stamp.touch()
