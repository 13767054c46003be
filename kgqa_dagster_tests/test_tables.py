import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgqa_dagster import tables
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.tables import read_table

CLEAN = b'pmid,title\n1,"a, b"\n22,c\n'
ROWS = [("1", "a, b"), ("22", "c")]


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("t.csv", data)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("t.csv.gz", gzip.compress(CLEAN)),
        ("t.csv.bz2", bz2.compress(CLEAN)),
        ("t.csv.xz", lzma.compress(CLEAN)),
        ("t.zip", zipped(CLEAN)),
        ("t.csv", b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n")),
        ("t.csv", CLEAN.replace(b"\n", b"\r")),
        ("t.csv", b"sep=;\nMy export, 2027\n\nTitle;PMID\na, b;1\n;\n\n c ;22"),
        ("t.txt", b"\tpmid\ttitle\n0\t1.0\ta, b\n1\t22.0\tc\n"),
        ("t.csv", b'pmid, title\n1, "a, b",\npmid,title\n22, c,\n'),
        ("t.jsonl", b'{"pmid": 1, "title": "a, b", "x": {"y": []}}\n\n{"pmid": "22", "title": "c", "x": NaN}\n'),
        ("t.json", json.dumps([{"PMID": 1.0, "title": "a, b"}, {"PMID": 22, "title": "c"}], indent=1).encode()),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert read_table(tmp_path / name, ["pmid", "title"], ["year"]).rows() == [(*row, None) for row in ROWS]


def test_parquet_and_spreadsheets(tmp_path):
    import xlsxwriter

    rows = pl.DataFrame({"Title": ["a, b", "c"], "PMID": [1.0, 22.0]})
    rows.write_parquet(tmp_path / "t.parquet")
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        book.add_worksheet("Empty")
        book.add_worksheet("Data").write(0, 0, "A title")
        rows.write_excel(book, "Data", position="B3")
    for name in ("t.parquet", "t.xlsx"):
        assert read_table(tmp_path / name, ["pmid", "title"]).rows() == ROWS


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"name\naspirin\nsalt, table\nwater\n", {"name": ["aspirin", "salt, table", "water"]}),
        (b"Export, 2027\nid,a,b,c\n1,2,3,4\n", {"id": ["1"], "a": ["2"], "b": ["3"], "c": ["4"]}),
        (b'id\tsize\n250.0\t"big" one\n250.1\t5"\n', {"id": ["250.0", "250.1"], "size": ['"big" one', '5"']}),
        (b"id,a\n", {"id": [], "a": []}),
    ],
)
def test_all_columns(tmp_path, data, expected):
    (tmp_path / "t.csv").write_bytes(data)
    assert read_table(tmp_path / "t.csv").to_dict(as_series=False) == expected


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"pmid,name\n1,a\n", "no column title"),
        ("t.csv", b"pmid,title,Title\n1,a,b\n", "two columns named title"),
        ("t.csv", b"pmid,title\n1,a, b\n", "more cells than its 2 headings"),
        ("t.csv", b'pmid,title\n1,a\n2,"b\n3,c\n', "after `1,a` has a quote that is not closed"),
        ("t.csv", "pmid,title\n1,é\n".encode("cp1252"), "not UTF-8"),
        ("t.csv", CLEAN.decode().encode("utf-16"), "not UTF-8"),
        ("t.csv.gz", gzip.compress(CLEAN)[:-9], "cannot be read"),
        ("t.jsonl", b'{"pmid": 1, "title": "a"}\n{"pmid": 2, "ti', "line 2: not JSON"),
        ("t.jsonl", b'{"pmid": 1, "title": ' + b"[" * 10_000, "cannot be read"),
        ("t.xlsx", CLEAN, "no spreadsheet"),
        ("t.parquet", CLEAN, "cannot be read"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(KgqaError, match=f"{name}.*{cause}"):
        read_table(tmp_path / name, ["pmid", "title"])


@given(st.lists(st.text('ab ,;"\t\né', max_size=8).map(lambda text: f"x{text}x"), max_size=9), st.sampled_from(",;\t"))
def test_any_text_survives(tmp_path_factory, titles, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    rows = [(str(i), title) for i, title in enumerate(titles)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("pmid", "title"), *rows])
    assert read_table(path, ["pmid", "title"]).rows() == rows


def test_batches_end_outside_quotes(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_BYTES", 50_000)
    rows = pl.DataFrame({"pmid": map(str, range(9000)), "title": 'one\n"two",\nthree\n' * 4 + "end"})
    rows.write_csv(tmp_path / "t.csv")
    assert len(list(tables.read_batches(tmp_path / "t.csv"))) > 5
    assert read_table(tmp_path / "t.csv").equals(rows)


def test_a_lone_column_beside_row_names_keeps_its_first_row(tmp_path):
    (tmp_path / "t.csv").write_text(",name\n0,aspirin\n1,ibuprofen\n")
    assert read_table(tmp_path / "t.csv")["name"].to_list() == ["aspirin", "ibuprofen"]
