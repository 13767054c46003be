"""`kgqa export`."""

from pathlib import Path

import click

from kgqa_dagster.cli.options import json_option, project_option
from kgqa_dagster.cli.output import command, say, say_json
from kgqa_dagster.errors import KgqaError


@click.command()
@project_option
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Default: exports/.")
@click.option("--test-share", type=click.FloatRange(0, 1), default=0.2, show_default=True, help="Of all pairs.")
@click.option("--allow-stale", is_flag=True, help="Export stale or incomplete tables, and say so on the card.")
@json_option
def export(root: Path, out: Path | None, test_share: float, allow_stale: bool, as_json: bool) -> None:
    """Write the dataset as JSON Lines, Parquet, a Hugging Face folder, chat files and Inspect samples."""
    import polars as pl

    from kgqa_dagster.benchmark.items import mcq_items
    from kgqa_dagster.config import load_project
    from kgqa_dagster.orchestration import planner
    from kgqa_dagster.orchestration.pipeline import Pipeline
    from kgqa_dagster.orchestration.steps import with_upstream
    from kgqa_dagster.publish.export.dataset import assemble
    from kgqa_dagster.publish.export.formats import write_export
    from kgqa_dagster.stages.grade_qa import grades
    from kgqa_dagster.stages.select import qa_dataset

    pipeline = Pipeline.of(load_project(root))
    last = mcq_items if pipeline.project.benchmark and pipeline.current(mcq_items) else qa_dataset
    steps = with_upstream([last.name])
    stale = [f"{' '.join(place).strip()}: {reason}" for place, reason in planner.stale(pipeline, steps).items()]
    if stale and not allow_stale:
        raise KgqaError(
            f"{len(stale)} tables are not up to date ({stale[0]}). Run {command(f'run --select {last.name}', root)} "
            "first, or pass --allow-stale to export them as they are."
        )
    dataset = assemble(
        pipeline.project,
        pipeline.read(qa_dataset),
        pipeline.read(grades),
        pipeline.read(mcq_items) if last is mcq_items else pl.DataFrame(schema=mcq_items.schema),
        tables=[table for step in steps for table in pipeline.current(step)],
        test_share=test_share,
        stale=stale,
    )
    folder, about = write_export(dataset, out or root / "exports"), dataset.about
    if stale:
        say(f"Warning: {len(stale)} tables are not up to date ({stale[0]}). The card says so.", err=True)
    if abs(about["splits"].get("test", 0) / dataset.rows.height - test_share) > 0.05:
        say("The test set is off its share, because pairs on one edge or abstract must stay together.", err=True)
    if count := about["near_duplicates_removed"]:
        say(f"Left out {count:,} near-duplicates of pairs in other relations.", err=True)
    if count := about["between_splits_removed"]:
        say(f"Left out {count:,} pairs that would tie train to test. --test-share 0 keeps them.", err=True)
    if as_json:
        say_json({"folder": str(folder)} | about)
    else:
        counts = " and ".join(f"{count:,} {split}" for split, count in about["splits"].items())
        say(f"Wrote {counts} pairs, {about['multiple_choice']:,} of them with options, to {folder}")
