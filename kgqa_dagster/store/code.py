"""The revision of the code behind a table, for its fingerprint."""

import re
from functools import cache
from pathlib import Path

from kgqa_dagster.config import PACKAGE
from kgqa_dagster.ids import digest

_IMPORT = re.compile(r"^\s*from (kgqa_dagster[\w.]*) import ([\w, ]*)", re.MULTILINE)


@cache
def revision(module: str) -> str:
    """A hash of a module's source and of all that it imports from this package."""
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources and (source := _source(name)):
            sources[name] = source
            for parent, names in _IMPORT.findall(source):
                waiting += [parent, *(f"{parent}.{child.strip()}" for child in names.split(","))]
    return digest(sources)


@cache
def _source(module: str) -> str:
    path = PACKAGE.parent / Path(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return file.read_text(encoding="utf-8") if file.is_file() else ""
