"""Writes the questionnaire."""

from pathlib import Path
from typing import Any, get_args

import polars as pl

from kgqa_dagster.benchmark.spread import spread
from kgqa_dagster.config import Project
from kgqa_dagster.config.dataset import Grade
from kgqa_dagster.files import replacing
from kgqa_dagster.ids import shuffled
from kgqa_dagster.publish.review.critic import critic_accepts
from kgqa_dagster.stages.reviews import stored_reviews
from kgqa_dagster.step import Row

ID_PREFIX = "qa-"  # Excel would take a bare id such as 12345678901234e5 for a number
VERDICTS = ["accept", "reject", "unsure"]
SHOWN = {"id": 21, "edge": 24, "question": 44, "answer": 44, "evidence": 64, "pmids": 12}
TO_FILL = {"verdict": 11, "grade": 14, "comment": 34, "reviewer": 16}
"""Headings and widths."""
INSTRUCTIONS = (
    "Type your name once under 'reviewer'. For each pair choose a verdict: accept if the evidence supports the answer "
    "and the question is a fair one, reject if not. A grade and a comment are optional. You may leave rows empty."
)


def sample(project: Project, grades: pl.DataFrame, size: int) -> list[Row]:
    """Unrated pairs, spread over relations and the critic's two verdicts, in an order that shows neither."""
    rated = [qa_id for ratings in stored_reviews(project).values() for qa_id in ratings]
    fresh = grades.filter(~pl.col("qa_id").is_in(rated)).with_columns(accepted=critic_accepts(project))
    rows = {row["qa_id"]: row for row in spread(fresh, ["relation", "accepted"], "qa_id", size).to_dicts()}
    return [rows[qa_id] for qa_id in shuffled(rows, "review")]


def write_sheet(path: Path, rows: list[Row]) -> None:
    from xlsxwriter import Workbook

    headings = [*SHOWN, *TO_FILL]
    with replacing(path) as draft, Workbook(draft) as book:
        sheet = book.add_worksheet("Review")

        def style(**options: Any) -> Any:
            return book.add_format(
                {"text_wrap": True, "valign": "top", "bottom": 1, "border_color": "#D9DEE3"} | options
            )

        shown, to_fill = style(quote_prefix=True), style(num_format="@", bg_color="#FFF9E3")
        for column, width in enumerate((SHOWN | TO_FILL).values()):
            sheet.set_column(column, column, width)
        sheet.merge_range(0, 0, 0, len(SHOWN) - 1, INSTRUCTIONS, style(italic=True))
        sheet.set_row(0, 34)
        sheet.write_row(1, 0, headings, style(bold=True, font_color="white", bg_color="#17494D"))
        sheet.freeze_panes(2, 0)
        for line, row in enumerate(rows, 2):
            for column, text in enumerate(_cells(row)):
                sheet.write_string(line, column, _inert(text), shown)
            for column in range(len(SHOWN), len(headings)):
                sheet.write_blank(line, column, None, to_fill)
        for heading, choices in (("verdict", VERDICTS), ("grade", list(get_args(Grade)))):
            column = headings.index(heading)
            sheet.data_validation(2, column, len(rows) + 1, column, {"validate": "list", "source": choices})


def _cells(row: Row) -> list[str]:
    return [
        ID_PREFIX + row["qa_id"],
        f"{row['x_name']} and {row['y_name']} ({row['relation']})",
        row["question"],
        row["answer"],
        "\n".join(sentence["text"] for sentence in row["evidence"]),
        "\n".join(dict.fromkeys(sentence["pmid"] for sentence in row["evidence"])),
    ]


def _inert(text: str) -> str:
    """A leading space keeps the cell text even when the sheet is saved as CSV and opened again."""
    return f" {text}" if text.startswith(tuple("=+-@\t\r")) else text
