"""Spreads work on files over the machine's cores."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

SMALL_BYTES = 20_000_000  # below this, starting processes takes longer than the work


def on_all_cores(function: Callable[..., None], jobs: Sequence[tuple[Any, ...]], report: Callable[[str], None]) -> None:
    """Call the function with each job's arguments, of which the first is the file that it reads."""
    if len(jobs) < 2 or sum(Path(job[0]).stat().st_size for job in jobs) < SMALL_BYTES:
        for job in jobs:
            function(*job)
        return
    import joblib

    cores = min(joblib.cpu_count(), len(jobs))
    with joblib.parallel_config("loky", idle_worker_timeout=1):
        calls = (joblib.delayed(function)(*job) for job in jobs)
        for done, _ in enumerate(joblib.Parallel(cores, return_as="generator_unordered", max_nbytes=None)(calls), 1):
            if done % max(len(jobs) // 100, 10) == 0:
                report(f"{done:,} of {len(jobs):,} files")
