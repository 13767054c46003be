"""Reads filled-in questionnaires."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from kgqa_dagster.config import Project
from kgqa_dagster.config.dataset import Grade
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.publish.review.sheet import ID_PREFIX, VERDICTS
from kgqa_dagster.stages.reviews import Ratings, save_ratings, stored_reviews
from kgqa_dagster.step import Row
from kgqa_dagster.tables import read_table

MAX_BYTES = 100_000_000
SPELLINGS = {
    **{verdict: verdict for verdict in VERDICTS},
    **dict.fromkeys(["accepted", "yes", "y"], "accept"),
    **dict.fromkeys(["rejected", "no", "n"], "reject"),
    **dict.fromkeys(["not sure", "maybe", "?"], "unsure"),
}


def import_sheets(project: Project, paths: Sequence[Path], reviewer: str | None = None) -> dict[str, Ratings]:
    """Store the sheets' ratings and return them by reviewer. If any sheet has a fault, nothing is stored."""
    stored = {name.casefold(): ratings for name, ratings in stored_reviews(project).items()}
    spelled: dict[str, str] = {}
    found: dict[str, Ratings] = defaultdict(dict)
    for path in paths:
        for row in _rated_rows(path, reviewer):
            name = " ".join((row["reviewer"] or path.stem).split())
            name = spelled.setdefault(name.casefold(), name)
            qa_id, rating = _rating(path, row)
            if found[name].setdefault(qa_id, rating) != rating:
                raise KgqaError(
                    f"{path}: {row['id']} has two different ratings by `{name}`. "
                    "If they come from two people, type each one's name in the `reviewer` column."
                )
            if not row["reviewer"] and stored.get(name.casefold(), {}).get(qa_id, rating) != rating:
                raise KgqaError(
                    f"{path} names no reviewer, and would replace ratings from an earlier file called `{name}`. "
                    "Say whose they are with --reviewer NAME: the same name to replace them, or another to add to them."
                )
    for name, ratings in found.items():
        save_ratings(project, name, ratings)
    return found


def _rated_rows(path: Path, reviewer: str | None) -> list[Row]:
    """A name that is typed once stands for the whole sheet."""
    if path.stat().st_size > MAX_BYTES:
        raise KgqaError(f"{path} is larger than {MAX_BYTES:,} bytes.")
    rows = read_table(path, ["id", "verdict"], ["grade", "comment", "reviewer"]).to_dicts()
    rated = [row for row in rows if row["verdict"] or row["grade"] or (row["id"] and row["comment"])]
    rated = [row for row in rated if (row["id"] or "").lower() != "id"]  # the header of a sheet pasted under another
    if not rated:
        raise KgqaError(f"{path} has no verdicts. Fill in the `verdict` column, save, and import it again.")
    names = {row["reviewer"].casefold(): row["reviewer"] for row in reversed(rows) if row["reviewer"]}
    if len(names) <= 1:
        return [row | {"reviewer": (reviewer or "").strip() or next(iter(names.values()), None)} for row in rated]
    if reviewer or not all(row["reviewer"] for row in rated):
        raise KgqaError(f"{path} names several reviewers. Give every rated row a name, and leave out --reviewer.")
    return rated


def _rating(path: Path, row: Row) -> tuple[str, Row]:
    qa_id = (row["id"] or "").lower().removeprefix(ID_PREFIX)
    if not re.fullmatch("[0-9a-f]{16}", qa_id):
        raise KgqaError(f"{path}: a rated row has the id `{row['id'] or ''}`. Copy its id back from the blank sheet.")
    verdict, grade = (" ".join((row[name] or "").lower().replace("-", " ").split()) for name in ("verdict", "grade"))
    if grade and grade not in get_args(Grade):
        raise KgqaError(f"{path}, {row['id']}: the grade `{row['grade']}` is none of {', '.join(get_args(Grade))}.")
    if (verdict or grade) and verdict not in SPELLINGS:
        raise KgqaError(f"{path}, {row['id']}: the verdict `{row['verdict'] or ''}` is none of {', '.join(VERDICTS)}.")
    return qa_id, {"verdict": SPELLINGS[verdict or "unsure"], "grade": grade or None, "comment": row["comment"]}
