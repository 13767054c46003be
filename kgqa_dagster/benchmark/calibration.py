"""Measures the classify prompt against the labels that CIViCmine's expert annotators gave to sentences."""

import re
import tarfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import shuffled
from kgqa_dagster.llm.caller import Caller
from kgqa_dagster.llm.replies import Failure
from kgqa_dagster.stages.classify import CLASSIFY, checked_class
from kgqa_dagster.stages.columns import passage
from kgqa_dagster.step import Row

CLASSES = ("diagnostic", "predictive", "prognostic", "none")
MAX_BYTES = 200_000_000
_ENTITY = re.compile(r"^(T\d+)\t(\w+) [^\t]*\t(.*?)\s*$", re.MULTILINE)
_RELATION = re.compile(r"^R\d+\t(Diagnostic|Predictive|Prognostic|Predisposing) (.*)$", re.MULTILINE)


def labelled_sentences(path: Path) -> list[Row]:
    """One gene and one drug or cancer per sentence, with the first class that people gave, or none.

    Sentences with a predisposing relation are left out, since that is not one of the prompt's classes.
    """
    rows = [row for name, files in _documents(path).items() if (row := _labelled(name, files))]
    if not rows:
        raise KgqaError(f"{path} has no labelled sentences. Expected CIViCmine's .txt, .a1 and .a2 files.")
    return rows


def _documents(path: Path) -> dict[str, dict[str, str]]:
    """The text of each standoff file, by name and ending. Nothing is written to disk."""
    documents: dict[str, dict[str, str]] = defaultdict(dict)
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if member.offset_data + member.size > MAX_BYTES:
                    raise KgqaError(f"{path} unpacks to more than {MAX_BYTES:,} bytes.")
                name = PurePosixPath(member.name)
                wanted = member.isfile() and name.suffix in (".txt", ".a1", ".a2") and not name.name.startswith(".")
                if wanted and (file := archive.extractfile(member)):
                    documents[name.stem][name.suffix] = file.read().decode("utf-8-sig")
    except (OSError, EOFError, zlib.error, tarfile.TarError, UnicodeDecodeError) as error:
        raise KgqaError(
            f"{path} cannot be read as a tar archive of UTF-8 files: {str(error).splitlines()[0]}"
        ) from error
    return {name: files for name, files in documents.items() if len(files) == 3}


def _labelled(name: str, files: dict[str, str]) -> Row | None:
    entities = _ENTITY.findall(files[".a1"])
    words = {key: text for key, _, text in entities}
    relations = [
        (kind.lower(), {role: words.get(key) for role, key in re.findall(r"(\w+):(T\d+)", roles)})
        for kind, roles in _RELATION.findall(files[".a2"])
    ]
    ends = relations[0][1] if relations else {kind: text for _, kind, text in reversed(entities)}
    gene, other = ends.get("gene"), ends.get("drug") or ends.get("cancer")
    if not (gene and other) or any(kind == "predisposing" for kind, _ in relations):
        return None

    article = {"pmid": name, "title": "", "abstract": files[".txt"]}
    return article | {
        "x_name": gene,
        "y_name": other,
        "x_words": [],
        "y_words": [],
        "label": relations[0][0] if relations else "none",
    }


def calibrate(caller: Caller, path: Path, model: str | None, count: int, seed: int) -> dict[str, Any]:
    """Macro-F1 over the four classes, beside always answering the commonest. Failed calls are unscored."""
    every = {row["pmid"]: row for row in labelled_sentences(path)}
    rows = [every[name] for name in shuffled(every, str(seed))[:count]]
    replies = caller.ask(CLASSIFY, [*map(passage, rows)], model)
    marks = [
        (row["label"], checked_class(row, reply))
        for row, reply in zip(rows, replies, strict=True)
        if not isinstance(reply, Failure)
    ]
    if not marks:
        raise KgqaError("No call gave a usable reply, so there is nothing to measure.")
    labels = Counter(label for label, _ in marks)
    majority = labels.most_common(1)[0][0]
    f1 = _f1(marks)
    return {
        "n": len(marks),
        "unscored": len(rows) - len(marks),
        "macro_f1": sum(f1.values()) / len(f1),
        "majority_class": majority,
        "majority_macro_f1": _f1([(label, majority) for label, _ in marks])[majority] / len(f1),
        "classes": [
            {"class": name, "n": labels[name], "f1": f1[name], "called": Counter(b for a, b in marks if a == name)}
            for name in f1
        ],
    }


def _f1(marks: Sequence[tuple[str, str]]) -> dict[str, float]:
    """For each class that people used."""
    labels, calls = (Counter(column) for column in zip(*marks, strict=True))
    return {name: 2 * marks.count((name, name)) / (labels[name] + calls[name]) for name in CLASSES if labels[name]}
