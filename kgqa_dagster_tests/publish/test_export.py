import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgqa_dagster.publish.export.dataset import assemble
from kgqa_dagster.publish.export.split import split
from kgqa_dagster.store import Store


def export(folder, *options):
    about = json.loads(folder.kgqa("export", "--json", *options).stdout)
    return Path(about["folder"]), about


def frame(rows):
    records = [
        {"qa_id": str(i), "x_name": x, "y_name": y, "pmids": pmids, "evidence": [{"text": f"Sentence {i}."}]}
        for i, (x, y, pmids) in enumerate(rows)
    ]
    return pl.DataFrame(records)


NAMES = st.sampled_from("abcdefghijkl")
PMIDS = st.lists(st.integers(0, 80).map(str), min_size=1, max_size=2)


@given(st.lists(st.tuples(NAMES, NAMES, PMIDS), min_size=4, max_size=40), st.floats(0, 1))
def test_train_and_test_share_no_entity_pair_abstract_or_link(rows, share):
    test, border = split(frame(rows), [("0", "3")], share)
    sides = {True: set(), False: set()}
    for i, (x, y, pmids) in enumerate(rows):
        if str(i) not in border:
            sides[str(i) in test] |= {x + y, y + x, *pmids, *(["link"] if i in (0, 3) else [])}
    assert not sides[True] & sides[False]
    assert not test & border


def test_a_chain_of_shared_abstracts_is_cut_at_the_cost_of_its_border():
    test, border = split(frame([(f"drug {i}", "gene", [str(i), str(i + 1)]) for i in range(100)]), [], 0.2)
    assert (test, border) == ({str(i) for i in range(20)}, {"20"})
    assert split(frame([(f"drug {i}", "gene", ["shared"]) for i in range(100)]), [], 0.2) == (set(), set())


def test_a_giant_family_stays_in_train_and_the_share_is_still_met():
    rows = [(f"drug {i}", "gene", ["shared" if i < 60 else str(i)]) for i in range(100)]
    chosen, border = split(frame(rows), [], 0.2)
    assert (len(chosen), border) == (20, set())
    assert min(map(int, chosen)) >= 60


def test_a_pair_repeated_in_another_relation_is_exported_once(finished):
    store = Store(finished.project.data)
    pairs, grades, items = (store.current(name, "indication").read() for name in ("qa_dataset", "grades", "mcq_items"))
    again = pairs.head(1).with_columns(qa_id=pl.lit("g"), edge_id=pl.lit("other"), relation=pl.lit("off-label use"))
    dataset = assemble(finished.project, pl.concat([pairs, again]), grades, items, tables=[], test_share=0.2)
    assert dataset.rows["qa_id"].to_list() == pairs["qa_id"].to_list()
    assert dataset.about["near_duplicates_removed"] == 1


def test_every_format_holds_the_same_pairs_with_evidence_but_no_abstract(done):
    folder, about = export(done)
    rows = pl.read_parquet(folder / "parquet/*")
    assert sorted(rows["qa_id"]) == [qa_id for (qa_id,) in done.sql("SELECT qa_id FROM qa_dataset ORDER BY 1")]
    assert set(rows["version"]) == {about["version"]} == {folder.name}
    for name in ("train", "test"):
        pairs = pl.read_parquet(folder / f"parquet/{name}.parquet").to_dicts()
        assert [json.loads(line) for line in (folder / f"jsonl/{name}.jsonl").open()] == pairs
        assert [json.loads(line) for line in (folder / f"chat/{name}.jsonl").open()] == [
            {"messages": [{"role": "user", "content": p["question"]}, {"role": "assistant", "content": p["answer"]}]}
            for p in pairs
        ]
    texts = "".join(path.read_text() for path in folder.rglob("*") if path.suffix in (".jsonl", ".json", ".md"))
    assert "remission" in texts
    assert not [secret for secret in ("Blood was drawn", "127.0.0.1", str(done.root)) if secret in texts]
    card = (folder / "huggingface/README.md").read_text()
    assert f"| write_qa | {about['prompts']['write_qa']} |" in card
    assert "| Writer | gpt-6-luna |" in card and "kg.csv" in card

    assert export(done, "--out", done.root / "elsewhere")[1]["version"] == about["version"]
    assert export(done, "--test-share", 0)[1]["version"] != about["version"]


def test_stale_tables_are_refused_or_declared(done):
    done.edit_prompt("grade_qa", "Be strict.")
    assert "prompt grade_qa changed" in done.kgqa("export", exit_code=1).output
    assert not (done.root / "exports").exists()
    assert "stale or incomplete" in (export(done, "--allow-stale")[0] / "huggingface/README.md").read_text()


def test_a_project_that_never_ran_has_nothing_to_export(folder):
    assert "never made" in folder.kgqa("export", exit_code=1).output
    assert "no accepted pairs" in folder.kgqa("export", "--allow-stale", exit_code=1).output


LOADERS = """
import json, sys
import datasets
from inspect_ai.dataset import json_dataset

folder = sys.argv[1]
hub = datasets.load_dataset(f"{folder}/huggingface")
open_ended, mcq = (json_dataset(f"{folder}/inspect/{name}-train.jsonl") for name in ("open", "mcq"))
print(json.dumps({
    "splits": hub.num_rows,
    "rows": list(hub["train"]),
    "chat": datasets.load_dataset("json", data_files=f"{folder}/chat/train.jsonl")["train"].num_rows,
    "open": {one.id: [one.input, one.target, one.metadata["evidence"]] for one in open_ended},
    "mcq": {one.id: one.choices["ABCD".index(one.target)] for one in mcq},
}))
"""


@pytest.mark.full
def test_datasets_and_inspect_load_the_export(done, tmp_path):
    """KGQA_LOADERS_PYTHON names an interpreter that has both packages, if this one does not."""
    folder, about = export(done)
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    command = [os.environ.get("KGQA_LOADERS_PYTHON", sys.executable), "-c", LOADERS, folder]
    loaded = json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)
    rows = pl.read_parquet(folder / "parquet/train.parquet").to_dicts()
    assert (loaded["splits"], loaded["rows"], loaded["chat"]) == (about["splits"], rows, len(rows))
    assert loaded["open"] == {row["qa_id"]: [row["question"], row["answer"], row["evidence"]] for row in rows}
    right = {row["qa_id"]: row["options"]["ABCD".index(row["right"])] for row in rows if row["options"]}
    assert loaded["mcq"] == right != {}
