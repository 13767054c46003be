"""Asks a model what a set's genes have in common, and puts the real statistics beside each term."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from kgqa_dagster.config import need
from kgqa_dagster.config.gene_sets import GeneSets, Mode
from kgqa_dagster.download import fetch
from kgqa_dagster.gene_sets.enrichment import Enrichment, Term
from kgqa_dagster.gene_sets.grounding import load_grounder
from kgqa_dagster.gene_sets.synopses import read_synopses
from kgqa_dagster.llm.caller import Ask, Caller
from kgqa_dagster.llm.prompts import Reply, Task
from kgqa_dagster.llm.replies import Failure

MARKERS = ("===", "###")  # what closes the list in a prompt: the two variants whose replies stability compares
SHRINK = 0.8
EMBEDDED_CONTEXT, CHAT_OVERHEAD = 8192, 100
NARRATED_TERMS, GENES_PER_TERM = 12, 8
NOTHING_SIGNIFICANT = "No term is significantly over-represented in this set."
_TOKEN = re.compile(r"[a-z]{1,4}|[A-Z]{1,2}|\S|\n")  # rather more than a tokenizer would count
_STATISTIC = re.compile(
    r"\bGO[:_ ]?\d{4,}"
    r"|\b(adj(usted|\.)? ?|corrected )?(p[-_. ]?adj\w*|[pq]([-_ ]?val\w*)?|fdr)"
    r"( ?[<>=≤≥≈~:]+ ?| (of|is|was|below|under|less than) | (?=0?\.\d))"
    r"\d*\.?\d+( ?(e|[x×*] ?10\^?)[-−–+]?\d+)?",
    re.IGNORECASE,
)


class Narrative(Reply):
    summary: str
    mechanism: str


class Commonalities(Narrative):
    terms: list[str] = Field(json_schema_extra={"maxItems": 10})


SUMMARIZE = Task(
    "summarize_genes",
    Commonalities,
    "writer",
    {"genes": [{"symbol": "ABL1", "synopsis": "A kinase."}], "marker": MARKERS[0]},
)
NARRATE = Task(
    "narrate_terms",
    Narrative,
    "writer",
    {"terms": [{"label": "DNA repair", "count": 1, "genes": ["ABL1"]}], "size": 1, "marker": MARKERS[0]},
)


@dataclass(frozen=True)
class Named:
    """A phrase of a summary, with the term that it was grounded to."""

    phrase: str
    term: Term | None

    def row(self) -> dict[str, Any]:
        nothing = dict.fromkeys(["term_id", "label", "p_value", "p_adjusted"]) | {"genes": [], "status": "unsupported"}
        return {"phrase": self.phrase, **(self.term.row() if self.term else nothing)}


@dataclass
class Summary:
    set: str
    mode: Mode
    model: str
    genes: list[str]
    summary: str = ""
    mechanism: str = ""
    terms: list[Named] = field(default_factory=list)
    truncation_factor: float = 1.0
    without_synopsis: list[str] = field(default_factory=list)
    failure: Failure | None = None

    def row(self) -> dict[str, Any]:
        failure = self.failure and ": ".join(filter(None, [self.failure.reason, self.failure.detail]))
        return vars(self) | {"terms": [named.row() for named in self.terms], "failure": failure}


@dataclass
class Summarizer:
    caller: Caller

    @property
    def settings(self) -> GeneSets:
        return need(self.caller.project.gene_sets, "gene_sets")

    def summarize(
        self, sets: Sequence[Enrichment], modes: Sequence[Mode], model: str | None = None, marker: str = MARKERS[0]
    ) -> list[Summary]:
        """A summary for each set in each mode. One whose call failed says why."""
        project = self.caller.project
        model = model or project.models_in("writer")[0]
        limit = self._token_limit(model)
        every: list[Summary] = []
        asked: dict[Task[Any], list[tuple[Summary, Enrichment, dict[str, Any]]]] = {SUMMARIZE: [], NARRATE: []}
        for mode in dict.fromkeys(modes):
            synopses = self._synopses(sets, mode)
            for one in sets:
                every.append(summary := Summary(one.name, mode, model, one.symbols))
                if not one.genes:
                    summary.failure = Failure("no known gene")
                elif mode != "statistics":
                    if variables := self._fitted(summary, [synopses.get(g, "") for g in one.genes], marker, limit):
                        asked[SUMMARIZE].append((summary, one, variables))
                elif one.significant:
                    asked[NARRATE].append((summary, one, _narrated(summary, one) | {"marker": marker}))
                else:
                    summary.summary = NOTHING_SIGNIFICANT
        replies = self.caller.ask_all([Ask(task, [row[2] for row in rows], model) for task, rows in asked.items()])
        phrases = []
        for rows, answers in zip(asked.values(), replies, strict=True):
            for (summary, one, _), reply in zip(rows, answers, strict=True):
                if isinstance(reply, Failure):
                    summary.failure = reply
                    continue
                summary.summary, summary.mechanism = _without_figures(reply.summary), _without_figures(reply.mechanism)
                cleaned = (_without_figures(phrase, "") for phrase in getattr(reply, "terms", ()))
                phrases += [(summary, one, phrase) for phrase in dict.fromkeys(cleaned) if phrase]
        if phrases and not self.caller.dry:
            found = load_grounder(project, self.caller.report).ground([phrase for *_, phrase in phrases])
            for summary, one, phrase in phrases:
                terms = [one.term(term) for term in match.terms] if (match := found[phrase]) else [None]
                summary.terms += [Named(phrase, term) for term in terms]
        return every

    def _token_limit(self, name: str) -> int:
        model = self.caller.endpoint(name).model
        limit = self.settings.prompt_tokens
        return min(limit, EMBEDDED_CONTEXT - CHAT_OVERHEAD - model.token_limit) if model.local else limit

    def _synopses(self, sets: Sequence[Enrichment], mode: Mode) -> dict[int, str]:
        project = self.caller.project
        if not sets or not (location := self.settings.synopses(mode)):
            return {}
        genes = {gene for one in sets for gene in one.genes}
        return read_synopses(fetch(project, location, self.caller.report), mode, sets[0].knowledge, genes)

    def _fitted(self, summary: Summary, texts: list[str], marker: str, limit: int) -> dict[str, Any] | None:
        """The prompt's variables, with each synopsis cut to the same share until the prompt fits."""
        if summary.mode != "none":
            summary.without_synopsis = [symbol for symbol, text in zip(summary.genes, texts, strict=True) if not text]
        while True:
            kept = [text[: int(len(text) * summary.truncation_factor)] for text in texts]
            genes = [
                {"symbol": symbol, "synopsis": cut + "..." if cut and cut != text else cut}
                for symbol, text, cut in zip(summary.genes, texts, kept, strict=True)
            ]
            variables = {"genes": genes, "marker": marker}
            if len(_TOKEN.findall(self.caller.prompt(SUMMARIZE).render(variables))) <= limit:
                return variables
            if not any(kept):
                detail = f"the symbols alone exceed {limit:,} tokens; use the mode `statistics`"
                summary.failure = Failure("too many genes", detail)
                return None
            summary.truncation_factor *= SHRINK


def _narrated(summary: Summary, one: Enrichment) -> dict[str, Any]:
    terms = [term for term in one.significant if not term.redundant][:NARRATED_TERMS]
    summary.terms = [Named(term.label, term) for term in terms]
    listed = [{"label": term.label, "count": len(term.genes), "genes": term.genes[:GENES_PER_TERM]} for term in terms]
    return {"terms": listed, "size": len(one.genes)}


def _without_figures(text: str, mark: str = "[removed]") -> str:
    """Models make up ids and p-values that look right."""
    return re.sub(r"[(\[][ ,;]*[)\]]", "", _STATISTIC.sub(mark, text)).strip(" ,;:-")
