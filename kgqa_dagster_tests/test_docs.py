"""The docs describe today's program."""

import re
import runpy
from typing import get_args

from pydantic import BaseModel

from kgqa_dagster.config import PACKAGE, Project

DOCS = PACKAGE.parent / "docs"
PAGES = [PACKAGE.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def test_the_generated_references_are_current():
    for name, text in runpy.run_path(DOCS / "generate.py")["pages"]().items():
        assert (DOCS / name).read_text() == text, "Run `python docs/generate.py`."


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def keys(kind):
    """The names of the settings in a section and all below it."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {key for name, field in kind.model_fields.items() for key in {name} | keys(field.annotation)}
    return {key for inner in get_args(kind) for key in keys(inner)}


def test_every_setting_is_in_the_reference():
    words = set(re.findall(r"\w+", (DOCS / "config.md").read_text()))
    assert keys(Project) - words == {"root"}
