"""Finds the GO term that a phrase names: by label, by synonym, by its words, then by embeddings. Or finds none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from kgqa_dagster.config import Project, need
from kgqa_dagster.download import fetch
from kgqa_dagster.files import cache_folder, file_digest, lock, replacing
from kgqa_dagster.gene_sets import likeness, phrases
from kgqa_dagster.gene_sets.knowledge import Report, current_ids
from kgqa_dagster.graph.obo import read_obo
from kgqa_dagster.ids import digest
from kgqa_dagster.llm import embeddings
from kgqa_dagster.store.code import revision

MAX_CHARACTERS = 300
NEIGHBOURS = 40
MIN_COSINE = 0.45
BATCH = 256
# GO lists some gene products as loose synonyms of what they do
_SYMBOL = re.compile(r"[A-Z-]+( activity)?|\S*\d\S{0,2}( activity| cascade)?")
_NEVER = {  # how a phrase does not end, by aspect
    "cellular_component": re.compile(r"\b(process|processes|pathways?|cascades?)$"),
    "molecular_function": re.compile(r"\b(pathways?|cascades?)$"),
    "biological_process": re.compile(r"(?<!ph|le|re|se)ases?$"),
}


class Match(NamedTuple):
    terms: list[str]  # two for `A and B`
    method: str


@dataclass(frozen=True)
class Grounder:
    ids: dict[str, str]  # any id, to the live one
    names: dict[str, list[str]]  # by live id: the label, then the synonyms
    index: dict[str, list[str]]  # the terms under each of `phrases.keys`, and under `likeness.core`
    aspects: dict[str, str]
    report: Report = lambda _: None

    def ground(self, texts: Iterable[str]) -> dict[str, Match | None]:
        readings = {text: _readings(text) for text in texts}
        found = self._whole(readings)
        lists = {text: phrases.halves(ones[-1]) for text, ones in readings.items() if ones and not found[text]}
        parts = self._whole({one: [one] for halves in lists.values() for half in halves for one in half})
        for text, halves in lists.items():
            matches = [[m for one in half if (m := parts[one])] for half in halves]
            if matches and all(matches) and not likeness.is_mixed(text):
                found[text] = Match(list(dict.fromkeys(half[0].terms[0] for half in matches)), "pair")
        return found

    def _whole(self, readings: dict[str, list[str]]) -> dict[str, Match | None]:
        found: dict[str, Match | None] = dict.fromkeys(readings)
        unsure: list[tuple[str, str, list[str]]] = []
        for text, ones in readings.items():
            method, terms = self._look_up(ones)
            if len(terms) == 1:
                found[text] = Match(terms, method)
            elif ones and method != "id" and likeness.could_be_a_term(ones[-1]):
                unsure.append((text, ones[-1], terms))
        for start in range(0, len(unsure), BATCH):
            batch = unsure[start : start + BATCH]
            cosines = embeddings.embed([phrase for _, phrase, _ in batch]) @ self._vectors.T
            for (text, phrase, terms), row in zip(batch, cosines, strict=True):
                found[text] = self._nearest(phrase, terms, row)
        return found

    def _may_be(self, phrase: str, term: str) -> bool:
        """A pathway is no place or enzyme, an enzyme is no pathway, and no synonym may reverse a direction."""
        label, unfit = self.names[term][0], _NEVER.get(self.aspects[term])
        if unfit and unfit.search(phrase) and phrase != label.lower():
            return False
        return not likeness.opposed(phrase, label)

    def _look_up(self, readings: Sequence[str]) -> tuple[str, list[str]]:
        for reading in readings:
            if given := re.fullmatch(r"go[: ](\d{7})", reading):
                return "id", [self.ids[term]] if (term := f"GO:{given[1]}") in self.ids else []
            for method, key in phrases.keys(reading):
                if terms := [t for t in self.index.get(key, ()) if self._may_be(reading, t)]:
                    return method, terms
        return "", []

    def _nearest(self, phrase: str, namesakes: list[str], cosines: np.ndarray) -> Match | None:
        """Among the terms that have the phrase as a name, or else those near it, the closest that says the same."""
        near = np.flatnonzero(cosines >= MIN_COSINE)
        neighbours = [self._terms[place] for place in near[np.argsort(-cosines[near])[:NEIGHBOURS]]]
        ranked = []
        for term in namesakes or {*neighbours, *self.index.get(f"~{likeness.core(phrase)}", ())}:
            cosine = float(cosines[self._places[term]])
            names = self.names[term][: None if namesakes or len(phrases.words(phrase)) > 1 else 1]
            if cosine < MIN_COSINE or not self._may_be(phrase, term):
                continue
            if (gap := likeness.gap(phrase, names)) is not None:
                ranked.append((gap - cosine, Match([term], "embedding")))
        return min(ranked)[1] if ranked else None

    @cached_property
    def _terms(self) -> list[str]:
        return sorted(self.names, key=lambda term: self.names[term][0].lower())

    @cached_property
    def _places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self._terms)}

    @cached_property
    def _vectors(self) -> np.ndarray:
        labels = [self.names[term][0].lower() for term in self._terms]
        path = cache_folder("gene_sets") / f"{digest(embeddings.MODEL, labels)}.npy"
        with lock(path.with_suffix(".lock")):
            if not path.exists():
                self.report(f"Embedding the ontology's {len(labels):,} labels, once.")
                with replacing(path) as draft, draft.open("wb") as file:
                    np.save(file, embeddings.embed(labels).astype(np.float16))
        return np.load(path).astype(np.float32)


def _readings(text: str) -> list[str]:
    """The phrase, and the phrase without what it has in brackets."""
    phrase = phrases.tidy(text[: 10 * MAX_CHARACTERS])
    without_aside = re.sub(r"\s[(\[][^()\[\]]*[)\]]?(?=\s|$)", "", phrase)
    if len(phrase) > MAX_CHARACTERS or phrase.endswith(" of"):
        return []
    return list(filter(None, dict.fromkeys([phrase, without_aside])))


def load_grounder(project: Project, report: Report = lambda _: None) -> Grounder:
    ontology = fetch(project, need(project.gene_sets, "gene_sets").ontology, report)
    path = cache_folder("gene_sets") / f"{digest(revision(__name__), file_digest(ontology))}.json"
    with lock(path.with_suffix(".lock")):
        if not path.exists():
            report("Indexing the ontology's names, once.")
            with replacing(path) as draft:
                draft.write_bytes(orjson.dumps(_indexed(ontology)))
    return Grounder(**_load(path), report=report)


@lru_cache(maxsize=1)
def _load(path: Path) -> dict[str, dict]:
    return orjson.loads(path.read_bytes())


def _indexed(ontology: Path) -> dict[str, dict]:
    """Under each key, the terms that have it as a label; failing that, as an exact synonym; failing that, as any.

    A loose synonym with the words of a label is ignored: `ion channels` are not one kind of ion channel.
    """
    terms = read_obo(ontology)
    ids = current_ids(terms)
    names = {term.id: [term.name] for term in terms if not term.obsolete}
    labelled = {phrases.words(phrases.tidy(label)): term for term, (label,) in names.items()}
    tiers: list[dict[str, list[str]]] = [defaultdict(list) for _ in range(3)]
    for term in terms:
        if not (live := ids.get(term.id)):
            continue
        named = [(term.name.removeprefix("obsolete "), int(term.obsolete))]
        named += [(text, 1 if scope == "EXACT" and not term.obsolete else 2) for text, scope in term.synonyms]
        for text, tier in named:
            name = phrases.tidy(text)
            taken = labelled.get(phrases.words(name), live) != live
            if tier == 2 and (taken or _SYMBOL.fullmatch(text)):
                continue
            if text != names[live][0]:
                names[live].append(text)
            for key in [*(key for _, key in phrases.keys(name)), f"~{likeness.core(name)}"]:
                if live not in tiers[tier][key]:
                    tiers[tier][key].append(live)
    aspects = {term.id: term.namespace for term in terms}
    return {"ids": ids, "names": names, "index": {**tiers[2], **tiers[1], **tiers[0]}, "aspects": aspects}
