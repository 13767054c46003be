"""`kgqa ui`."""

import os
import socket
import sys
from pathlib import Path

import click

from kgqa_dagster.cli.options import project_option
from kgqa_dagster.cli.output import say
from kgqa_dagster.errors import KgqaError


@click.command()
@project_option
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def ui(root: Path, port: int) -> None:
    """Start the Dagster UI and daemon on this machine's loopback address."""
    from kgqa_dagster.config import load_project
    from kgqa_dagster.orchestration.home import dagster_home, environment, open_instance

    project = load_project(root)
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise KgqaError(f"Cannot use port {port}: {os.strerror(error.errno or 0)}. Pick another with --port.") from None
    open_instance(project).dispose()
    os.environ.update(environment(project), KGQA_UI_PORT=str(port))
    os.chdir(dagster_home(project))
    say(f"The UI will be at http://127.0.0.1:{port} in a few seconds. Ctrl-C stops it.")
    dev = ["dev", "--host", "127.0.0.1", "--port", str(port), "--module-name", "kgqa_dagster.definitions"]
    python = [sys.executable, "-W", "ignore:Function `dev_command` is superseded"]  # by `dg`, another package
    sys.stdout.flush()
    os.execv(sys.executable, [*python, "-m", "dagster", *dev, "--log-level", "warning"])
