"""What people said about pairs: one file per reviewer, in `state/reviews/`."""

import json
from pathlib import Path
from typing import Any

from kgqa_dagster.config import Project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import lock, write_text
from kgqa_dagster.ids import digest

FORMAT = 1
Ratings = dict[str, dict[str, Any]]
"""By `qa_id`. A rating's `verdict` is accept, reject or unsure."""


def review_files(project: Project) -> list[Path]:
    return sorted((project.state / "reviews").glob("reviewer-*.json"))


def stored_reviews(project: Project) -> dict[str, Ratings]:
    """Ratings by reviewer."""
    return dict(map(_read, review_files(project)))


def rejected_ids(project: Project) -> set[str]:
    """The pairs that any reviewer rejected."""
    everyone = stored_reviews(project).values()
    return {qa_id for ratings in everyone for qa_id, rating in ratings.items() if rating["verdict"] == "reject"}


def save_ratings(project: Project, reviewer: str, ratings: Ratings) -> None:
    """Add to a reviewer's ratings. A new rating of a pair replaces that reviewer's earlier one."""
    path = project.state / "reviews" / f"reviewer-{digest(reviewer.casefold())}.json"
    with lock(path.with_name("reviews.lock")):
        reviewer, earlier = _read(path) if path.exists() else (reviewer, {})
        review = {"format": FORMAT, "reviewer": reviewer, "ratings": earlier | ratings}
        write_text(path, json.dumps(review, indent=1, sort_keys=True, ensure_ascii=False))


def _read(path: Path) -> tuple[str, Ratings]:
    try:
        review = json.loads(path.read_bytes())
        if review["format"] > FORMAT:
            raise KgqaError(f"{path} was written by a later release. Upgrade kgqa-dagster.")
        return review["reviewer"], review["ratings"]
    except (ValueError, KeyError, TypeError) as error:
        raise KgqaError(f"{path} is damaged. Restore it, or delete it and import that review again.") from error
