"""Reads the terms of an ontology in OBO format."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.tables import open_bytes, reading

_QUOTED = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"\s*(EXACT|BROAD|NARROW|RELATED)?')


@dataclass(slots=True)
class Term:
    id: str = ""
    name: str = ""
    namespace: str = ""
    definition: str = ""
    synonyms: list[tuple[str, str]] = field(default_factory=list)  # text, and EXACT, BROAD, NARROW or RELATED
    is_a: list[str] = field(default_factory=list)
    part_of: list[str] = field(default_factory=list)
    alt_id: list[str] = field(default_factory=list)
    obsolete: bool = False
    replaced_by: list[str] = field(default_factory=list)


def read_obo(path: Path) -> list[Term]:
    """Every `[Term]`, obsolete ones too, in the file's order."""
    terms: list[Term] = []
    term = None
    with reading(path), io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig") as lines:
        for line in lines:
            tag, _, value = line.partition(":")
            if line[0] == "[":
                term = Term() if line.startswith("[Term]") else None
                terms += [term] if term else []
            elif term and tag != "xref" and (value := value.strip()):
                _note(term, tag, value)
    if not any(term.id for term in terms):
        raise KgqaError(f"{path} has no [Term]. Expected an ontology in OBO format.")
    return [term for term in terms if term.id]


def _note(term: Term, tag: str, value: str) -> None:
    if tag in ("synonym", "def"):
        if quoted := _QUOTED.match(value):
            if tag == "def":
                term.definition = _unescaped(quoted[1])
            else:
                term.synonyms.append((_unescaped(quoted[1]), quoted[2] or "RELATED"))
    elif tag in ("is_a", "alt_id", "replaced_by"):
        getattr(term, tag).append(value.split(None, 1)[0])
    elif tag in ("id", "namespace"):
        setattr(term, tag, value.split(None, 1)[0])
    elif tag == "name":
        term.name = _unescaped(value.partition(" ! ")[0])
    elif tag == "relationship" and value.startswith("part_of "):
        term.part_of.append(value.split()[1])
    elif tag == "is_obsolete":
        term.obsolete = value.startswith("true")


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "ntW" else found[1], text) if "\\" in text else text
