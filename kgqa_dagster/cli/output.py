"""Printing to the terminal. Users' and models' text is never read as markup or control codes."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

MAX_WRAPPED_ROWS = 100
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", err: bool = False) -> None:
    click.echo(_CONTROL.sub("", text), err=err)


def say_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def say_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Integers get thousands separators and stand to the right. A long table is not wrapped, which would be slow."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    numeric = [any(type(row[i]) is int for row in rows) for i in range(len(headings))]
    lines = [[*map(_shown, row)] for row in rows]
    if len(lines) > MAX_WRAPPED_ROWS and not any("\n" in cell for line in lines for cell in line):
        widths = [min(max(map(len, column)), 70) for column in zip(headings, *lines, strict=True)]
        form = "   ".join(f"{{:{'>' * right}{width}}}" for right, width in zip(numeric, widths, strict=True))
        return say("\n".join(form.format(*line).rstrip() for line in [headings, *lines]))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading, right in zip(headings, numeric, strict=True):
        table.add_column(Text(heading), justify="right" if right else "left", overflow="fold")
    for line in lines:
        table.add_row(*map(Text, line))
    Console(width=None if sys.stdout.isatty() else 140).print(table)


def _shown(cell: Any) -> str:
    return f"{cell:,}" if type(cell) is int else "" if cell is None else _CONTROL.sub("", str(cell))


def command(words: str, root: Path) -> str:
    """A kgqa command for this project as the user would have to type it."""
    program = Path(sys.executable).with_name("kgqa")
    near = program.relative_to(Path.cwd()) if program.is_relative_to(Path.cwd()) else program
    where = "" if root.resolve() == Path.cwd() else f" --project {shlex.quote(str(root))}"
    return f"{'kgqa' if shutil.which('kgqa') else shlex.quote(str(near))} {words}{where}"
