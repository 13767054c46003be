import json
import shutil
import zipfile

import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from kgqa_dagster.publish.review.agreement import alpha, kappa
from kgqa_dagster.stages.reviews import rejected_ids, review_files, stored_reviews

A, B = "0123456789012e45", "f" * 16


def sheet(folder, *options):
    path = folder.root / "sheet.xlsx"
    folder.kgqa("review", "export", path, *options)
    return path, pl.read_excel(path, read_options={"header_row": 1}, infer_schema_length=0, drop_empty_cols=False)


def imported(folder, text, *options, name="returned.csv", exit_code=0):
    (folder.root / name).write_text(text, encoding="utf-8")
    return folder.kgqa("review", "import", folder.root / name, *options, exit_code=exit_code)


def test_the_sheet_is_blind_stratified_and_free_of_formulas(done):
    path, rows = sheet(done, "--size", 4)
    strata = {f"qa-{qa_id}": rest for qa_id, *rest in done.sql("SELECT qa_id, relation, grade FROM grades")}
    assert len({tuple(strata[one]) for one in rows["id"]}) == 4
    assert rows.select("verdict", "grade", "comment", "reviewer").null_count().row(0) == (4, 4, 4, 4)
    assert "exists" in done.kgqa("review", "export", path, exit_code=1).output

    path.unlink()
    path, rows = sheet(done)
    assert rows["question"].str.starts_with(" =SUM(").sum() == 1
    assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


def test_two_reviewers_are_compared_and_a_rejected_pair_stays_out(done):
    _, rows = sheet(done)
    poor = [f"qa-{qa_id}" for (qa_id,) in done.sql("SELECT qa_id FROM grades WHERE grade = 'poor'")]
    ((victim,),) = done.sql("SELECT min(qa_id) FROM qa_dataset")

    def filled(rejected):
        verdict = pl.when(pl.col("id").is_in(rejected)).then(pl.lit("Reject")).otherwise(pl.lit("accept "))
        return rows.with_columns(verdict=verdict)

    filled(poor).write_excel(done.root / "Ada.xlsx")
    sorted_in_excel = filled([*poor, f"qa-{victim}"]).sort("question")
    sorted_in_excel.write_csv(done.root / "Bo.csv", separator=";", include_bom=True, line_terminator="\r\n")
    found = json.loads(done.kgqa("review", "import", done.root / "Ada.xlsx", done.root / "Bo.csv", "--json").stdout)
    nearly = pytest.approx((rows.height - 1) / rows.height)
    assert [(one["a"], one["b"], one["same"]) for one in found["comparisons"]] == [
        ("Ada", "Bo", nearly),
        ("Ada", "the critic", 1),
        ("Bo", "the critic", nearly),
    ]
    assert (found["rejected"], found["critic_accepted_rejected"]) == (len(poor) + 1, 1)
    assert "no graded pairs left" in done.kgqa("review", "export", exit_code=1).output

    assert "not up to date" in done.kgqa("export", exit_code=1).output
    exported = json.loads(done.kgqa("export", "--allow-stale", "--json").stdout)
    assert victim not in pl.read_parquet(f"{exported['folder']}/parquet/*")["qa_id"]

    shutil.rmtree(done.root / "data")
    done.kgqa("run")
    assert done.sql("SELECT id FROM dropped WHERE reason = 'rejected by a reviewer'") == [(victim,)]
    assert "Krippendorff" in (done.root / "data/report.html").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"id,verdict\nqa-{A},reject\nqa-{B},acept\n", f"qa-{B}: the verdict `acept`"),
        (f"id,verdict,grade\nqa-{A},,poor\n", "the verdict ``"),
        (f"id,verdict,grade\nqa-{A},accept,5\n", "the grade `5`"),
        ("id,verdict\n1.23E+56,reject\n", "the id `1.23E+56`"),
        (f"id,verdict\nqa-{A},\n", "no verdicts"),
        (f"id,opinion\nqa-{A},reject\n", "no column verdict"),
        (f"id,verdict\nqa-{A},reject\nqa-{A},accept\n", "two different ratings"),
        (f"id,verdict,reviewer\nqa-{A},reject,Ada\nqa-{A},accept,Bo\nqa-{B},accept,\n", "several reviewers"),
    ],
)
def test_a_faulty_sheet_is_named_and_stores_nothing(folder, text, message):
    assert message in imported(folder, text, exit_code=1).output
    assert not review_files(folder.project)


def test_a_second_file_of_the_same_name_cannot_undo_a_rejection_by_accident(folder):
    imported(folder, f"id,verdict\nqa-{A},reject\n")
    assert "--reviewer" in imported(folder, f"id,verdict\nqa-{A},accept\n", exit_code=1).output
    imported(folder, f"id,verdict,reviewer\nqa-{A},accept,\nqa-{B},,Bo\n")
    assert sorted(stored_reviews(folder.project)) == ["Bo", "returned"]
    assert rejected_ids(folder.project) == {A}

    imported(folder, f"id,verdict\nqa-{A},accept\n", "--reviewer", "Returned")
    assert rejected_ids(folder.project) == set()


def test_a_review_from_a_later_release_is_refused(folder):
    imported(folder, f"id,verdict\nqa-{A},reject\n")
    (path,) = review_files(folder.project)
    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))
    assert "later release" in imported(folder, f"id,verdict\nqa-{B},reject\n", exit_code=1).output


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=30))
def test_kappa_is_scikit_learns(pairs):
    assume(len({value for pair in pairs for value in pair}) > 1)
    expected = cohen_kappa_score(*zip(*pairs, strict=True), labels=range(5), weights="quadratic")
    assert kappa(pairs) == pytest.approx(expected, abs=1e-9)


def test_alpha_from_a_coincidence_matrix():
    # 10 pairable values, five of each; off the diagonal there is 1 from [0, 1] and 1 from [0, 1, 1].
    assert alpha([[0, 1], [0, 1, 1], [0, 0, 0], [1, 1], [1]]) == pytest.approx(1 - 9 * 2 / (5 * 5))
    assert alpha([[1, 1], [0]]) is None
    assert kappa([(1, 1), (1, 1)]) is None
