import gzip

import polars as pl
import pytest

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.gene_sets.sets import read_sets

GENES = ("TP53", "NO", "NKX2-1")
SAME = {
    "lines.txt": "\ufeffTP53\r\n\r\n NO \r\nNKX2-1\r\n",
    "commas.txt": "# mine\nTP53, NO; NKX2-1",
    "blanks.txt": "TP53 NO NKX2-1",
    "quoted.csv": '"TP53"\n"NO"\n"NKX2-1"\n',
    "headed.csv": "My results\n\nGene Symbol\nTP53\nNO\nNKX2-1\n",
    "table.csv": "My results\n\nrank;GENE;logFC\n1;TP53;2,5\n2;NO;1\n;;\n3;NKX2-1;1\n",
    "table.txt": "gene_id\tsymbol\n1\tTP53\n2\tNO\n3\tNKX2-1\n",
    "unfilled.csv": "gene,rank\nTP53,\nNO,\nNKX2-1,\n",
    "deseq2.csv": '"","baseMean","padj"\n"TP53",12,0.1\n"NO",7,0.2\n"NKX2-1",3,NA\n',
    "pandas.csv": ",logFC\nTP53,1.2\nNO,2\nNKX2-1,3\n",
    "set.gmt": "S\ta description\tTP53\tNO\tNKX2-1\t\n\n",
    "msigdb.json": '{"S": {"pmid": "1", "geneSymbols": ["TP53", "NO", "NKX2-1"]}}',
    "talisman.yaml": "name: S\ngene_ids: null\ngene_symbols:\n - TP53\n - NO\n - NKX2-1\n",
    "ids.yml": "gene_symbols: []\ngene_ids: [TP53, NO, NKX2-1]",
}


@pytest.mark.parametrize("name", SAME)
def test_formats(tmp_path, name):
    (tmp_path / name).write_bytes(SAME[name].encode())
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(SAME[name].encode()))
    assert [one.given for one in read_sets([tmp_path / name, tmp_path / f"{name}.gz"])] == [GENES]


def test_a_workbook_with_or_without_a_header_or_a_named_column(tmp_path):
    path = tmp_path / "genes.xlsx"
    pl.DataFrame({"x": GENES}).write_excel(path, include_header=False)
    assert read_sets([path])[0].given == GENES
    pl.DataFrame({"n": [1, 2, 3], "My Marker": GENES}).write_excel(path)
    assert read_sets([path], "my marker")[0].given == GENES


def test_a_title_is_not_split_into_genes(tmp_path):
    (tmp_path / "a.txt").write_text("This was my set\nTP53\nNO\n")
    assert read_sets([tmp_path / "a.txt"])[0].given == ("This was my set", "TP53", "NO")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("counts.txt", "TP53\t12\nNO\t7\nNKX2-1\t3\n", "--column"),
        ("counts.txt", "TP53 12\nNO 7\n", "--column"),
        ("counts.txt", "TP53\t120\nNO\tNA\nATM\t57\nMET\t3\nKIT\n", "--column"),
        ("counts.txt", "7157\t12\n672\t5\nATM\t3\n4233\t1\n", "--column"),
        ("table.csv", "marker,tissue\nTP53,skin\nNO,blood\n", "--column"),
        ("numbered.csv", ",marker,tissue\n1,TP53,skin\n2,NO,blood\n", "--column"),
        ("empty.txt", "\n", "no genes"),
        ("twice.gmt", "S\t\tTP53\nS\t\tNO\n", "two different"),
        ("deep.json", "[" * 100_000, "cannot be read"),
        ("other.yaml", "name: S\ngenes: [TP53]", "expected `gene_symbols`"),
        ("nested.yaml", "gene_symbols: [[TP53]]", "plain list"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(KgqaError, match=message):
        read_sets([tmp_path / name])
