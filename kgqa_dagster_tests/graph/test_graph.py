import gzip
import json

import polars as pl
import pytest

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.graph.primekg import read_graph
from kgqa_dagster_tests.literature.steps import make
from kgqa_dagster_tests.projects import HEADER

ROWS = """drug_protein,target,DB1,drug,Imatinib,DrugBank,25,gene/protein,ABL1,NCBI
drug_protein,enzyme,25,gene/protein,ABL1,NCBI,DB1,drug,Imatinib,DrugBank
disease_protein,associated with,25,disease,"leukemia, myeloid",MONDO,25,gene/protein,ABL1,NCBI
"""
GRAPH = pl.read_csv((HEADER + ROWS).encode(), infer_schema=False)
REVERSED = GRAPH.rename(lambda name: {"x_": "y_", "y_": "x_"}.get(name[:2], name[:2]) + name[2:])
SAVED = {
    "both.csv": lambda path: pl.concat([GRAPH, REVERSED], how="diagonal").write_csv(path),
    "reversed.tsv": lambda path: REVERSED.write_csv(path, separator="\t"),
    "kg.csv.gz": lambda path: path.write_bytes(gzip.compress((HEADER + ROWS).encode())),
    "kg.parquet": lambda path: GRAPH.with_columns(extra=1).write_parquet(path),
    "kg.xlsx": GRAPH.write_excel,
    "pandas.csv": lambda path: (
        GRAPH.with_row_index("").with_columns(pl.col("y_id").replace("25", "25.0")).write_csv(path)
    ),
    "sheet.csv": lambda path: path.write_text(f"\ufeffMy graph\n\n{GRAPH.write_csv(separator=';')};;;;;;;;;\n"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_graph_reads_the_same_however_it_was_saved(tmp_path, name):
    SAVED[name](tmp_path / name)
    rows = pl.concat(read_graph(tmp_path / name)).select("display_relation", "x_id", "x_name", "y_id", "y_name")
    assert sorted(rows.rows()) == [
        ("associated with", "25", "leukemia, myeloid", "25", "ABL1"),
        ("enzyme", "DB1", "Imatinib", "25", "ABL1"),
        ("target", "DB1", "Imatinib", "25", "ABL1"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER, "has no edges"),
        (HEADER + ROWS[:-25], "row 3 under the header lacks"),
        ("relation,x_index,y_index\nr,1,2\n", "has no column x_name"),
        (HEADER + ROWS.replace("drug_protein", "other"), "no relation `drug_protein`. It has: disease_protein, other"),
    ],
    ids=["empty", "cut", "indexes", "relation"],
)
def test_a_bad_graph_is_refused_with_its_cause(folder, text, cause):
    (folder.root / "kg.csv").write_text(text)
    with pytest.raises(KgqaError, match=cause):
        make(folder, "primekg_edges")


def test_relations_are_listed_before_any_is_chosen_and_suggestions_change_nothing(folder, server):
    (folder.root / "kg.csv").write_text(HEADER + ROWS)
    del folder.settings["graph"]["relations"]
    folder.configure()
    assert "graph.relations" in folder.kgqa("run", exit_code=1).output
    listed = json.loads(folder.kgqa("relations", "--json").stdout)
    assert [(row["edges"], row["labels"]) for row in listed] == [(1, ["associated with"]), (1, ["enzyme", "target"])]
    assert not server.calls
    proposed = [{"relation": name, "reason": "Why."} for name in ("Drug_Protein", "made_up")]
    server.respond = lambda call: call.completion(suggestions=proposed)
    for _ in range(2):
        assert folder.kgqa("relations", "--suggest").output.endswith('relations: ["drug_protein"]\n')
    assert server.counts() == {"suggest_relations": 1}
    assert not folder.project.graph.relations
