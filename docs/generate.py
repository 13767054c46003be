"""Writes the CLI and table references from the program: `python docs/generate.py`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click
import polars as pl

from kgqa_dagster.cli import main
from kgqa_dagster.orchestration.steps import STEPS

CLI = """# Commands

Made from `--help` by `docs/generate.py`. A command exits with 0 on success, 1 on a fault that it names, and 2 on wrong
arguments.
"""
TABLES = """# Tables

Made from the assets by `docs/generate.py`. `data/kgqa.duckdb` shows each asset under its name, over all partitions;
[storage.md](storage.md) says how to open it. Key columns are in bold, and a column without a type is text.

Two more tables are always there:

- `dropped` (`relation, asset, id, reason, detail`): every row that a step let go.
- `spending` (`asset, relation, prompt, prompt_version, model, calls, lost_calls, input_tokens, output_tokens,
  cost_usd`): all that the project has paid for.
"""


def commands(parent: click.Context) -> Iterator[str]:
    group = parent.command
    assert isinstance(group, click.Group)
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command
        context = click.Context(command, parent, name, terminal_width=110, help_option_names=[])
        if isinstance(command, click.Group):
            yield from commands(context)
        else:
            yield f"## {context.command_path}\n\n```\n{context.get_help()}\n```\n"


def kind(dtype: object) -> str:
    if isinstance(dtype, pl.List):
        return f"list of {kind(dtype.inner) or 'text'}"
    if isinstance(dtype, pl.Struct):
        return ", ".join(field.name for field in dtype.fields)
    return "" if dtype == pl.String else str(dtype).lower().rstrip("0123456789")


def tables() -> Iterator[str]:
    for group, steps in groupby(STEPS.values(), lambda step: step.group):
        yield f"## Group `{group}`\n"
        for step in steps:
            names = (f"**`{name}`**" if name in step.key else f"`{name}`" for name in step.schema)
            kinds = (f" ({text})" if (text := kind(dtype)) else "" for dtype in step.schema.values())
            prompts = ", ".join(dict.fromkeys(f"`{task.name}` ({task.role})" for task in step.tasks))
            yield f"### `{step.name}`\n\n{step.description}{f' Prompts: {prompts}.' if prompts else ''}\n"
            yield ", ".join(map(str.__add__, names, kinds)) + "\n"


def pages() -> dict[str, str]:
    return {
        "cli.md": "\n".join([CLI, *commands(click.Context(main, info_name="kgqa"))]),
        "tables.md": "\n".join([TABLES, *tables()]),
    }


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
