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

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", err: bool = False) -> None:
    click.echo(_CONTROL.sub("", text), err=err)


def say_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def say_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Integers get thousands separators and stand to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for i, heading in enumerate(headings):
        numeric = any(type(row[i]) is int for row in rows)
        table.add_column(Text(heading), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        cells = (f"{cell:,}" if type(cell) is int else "" if cell is None else str(cell) for cell in row)
        table.add_row(*(Text(_CONTROL.sub("", cell)) for cell in cells))
    Console(width=None if sys.stdout.isatty() else 140).print(table)


def command(words: str, root: Path) -> str:
    """A kgqa command for this project as the user would have to type it."""
    program = Path(sys.executable).with_name("kgqa")
    near = program.relative_to(Path.cwd()) if program.is_relative_to(Path.cwd()) else program
    where = "" if root.resolve() == Path.cwd() else f" --project {shlex.quote(str(root))}"
    return f"{'kgqa' if shutil.which('kgqa') else shlex.quote(str(near))} {words}{where}"
