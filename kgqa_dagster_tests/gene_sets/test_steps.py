from kgqa_dagster.gene_sets.steps import stored_html
from kgqa_dagster.store import Store
from kgqa_dagster_tests.gene_sets.world import BREAKS, REPAIR, SET, keep_sections


def test_own_sets_need_no_graph_and_are_paid_for_once(world, server):
    (world.root / "mine.gmt").write_text("\t".join(["<b>mine</b>", "", *SET, "1-Mar"]))
    world.configure(gene_sets={"sets": ["mine.gmt"], "modes": ["statistics", "narrative"]})
    keep_sections(world, "gene_sets", "models", "roles")
    assert stored_html(world.project, Store(world.project.data)) == ""
    assert world.plan("--select", "gene_sets")["calls"] == 2
    world.kgqa("run", "--select", "gene_sets")
    assert server.counts() == {"narrate_terms": 1, "summarize_genes": 1}
    assert world.sql("select term_id from gene_set_enrichment order by rank") == [(BREAKS,), (REPAIR,)]
    assert world.sql("select terms[1].term_id from gene_set_summaries where mode = 'statistics'") == [(BREAKS,)]
    assert world.sql("select id, reason from dropped") == [("<b>mine</b>: 1-Mar", "a date")]
    html = stored_html(world.project, Store(world.project.data))
    assert html.count("<circle") == 1 and "mode narrative" in html and "&lt;b&gt;mine" in html and "<b>" not in html

    world.configure(gene_sets={"correction": "bh"})
    keep_sections(world, "gene_sets", "models", "roles")
    assert len(world.plan("--select", "gene_sets")["steps"]) == 3
    world.kgqa("run", "--select", "gene_sets")
    assert not server.calls


def test_a_plan_downloads_nothing(world, server):
    world.configure(gene_sets={"sets": ["mine.txt"], "ontology": f"{server.url}/go.obo"})
    assert world.plan("--select", "gene_set_summaries")["calls"] > 0
    assert not (world.root / "data/downloads").exists()


def test_sets_from_the_literature(world, server):
    path = world.root / "abstracts.jsonl"
    path.write_text(path.read_text().replace("Blood was drawn", "KG1, KG2 and KG3 rose and KG11 fell in blood drawn"))
    genes = {"up_genes": SET[:3], "down_genes": ["KG11"]}
    server.respond = lambda call: call.completion(**genes) if call.name == "extract_entities" else None
    world.kgqa("run", "--select", "gene_sets")
    sets = world.sql("select subject_type, direction, genes, len(pmids) from regulated_genes")
    assert sets == [("drug", "up", SET[:3], 1)] * 4
    assert world.sql("select count(*) from dropped where reason = 'too few genes'") == [(4,)]
    assert world.sql("select term_id from regulated_gene_enrichment where rank = 1") == [(BREAKS,)] * 4
    assert world.sql("select count(*) from regulated_gene_summaries") == [(4,)]
    assert server.counts()["narrate_terms"] == 1


def test_the_report_says_when_its_gene_sets_are_out_of_date(world):
    (world.root / "up.txt").write_text("\n".join(SET))
    world.configure(gene_sets={"sets": ["up.txt"]})
    world.kgqa("run", "--select", "gene_set_enrichment", "--select", "report")
    page = world.root / "data/report.html"
    assert "have changed since" not in page.read_text()
    (world.root / "up.txt").rename(world.root / "down.txt")
    world.configure(gene_sets={"sets": ["down.txt"]})
    world.kgqa("run")
    assert "have changed since" in page.read_text()
    world.kgqa("run", "--select", "gene_set_enrichment", "--select", "report")
    assert "have changed since" not in page.read_text()
    assert world.sql("select distinct set from gene_set_enrichment") == [("down",)]
