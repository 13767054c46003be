"""Spreads work on files over the machine's cores."""

import multiprocessing
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.llm.caller import stop

SMALL_BYTES = 20_000_000  # below this, starting processes takes longer than the work
ORPHAN_SECONDS = 120  # after which a worker whose run was killed ends by itself
Job = tuple[Path, Path]
_task: Any = None  # in a worker


def on_all_cores(task: Callable[[Path, Path], None], jobs: Sequence[Job], report: Callable[[str], None]) -> None:
    """Call the task with each job: a file to read and one to write. Each worker gets its copy of the task once."""
    due = time.monotonic() + 5
    with closing(_finished(task, jobs)) as finished:
        for done, _ in enumerate(finished, 1):
            if stop.is_set():
                raise KgqaError("Stopped. The files that are done are kept.")
            if time.monotonic() > due:
                due = time.monotonic() + 5
                report(f"{done:,} of {len(jobs):,} files")


def _finished(task: Callable[[Path, Path], None], jobs: Sequence[Job]) -> Generator[None, None, None]:
    import loky

    cores, size = min(loky.cpu_count(), len(jobs)), sum(source.stat().st_size for source, _ in jobs)
    # A daemon, such as a Celery worker, can start no process.
    if cores < 2 or size < SMALL_BYTES or multiprocessing.current_process().daemon:
        for job in jobs:
            task(*job)
            yield
        return
    alone = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with loky.ProcessPoolExecutor(
        cores, timeout=ORPHAN_SECONDS, initializer=_take, initargs=(task,), env=alone
    ) as pool:
        try:
            yield from pool.map(_do, jobs)
        except BrokenExecutor:
            raise KgqaError("A worker process died, perhaps for lack of memory. Run again to continue.") from None
        finally:
            pool.shutdown(kill_workers=True)


def _take(task: Callable[[Path, Path], None]) -> None:
    global _task
    _task = task


def _do(job: Job) -> None:
    _task(*job)
