"""Over-representation analysis: which terms a set has more often than its background."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from kgqa_dagster.config import Project, need
from kgqa_dagster.config.gene_sets import Correction
from kgqa_dagster.download import fetch
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.gene_sets.knowledge import Knowledge, Report, load_knowledge
from kgqa_dagster.gene_sets.sets import GeneSet, read_sets
from kgqa_dagster.gene_sets.statistics import adjusted, upper_tail

MIN_BACKGROUND_GENES = 2
SAME_GENES = 0.5  # of a better ancestor's genes
_MONTH = r"(jan|feb|m[aä]r|mrz|apr|avr|ma[yi]|ju[nli]|a[ug]|sep|o[ck]t|nov|d[eéi][cz])[a-zû]{0,6}\.?"
_DATE = re.compile(
    rf"\d{{1,2}}[-./ ]+{_MONTH}([-./ ]+\d+)?|{_MONTH}[-./ ]+\d+|\d{{1,4}}[-./]\d\d?[-./]\d{{1,4}}([ t].*)?"
    r"|(3[6-9]|4\d)\d{3}(\.0)?",  # Excel's count of days
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Problem:
    """A given gene that could not be used."""

    given: str
    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.given} ({', '.join(filter(None, [self.reason, self.detail]))})"


@dataclass(frozen=True)
class Term:
    """A term's evidence in one set. It has no p-value if no gene of the set has it, or only one of the background."""

    term_id: str
    label: str
    aspect: str
    p_value: float | None
    p_adjusted: float | None
    significant: bool
    genes: list[str]
    set_size: int
    background_count: int
    background_size: int
    redundant: bool = False

    def row(self) -> dict[str, Any]:
        status = "significant" if self.significant else "not significant" if self.genes else "unsupported"
        return vars(self) | {"status": status}


def cells(row: dict[str, Any], most_genes: int) -> list[str]:
    """A term's id, label, adjusted p-value, status and genes, for people to read."""
    label, phrase, genes = row.get("label"), row.get("phrase"), row["genes"]
    more = f" and {len(genes) - most_genes:,} more" if len(genes) > most_genes else ""
    return [
        row["term_id"] or "",
        f"{label} ({phrase})" if label and phrase and label.lower() != phrase.lower() else label or phrase or "",
        "" if row["p_adjusted"] is None else f"{row['p_adjusted']:.2g}",
        row["status"] + (", redundant" if row.get("redundant") else ""),
        ", ".join(genes[:most_genes]) + more,
    ]


class Analysis:
    """The test's settings, ready for any number of sets."""

    def __init__(
        self,
        knowledge: Knowledge,
        background: GeneSet | None = None,
        correction: Correction = "bonferroni",
        alpha: float = 0.05,
    ) -> None:
        self.knowledge, self.correction, self.alpha = knowledge, correction, alpha
        self.fixed_background = background is not None
        self.in_background = np.diff(knowledge.terms_of.starts) > 0
        self.background_problems: list[Problem] = []
        if background:
            genes, self.background_problems = identify(knowledge, background)
            if not genes:
                raise KgqaError(f"No gene of the background `{background.name}` is known.")
            self.in_background = np.isin(np.arange(len(knowledge.symbols)), list(genes))
        terms = knowledge.terms_of.gather(np.flatnonzero(self.in_background))[0]
        self.sizes = np.bincount(terms, minlength=len(knowledge.term_ids))

    @staticmethod
    def of(project: Project, report: Report = lambda _: None) -> "Analysis":
        settings = need(project.gene_sets, "gene_sets")
        background = None
        if settings.background:
            sets = read_sets([fetch(project, settings.background, report)])
            genes = tuple(dict.fromkeys(gene for one in sets for gene in one.given))
            background = GeneSet(Path(settings.background).name, genes, sets[0].taxon)
        return Analysis(load_knowledge(project, report), background, settings.correction, settings.alpha)

    def enrich(self, gene_set: GeneSet) -> "Enrichment":
        genes, problems = identify(self.knowledge, gene_set)
        if self.fixed_background:
            outside = [gene for gene in genes if not self.in_background[gene]]
            problems += [Problem(genes.pop(gene), "not in the background") for gene in outside]
        return Enrichment(self, gene_set.name, sorted(genes), problems)


def identify(knowledge: Knowledge, gene_set: GeneSet) -> tuple[dict[int, str], list[Problem]]:
    """The set's genes with how each was written, and the names that stand for no one gene."""
    if gene_set.taxon.lower() not in ("", "human", "homo sapiens", "9606", "ncbitaxon:9606"):
        raise KgqaError(f"`{gene_set.name}` is a set of {gene_set.taxon} genes. Only human genes can be analysed.")
    genes: dict[int, str] = {}
    problems = []
    for given in dict.fromkeys(gene_set.given):
        found = knowledge.find(given)
        if len(found) == 1:
            genes.setdefault(found[0], given)
        elif found:
            problems.append(Problem(given, "ambiguous", " or ".join(knowledge.symbols[gene] for gene in found)))
        elif _DATE.fullmatch(given):
            problems.append(Problem(given, "a date", "probably a symbol that a spreadsheet converted"))
        else:
            problems.append(Problem(given, "unknown gene"))
    return genes, problems


class Enrichment:
    """Every term's test for one set."""

    def __init__(self, analysis: Analysis, name: str, genes: Sequence[int], problems: list[Problem]) -> None:
        self.analysis, self.name, self.genes, self.problems = analysis, name, genes, problems
        self.knowledge = knowledge = analysis.knowledge
        self.symbols = [knowledge.symbols[gene] for gene in genes]
        terms, owners = knowledge.terms_of.gather(np.array(genes, int))
        self._owners = owners[np.argsort(terms, kind="stable")]
        self._hits = hits = np.bincount(terms, minlength=len(analysis.sizes))
        self._ends = np.cumsum(hits)
        self._population = int(analysis.in_background.sum() + (~analysis.in_background[genes]).sum())

        tested = np.flatnonzero((hits > 0) & (analysis.sizes >= MIN_BACKGROUND_GENES))
        p = upper_tail(hits[tested], analysis.sizes[tested], len(genes), self._population)
        order = np.lexsort((-np.diff(knowledge.ancestors.starts)[tested], p))
        self._ranked = tested[order]
        self._p = np.full((len(hits), 2), np.nan)
        self._p[self._ranked] = np.column_stack([p[order], adjusted(p[order], analysis.correction)])

    @cached_property
    def significant(self) -> list[Term]:
        """Best first. A term is redundant above a better one, or below a better one with much the same genes."""
        found = []
        above: set[int] = set()
        better: dict[int, int] = {}  # the number of genes
        for index in self._ranked[self._p[self._ranked, 1] <= self.analysis.alpha].tolist():
            term, ancestors = self._term(index), self.knowledge.ancestors[index].tolist()
            alike = any(len(term.genes) >= SAME_GENES * better[a] for a in ancestors if a in better)
            found.append(replace(term, redundant=True) if alike or index in above else term)
            above.update(ancestors)
            better[index] = len(term.genes)
        return found

    def rows(self) -> list[dict[str, Any]]:
        return [{"set": self.name, "rank": rank, **term.row()} for rank, term in enumerate(self.significant, 1)]

    @property
    def closure(self) -> set[str]:
        """The terms of any gene of the set, with their ancestors."""
        return {self.knowledge.term_ids[index] for index in np.flatnonzero(self._hits)}

    def term(self, term_id: str) -> Term:
        listed = (term for term in self.significant if term.term_id == term_id)
        return next(listed, None) or self._term(self.knowledge.term_index[term_id])

    def _term(self, index: int) -> Term:
        known, end = self.knowledge, self._ends[index]
        p, p_adjusted = (None if p != p else p for p in self._p[index].tolist())
        return Term(
            known.term_ids[index],
            known.labels[index],
            known.aspects[index],
            p,
            p_adjusted,
            p_adjusted is not None and p_adjusted <= self.analysis.alpha,
            [self.symbols[owner] for owner in self._owners[end - self._hits[index] : end].tolist()],
            len(self.genes),
            int(self.analysis.sizes[index]),
            self._population,
        )
