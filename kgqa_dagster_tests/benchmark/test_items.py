import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.guessing import measure
from kgqa_dagster.benchmark.distractors import really_wrong, true_by_graph
from kgqa_dagster.benchmark.guessing import GUESSES, guesses
from kgqa_dagster.benchmark.items import LETTERS, make_item

PAIR = {
    "qa_id": "1",
    "x_name": "Azathioprine",
    "y_name": "TPMT",
    "question": "Which harm does azathioprine do when TPMT is low?",
    "answer": "Azathioprine causes marrow suppression when TPMT is low.",
    "key_fact": "marrow suppression",
    "sources": [
        {"title": "Kidney function", "abstract": "Low TPMT led to marrow suppression and hair loss. No failure."}
    ],
}


@pytest.mark.parametrize("surplus", [0.5, 0.35])
def test_guessing_falls_to_chance_and_most_items_are_kept(surplus):
    rates = measure(surplus)
    assert rates["before"]["longest_option"] == rates["before"]["most_overlap"] == 1
    assert rates["after"]["kept"] >= 0.7
    assert [rates["after"][name] for name in GUESSES] == pytest.approx([0.25] * 3, abs=0.05)
    assert list(rates["letters"].values()) == pytest.approx([0.25] * 4, abs=0.05)


def test_each_guess_picks_as_described_and_ties_are_shared():
    options = ["red fox", "red hen", "a very long option", "big fox"]
    assert guesses("Which fox?", options, 0) == {"longest_option": 0, "most_overlap": 0.5, "most_similar": 1}
    assert guesses("Which fox?", options, 2) == {"longest_option": 1, "most_overlap": 0, "most_similar": 0}


def test_options_that_are_true_by_the_source_or_repeat_are_removed():
    wrong = ["Hair loss", "severe suppression of the marrow", "kidney failure", "Kidney failures.", "", "gout"]
    assert really_wrong(PAIR, wrong) == ["kidney failure", "gout"]


def test_options_that_the_graph_links_to_the_edge_are_true():
    edges = [("Azathioprine", "Acute pancreatitis"), ("Aspirin", "Gout"), ("Azathioprine", "TPMT"), ("Rash", "TPMT")]
    graph = pl.LazyFrame(edges, schema=["x_name", "y_name"], orient="row")
    wrong = ["mild acute pancreatitis", "gout from azathioprine", "Rash.", "crash"]
    assert true_by_graph(graph, [PAIR | {"wrong": wrong}]) == {"1": {"mild acute pancreatitis", "Rash."}}


def test_an_item_whose_right_option_cannot_be_hidden_is_given_up():
    assert make_item(PAIR, ["kidney failure", "liver damage", "lung fibrosis"]) == "right option stands out"
    assert make_item(PAIR, ["kidney failure", "liver damage", "x" * 80]) == "too few usable wrong options"


@given(st.text(), st.lists(st.text("abc .A", max_size=30), max_size=14))
def test_an_item_has_four_distinct_options_in_one_form_and_the_right_letter(qa_id, wrong):
    item = make_item(PAIR | {"qa_id": qa_id}, [*really_wrong(PAIR, wrong), "chronic kidney failure.", "gout", "acne"])
    if isinstance(item, dict):
        assert len(set(item["options"])) == 4
        assert item["options"][LETTERS.index(item["right"])] == "Marrow suppression"
        assert not any(option.endswith(".") for option in item["options"])
