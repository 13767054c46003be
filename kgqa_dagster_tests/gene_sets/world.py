"""A made-up ontology, genome and annotations, small enough to count by hand."""

import json

import numpy as np
import pytest
import yaml

from kgqa_dagster.llm import embeddings

ROOT, REPAIR, BREAKS, FOCUS, GROWTH, MORE_GROWTH, LESS_GROWTH, LIPID, TO_GOLGI, FROM_GOLGI, OLD, MERGED = (
    f"GO:{number:07}" for number in range(1, 13)
)
TERMS = {
    ROOT: ["biological_process"],
    REPAIR: ["DNA repair", f"is_a: {ROOT}", 'synonym: "genome mending" EXACT []', f"alt_id: {MERGED}"],
    BREAKS: ["double-strand break repair", f"is_a: {REPAIR}"],
    FOCUS: ["repair focus assembly", f"relationship: part_of {BREAKS}"],
    GROWTH: ["cell growth", f"is_a: {ROOT}"],
    MORE_GROWTH: ["positive regulation of cell growth", f"is_a: {ROOT}", f"relationship: regulates {GROWTH}"],
    LESS_GROWTH: ["negative regulation of cell migration", f"is_a: {ROOT}"],
    LIPID: ["lipid metabolic process", f"is_a: {ROOT}"],
    TO_GOLGI: ["endosome to Golgi transport", f"is_a: {ROOT}"],
    FROM_GOLGI: ["Golgi to vacuole transport", f"is_a: {ROOT}"],
    OLD: ["obsolete fat turnover", "is_obsolete: true", f"replaced_by: {LIPID}"],
}
# KG1 to KG100 are annotated, and KG101 is not
ANNOTATED = {BREAKS: range(1, 5), FOCUS: [5], MERGED: [6], MORE_GROWTH: range(7, 11), LIPID: range(11, 101)}
SET = ["KG1", "KG2", "KG3", "KG4", "KG5", "KG11"]
SECTION = {
    **{"ontology": "go.obo", "annotations": "go.tsv", "gene_info": "human.gene_info"},
    **{"narrative_synopses": "gene_summary", "ontological_synopses": "alliance.tsv"},
}


def write_world(root, synopsis="Mends broken strands."):
    stanzas = [f"[Term]\nid: {id}\nname: " + "\n".join(lines) for id, lines in TERMS.items()]
    (root / "go.obo").write_text("\n\n".join(stanzas) + "\n")
    (root / "go.tsv").write_text("".join(f"KG{n}\t{term}\n" for term, genes in ANNOTATED.items() for n in genes))
    aliases = {1: "MEND1|TWIN", 2: "TWIN|KG3"}
    genes = [
        f"9606\t{n}\tKG{n}\t{aliases.get(n, '-')}\tHGNC:HGNC:{n + 500}|Ensembl:ENSG{n:011}\n" for n in range(1, 102)
    ]
    (root / "human.gene_info").write_text("#tax_id\tGeneID\tSymbol\tSynonyms\tdbXrefs\n" + "".join(genes))
    summaries = "".join(f"9606\t{n}\tRefSeq\t{synopsis}\n" for n in range(1, 6))
    (root / "gene_summary").write_text("#tax_id\tGeneID\tSource\tSummary\n" + summaries)
    (root / "alliance.tsv").write_text(
        "#####\n# Descriptions\n\nHGNC:501\tKG1\tInvolved in mending.\nHGNC:502\tKG2\tNo description available\n"
    )
    (root / "mine.txt").write_text("\n".join(SET))


@pytest.fixture
def world(folder, monkeypatch, tmp_path):
    """The usual project with gene set files. Embeddings are counts of letter pairs, in a cache of their own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(embeddings, "_encoder", LetterPairs)
    write_world(folder.root)
    folder.configure(gene_sets=SECTION)
    return folder


class LetterPairs:
    def embed(self, texts, **_):
        for text in texts:
            pairs = [(ord(a) * 31 + ord(b)) % embeddings.DIMENSIONS for a, b in zip(" " + text, text, strict=False)]
            counts = np.bincount(pairs, minlength=embeddings.DIMENSIONS)
            yield counts / np.linalg.norm(counts)


def keep_sections(folder, *names):
    (folder.root / "kgqa.yaml").write_text(yaml.safe_dump({name: folder.settings[name] for name in names}))


def genes_json(folder, *words):
    return json.loads(folder.kgqa("genes", *words, "--json").stdout)
