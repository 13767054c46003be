import hashlib
import shutil

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgqa_dagster.errors import KgqaError
from kgqa_dagster.literature import cores, readers
from kgqa_dagster.literature.ingest import ingest, parts_of, replaced
from kgqa_dagster.literature.readers import read_records
from kgqa_dagster_tests.eutils_server import set_xml
from kgqa_dagster_tests.literature.steps import articles_of, make, pmids, write_xml

XML = """<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID><Article>
<Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate></JournalIssue></Journal>
<ArticleTitle><i>TP53</i> in mice</ArticleTitle><Abstract>
<AbstractText Label="AIM">Is p&lt;0.05 for Ca<sup>2+</sup>?</AbstractText>
<AbstractText Label="END">It is
<m:math xmlns:m="urn:m"><m:mi>x</m:mi><m:mo>=</m:mo><m:mn>2</m:mn></m:math>.</AbstractText>
<CopyrightInformation>Ours.</CopyrightInformation></Abstract></Article><CommentsCorrectionsList>
<CommentsCorrections RefType="RetractionIn"><PMID>9</PMID></CommentsCorrections></CommentsCorrectionsList>
<MeshHeadingList><MeshHeading><DescriptorName>Animals</DescriptorName></MeshHeading></MeshHeadingList>
</MedlineCitation></PubmedArticle><PubmedBookArticle><BookDocument><PMID>2</PMID><Book><BookTitle>A book</BookTitle>
<PubDate><Year>2001</Year></PubDate></Book><Abstract><AbstractText>Text.</AbstractText></Abstract></BookDocument>
</PubmedBookArticle></PubmedArticleSet>"""
MEDLINE = """
PMID- 1
DP  - 1998 Dec-1999 Jan
TI  - TP53 in mice
AB  - AIM: Is p<0.05 for Ca2+?
      END: It is x=2.
MH  - Animals
RIN - A journal. PMID: 9

PMID- 2
DP  - 2001
BTI - A book
AB  - Text.
"""
TABLE = """PMID,Title,Abstract,Publication Date,Retracted
PMID:1,TP53 in mice,AIM: Is p<0.05 for Ca2+? END: It is x=2.,12/31/1998,Yes
2.0,A book,Text.,2001-01-01,
3,No abstract,,,
"""


@pytest.mark.parametrize(
    ("name", "text", "species"),
    [("a.xml", XML, "animal"), ("a.txt", MEDLINE, "animal"), ("a.csv", TABLE, None)],
    ids=["xml", "medline", "table"],
)
@pytest.mark.parametrize("as_saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_every_format_gives_the_same_records(tmp_path, name, text, species, as_saved):
    (tmp_path / name).write_text(as_saved(text))
    assert pl.concat(read_records(tmp_path / name)).drop("version", "deleted", "notice").rows() == [
        ("1", "TP53 in mice", "AIM: Is p<0.05 for Ca2+? END: It is x=2.", 1998, True, species),
        ("2", "A book", "Text.", 2001, False, None),
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("cut.xml", XML[:400], "damaged or cut short"),
        ("plain.xml.gz", XML, "cannot be read"),
        ("search.xml", "<eSearchResult/>", "not PubMed records"),
        ("export.csv", "PMID,Title,Authors\n1,A,B\n", "has no abstracts"),
        ("unnamed.csv", "pmid,abstract\n,Text\n", "has no pmid"),
        ("rounded.csv", "pmid,abstract\n1.23E+07,Text\n", "has no pmid, but `1.23E"),
        ("titles.nbib", "PMID- 1\nTI  - A\n", "no record with an abstract"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_file_is_named_with_its_cause(folder, name, text, cause):
    (folder.root / name).write_text(text)
    folder.configure(literature={"paths": [name]})
    with pytest.raises(KgqaError, match=cause) as error:
        make(folder, "articles")
    assert name in str(error.value)


@pytest.mark.parametrize("pmid", ["12,345,678", "12.345.678", "https://pubmed.ncbi.nlm.nih.gov/12345678/"])
def test_ids_and_dates_as_spreadsheets_write_them(tmp_path, pmid):
    (tmp_path / "a.csv").write_text(f"pmid;abstract;date\n{pmid};Text;43904\n")
    assert next(read_records(tmp_path / "a.csv")).select("pmid", "year").rows() == [("12345678", 2020)]


EVENT = st.tuples(st.sampled_from("123"), st.sampled_from(["text", "second version", "no abstract", "delete"]))


@given(st.lists(st.lists(EVENT, max_size=4), max_size=4))
def test_the_current_records_are_those_of_applying_the_files_one_by_one(tmp_path_factory, files):
    root, state, indexes = tmp_path_factory.mktemp("files"), {}, []
    for number, events in enumerate(files):
        articles = [
            {
                "pmid": pmid,
                "version": 1 + (kind == "second version"),
                "abstract": f"{number}.{i}" * (kind != "no abstract"),
            }
            for i, (pmid, kind) in enumerate(events)
            if kind != "delete"
        ]
        deleted = [pmid for pmid, kind in events if kind == "delete"]
        state |= {(one["pmid"], one["version"]): one["abstract"] for one in articles}
        state = {key: text for key, text in state.items() if key not in [(pmid, 1) for pmid in deleted]}
        write_xml(root / "file.xml.gz", articles, deleted)
        indexes.append(root / f"{number}.index")
        ingest(root / "file.xml.gz", indexes[-1])
    gone = set(replaced(indexes)["record_id"])
    rows = [row for index in indexes for part in parts_of(index) for row in pl.read_parquet(part).to_dicts()]
    newest = {pmid: text for (pmid, _), text in sorted(state.items())}
    current = sorted((row["pmid"], row["abstract"]) for row in rows if row["record_id"] not in gone)
    assert current == [pair for pair in newest.items() if pair[1]]


def test_an_update_costs_only_its_own_file_and_a_new_baseline_replaces_the_old(folder, monkeypatch):
    monkeypatch.setattr(readers, "BATCH_RECORDS", 2)
    articles = articles_of(folder)
    write_xml(folder.root / "pubmed/z/pubmed26n0001.xml.gz", articles[:3])
    (folder.root / "pubmed/README.txt").write_text("Terms.")
    folder.configure(literature={"paths": ["pubmed"]})
    assert pmids(make(folder)) == ["1000", "1001", "1002"]
    before = {path: path.stat().st_ino for path in folder.root.glob("data/tables/[am]*/*-?.parquet")}
    before |= {path: path.stat().st_ino for path in make(folder, "mentions").paths[:-1]}
    revised = articles[1] | {"title": "", "abstract": "Nothing."}
    write_xml(folder.root / "pubmed/a/pubmed26n0002.xml.gz", [articles[3], revised], deleted=["1000"])
    assert pmids(make(folder)) == ["1002", "1003"]
    assert len(before) == 4
    assert {path: path.stat().st_ino for path in before} == before
    write_xml(folder.root / "pubmed/pubmed27n0001.xml.gz", articles[:1])
    assert pmids(make(folder)) == ["1000"]


def test_a_later_copy_does_not_undo_a_retraction(folder):
    write_xml(folder.root / "a.xml.gz", [articles_of(folder)[0] | {"types": ["Retracted Publication"]}])
    folder.configure(literature={"paths": ["a.xml.gz", "abstracts.jsonl"]})
    assert pmids(make(folder)) == ["1001", "1002", "1003"]


@pytest.mark.full
def test_workers_give_the_same_rows_and_name_a_damaged_file(folder, monkeypatch):
    monkeypatch.setattr(cores, "SMALL_BYTES", 0)
    for number, article in enumerate(articles_of(folder)):
        write_xml(folder.root / f"pubmed/{number}.xml.gz", [article])
    (folder.root / "pubmed/bad.xml").write_text(set_xml([])[:-5])
    folder.configure(literature={"paths": ["pubmed"]})
    with pytest.raises(KgqaError, match=r"bad\.xml cannot be read"):
        make(folder)
    (folder.root / "pubmed/bad.xml").unlink()
    assert pmids(make(folder)) == ["1000", "1001", "1002", "1003"]


def publish(site, number, articles, checksum=None):
    path = site.root / f"baseline/pubmed26n{number:04}.xml.gz"
    write_xml(path, articles)
    checksum = checksum or hashlib.md5(path.read_bytes()).hexdigest()
    path.with_name(f"{path.name}.md5").write_text(f"MD5({path.name})= {checksum}\n")


def test_downloads_are_planned_resumed_verified_and_made_once(folder, site):
    articles = articles_of(folder)
    publish(site, 1, articles[:2])
    shutil.copy(folder.root / "kg.csv", site.root)
    folder.configure(graph={"path": f"{site.url}/kg.csv"}, literature={"paths": [f"{site.url}/baseline/"]})
    plan = folder.plan()
    assert plan["steps"][0]["notes"] == [f"will download {site.url}/kg.csv"]
    assert plan["calls"] > 0
    assert not site.requests
    site.cut = 100
    assert pmids(make(folder)) == ["1000", "1001"]
    assert ("/kg.csv", "bytes=100-") in site.requests
    assert folder.plan("--select", "abstracts")["steps"] == []

    site.cut, site.requests = None, []
    folder.configure(literature={"refresh_days": 1e-9})
    publish(site, 2, articles[2:], checksum="0" * 32)
    with pytest.raises(KgqaError, match="MD5"):
        make(folder)
    publish(site, 2, articles[2:])
    assert len(pmids(make(folder))) == 4
    assert not [path for path, _ in site.requests if "0001" in path or "kg.csv" in path]


def test_a_local_file_must_match_the_checksum_beside_it(folder, site):
    publish(site, 1, articles_of(folder), checksum="0" * 32)
    folder.configure(literature={"paths": [str(site.root)]})
    with pytest.raises(KgqaError, match=r"0001\.xml\.gz is damaged"):
        make(folder)
