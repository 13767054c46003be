import re
from collections import Counter

import numpy as np
import polars as pl
import pytest

from kgqa_dagster.benchmark.ablation.diversity import distances
from kgqa_dagster.benchmark.spread import spread
from kgqa_dagster_tests.model_server import completion
from kgqa_dagster_tests.projects import Folder


def by_richness(call):
    """A writer whose answer is as long as its prompt, and a judge who prefers the shortest answer."""
    if call.name == "write_level":
        return call.completion(question="Which?", answer="word " * (len(call.text) // 4))
    if call.name == "rank_levels":
        answers = dict(re.findall(r"Pair (.)\n.*\nAnswer: (.*)", call.text))
        return call.completion(ranking=sorted(answers, key=lambda letter: len(answers[letter])))


def test_each_level_is_told_only_its_context_and_ranks_return_to_their_levels(tmp_path, server):
    folder = Folder(tmp_path, server.url, edges=6, relations=("drug_protein", "indication"))
    folder.configure(ablation={"edges": 8})
    server.respond = by_richness
    folder.kgqa("run", "--select", "ablation_contexts")
    assert folder.sql("SELECT count(*) FROM ablation_contexts GROUP BY relation") == [(4,), (4,)]
    assert sum("tissue" not in call.text for call in server.calls if call.name == "summarize") == 8
    server.counts()

    assert folder.plan("--select", "ablation_ranks")["calls"] == 8 * 7
    folder.kgqa("run", "--select", "ablation_ranks")
    signs = ("KGQ", "nib", "Abstract:", "Summary:", "tissue: blood")
    told = Counter(tuple(s for s in signs if s in c.text) for c in server.calls if c.name == "write_level")
    both = signs[:2]
    contexts = [(), ("KGQ",), both, (*both, "Abstract:"), (*both, "Summary:"), (*both, "Summary:", "tissue: blood")]
    assert told == dict.fromkeys(contexts, 8)

    shown = [call.text for call in server.calls if call.name == "rank_levels"]
    assert all(re.findall(r"^Pair (.)", text, re.MULTILINE) == list("ABCDEF") for text in shown)
    assert not any("level" in text.lower() for text in shown)
    assert folder.sql("SELECT DISTINCT level, rank FROM ablation_ranks WHERE level < 4 ORDER BY 1") == [
        (1, 1),
        (2, 2),
        (3, 3),
    ]
    assert len(folder.sql("SELECT DISTINCT shown_as FROM ablation_ranks WHERE level = 1")) > 1


def test_the_main_chain_does_not_pay_for_the_ablation(folder):
    assert not [step for step in folder.plan()["steps"] if step["asset"].startswith("ablation")]


def test_a_missing_level_or_a_broken_ranking_drops_the_edge(folder, server):
    def respond(call):
        if call.name == "write_level" and "Abstract: KGQ1X" in call.text:
            return completion(None, refusal="No.")
        return call.completion(ranking=list("AABCDE")) if call.name == "rank_levels" else None

    server.respond = respond
    folder.kgqa("run", "--select", "ablation_ranks")
    assert folder.sql("SELECT reason, count(*) FROM dropped WHERE asset LIKE 'ablation%' GROUP BY 1 ORDER BY 1") == [
        ("ranking repeats a pair", 3),
        ("refused", 1),
    ]
    assert folder.sql("SELECT count(*) FROM ablation_pairs") == [(18,)]


def test_a_small_stratum_leaves_its_places_to_the_others():
    rows = pl.DataFrame({"kind": list("a" + "b" * 20 + "c" * 20), "id": [f"{i * 17 % 41:02}" for i in range(41)]})
    assert Counter(spread(rows, ["kind"], "id", 9)["kind"]) == {"a": 1, "b": 4, "c": 4}
    assert set(spread(rows, ["kind"], "id", 9)["id"]) < set(spread(rows, ["kind"], "id", 12)["id"])


def test_distance_is_the_mean_cosine_distance_within_a_level():
    vectors = np.array([[1, 0], [1, 0], [0, 1], [1, 0], [1, 0], [0, 1]])
    found = distances(vectors, np.array([1, 1, 1, 2, 2, 3]))
    np.testing.assert_allclose(found, [0.5, 0.5, 1, 0, 0, np.nan])


@pytest.mark.full
def test_the_table_and_the_map_reach_the_report(folder, server):
    def respond(call):
        if call.name == "write_level" and "KGQ" in call.text:
            return call.completion(question=re.search(r"KGQ\w+", call.text)[0], answer="word " * 200)
        return call.completion(question="Which?", answer="One.") if call.name == "write_level" else by_richness(call)

    server.respond = respond
    folder.kgqa("run")
    assert "Ranked best, by level: 1: 100%, 2: 0%" in folder.kgqa("run", "--select", "ablation").output
    scores = folder.sql("SELECT n, best, diversity FROM ablation_scores ORDER BY level")
    assert scores[0] == (4, 1, pytest.approx(0, abs=1e-5))
    assert all(best == 0 and diversity > 0.001 for _, best, diversity in scores[1:])

    folder.kgqa("report", "--no-open")
    assert (folder.root / "data/report.html").read_text().count("<circle") == 24
    assert not folder.plan()["steps"]
