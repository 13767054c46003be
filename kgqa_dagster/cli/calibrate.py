"""`kgqa calibrate`."""

from pathlib import Path

import click

from kgqa_dagster.cli.options import json_option, project_option
from kgqa_dagster.cli.output import say, say_json, say_table


@click.command()
@click.argument("archive", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@project_option
@click.option("--model", metavar="NAME", help="A model in kgqa.yaml. Default: the writer.")
@click.option("--sentences", type=click.IntRange(1), default=150, show_default=True, help="How many to sample.")
@click.option("--seed", type=int, default=0, show_default=True)
@json_option
def calibrate(archive: Path, root: Path, model: str | None, sentences: int, seed: int, as_json: bool) -> None:
    """Measure the classify prompt against people's labels in CIViCmine's training.tar.gz."""
    from kgqa_dagster.benchmark import calibration
    from kgqa_dagster.config import load_project
    from kgqa_dagster.llm.caller import Caller

    caller = Caller(load_project(root), "calibrate", report=lambda progress: say(progress, err=True))
    result = calibration.calibrate(caller, archive, model, sentences, seed)
    if as_json:
        return say_json(result)
    say_table(
        ["people's label", "n", "F1", "the model said"],
        [
            (
                one["class"],
                one["n"],
                f"{one['f1']:.2f}",
                ", ".join(f"{n} {name}" for name, n in one["called"].most_common()),
            )
            for one in result["classes"]
        ],
    )
    say(
        "\nMacro-F1 {macro_f1:.3f} on {n} sentences ({unscored} unscored). "
        "Always answering {majority_class} gets {majority_macro_f1:.3f}.".format(**result)
    )
