"""`kgqa relations`."""

import json
from pathlib import Path

import click

from kgqa_dagster.cli.options import json_option, project_option
from kgqa_dagster.cli.output import say, say_json, say_table
from kgqa_dagster.cli.run import show_progress
from kgqa_dagster.errors import KgqaError


@click.command()
@project_option
@click.option("--suggest", is_flag=True, help="Ask the writer model which relations bear on biomarkers: one call.")
@json_option
def relations(root: Path, suggest: bool, as_json: bool) -> None:
    """List the graph's relations with their numbers of edges."""
    from kgqa_dagster.config import load_project, need
    from kgqa_dagster.graph.primekg import primekg, relation_counts
    from kgqa_dagster.graph.suggest import suggest_relations
    from kgqa_dagster.orchestration import planner
    from kgqa_dagster.orchestration.pipeline import Pipeline

    project = load_project(root)
    pipeline = Pipeline.of(project)
    if stale := planner.stale(pipeline, [primekg]):
        from kgqa_dagster.orchestration import runner

        if errors := runner.run(pipeline, stale, show_progress):
            raise KgqaError("\n".join(errors))
    counts = relation_counts(pipeline.current(primekg)[0])
    chosen = {relation.lower() for relation in need(project.graph, "graph").relations}
    rows: list[dict] = [row | {"chosen": row["relation"] in chosen} for row in counts.to_dicts()]
    if suggest:
        reasons = suggest_relations(project, counts)
        rows = [row | {"suggested": reasons.get(row["relation"])} for row in rows]
        pipeline.publish()  # for the spending table
    if as_json:
        return say_json(rows)
    say_table(
        ["relation", "edges", "chosen", "joins", "labels"],
        [(r["relation"], r["edges"], "yes" * r["chosen"], ", ".join(r["types"]), ", ".join(r["labels"])) for r in rows],
    )
    if suggest and not reasons:
        say("\nThe model proposed none of them.")
    elif suggest:
        say("\nThe model proposes:\n" + "\n".join(f"  {name}: {reason}" for name, reason in reasons.items()))
        say(f"\nIf you agree, write this under `graph` in kgqa.yaml:\n  relations: {json.dumps(list(reasons))}")
