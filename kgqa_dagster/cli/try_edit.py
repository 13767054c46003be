"""`kgqa try`."""

from pathlib import Path
from typing import Any

import click

from kgqa_dagster.cli.options import project_option
from kgqa_dagster.cli.output import command, say, say_table


@click.command("try")
@click.argument("prompt")
@click.option("-n", "--rows", type=click.IntRange(1, 200), default=5, show_default=True, help="How many rows to try.")
@project_option
def try_edit(prompt: str, rows: int, root: Path) -> None:
    """Run an edited prompt on a few rows, and show old and new side by side.

    No table changes, and the next run reuses the new replies.
    """
    from kgqa_dagster.config import load_project
    from kgqa_dagster.orchestration import try_edit as trying
    from kgqa_dagster.orchestration.pipeline import Pipeline

    tried = trying.try_edit(Pipeline.of(load_project(root)), Path(prompt).stem, rows)
    lines = []
    for one in tried:
        about = str(next(iter(one.variables.values()), "")).splitlines() or [""]
        lines.append((about[0][:160], _shown(one.old), "(the same)" if one.new == one.old else _shown(one.new)))
    say_table(["row", "old", "new"], lines)
    say(f"\n{sum(one.new != one.old for one in tried)} of {len(tried)} changed. Next: {command('plan', root)}")


def _shown(reply: Any) -> str:
    return "".join(f"{name}: {value}\n" for name, value in vars(reply).items() if value != "")
