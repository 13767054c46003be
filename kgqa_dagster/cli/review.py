"""`kgqa review`."""

from pathlib import Path
from typing import Any

import click

from kgqa_dagster.cli.options import json_option, project_option
from kgqa_dagster.cli.output import command, say, say_json, say_table
from kgqa_dagster.errors import KgqaError


@click.group()
def review() -> None:
    """Have experts rate a blind sample of pairs."""


@review.command("export")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@project_option
@click.option("--size", type=click.IntRange(1, 100_000), default=100, show_default=True, help="The number of pairs.")
def export_sheet(file: Path | None, root: Path, size: int) -> None:
    """Write a spreadsheet of pairs that nobody has rated yet, by default under exports/."""
    from kgqa_dagster.config import load_project
    from kgqa_dagster.ids import digest
    from kgqa_dagster.orchestration.pipeline import Pipeline
    from kgqa_dagster.publish.review.sheet import sample, write_sheet
    from kgqa_dagster.stages.grade_qa import grades

    project = load_project(root)
    if not (rows := sample(project, Pipeline.of(project).read(grades), size)):
        raise KgqaError(f"There are no graded pairs left to review. To make some: {command('run', root)}")
    file = file or root / "exports" / f"review-{digest([row['qa_id'] for row in rows], length=8)}.xlsx"
    if file.suffix.lower() != ".xlsx":
        raise KgqaError(f"{file}: the sheet is an Excel workbook, so its name must end in .xlsx.")
    if file.exists():
        raise KgqaError(f"{file} exists, and may hold someone's ratings. Use it, or give another name.")
    write_sheet(file, rows)
    say(f"Wrote {len(rows):,} pairs to {file}")
    say(f"Give each reviewer a copy. Then: {command('review import FILE...', root)}")


@review.command("import")
@click.argument("files", type=click.Path(exists=True, dir_okay=False, path_type=Path), nargs=-1, required=True)
@project_option
@click.option("--reviewer", metavar="NAME", help="Whose ratings they are. Default: the sheet's, or its file name.")
@json_option
def import_(files: tuple[Path, ...], root: Path, reviewer: str | None, as_json: bool) -> None:
    """Store the ratings in filled-in sheets, and report agreement."""
    from kgqa_dagster.config import load_project
    from kgqa_dagster.orchestration.pipeline import Pipeline
    from kgqa_dagster.publish.review.agreement import agreement
    from kgqa_dagster.publish.review.returns import import_sheets
    from kgqa_dagster.stages.grade_qa import grades

    project = load_project(root)
    graded = Pipeline.of(project).read(grades)
    for name, ratings in import_sheets(project, files, reviewer).items():
        unknown = len(ratings.keys() - set(graded["qa_id"]))
        note = f" {unknown:,} are of pairs that the project does not hold now; they apply if those return."
        say(f"{name}: {len(ratings):,} ratings stored.{note if unknown else ''}", err=True)
    found = agreement(project, graded)
    if as_json:
        say_json(found)
    else:
        _show(found)
        say(f"\nTo take rejected pairs out of the tables and the report: {command('run', root)}")


def _show(found: dict[str, Any]) -> None:
    def number(value: float | None, form: str = "z.2f") -> str:
        return "n/a" if value is None else format(value, form)

    rows = [
        (one["a"], one["b"], one["n"], number(one["same"], ".0%"), number(one["kappa"]), number(one["grade_kappa"]))
        for one in found["comparisons"]
    ]
    say()
    say_table(["reviewer", "compared with", "pairs", "same verdict", "kappa", "kappa of grades"], rows)
    say(
        "\n{rejected:,} of {rated:,} rated pairs were rejected, among them {critic_accepted_rejected:,} "
        "of the {critic_accepted:,} that the critic accepted.".format(**found)
    )
    if found["reviewers"] > 1:
        say(f"Krippendorff's alpha among the {found['reviewers']} reviewers: {number(found['alpha'])}")
