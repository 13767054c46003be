from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.planted_errors import dropped_shares
from kgqa_dagster.config import STARTER
from kgqa_dagster.stages.gates import GIVEN_AWAY, fault

EVIDENCE = (
    "In 1,200 patients, the T790M mutation of epidermal growth factor receptor raised IL-6 and TNF-α two-fold "
    "and cut overall survival on gefitinib to 9.5 months (P = .03)."
)
NAME, NUMBER = "gene or drug not in the evidence", "number not in the evidence"
ALONE = "question does not stand alone"


def reason(evidence=EVIDENCE, drugs=(), **changes):
    pair = {
        "x_name": "Gefitinib",
        "x_words": ["gefitinib"],
        "y_name": "EGFR",
        "y_words": ["epidermal growth factor receptor"],
        "question": "Which EGFR mutation limits the benefit of gefitinib?",
        "answer": "The T790M mutation.",
        "key_fact": "T790M",
        "evidence": [{"text": evidence}] if evidence else [],
    }
    found = fault(pair | changes, drugs)
    return found and found[0]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("T790M in EGFR, which doubles IL6 and TNF-alpha.", None),
        ("T790M, with an OS of 9.50 months in 1200 patients (p = 0.03) and a 2-fold rise.", None),
        ("T790M, for two reasons.", None),
        ("T790M, which raises IL-8.", NAME),
        ("T790M, which raises TNF-β.", NAME),
        ("T790M, through Akt.", NAME),
        ("T790M, unlike with erlotinib.", NAME),
        ("Warfarin aside, T790M.", NAME),
        ("T790M, unless lithium is given.", NAME),
        ("T790M, with survival of 9 months.", NUMBER),
        ("T790M, with survival of 6 months.", NUMBER),
        ("T790M, with a three-fold rise.", NUMBER),
        ("A gatekeeper change.", "key fact not in the answer"),
        ("", "empty question or answer"),
    ],
)
def test_the_answer_is_checked_against_the_evidence(answer, expected):
    assert reason(answer=answer, drugs={"lithium"}) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which EGFR mutation limited gefitinib in this study?", ALONE),
        ("Which study linked an EGFR mutation to gefitinib?", ALONE),
        ("According to the text, which EGFR mutation limits gefitinib?", ALONE),
        ("Which EGFR mutation did the authors link to gefitinib?", ALONE),
        ("Which of the following EGFR mutations limits gefitinib?", ALONE),
        ("Which mutation limits the benefit of gefitinib?", "not about the edge"),
        ("Does T790M in EGFR limit gefitinib?", GIVEN_AWAY),
        ("Which mutation of the epidermal growth factor receptor limits gefitinib?", None),
    ],
)
def test_the_question_is_checked(question, expected):
    assert reason(question=question) == expected


def test_the_key_fact_is_short_and_in_the_evidence():
    assert reason(key_fact="the " * 12 + "T790M") == "key fact too long"
    assert reason(answer="A gatekeeper change.", key_fact="gatekeeper") == "key fact not in the evidence"
    assert reason(evidence="") == "evidence not in the abstract"


@pytest.mark.parametrize("key_fact", ["lower expression of CDKN1A", "higher BMI1", "cell growth"])
@pytest.mark.parametrize(
    ("question", "direct_reply"),
    [
        (
            "How does SIRT1 repression of CDKN1A through deacetylation affect the expression of CDKN1A in glioma?",
            "SIRT1 represses CDKN1A, leading to decreased expression of CDKN1A in glioma.",
        ),
        (
            "What role does SIRT1 play in the repression of CDKN1A in glioma cells, and how does this relate to the "
            "elevated levels of BMI1 and the mechanism of deacetylation?",
            "SIRT1 represses CDKN1A through deacetylation, resulting in decreased expression of CDKN1A.",
        ),
    ],
)
def test_questions_shaped_like_the_papers_levels_5_and_6_give_the_answer_away(question, direct_reply, key_fact):
    answer = f"{direct_reply} This goes with elevated BMI1, which promotes cell growth."
    edge = {"x_name": "SIRT1", "y_name": "CDKN1A", "x_words": [], "y_words": []}
    assert reason(answer, question=question, answer=answer, key_fact=key_fact, **edge) == GIVEN_AWAY


@given(st.text(), st.text(), st.text())
def test_an_answer_that_is_its_evidence_has_no_unsupported_name_or_number(question, text, key_fact):
    assert reason(text, question=question, answer=text, key_fact=text) not in (NAME, NUMBER)
    assert reason(text, question=question, answer=text, key_fact=question) is not None
    reason(question=question, answer=text, key_fact=key_fact)


def test_planted_errors_are_caught_and_correct_pairs_pass():
    data = Path(STARTER, "../shared/data")
    if not data.is_dir():
        pytest.skip("needs the public data")
    shares = {kind: dropped / total for kind, (dropped, total) in dropped_shares(data).items()}
    assert shares.pop("untouched") <= 0.05
    assert all(share >= (0.9 if "giveaway" in kind else 0.95) for kind, share in shares.items()), shares
