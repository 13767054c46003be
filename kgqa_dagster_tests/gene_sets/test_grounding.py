import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgqa_dagster.gene_sets.likeness import gap
from kgqa_dagster_tests.gene_sets import world as go
from kgqa_dagster_tests.gene_sets.world import genes_json, keep_sections

EXPECTED = {
    "DNA Repair": (go.REPAIR, "name"),
    '2. "genome mending".': (go.REPAIR, "name"),
    "fat turnover": (go.LIPID, "name"),
    go.MERGED: (go.REPAIR, "id"),
    go.OLD: (go.LIPID, "id"),
    f"cell growth ({go.REPAIR})": (go.GROWTH, "name"),
    "and metabolism of lipids": (go.LIPID, "words"),
    "cellular growth up-regulation": (go.MORE_GROWTH, "words"),
    "DNA double-strand break repair": (go.BREAKS, "embedding"),
    "DNA repair enzymes": (go.REPAIR, "embedding"),
    "DNA damage repair": (go.REPAIR, "words"),
    "DNA repair/cell growth": (go.REPAIR, "pair"),
    **dict.fromkeys(
        [
            "negative regulation of cell growth",
            "positive regulation of cell migration",
            "regulation of cell growth",
            "inhibition of cell growth",
            "regulate cell growth",
            "cancer cell growth",
            "cell growth of",
            "Golgi to endosome transport",
            "lipid catabolic process",
            "GO:9999999",
            "jazz",
            "?",
            "cell growth " * 100 + "x",
        ],
        (None, None),
    ),
}


def test_phrases_get_the_right_term_or_none(world):
    keep_sections(world, "gene_sets")
    (world.root / "phrases.txt").write_text("\r\n\r\n".join([*EXPECTED, "jazz"]))
    rows = genes_json(world, "ground", world.root / "phrases.txt")
    assert [row["phrase"] for row in rows] == [*EXPECTED, "jazz"]
    assert {row["phrase"]: (row["term_id"], row["method"]) for row in rows} == EXPECTED


def test_the_ontologys_loose_synonyms_do_not_mislead(world):
    stanzas = [
        ("apoptotic process", "namespace: biological_process"),
        ("execution phase of apoptosis", 'synonym: "apoptosis" BROAD []'),
        ("thymidylate synthase activity", 'synonym: "Thy1 activity" RELATED []'),
        ("endosome", "namespace: cellular_component"),
        ("regulation of blood pressure", "namespace: biological_process"),
        ("calcium ion binding", "namespace: molecular_function"),
        ("MAP kinase activity", "namespace: molecular_function"),
        ("lipoxygenase pathway", "namespace: biological_process"),
    ]
    text = "".join(f"[Term]\nid: GO:{n:07}\nname: {name}\n{more}\n\n" for n, (name, more) in enumerate(stanzas))
    (world.root / "go.obo").write_text(text)
    expected = {
        "apoptosis": "apoptotic process",
        "THY1": None,
        "endosomes": "endosome",
        "endosomal pathway": None,
        "MAP kinase pathway": None,
        "lipoxygenase": None,
        "blood pressure": "regulation of blood pressure",
        "Ca2+ ion binding": "calcium ion binding",
    }
    (world.root / "phrases.txt").write_text("\n".join(expected))
    assert {row["phrase"]: row["label"] for row in genes_json(world, "ground", world.root / "phrases.txt")} == expected


@given(
    st.sampled_from(["positive regulation of {}", "{} upregulation", "activation of {}", "increased {}"]),
    st.sampled_from(["negative regulation of {}", "down-regulation of {}", "{} inhibition", "regulation of {}", "{}"]),
    st.sampled_from(["apoptosis", "T cell activation", "kinase inhibitor activity", "negative chemotaxis"]),
)
def test_no_likeness_changes_a_direction(up, other, process):
    assert gap(up.format(process), [other.format(process)]) is None
    assert gap(other.format(process), [up.format(process)]) is None


@pytest.mark.parametrize(
    ("phrase", "label"),
    [
        ("B cell activation", "T cell activation"),
        ("nuclear import", "nuclear export"),
        ("receptor signaling", "signaling receptor activity"),
        ("interleukin-6 production", "interleukin-8 production"),
        ("non-canonical Wnt signaling", "canonical Wnt signaling pathway"),
        ("cell signaling", "cell-cell signaling"),
        ("DNA/RNA binding", "RNA binding"),
        ("insulin regulation", "regulation of insulin receptor signaling pathway"),
        ("matrix degradation", "regulation of matrix degradation"),
        ("kinase binding", "Janus kinase binding"),
    ],
)
def test_near_words_are_not_the_same(phrase, label):
    assert gap(phrase, [label]) is None
