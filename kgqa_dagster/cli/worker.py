"""`kgqa worker`."""

from importlib.util import find_spec
from pathlib import Path

import click

from kgqa_dagster.cli.options import project_option
from kgqa_dagster.cli.output import say
from kgqa_dagster.errors import KgqaError


@click.command()
@project_option
@click.option("--runs", type=click.IntRange(min=1), default=4, show_default=True, help="Runs to work on at once.")
def worker(root: Path, runs: int) -> None:
    """Work on the runs of a cluster."""
    from kgqa_dagster.config import load_project

    project = load_project(root)
    if not find_spec("dagster_celery"):
        raise KgqaError("This needs the `cluster` extra. In the checkout: pip install '.[cluster]'")
    from kgqa_dagster.orchestration.worker import serve

    say(f"Starting a worker for {runs} runs at once. Ctrl-C lets them finish, then stops it.")
    serve(project, runs)
