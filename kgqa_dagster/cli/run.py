"""`kgqa run`."""

from pathlib import Path
from typing import Any

import click

from kgqa_dagster.cli.options import project_option, relation_option, select_option
from kgqa_dagster.cli.output import command, say
from kgqa_dagster.errors import KgqaError


@click.command()
@project_option
@select_option
@relation_option
def run(root: Path, select: tuple[str, ...], relations: tuple[str, ...]) -> None:
    """Bring assets up to date, paying only for calls that the ledger lacks."""
    from kgqa_dagster.cli.results import show_results
    from kgqa_dagster.config import load_project
    from kgqa_dagster.orchestration import planner
    from kgqa_dagster.orchestration.pipeline import Pipeline

    pipeline = Pipeline.of(load_project(root))
    steps = pipeline.select(select)
    errors: list[str] = []
    if stale := planner.stale(pipeline, steps, relations):
        planner.check_prices(pipeline, stale)
        say(f"Bringing {len(stale)} tables up to date.", err=True)
        from kgqa_dagster.orchestration import runner

        errors = runner.run(pipeline, stale, show_progress)
    else:
        say("Everything is up to date: no model calls.", err=True)
        pipeline.publish()
    if over_budget := [error for error in errors if error.startswith("The budget is reached")]:
        needed = sum(step.cost_usd for step in planner.plan(pipeline, steps, relations))
        raise KgqaError(f"{over_budget[0]}\nFinishing the whole run needs about ${needed:,.4f} more.")
    if errors:
        raise KgqaError("\n".join(dict.fromkeys(errors)))
    show_results(pipeline, steps, relations)
    if left := stale and planner.stale(pipeline, steps, relations):
        (asset, relation), reason = next(iter(left.items()))
        raise KgqaError(f"{asset} {relation} is not up to date ({reason}). Run again to retry: {command('run', root)}")
    say(f"\nNext: {command('ui', root)}")


def show_progress(asset: str, partition: str, news: Any) -> None:
    if not isinstance(news, str):
        calls = f", {news.stats['calls']:,.0f} calls" if news.stats.get("requests") else ""
        news = "\n    ".join([f"{news.rows:,} rows{calls}", *news.notes])
    say(f"  {asset}{f' [{partition}]' if partition else ''}: {news}", err=True)
