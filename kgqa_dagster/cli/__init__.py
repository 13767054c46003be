"""The `kgqa` command. Commands import what they need when called, so that `--help` is instant."""

from typing import Any

import click

from kgqa_dagster.cli import init, plan, run, ui
from kgqa_dagster.errors import KgqaError


class Kgqa(click.Group):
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


main.add_command(init.init)
main.add_command(plan.plan)
main.add_command(run.run)
main.add_command(ui.ui)
