"""`kgqa ui`."""

import os
import sys
from pathlib import Path

import click

from kgqa_dagster.cli.options import project_option


@click.command()
@project_option
@click.option("--port", default=3000, show_default=True)
def ui(root: Path, port: int) -> None:
    """Start the Dagster UI and daemon on this machine's loopback address."""
    from kgqa_dagster.config import load_project
    from kgqa_dagster.orchestration.home import dagster_home

    project = load_project(root)
    os.environ.update(DAGSTER_HOME=str(dagster_home(project)), KGQA_PROJECT=str(project.root))
    os.chdir(project.root)
    dev = ["dev", "--host", "127.0.0.1", "--port", str(port), "--module-name", "kgqa_dagster.definitions"]
    os.execv(sys.executable, [sys.executable, "-m", "dagster", *dev])
