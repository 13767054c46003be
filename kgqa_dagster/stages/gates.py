"""The checks that code makes on every pair, before the critic is paid to look at it."""

import re
from collections.abc import Container

from kgqa_dagster.literature.sentences import spans
from kgqa_dagster.stages.columns import spellings
from kgqa_dagster.stages.names import numbers, unsupported_names
from kgqa_dagster.stages.words import has_name, stems
from kgqa_dagster.step import Row

MAX_KEY_FACT_WORDS = 12
GIVEN_AWAY = "question gives the answer away"
_IMPLIED = stems("expression level")
_SOURCE = (
    r"(?:stud(?:y|ies)|trial|paper|article|report|cohort|analysis|experiment|investigation|research|work|findings?"
    r"|results?|data)"
)
_LEANS_ON_SOURCE = re.compile(
    rf"\b(?:(?:this|these|our|the (?:present|current|above|given|provided)) {_SOURCE}"
    r"|the (?:numbered |given |provided )?(?:text|abstract|passage|summary|authors?|researchers|investigators)"
    rf"|(?:in|to|from|by|did|does) the (?:study|trial|paper|article)(?! of| on)|according to the {_SOURCE}"
    r"|wh(?:ich|at) (?:study|paper|article)|(?:did|do) we"
    r"|(?:mentioned|described|shown) (?:above|here)|of the following|sentences? \d)\b|\[\d+\]",
    re.IGNORECASE,
)


def fault(pair: Row, drugs: Container[str] = ()) -> tuple[str, str] | None:
    """The reason to drop a pair and the words at fault, or None. `drugs` are the graph's, in lower case."""
    question, answer, key_fact = (stems(pair[name]) for name in ("question", "answer", "key_fact"))
    evidence = " ".join(sentence["text"] for sentence in pair["evidence"])
    ends = [spellings(pair, end) for end in "xy"]
    claim = f"{pair['answer']}. {pair['key_fact']}"
    if not (question and answer and key_fact):
        return "empty question or answer", ""
    if not evidence:
        return "evidence not in the abstract", ""
    if names := unsupported_names(claim, evidence, ends, drugs):
        return "gene or drug not in the evidence", names[0]
    stated = numbers(claim, quantities_only=True)
    if stated and (figures := stated - numbers(evidence)):
        return "number not in the evidence", f"{min(figures):g}"
    if leaning := _LEANS_ON_SOURCE.search(pair["question"]):
        return "question does not stand alone", leaning[0]
    if not (any(has_name(question, end) for end in ends) and all(has_name(question | answer, end) for end in ends)):
        return "not about the edge", ""
    if len(pair["key_fact"].split()) > MAX_KEY_FACT_WORDS:
        return "key fact too long", pair["key_fact"]
    told = question.union(*(stems(" ".join(end)) for end in ends if has_name(question, end)))
    if _given_away(pair, told):
        return GIVEN_AWAY, pair["key_fact"]
    asked = key_fact - told
    if not asked & answer:
        return "key fact not in the answer", pair["key_fact"]
    if not asked & stems(" ".join([evidence, *ends[0], *ends[1]])):
        return "key fact not in the evidence", pair["key_fact"]
    return None


def _given_away(pair: Row, told: frozenset[str]) -> bool:
    """The question holds the key fact, or all of the answer's first sentence, which is the direct reply."""
    told |= _IMPLIED
    start, end = spans(pair["answer"])[0]
    return stems(pair["key_fact"]) <= told or stems(pair["answer"][start:end]) <= told
