import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgqa_dagster.graph.primekg import NODE
from kgqa_dagster.literature.lexicon import build_lexicon
from kgqa_dagster.literature.matcher import find_nodes, spellings

GENES = """#tax_id GeneID Symbol Synonyms description type_of_gene Other_designations
9606 1 WAS - WASP_actin_nucleation_promoting_factor protein-coding -
9606 2 SET - SET_nuclear_proto-oncogene protein-coding -
9606 3 MET HGFR MET_proto-oncogene protein-coding hepatocyte_growth_factor_receptor
9606 4 IL6 - interleukin_6 protein-coding -
9606 5 TNF TNF-alpha tumor_necrosis_factor protein-coding -
9606 6 NR1I2 PAR2|PXR pregnane_X_receptor protein-coding -
9606 7 F2RL1 PAR2 protease_activated_trypsin_receptor protein-coding -
9606 8 BRCA1 - BRCA1_DNA_repair_associated protein-coding -
9606 9 BRCA2 - BRCA2_DNA_repair_associated protein-coding -
9606 10 INS - insulin protein-coding -
9606 11 IGF1 - insulin_like_growth_factor_1 protein-coding -
9606 12 NEW1 OLD1 renamed_thing protein-coding -
"""
SYMBOLS = ["WAS", "SET", "MET", "IL6", "TNF", "NR1I2", "F2RL1", "BRCA1", "BRCA2", "INS", "IGF1", "FORMER1"]
DISEASES = ["anemia (disease)", "diabetes mellitus, type 2", "cardiomyopathy", "Wilson disease", "breast cancer"]
DISEASES += ["ovarian cancer"]
OBO = """[Term]
id: MONDO:0000004
name: something else
synonym: "hepatolenticular degeneration" EXACT []
synonym: "copper trouble" BROAD []
"""


@pytest.fixture(scope="module")
def lexicon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    heading, rows = GENES.replace(" ", "\t").split("\n", 1)
    (folder / "human.gene_info").write_text(f"{heading}\n{rows.replace('_', ' ')}")
    (folder / "mondo.obo").write_text(OBO)
    (folder / "own.csv").write_text("Name;Synonym\nimatinib;Gleevec\n")
    nodes = [("gene/protein", "NCBI", str(i), name) for i, name in enumerate(SYMBOLS, 1)]
    nodes += [("disease", "MONDO", str(i), name) for i, name in enumerate(DISEASES, 1)]
    nodes += [("drug", "DrugBank", "DB1", "Imatinib")]
    return build_lexicon(pl.DataFrame(nodes, NODE, orient="row"), sorted(folder.iterdir()))


def found_in(lexicon, *texts):
    """For each text, the words that stand for each node."""
    results = [{} for _ in texts]
    for row in find_nodes(lexicon, pl.DataFrame({"title": "", "abstract": texts})).to_dicts():
        results[row["row"]][lexicon.nodes["name"][row["node"]]] = spellings(f"\n{texts[row['row']]}", row["spans"])
    return results


CASES = {
    "It was a set of patients who met the criteria. Was it? Set aside.": {},
    "THE TRIAL WAS STOPPED": {},
    "Mutations in WAS, SET and MET.": {"WAS": ["WAS"], "SET": ["SET"], "MET": ["MET"]},
    "Levels of IL‑6 and TNF-α rose.": {"IL6": ["IL‑6"], "TNF": ["TNF-α"]},
    "Serum interleukin-6 but not IL-60": {"IL6": ["interleukin-6"]},
    "Anaemia and cardiomyopathies": {"anemia (disease)": ["Anaemia"], "cardiomyopathy": ["cardiomyopathies"]},
    "Adults with type II diabetes": {"diabetes mellitus, type 2": ["type II diabetes"]},
    "Wilson's disease (WD) is rare. WD harms.": {"Wilson disease": ["Wilson's disease", "WD"]},
    "Hepatolenticular degeneration, a copper trouble": {"Wilson disease": ["Hepatolenticular degeneration"]},
    "PAR2 was high.": {},
    "PAR2 is cleaved by trypsin.": {"F2RL1": ["PAR2"]},
    "Mesenchymal-epithelial transition (MET) is common.": {},
    "Insulin-like growth factor 1 fell.": {"IGF1": ["Insulin-like growth factor 1"]},
    "Carriers of BRCA1/2 variants": {"BRCA1": ["BRCA1"], "BRCA2": ["BRCA1/2"]},
    "Risk of breast and ovarian cancers": {
        "breast cancer": ["breast and ovarian cancers"],
        "ovarian cancer": ["ovarian cancers"],
    },
    "NEW1 responds to Gleevec.": {"FORMER1": ["NEW1"], "Imatinib": ["Gleevec"]},
}


@pytest.mark.parametrize("text", CASES)
def test_names_are_found_as_papers_write_them_and_nowhere_else(lexicon, text):
    assert found_in(lexicon, text) == [CASES[text]]


@given(st.lists(st.sampled_from(list(CASES)) | st.text(max_size=30), min_size=1, max_size=5))
def test_a_texts_matches_do_not_depend_on_its_neighbours(lexicon, texts):
    assert found_in(lexicon, *texts) == [found_in(lexicon, text)[0] for text in texts]
