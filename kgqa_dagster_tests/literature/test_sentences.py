from hypothesis import given
from hypothesis import strategies as st

from kgqa_dagster.literature.sentences import spans


def split(text):
    return [text[start:end] for start, end in spans(text)]


def test_sentences_end_at_stops_and_line_ends_but_not_after_abbreviations():
    text = "A title \n Drug vs. Placebo gave 0.5 mg, e.g. IL6 in E. coli. p53 rose! (Why?) No. 3 fell."
    assert split(text) == [
        "A title",
        "Drug vs. Placebo gave 0.5 mg, e.g. IL6 in E. coli.",
        "p53 rose!",
        "(Why?) No. 3 fell.",
    ]


@given(st.lists(st.sampled_from(["vs", ".", "?", " ", "\n", "A", "a", "1", "\t"])).map("".join))
def test_sentences_are_trimmed_and_hold_every_word_once(text):
    assert " ".join(split(text)).split() == text.split()
    assert all(one == one.strip() and "\n" not in one for one in split(text))
