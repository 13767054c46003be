"""What the UI shows of a table. Users' and models' text goes in table cells and code blocks, where it stays text."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from kgqa_dagster.llm.prompts import Prompt
from kgqa_dagster.store import Table

PREVIEW_ROWS = 3
CELL_CHARACTERS = 240


def describe(table: Table, funnel: Sequence[Table]) -> dict[str, Any]:
    """`funnel` is the tables that led to this one."""
    shown: dict[str, Any] = {
        "dagster/partition_row_count" if table.partition else "dagster/row_count": table.rows,
        "preview": _block(_preview(table)),
        "funnel": " → ".join(f"{one.asset} {one.rows:,}" for one in (*funnel, table)),
        "dropped": sum(table.drops.values()),
        "complete": table.complete,
    }
    if table.drops:
        shown["drop_reasons"] = "; ".join(f"{reason}: {rows:,}" for reason, rows in table.drops.items())
    if table.notes:
        shown["notes"] = dg.MetadataValue.text("\n".join(table.notes))
    if table.prompts:
        counts = ("calls", "ledger_hits", "input_tokens", "output_tokens")
        shown |= {name: int(table.stats.get(name, 0)) for name in counts}
        shown["cost_usd"] = float(table.stats.get("cost_usd", 0))
    for name, text in table.prompts.items():
        shown[f"prompt {name}"] = _block(text)
        shown[f"prompt {name} version"] = Prompt(Path(name), text).version
    if (page := table.root / f"{table.asset}.html").exists():
        shown["page"] = dg.MetadataValue.path(page)
    return shown


def grid(rows: Sequence[Mapping[str, Any]]) -> dg.MetadataValue:
    if not rows:
        return dg.MetadataValue.text("none")
    columns = dg.TableSchema([dg.TableColumn(name) for name in rows[0]])
    records = [dg.TableRecord({name: _cell(value) for name, value in row.items()}) for row in rows]
    return dg.MetadataValue.table(records, columns)


def _preview(table: Table) -> str:
    """Text rather than a `grid`: Dagster serializes each cell of those several times for every check."""
    rows = table.scan().head(PREVIEW_ROWS).collect().to_dicts()
    width = max(map(len, rows[0])) if rows else 0
    records = ("\n".join(f"{name:{width}}  {_cell(value)}" for name, value in row.items()) for row in rows)
    return "\n\n".join(records) or "No rows."


def _block(text: str) -> dg.MetadataValue:
    return dg.MetadataValue.md("\n".join(f"    {line}" for line in text.splitlines()))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    text = (
        "" if value is None else value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
    )
    return text if len(text) <= CELL_CHARACTERS else text[: CELL_CHARACTERS - 1] + "…"
