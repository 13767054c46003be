import polars as pl

from kgqa_dagster.stages.duplicates import near_duplicates
from kgqa_dagster_tests.projects import word

QUESTION = "Which mutation in EGFR predicts resistance to gefitinib in advanced lung tumors?"


def links(*changes):
    pair = {"question": QUESTION, "answer": "The T790M mutation.", "key_fact": "T790M", "y_name": "EGFR"}
    pair |= {"x_name": "gefitinib", "x_words": ["gefitinib"], "y_words": ["EGFR"]}
    return near_duplicates(pl.DataFrame([pair | change | {"qa_id": str(i)} for i, change in enumerate(({}, *changes))]))


def test_a_rewording_is_a_duplicate_even_on_another_edge():
    reworded = {"question": "What EGFR mutation makes lung tumors resistant to gefitinib?", "x_name": "lung tumor"}
    assert links(reworded) == [("0", "1")]


def test_the_same_question_with_another_answer_is_a_duplicate():
    assert links({"answer": "L747S.", "key_fact": "L747S"}) == [("0", "1")]


def test_another_drug_or_another_fact_is_not():
    other_drug = {"question": QUESTION.replace("gefitinib", "erlotinib"), "x_name": "erlotinib"}
    other_fact = {"question": QUESTION.replace("resistance", "response"), "answer": "L858R.", "key_fact": "L858R"}
    assert links(other_drug, other_fact) == []


def test_copies_and_templates_make_no_more_links_than_rows():
    templated = [{"question": QUESTION.replace("gefitinib", word(i)), "x_name": word(i)} for i in range(1000)]
    assert len(links(*[{}] * 1000, *templated)) == 1000
