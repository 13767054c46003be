"""Finds runs whose process is gone and marks them failed, so that Dagster retries them and frees their slots."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg

from kgqa_dagster.store.locks import if_unused, in_use

QUIET_SECONDS = 60  # a run holds no lock in its first and last moments
Status = dg.DagsterRunStatus


def _sign_of_life(root: Path, run_id: str) -> Path:
    return root / "state" / "locks" / f"{run_id}.run"


@contextmanager
def alive(root: Path, run_id: str) -> Iterator[None]:
    """While this lasts the run counts as alive, on any machine. A crash leaves the file behind, unlocked."""
    with in_use(path := _sign_of_life(root, run_id)):
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def recover(instance: dg.DagsterInstance, root: Path) -> list[str]:
    """Returns the ids of the runs that it ended."""
    ended = []
    for run in instance.get_runs(dg.RunsFilter(statuses=[Status.STARTING, Status.STARTED, Status.CANCELING])):
        if _is_dead(instance, root, run) and (now := instance.get_run_by_id(run.run_id)) and not now.is_finished:
            if now.status is Status.CANCELING:
                instance.report_run_canceled(now, "The run's process is gone.")
            else:
                instance.add_run_tags(run.run_id, {"dagster/retry_strategy": "ALL_STEPS"})  # finished steps are free
                instance.report_run_failed(now, "The run's process is gone. Every reply that it stored is kept.")
            _sign_of_life(root, run.run_id).unlink(missing_ok=True)
            ended.append(run.run_id)
    return ended


def _is_dead(instance: dg.DagsterInstance, root: Path, run: dg.DagsterRun) -> bool:
    if (path := _sign_of_life(root, run.run_id)).exists():
        return _abandoned(path)
    if run.status is not Status.STARTED:  # Dagster's run monitoring times these out
        return False
    last = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return all(record.timestamp < time.time() - QUIET_SECONDS for record in last)


def _abandoned(path: Path) -> bool:
    with suppress(FileNotFoundError), if_unused(path) as unused:
        return unused and path.stat().st_mtime < time.time() - 2  # a newer file may be about to be locked
    return False


def recovery_sensor(root: Path) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
    def recover_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Marks runs whose process was killed as failed. Dagster then retries them, up to three times."""
        ended = recover(context.instance, root)
        return dg.SkipReason(f"Ended dead runs: {', '.join(ended)}." if ended else "No run has died.")

    return recover_runs
