"""`kgqa report`."""

from pathlib import Path

import click

from kgqa_dagster.cli.options import project_option
from kgqa_dagster.cli.output import command, say
from kgqa_dagster.errors import KgqaError


@click.command()
@project_option
@click.option("--no-open", is_flag=True, help="Only print the page's path.")
def report(root: Path, no_open: bool) -> None:
    """Open the report in a browser, after remaking it if it is out of date. This calls no model."""
    import webbrowser

    from kgqa_dagster.config import load_project
    from kgqa_dagster.orchestration import planner
    from kgqa_dagster.orchestration.pipeline import Pipeline
    from kgqa_dagster.orchestration.steps import STEPS, with_upstream
    from kgqa_dagster.publish.steps import report_path

    pipeline, step = Pipeline.of(load_project(root)), STEPS["report"]
    path, stale = report_path(pipeline.store), planner.stale(pipeline, with_upstream([step.name]))
    if len(stale) > 1:
        place, reason = next(iter(stale.items()))
        problem = f"{' '.join(place).strip()} is not up to date ({reason}). To update it: {command('run', root)}"
        if not path.exists():
            raise KgqaError(f"There is no report yet: {problem}")
        say(f"This is the report of an earlier run: {problem}", err=True)
    elif stale:
        with pipeline.store.lock(step.name, ""):
            pipeline.store.point_at(pipeline.refresh(step, "", pipeline.stored_inputs(step, ""), say))
        pipeline.publish()
    say(str(path))
    if not no_open:
        webbrowser.open(path.as_uri())
