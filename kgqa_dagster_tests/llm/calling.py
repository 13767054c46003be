"""Calls models through the real client and ledger, without the pipeline around them."""

import time

from kgqa_dagster.llm.caller import Caller
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.llm.spending import spending_table


class Echo(Reply):
    said: str


ECHO = Task("echo", Echo, "writer", {"text": "Hello"})


def ask(folder, rows):
    """`rows` is a count or the texts."""
    (folder.root / "prompts").mkdir(exist_ok=True)
    (folder.root / "prompts/echo.md").write_text("{{ text }}")
    texts = [f"row {i}" for i in range(rows)] if isinstance(rows, int) else rows
    return Caller(folder.project, "test").ask(ECHO, [{"text": text} for text in texts])


def set_model(folder, **settings):
    folder.configure(models={"main": settings})


def spent(folder, column="cost_usd"):
    return spending_table(folder.project)[column].sum()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
