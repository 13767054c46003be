import json
import math

import pytest

from kgqa_dagster.gene_sets.enrichment import Analysis
from kgqa_dagster.gene_sets.evaluation import perturbed
from kgqa_dagster.gene_sets.sets import GeneSet
from kgqa_dagster_tests.gene_sets.world import BREAKS, GROWTH, LIPID, REPAIR, SET, genes_json, write_world
from kgqa_dagster_tests.model_server import completion

PHRASES = ["repair of double-strand breaks", f"Lipid metabolism ({REPAIR}, p = 0.001)", "cell growth", "jazz"]


@pytest.fixture
def naming(server):
    server.respond = lambda call: call.completion(terms=PHRASES) if call.name == "summarize_genes" else None


def test_the_default_mode_narrates_the_terms_that_are_not_redundant(world, server):
    (row,) = genes_json(world, "summarize", *SET)
    assert (row["mode"], [term["term_id"] for term in row["terms"]]) == ("statistics", [BREAKS])
    assert "double-strand break repair: 5 genes" in server.calls[0].text and "GO:" not in server.calls[0].text
    assert genes_json(world, "summarize", *reversed(SET)) == [row]
    assert server.counts() == {"narrate_terms": 1}


def test_nothing_is_paid_for_a_set_without_a_significant_term(world, server):
    assert "No term is significantly" in genes_json(world, "summarize", "KG11", "KG12")[0]["summary"]
    assert not server.calls


def test_terms_carry_the_tests_figures_and_never_the_models(world, naming):
    terms = genes_json(world, "summarize", *SET, "--mode", "none")[0]["terms"]
    assert [(term["term_id"], term["status"], term["genes"]) for term in terms] == [
        (BREAKS, "significant", SET[:5]),
        (LIPID, "not significant", ["KG11"]),
        (GROWTH, "unsupported", []),
        (None, "unsupported", []),
    ]
    assert [term["p_adjusted"] for term in terms] == [genes_json(world, "enrich", *SET)[0]["p_adjusted"], 1, None, None]


@pytest.mark.parametrize("figure", ["p<0.05", "P-value of 1.2e-5", "adjusted p = 3 x 10^-4", "FDR 0.01", "GO:0006281"])
def test_made_up_figures_are_removed_from_prose(world, server, figure):
    server.respond = lambda call: call.completion(summary=f"p53 and p21 at 17p13.1 mend DNA ({figure}).")
    assert genes_json(world, "summarize", *SET)[0]["summary"] == "p53 and p21 at 17p13.1 mend DNA ([removed])."


def test_each_mode_shows_its_own_synopses(world, server):
    rows = genes_json(world, "summarize", *SET, "--mode=none", "--mode=narrative", "--mode=ontological")
    prompts = "\n".join(call.text for call in server.calls)
    assert all(
        text in prompts for text in ["KG1; KG11; KG2", "KG5: Mends broken strands.", "KG1: Involved in mending."]
    )
    assert [len(row["without_synopsis"]) for row in rows] == [0, 1, 5]
    assert [row["truncation_factor"] for row in rows] == [1, 1, 1]


def test_synopses_are_cut_in_proportion(world, server):
    write_world(world.root, synopsis=("word " * 400).strip())
    world.configure(gene_sets={"prompt_tokens": 800})
    factor = genes_json(world, "summarize", *SET, "--mode", "narrative")[0]["truncation_factor"]
    assert math.log(factor, 0.8) == pytest.approx(6)
    assert server.calls[0].text.count(("word " * 400)[: int(1999 * factor)] + "...") == 5


def test_a_failed_call_is_an_error_and_not_an_empty_summary(world, server):
    server.respond = lambda call: completion('{"summary": "The', "length")
    assert "max_tokens" in world.kgqa("genes", "summarize", *SET, exit_code=1).stderr


def test_perturbation_swaps_a_tenth_by_its_seed(world):
    original = Analysis.of(world.project).enrich(GeneSet("s", tuple(f"KG{n}" for n in range(1, 31))))
    one, again, other = (set(perturbed(original, seed).symbols) for seed in (1, 1, 2))
    assert one == again != other
    assert (len(one), len(one - set(original.symbols))) == (30, 3)


def test_live_evaluation(world, server, naming):
    result = world.kgqa("genes", "evaluate", *SET, "--mode=none", "--mode=statistics", "--json")
    free, ours = json.loads(result.stdout)
    assert (free["runs"], free["go_terms"], free["unparsed"], free["unannotated"], free["jaccard"]) == (4, 3, 1, 1, 1)
    assert free["proportion_significant"] == pytest.approx(1 / 3) and 0 < free["cosine"] < 1
    assert ours["proportion_significant"] == ours["has_top_term"] == 1 and "by construction" in result.stderr
    assert server.counts() == {"summarize_genes": 4, "narrate_terms": 4}


def test_recorded_completions(world):
    golds = [
        {"set": "a", "standard": [{"class_id": BREAKS}, {"class_id": REPAIR}], "closure_term_ids": [BREAKS, REPAIR]},
        {"set": "empty", "standard": [], "closure_term_ids": []},
    ]
    replies = [("a", "v1", [REPAIR, GROWTH, "MESH:D1", "x"]), ("a", "v2", ["x"]), ("empty", "v1", [REPAIR])]
    common = {"model": "m", "method": "no_synopsis", "term_strings": PHRASES[:1], "summary": "Repair."}
    rows = [common | {"set": name, "prompt_variant": variant, "term_ids": ids} for name, variant, ids in replies]
    for name, records in [("gold", golds), ("completions", rows)]:
        (world.root / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert genes_json(world, "evaluate", "--recorded", world.root) == [
        {"model": "m", "mode": "none", "runs": 2, "proportion_significant": 0.5, "has_top_term": 0, "go_terms": 1}
        | {"unannotated": 0.5, "unparsed": 1, "all_terms": 2.5, "jaccard": 0.25, "cosine": pytest.approx(1, 1e-5)}
    ]
    assert genes_json(world, "evaluate", "--recorded", world.root, "--reground")[0]["has_top_term"] == 1
