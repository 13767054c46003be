"""The `gene_sets` section."""

from typing import Literal, get_args

from pydantic import Field, PositiveInt

from kgqa_dagster.config.section import Location, Section

Mode = Literal["statistics", "none", "narrative", "ontological"]
Correction = Literal["bonferroni", "bh"]
MODES: tuple[Mode, ...] = get_args(Mode)
NCBI = "https://ftp.ncbi.nlm.nih.gov/gene/DATA"


class GeneSets(Section):
    ontology: Location = "https://purl.obolibrary.org/obo/go/go-basic.obo"
    annotations: Location = "https://current.geneontology.org/annotations/gaf/HUMAN-uniprot.gaf.gz"
    gene_info: Location = f"{NCBI}/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz"
    narrative_synopses: Location = f"{NCBI}/gene_summary.gz"
    ontological_synopses: Location = "https://fms.alliancegenome.org/download/GENE-DESCRIPTION-TSV_HUMAN.tsv.gz"
    sets: list[Location] = Field(default_factory=list)
    column: str | None = None
    background: Location | None = None
    correction: Correction = "bonferroni"
    alpha: float = Field(default=0.05, gt=0, le=1)
    modes: list[Mode] = Field(default=["statistics"], min_length=1)
    prompt_tokens: int = Field(default=30_000, ge=500)
    min_genes: PositiveInt = 3

    def synopses(self, mode: str) -> str | None:
        """The file that describes genes to the model in a mode, if it has one."""
        return {"narrative": self.narrative_synopses, "ontological": self.ontological_synopses}.get(mode)
