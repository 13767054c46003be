"""The `kgqa` command. Each subcommand is a module of its name, and imports what it needs only when called."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from kgqa_dagster.errors import KgqaError

COMMANDS = "init plan run try ui relations report export review calibrate clean worker genes augment"


class Kgqa(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS.split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = "try_edit" if cmd_name == "try" else cmd_name
        return getattr(import_module(f"{__name__}.{name}"), name) if cmd_name in COMMANDS.split() else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (KgqaError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Kgqa)
@click.version_option(package_name="kgqa-dagster")
def main() -> None:
    """Evidence-backed biomarker Q/A datasets and benchmarks from PrimeKG and PubMed."""
    gc.set_threshold(50_000)  # imports and rows make many objects and little garbage
    atexit.register(gc.freeze)  # or Python would spend half a second collecting them on its way out
