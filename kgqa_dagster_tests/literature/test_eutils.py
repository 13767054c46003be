import shutil
import sqlite3
from contextlib import closing

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kgqa_dagster.config import PACKAGE
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.literature.eutils import term
from kgqa_dagster_tests.eutils_server import FAULTS, EutilsServer
from kgqa_dagster_tests.literature.steps import articles_of, make, pmids
from kgqa_dagster_tests.projects import Folder, word

ALL = ["1000", "1001", "1002", "1003"]


@pytest.fixture
def pubmed(folder):
    with EutilsServer(articles_of(folder), key="secret-key") as running:
        folder.configure(literature=running.settings)
        yield running


def searches(pubmed):
    return [request["term"] for request in pubmed.requests if "term" in request]


def let_a_refresh_fall_due(folder):
    with closing(sqlite3.connect(folder.root / "state/pubmed.sqlite")) as db, db:
        for table in ("started", "replies"):
            db.execute(f"UPDATE {table} SET at = at - 31 * 86400")


def test_the_plan_counts_searches_and_nothing_is_sent_twice(folder, pubmed):
    step = folder.plan("--select", "abstracts")["steps"][-1]
    assert (step["searches"], pubmed.requests) == (4, [])
    assert not list(folder.root.glob("state/p*"))
    assert pmids(make(folder)) == ALL
    assert f'("{word(0)}nib"[tiab]) AND ("kgq0x"[tiab]' in "".join(searches(pubmed))
    assert [request.get("sort") for request in pubmed.requests] == [*["relevance"] * 4, None]
    assert folder.plan("--select", "abstracts")["steps"] == []
    shutil.rmtree(folder.root / "data")
    assert pmids(make(folder)) == ALL
    assert len(pubmed.requests) == 5


def test_searching_stops_at_either_cap(folder, pubmed):
    first = sorted(make(folder, "primekg_edges").read()["edge_id"])
    folder.configure(literature={"max_edges": 1})
    table = make(folder)
    assert (list(table.read()["edge_id"]), table.drops) == (first[:1], {"over max_edges": 3})
    folder.configure(literature={"max_edges": 4, "max_searches": 3})
    assert make(folder).drops == {"over max_searches": 1}
    assert len(searches(pubmed)) == 3


def test_a_hit_from_a_dropped_term_is_not_taken(folder, pubmed):
    pubmed.drops_terms = True
    pubmed.articles["1000"] = {"pmid": "1000", "abstract": f"Only {word(0)}nib."}
    assert pmids(make(folder)) == ALL[1:]
    assert "1000" in pubmed.requests[-1]["id"]


def test_a_refresh_keeps_picks_and_sees_retractions(folder, pubmed):
    folder.configure(literature={"max_abstracts_per_edge": 1})
    make(folder)
    for pmid in map(str, range(100, 130)):  # better papers, which push the pick out of the hits
        pubmed.articles[pmid] = pubmed.articles["1003"] | {"pmid": f"0{pmid}", "mesh": ["Humans"]}
    pubmed.articles = {article["pmid"]: article for article in pubmed.articles.values()}
    pubmed.articles["1001"]["types"] = ["Retracted Publication"]
    assert pmids(make(folder)) == ALL
    let_a_refresh_fall_due(folder)
    table = make(folder)
    assert pmids(table) == ["1000", "1002", "1003"]
    assert table.drops == {"retracted": 1, "no usable abstract": 1}


def test_a_failed_search_is_no_verdict_and_a_failed_refresh_loses_nothing(folder, pubmed):
    def failing(_, fields):
        return "backend in JSON" if "kgq1x" in fields.get("term", "") else None

    pubmed.fault = failing
    table = make(folder)
    assert (table.complete, table.drops) == (False, {"PubMed did not answer": 1})
    pubmed.fault = lambda *_: None
    assert make(folder).complete
    let_a_refresh_fall_due(folder)
    pubmed.fault = failing
    table = make(folder)
    assert (table.complete, pmids(table)) == (False, ALL)


def test_a_refused_key_is_never_shown(folder, pubmed, monkeypatch):
    monkeypatch.setenv("NCBI_KEY", "mistyped-key")
    folder.configure(literature={"api_key_env": "NCBI_KEY"})
    with pytest.raises(KgqaError, match="refused the key in NCBI_KEY") as error:
        make(folder)
    assert "mistyped" not in str(error.value)


@given(st.text())
def test_no_name_acts_as_query_syntax(name):
    inside = term(name).removeprefix('"').removesuffix('"[tiab]').removesuffix('"[tiab:~0]')
    assert not set(inside) & set('"()[]&|/:*#')


@pytest.mark.full
def test_four_concurrent_runs_lose_nothing_and_keep_to_the_rate_limit(tmp_path, server):
    relations = ["a", "b", "c", "d"]
    folder = Folder(tmp_path, server.url, edges=12, relations=relations)
    with EutilsServer(articles_of(folder), per_second=10) as pubmed:
        faults, met = list(FAULTS), set()

        def first_try_fails(_, fields):
            if (request := fields.get("term") or fields["id"]) not in met:
                met.add(request)
                return faults[len(met) % len(faults)]

        pubmed.fault = first_try_fails
        folder.configure(literature=pubmed.settings)
        runs = [folder.start("run", "--select", "abstracts", "--relation", relation) for relation in relations]
        assert [run.wait(300) for run in runs] == [0] * 4
    assert folder.sql("SELECT count(DISTINCT pmid) FROM abstracts") == [(48,)]
    assert (pubmed.refused, len(pubmed.requests)) == (0, 2 * (48 + 4))


def test_a_new_projects_first_run_fits_its_budget(folder, site):
    text = (PACKAGE / "config/new_project.yaml").read_text().replace("https://", f"{site.url}/")
    folder.settings = yaml.safe_load(text)
    folder.configure(literature={"base_url": site.url}, models={"main": {"base_url": site.url}})
    plan = folder.plan()
    assert 0 < plan["cost_usd"] < plan["budget_left_usd"] / 2
    assert sum(step["searches"] for step in plan["steps"]) == 4000
    assert not site.requests


def test_greek_letters_are_searched_as_papers_spell_them():
    assert term("IFN-λ") == '"ifn lambda"[tiab:~0]'
