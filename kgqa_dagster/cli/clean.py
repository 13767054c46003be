"""`kgqa clean`."""

from pathlib import Path

import click

from kgqa_dagster.cli.options import project_option
from kgqa_dagster.cli.output import say


@click.command()
@project_option
@click.option(
    "--keep-hours",
    type=click.FloatRange(min=0),
    default=24,
    show_default=True,
    help="Keep what kgqa.duckdb showed within this time, for readers who still have it open.",
)
def clean(root: Path, keep_hours: float) -> None:
    """Delete old versions of tables. It is safe during a run, and never touches state/."""
    from rich.filesize import decimal

    from kgqa_dagster.config import load_project
    from kgqa_dagster.errors import KgqaError
    from kgqa_dagster.orchestration.pipeline import Pipeline
    from kgqa_dagster.orchestration.steps import STEPS
    from kgqa_dagster.store import Table
    from kgqa_dagster.store.clean import clean

    pipeline = Pipeline.of(load_project(root))

    def wanted(table: Table) -> bool:
        try:
            return table.asset not in STEPS or table.partition in pipeline.partitions(STEPS[table.asset])
        except KgqaError:  # its section is gone from kgqa.yaml
            return False

    cleaned = clean(pipeline.store, wanted, keep_hours * 3600)
    say(f"Freed {decimal(sum(cleaned.freed))} in {len(cleaned.freed):,} files.")
    if cleaned.too_recent:
        say(f"Kept {decimal(sum(cleaned.too_recent))} of recent versions. --keep-hours sets how long they stay.")
    if cleaned.busy:
        say(f"Left alone, because a run is using them: {', '.join(cleaned.busy)}.")
