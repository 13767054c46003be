import json
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kgqa_dagster.gene_sets.statistics import adjusted, upper_tail
from kgqa_dagster_tests.gene_sets.world import BREAKS, GROWTH, MORE_GROWTH, REPAIR, SET, genes_json, keep_sections


@given(st.data())
def test_the_tail_is_scipys(data):
    population = data.draw(st.integers(1, 30_000))
    drawn = data.draw(st.integers(0, population))
    sizes = data.draw(st.lists(st.integers(0, population), min_size=1, max_size=4))
    hits = [data.draw(st.integers(max(0, drawn + size - population), min(size, drawn))) for size in sizes]
    expected = stats.hypergeom.sf(np.array(hits) - 1, population, sizes, drawn)
    assert upper_tail(np.array(hits), np.array(sizes), drawn, population) == pytest.approx(expected, 1e-7, 1e-290)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_benjamini_hochberg_is_scipys(p):
    assert adjusted(np.sort(p), "bh") == pytest.approx(stats.false_discovery_control(np.sort(p)))


def test_terms_propagate_over_is_a_and_part_of_with_only_a_gene_sets_section(world):
    keep_sections(world, "gene_sets")
    best, parent = genes_json(world, "enrich", world.root / "mine.txt")
    p = 95 / comb(100, 6)
    assert (best["set"], best["term_id"], best["genes"], best["redundant"]) == ("mine", BREAKS, SET[:5], False)
    assert (best["p_value"], best["p_adjusted"]) == pytest.approx((p, 4 * p))  # the focus has one gene: not tested
    assert (parent["term_id"], parent["background_count"], parent["redundant"]) == (REPAIR, 6, True)


def test_regulates_does_not_propagate(world):
    found = [row["term_id"] for row in genes_json(world, "enrich", "KG7", "KG8,KG9")]
    assert found == [MORE_GROWTH] and GROWTH not in found


def test_every_kind_of_name_gives_the_same_result(world):
    names = ["mend1", "HGNC:502", "KG3", "ENSG00000000004.12", "NCBIGene:5", "11", "KG1"]
    assert genes_json(world, "enrich", *names) == genes_json(world, "enrich", *SET)


def test_unusable_genes_are_named(world):
    dates = ["1-Mar", "Sep-02", "2023-03-01", "01.09.2023", "44986", "2-Okt"]
    result = world.kgqa("genes", "enrich", *SET, "TWIN", "NOPE", *dates, "--json")
    assert "TWIN (ambiguous, KG1 or KG2); NOPE (unknown gene)" in result.stderr
    assert all(f"{date} (a date" in result.stderr for date in dates)
    assert json.loads(result.stdout) == genes_json(world, "enrich", *SET)
    assert "None of the genes" in world.kgqa("genes", "enrich", "NOPE", exit_code=1).stderr
    assert "gone.txt" in world.kgqa("genes", "enrich", "gone.txt", *SET, exit_code=1).stderr


def test_an_unannotated_gene_joins_the_sample_and_the_background(world):
    best = genes_json(world, "enrich", *SET, "KG101")[0]
    assert (best["set_size"], best["background_size"]) == (7, 101)


def test_a_background_replaces_the_genome(world):
    path = world.root / "measured.txt"
    path.write_text("\n".join(f"KG{n}" for n in range(2, 52)))
    result = world.kgqa("genes", "enrich", *SET, "--background", path, "--correction", "bh", "--json")
    best = json.loads(result.stdout)[0]
    assert "KG1 (not in the background)" in result.stderr
    assert (best["set_size"], best["background_count"], best["background_size"]) == (5, 4, 50)
    assert best["p_value"] == pytest.approx(46 / comb(50, 5))


def test_gaf_honours_not_and_a_changed_file_is_read_again(world):
    before = genes_json(world, "enrich", *SET)
    pairs = [(*line.split(), "involved_in") for line in (world.root / "go.tsv").read_text().splitlines()]

    def enrich_with(relation):
        lines = [
            f"DB\tP1\t{gene}\t{how}\t{term}\tREF\tIC\t{GROWTH}\tP\ta name\t\tprotein\ttaxon:9606\t20200101\tDB\t\t\n"
            for gene, term, how in [*pairs, ("KG11", BREAKS, relation)]
        ]
        (world.root / "go.tsv").write_text("!gaf-version: 2.2\n" + "".join(lines))
        return genes_json(world, "enrich", *SET)

    assert enrich_with("NOT|involved_in") == before
    assert "KG11" in enrich_with("involved_in")[0]["genes"]


def test_files_that_do_not_belong_together_are_refused(world):
    (world.root / "mouse.yaml").write_text("taxon: mouse\ngene_symbols: [Kg1]")
    assert "mouse genes" in world.kgqa("genes", "enrich", world.root / "mouse.yaml", exit_code=1).stderr
    (world.root / "go.tsv").write_text("Other1\tGO:0000002\n")
    assert "gives no gene" in world.kgqa("genes", "enrich", *SET, exit_code=1).stderr
