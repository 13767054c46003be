"""The abstracts chosen for a relation's edges, kept in `state/` so that new literature evicts no paid-for pair."""

import json
from pathlib import Path
from urllib.parse import quote

import polars as pl

from kgqa_dagster.config import Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import write_text
from kgqa_dagster.ids import digest

FORMAT = 1
PICK = {"edge_id": pl.String, "pmid": pl.String, "current": pl.Boolean}


def read_picks(project: Project, relation: str) -> pl.DataFrame:
    """In order of priority: those in use, then earlier ones, which come back when there is room again."""
    path = _path(project, relation)
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise KgqaError(f"{path} was written by a later release. Upgrade kgqa-dagster.")
        return pl.DataFrame(stored["picks"], PICK, orient="row")
    except FileNotFoundError:
        return pl.DataFrame(schema=PICK)
    except (ValueError, KeyError, TypeError, pl.exceptions.PolarsError):
        raise KgqaError(f"{path} is damaged. Restore it, or delete it to choose the abstracts afresh.") from None


def write_picks(project: Project, relation: str, chosen: pl.DataFrame, earlier: pl.DataFrame) -> None:
    both = [
        rows.select("edge_id", "pmid", current=now) for rows, now in ((chosen, True), (earlier, False)) if len(rows)
    ]
    picks = pl.concat([earlier.clear(), *both]).unique(["edge_id", "pmid"], keep="first", maintain_order=True)
    write_text(_path(project, relation), json.dumps({"format": FORMAT, "picks": picks.rows()}))


def _path(project: Project, relation: str) -> Path:
    name = relation.lower()
    return project.state / "picks" / f"{quote(name, safe='')[:100]}-{digest(name, length=6)}.json"
