import shutil

import pytest

from kgqa_dagster.errors import KgqaError
from kgqa_dagster_tests.literature.steps import articles_of, make, pmids, write_xml
from kgqa_dagster_tests.projects import word

DRUG, GENE = f"{word(0)}nib", "KGQ0X"
APART = {"title": "A study", "abstract": f"Patients took {DRUG}. We measured {GENE}."}
TOGETHER = {"title": "A study", "abstract": f"High {GENE} predicted remission on {DRUG}."}
IN_TITLE = TOGETHER | {"title": f"{GENE} and {DRUG}"}


def provide(folder, *articles, **settings):
    write_xml(folder.root / "pubmed.xml.gz", [{"pmid": str(i), **one} for i, one in enumerate(articles, 1)])
    folder.configure(literature={"paths": ["pubmed.xml.gz"], **settings})


def test_the_best_abstracts_come_first(folder):
    provide(folder, IN_TITLE, TOGETHER | {"mesh": ["Humans"]}, TOGETHER, APART | {"mesh": ["Humans"]}, APART)
    for cap in range(1, 6):
        folder.configure(literature={"max_abstracts_per_edge": cap})
        assert pmids(make(folder)) == list("12345"[:cap])


def test_free_filters_give_their_reasons_and_use_up_no_place(folder):
    refused = [{"types": ["Retracted Publication"]}, {"types": ["Retraction Notice"]}, {"mesh": ["Animals"]}]
    refused += [{"year": 1999}, {"year": ""}]
    both = APART | {"mesh": ["Animals", "Humans"]}
    provide(folder, *(IN_TITLE | one for one in refused), both, min_year=2000, max_abstracts_per_edge=1)
    table = make(folder)
    assert table.read().select("pmid", "x_words", "y_words").rows() == [("6", [DRUG], [GENE])]
    assert {reason: detail[:6] for _, reason, detail in table.dropped().rows()} == {
        "retracted": "PMID 1",
        "retraction notice": "PMID 2",
        "animal-only study": "PMID 3",
        "published outside the years asked for": "PMID 4",
        "no publication year": "PMID 5",
        "no abstract": "",
    }


def test_picks_outlast_better_papers_a_lower_cap_and_the_data_folder(folder):
    provide(folder, APART, APART, max_abstracts_per_edge=2)
    make(folder)
    provide(folder, APART, APART, IN_TITLE, max_abstracts_per_edge=1)
    assert pmids(make(folder)) == ["2"]
    shutil.rmtree(folder.root / "data")
    folder.configure(literature={"max_abstracts_per_edge": 2})
    assert pmids(make(folder)) == ["1", "2"]


def test_edges_get_their_places_by_id_however_the_literature_is_split(folder):
    for number, article in enumerate(articles_of(folder)):
        write_xml(folder.root / f"pubmed/{number}.xml.gz", [article])
    folder.configure(literature={"paths": ["pubmed"], "max_edges": 2})
    table = make(folder)
    assert sorted(table.read()["edge_id"]) == sorted(make(folder, "primekg_edges").read()["edge_id"])[:2]
    assert table.drops == {"over max_edges": 2}


def test_one_mention_is_not_both_ends(folder):
    rows = "relation,x_type,x_name,y_type,y_name\nr,disease,asthma,effect/phenotype,Asthma\nr,drug,abcnib,drug,abcnib\n"
    (folder.root / "kg.csv").write_text(rows)
    folder.configure(graph={"relations": ["r"]})
    provide(folder, {"abstract": "Asthma was treated with abcnib."})
    assert make(folder).drops == {"no abstract": 2}


def test_a_plan_shows_the_pairs_that_a_retraction_takes_out_and_writes_no_picks(folder):
    articles = articles_of(folder)[:2]
    provide(folder, *articles)
    folder.kgqa("run", "--select", "qa_dataset")
    [picks] = folder.root.glob("state/picks/*")
    before = picks.read_text()
    provide(folder, articles[0] | {"types": ["Retracted Publication"]}, articles[1])
    shown = folder.kgqa("plan").output
    assert "would lose 1 of the abstracts picked earlier, and with them 1 of the dataset's Q/A pairs" in shown
    assert f"PMID 1000 on {DRUG} - {GENE}: retracted" in shown
    assert picks.read_text() == before
    folder.kgqa("run", "--select", "qa_dataset")
    assert folder.sql("SELECT evidence[1].pmid FROM qa_dataset") == [("1001",)]
    assert folder.sql("SELECT pmid FROM articles WHERE retracted") == [("1000",)]


@pytest.mark.parametrize(("text", "message"), [('{"format": 99}', "later release"), ("{", "is damaged")])
def test_picks_that_cannot_be_read_are_not_overwritten(folder, text, message):
    make(folder)
    [picks] = folder.root.glob("state/picks/*")
    picks.write_text(text)
    folder.configure(literature={"max_edges": 1})
    with pytest.raises(KgqaError, match=message):
        make(folder)
    assert picks.read_text() == text


def test_words_that_could_stand_for_either_end_do_not_count_for_both(folder):
    (folder.root / "names.csv").write_text(f"name,synonym\n{DRUG},QXZ7\n{GENE},QXZ7\n")
    texts = [f"Patients took {DRUG}. QXZ7 helped them.", f"Patients took {DRUG}. QXZ7 bound {GENE}."]
    provide(folder, *({"title": "A study", "abstract": text} for text in texts), synonyms=["names.csv"])
    assert pmids(make(folder)) == ["2"]
