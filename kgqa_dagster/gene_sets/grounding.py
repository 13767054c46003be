"""Finds the GO term that a phrase names: by label, by synonym, by its words, then by embeddings. Or finds none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import orjson

from kgqa_dagster.config import Project, need
from kgqa_dagster.download import fetch
from kgqa_dagster.files import cache_folder, file_digest, lock, replacing
from kgqa_dagster.gene_sets import phrases
from kgqa_dagster.gene_sets.knowledge import Report, current_ids
from kgqa_dagster.graph.obo import read_obo
from kgqa_dagster.ids import digest
from kgqa_dagster.llm import embeddings
from kgqa_dagster.store.code import revision

MAX_CHARACTERS = 300
NEIGHBOURS = 20
MIN_COSINE = 0.6
BATCH = 256


@dataclass(frozen=True)
class Grounder:
    ids: dict[str, str]  # any id, to the live one
    names: dict[str, list[str]]  # by live id: the label, then the synonyms
    index: dict[str, list[str]]  # the terms under each of `phrases.keys`
    report: Report = lambda _: None

    def ground(self, texts: Iterable[str]) -> dict[str, str | None]:
        """A term id, or None, for each text."""
        return {text: found and found[0] for text, found in self.explain(texts).items()}

    def explain(self, texts: Iterable[str]) -> dict[str, tuple[str, str] | None]:
        """For each text, its term id and how that was found."""
        found: dict[str, tuple[str, str] | None] = {}
        unsure: dict[str, tuple[str, list[str]]] = {}
        for text in dict.fromkeys(texts):
            found[text] = None
            if not (readings := self._readings(text)):
                continue
            how, terms = self._look_up(readings)
            if len(terms) == 1:
                found[text] = terms[0], how
            elif how != "id" and phrases.could_be_a_term(readings[-1]):
                unsure[text] = readings[-1], terms
        waiting = list(unsure)
        for start in range(0, len(waiting), BATCH):
            batch = waiting[start : start + BATCH]
            cosines = embeddings.embed([unsure[text][0] for text in batch]) @ self._vectors.T
            for text, row in zip(batch, cosines, strict=True):
                if term := self._nearest(*unsure[text], row):
                    found[text] = term, "embedding"
        return found

    def _readings(self, text: str) -> list[str]:
        phrase = phrases.tidy(text[: 10 * MAX_CHARACTERS])
        without_aside = re.sub(r"\s[(\[][^()\[\]]*[)\]]?(?=\s|$)", "", phrase)
        return [one for one in dict.fromkeys([phrase, without_aside]) if one and len(phrase) <= MAX_CHARACTERS]

    def _look_up(self, readings: Sequence[str]) -> tuple[str, list[str]]:
        if given := re.fullmatch(r"go[: ](\d{7})", readings[0]):
            return "id", [self.ids[term]] if (term := f"GO:{given[1]}") in self.ids else []
        for reading in readings:
            for how, key in phrases.keys(reading):
                if terms := [t for t in self.index.get(key, ()) if not phrases.opposed(reading, self.names[t][0])]:
                    return how, terms
        return "", []

    def _nearest(self, phrase: str, candidates: list[str], cosines: np.ndarray) -> str | None:
        """The closest of the terms that share a name, or else the closest whose names say the same as the phrase."""
        places = [self._places[term] for term in candidates] or np.flatnonzero(cosines >= MIN_COSINE).tolist()
        for place in sorted(places, key=lambda place: -cosines[place])[:NEIGHBOURS]:
            term = self._terms[place]
            if cosines[place] >= MIN_COSINE and (candidates or phrases.agree(phrase, self.names[term], cosines[place])):
                return term
        return None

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
    """Under each key, the terms that have it as a label; failing that, as an exact synonym; failing that, as any."""
    terms = read_obo(ontology)
    ids = current_ids(terms)
    names = {term.id: [term.name] for term in terms if not term.obsolete}
    tiers: list[dict[str, list[str]]] = [defaultdict(list) for _ in range(3)]
    for term in terms:
        if not (live := ids.get(term.id)):
            continue
        named = [(term.name.removeprefix("obsolete "), int(term.obsolete))]
        named += [(text, 1 if scope == "EXACT" and not term.obsolete else 2) for text, scope in term.synonyms]
        for text, tier in named:
            if text != names[live][0]:
                names[live].append(text)
            for _, key in phrases.keys(phrases.tidy(text), of_term=True):
                if live not in tiers[tier][key]:
                    tiers[tier][key].append(live)
    return {"ids": ids, "names": names, "index": {**tiers[2], **tiers[1], **tiers[0]}}
