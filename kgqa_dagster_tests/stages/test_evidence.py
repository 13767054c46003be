from kgqa_dagster.literature.sentences import sentences
from kgqa_dagster.stages.evidence import excerpt, narrowed

FILLER = "Blood was drawn. Tubes were cooled. Nobody knew the outcome. Data were pooled. "


def row(findings):
    article = {"pmid": "1", "title": "A cohort", "abstract": FILLER + findings}
    return {"sources": [article], "x_name": "gefitinib", "x_words": ["Iressa"], "y_name": "EGFR", "y_words": []}


def test_an_excerpt_keeps_the_numbers_of_the_sentences_that_name_the_ends():
    assert excerpt(row("EGFR was high. EGFR fell on Iressa.")) == "[7] EGFR fell on Iressa."
    assert excerpt(row("All took gefitinib. EGFR fell.")) == "[6] All took gefitinib.\n[7] EGFR fell."
    assert excerpt(row("EGFR fell on Iressa.")).count("\n") == 5


def test_citing_the_whole_abstract_leaves_the_sentences_that_hold_the_answer():
    every = sentences(row("EGFR fell by 40%. That was on gefitinib.")["sources"])
    assert narrowed(every, "On gefitinib, EGFR fell by 40%.") == every[-2:]
    assert narrowed(every, "Unrelated words") == []
    assert narrowed(every[:4], "Unrelated words") == every[:4]
