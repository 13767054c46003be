"""Reads which genes have which terms, from GAF or from two columns."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.tables import open_bytes, reading

GAF_COLUMNS = 15  # at least
HUMAN = "9606"
_TERM = re.compile(r"GO[:_](\d{7})", re.IGNORECASE)


def read_annotations(path: Path) -> Iterator[tuple[str, str]]:
    """Gene and term id. Negated annotations and other species' are left out, as are headers and comments."""
    with reading(path), io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if line.startswith(("!", "#")) or not (term := _TERM.search(line)):
                continue
            cells = line.split("\t")
            if len(cells) >= GAF_COLUMNS and (term := _TERM.fullmatch(cells[4])):
                if "NOT" not in cells[3].upper().split("|") and cells[12].partition("|")[0].endswith(f":{HUMAN}"):
                    yield cells[2], f"GO:{term[1]}"
                continue
            cells = re.findall(r"[^\s,;|\"]+", line)
            terms = [term[1] for cell in cells if (term := _TERM.fullmatch(cell))]
            genes = [cell for cell in cells if not _TERM.fullmatch(cell)]
            if len(genes) > 1:
                raise KgqaError(f"{path}, line {number}: expected GAF, or two columns with a gene and a GO id.")
            yield from ((gene, f"GO:{term}") for gene in genes for term in terms)
