"""A Celery worker for the runs that Dagster's `CeleryRunLauncher` hands out."""

import os
import socket
from contextlib import ExitStack
from typing import Any

from celery import signals
from dagster_celery.app import app
from dagster_celery.launcher import CeleryRunLauncher

from kgqa_dagster.config import Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.llm.ledger import open_ledger
from kgqa_dagster.orchestration import build  # noqa: F401  (imported once here, so that each run starts quickly)
from kgqa_dagster.orchestration.home import environment, open_instance
from kgqa_dagster.orchestration.recovery import alive


def serve(project: Project, runs: int) -> None:
    with open_instance(project) as instance:
        launcher = instance.run_launcher
    if not isinstance(launcher, CeleryRunLauncher):
        raise KgqaError("The project's dagster.yaml does not launch runs on Celery. See docs/cluster.md.")
    if not project.ledger_url_env:
        raise KgqaError("Machines cannot share a SQLite ledger. Set ledger_url_env in kgqa.yaml: see docs/cluster.md.")
    open_ledger(project).engine.dispose()  # a wrong address shows now, and no run inherits a connection
    os.environ.update(environment(project))
    running = ExitStack()

    @signals.task_prerun.connect(weak=False)
    def show_life(kwargs: dict[str, Any], **_: Any) -> None:
        """From the first moment, because Celery never notices that a killed worker's task has stopped."""
        running.enter_context(alive(project.root, kwargs["execute_job_args_packed"]["pipeline_run_id"]))

    signals.task_postrun.connect(lambda **_: running.close(), weak=False)
    app.conf.update(
        broker_url=launcher.broker,
        result_backend=launcher.backend,
        worker_max_tasks_per_child=1,  # a new process reads kgqa.yaml's relations again
        worker_disable_prefetch=True,  # a waiting run goes to whichever worker is free first
    )
    name = f"kgqa-{os.getpid()}@{socket.gethostname()}"
    app.worker_main(["--quiet", "worker", "--hostname", name, "--concurrency", str(runs), "--loglevel", "warning"])
