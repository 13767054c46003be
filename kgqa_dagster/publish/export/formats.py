"""Writes a dataset in each format."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import jinja2
import polars as pl
import yaml

from kgqa_dagster.files import replacing, write_text
from kgqa_dagster.publish.export.dataset import Dataset

_METADATA = pl.struct("key_fact", "evidence", "pmids", "relation", "edge_id", "biomarker_class", "year", "version")


def write_export(dataset: Dataset, exports: Path) -> Path:
    """Returns the folder, which is named by the version. `manifest.json` is written last."""
    folder = exports / dataset.about["version"]
    for split, rows in dataset.splits.items():
        for name, write in _files(split, rows):
            with replacing(folder / name) as draft:
                write(draft)
    write_text(folder / "huggingface/README.md", _card(dataset))
    write_text(folder / "manifest.json", json.dumps(dataset.about, indent=2) + "\n")
    return folder


def _files(split: str, rows: pl.DataFrame) -> Iterator[tuple[str, Callable[[Path], object]]]:
    yield f"jsonl/{split}.jsonl", rows.write_ndjson
    yield f"parquet/{split}.parquet", rows.write_parquet
    yield f"huggingface/data/{split}.parquet", rows.write_parquet

    turns = [
        pl.struct(role=pl.lit(role), content=text) for role, text in (("user", "question"), ("assistant", "answer"))
    ]
    yield f"chat/{split}.jsonl", rows.select(messages=pl.concat_list(turns)).write_ndjson

    samples = rows.select(id="qa_id", input="question", target="answer", metadata=_METADATA)
    yield f"inspect/open-{split}.jsonl", samples.write_ndjson
    if (items := rows.drop_nulls("right")).height:
        samples = items.select(id="qa_id", input="question", choices="options", target="right", metadata=_METADATA)
        yield f"inspect/mcq-{split}.jsonl", samples.write_ndjson


def _card(dataset: Dataset) -> str:
    files = [{"split": split, "path": f"data/{split}.parquet"} for split in dataset.splits]
    header = {
        "pretty_name": "Biomarker questions and answers",
        "language": ["en"],
        "task_categories": ["question-answering"],
        "tags": ["biology", "medical", "synthetic"],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    jinja = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), trim_blocks=True, finalize=_plain)
    return (
        f"---\n{yaml.safe_dump(header, sort_keys=False)}---\n\n{jinja.get_template('card.md').render(dataset.about)}\n"
    )


def _plain(value: object) -> str:
    """Names stay text in Markdown. An underscore inside a word needs no escape."""
    return re.sub(r"[\\`*\[\]<>|&$~]|\b_|_\b", r"\\\g<0>", " ".join(str(value).split()))
