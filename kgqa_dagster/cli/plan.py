"""`kgqa plan`."""

from pathlib import Path

import click

from kgqa_dagster.cli.options import json_option, project_option, relation_option, select_option
from kgqa_dagster.cli.output import say, say_json, say_table


@click.command()
@project_option
@select_option
@relation_option
@json_option
def plan(root: Path, select: tuple[str, ...], relations: tuple[str, ...], as_json: bool) -> None:
    """Show what `run` would do and cost, without spending anything."""
    from kgqa_dagster.config import load_project
    from kgqa_dagster.llm.spending import spending_table
    from kgqa_dagster.orchestration import planner
    from kgqa_dagster.orchestration.pipeline import Pipeline

    project = load_project(root)
    pipeline = Pipeline.of(project)
    steps = planner.plan(pipeline, pipeline.select(select), relations)
    calls, cost = sum(step.calls for step in steps), sum(step.cost_usd for step in steps)
    left = project.budget_usd - float(spending_table(project)["cost_usd"].sum())
    if as_json:
        return say_json({"calls": calls, "cost_usd": cost, "budget_left_usd": left, "steps": [*map(vars, steps)]})
    if not steps:
        return say("Everything is up to date.")
    rows = [
        (s.asset, s.relation, s.reason, s.calls if s.exact else f"~{s.calls:,}", s.input_tokens + s.output_tokens)
        for s in steps
    ]
    priced = [(*row, f"${step.cost_usd:,.4f}") for row, step in zip(rows, steps, strict=True)]
    say_table(["asset", "relation", "why", "calls", "tokens", "cost"], priced)
    for step in steps:
        for note in step.notes:
            say(f"{step.asset} {step.relation}: {note}")
    about = "" if all(step.exact for step in steps) else "about "
    say(f"\nIn all: {about}{calls:,} calls and about ${cost:,.4f}. ${left:,.4f} of the budget is left.")
    if searches := sum(step.searches for step in steps):
        minutes = sum(step.search_seconds for step in steps) / 60
        say(f"PubMed: at most {searches:,} searches, which take about {minutes:,.1f} minutes at its rate limit.")
    if about:
        say("~ marks an estimate: those steps' inputs do not exist yet.")
