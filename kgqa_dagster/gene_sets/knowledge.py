"""Genes, terms and propagated annotations as arrays, built once for the content of the three files."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from pathlib import Path

import numpy as np
import orjson

from kgqa_dagster.config import Project, need
from kgqa_dagster.download import fetch
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import cache_folder, file_digest, lock, replacing
from kgqa_dagster.gene_sets.annotations import read_annotations
from kgqa_dagster.graph.genes import read_genes
from kgqa_dagster.graph.obo import Term, read_obo
from kgqa_dagster.ids import digest
from kgqa_dagster.store.code import revision

Report = Callable[[str], None]
_DECORATED = re.compile(
    r"(?:NCBI_?GENE|ENTREZ(?:GENE)?|GENEID|ENSEMBL|HGNC(?=:HGNC)):\s*|(?<=\d)\.0$|(?<=\d{11})\.\d+$"
)


@dataclass(frozen=True)
class Lists:
    """Many lists of numbers, end to end."""

    starts: np.ndarray
    items: np.ndarray

    @staticmethod
    def of(lists: Sequence[Collection[int]]) -> "Lists":
        return Lists(np.cumsum([0, *map(len, lists)]), np.fromiter(chain.from_iterable(lists), np.int32))

    def __getitem__(self, index: int) -> np.ndarray:
        return self.items[self.starts[index] : self.starts[index + 1]]

    def gather(self, indexes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The items of the chosen lists, and for each item the place of its list among them."""
        lengths = self.starts[indexes + 1] - self.starts[indexes]
        owners = np.repeat(np.arange(len(indexes)), lengths)
        shifts = self.starts[indexes] - (np.cumsum(lengths) - lengths)
        return self.items[np.arange(len(owners)) + shifts[owners]], owners


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Genes and terms are known by their place in `symbols` and `term_ids`."""

    terms_of: Lists  # by gene, with ancestors
    ancestors: Lists  # by term, over is_a and part_of
    genes_named: Lists  # by name
    term_ids: list[str]
    labels: list[str]
    aspects: list[str]
    symbols: list[str]
    names: list[str]  # ids, symbols and aliases in upper case, sorted: a dict takes ten times as long to load
    notes: list[str]

    @cached_property
    def term_index(self) -> dict[str, int]:
        return {term_id: index for index, term_id in enumerate(self.term_ids)}

    def find(self, name: str) -> list[int]:
        """The genes that a name may stand for."""
        place = bisect_left(self.names, name := _plain(name))
        return self.genes_named[place].tolist() if self.names[place : place + 1] == [name] else []

    def names_of(self, genes: Collection[int]) -> set[str]:
        """The names that stand for one of these genes and for no other."""
        starts, items = self.genes_named.starts, self.genes_named.items
        return {self.names[i] for i in np.flatnonzero((np.diff(starts) == 1) & np.isin(items[starts[:-1]], [*genes]))}


def _plain(name: str) -> str:
    return _DECORATED.sub("", name.strip().upper())


def current_ids(terms: Sequence[Term]) -> dict[str, str]:
    """For each id that is live, merged or replaced by one term, the live id."""
    live = {term.id: term.id for term in terms if not term.obsolete}
    merged = {old: term.id for term in terms if not term.obsolete for old in term.alt_id}
    replaced = {term.id: term.replaced_by[0] for term in terms if len(term.replaced_by) == 1}
    return {old: new for old, new in replaced.items() if new in live} | merged | live


def load_knowledge(project: Project, report: Report = lambda _: None) -> Knowledge:
    settings = need(project.gene_sets, "gene_sets")
    paths = [fetch(project, one, report) for one in (settings.ontology, settings.annotations, settings.gene_info)]
    path = cache_folder("gene_sets") / f"{digest(revision(__name__), [file_digest(path) for path in paths])}.npz"
    with lock(path.with_suffix(".lock")):
        if not path.exists():
            report("Indexing the ontology and annotations, once.")
            _build(path, *paths)
    return _load(path)


@lru_cache(maxsize=1)
def _load(path: Path) -> Knowledge:
    with np.load(path) as stored:
        texts, *arrays = stored.values()
    terms_of, ancestors, genes_named = map(Lists, arrays[::2], arrays[1::2])
    return Knowledge(terms_of, ancestors, genes_named, **orjson.loads(texts.tobytes()))


def _build(into: Path, ontology: Path, annotations: Path, gene_info: Path) -> None:
    every = read_obo(ontology)
    terms = sorted({term.id: term for term in every if not term.obsolete}.values(), key=lambda term: term.id)
    places = {term.id: index for index, term in enumerate(terms)}
    places = {old: places[new] for old, new in current_ids(every).items()}
    ancestors = _ancestors(terms, places, ontology)
    symbols, names = _gene_names(gene_info)

    terms_of: list[set[int]] = [set() for _ in symbols]
    unknown_genes, unknown_terms = set(), set()
    for name, term_id in read_annotations(annotations):
        genes = names.get(name) or names.get(_plain(name), [])
        if len(genes) != 1:
            unknown_genes.add(name)
        elif term_id not in places:
            unknown_terms.add(term_id)
        else:
            terms_of[genes[0]].add(places[term_id])
    if not any(terms_of):
        raise KgqaError(f"{annotations} gives no gene of {gene_info.name} a term of {ontology.name}.")
    propagated = Lists.of([list(direct.union(*(ancestors[term] for term in direct))) for direct in terms_of])
    lists = propagated, Lists.of(ancestors), Lists.of([names[name] for name in sorted(names)])
    gaps = {"genes that gene_info does not identify": unknown_genes, "terms that the ontology lacks": unknown_terms}
    texts = {
        "term_ids": [term.id for term in terms],
        "labels": [term.name for term in terms],
        "aspects": [term.namespace for term in terms],
        "symbols": symbols,
        "names": sorted(names),
        "notes": [f"The annotations of {len(ones):,} {what} are left out." for what, ones in gaps.items() if ones],
    }
    with replacing(into) as draft, draft.open("wb") as file:
        packed = np.frombuffer(orjson.dumps(texts), np.uint8)
        np.savez(file, packed, *(array for one in lists for array in (one.starts, one.items)))


def _ancestors(terms: Sequence[Term], places: dict[str, int], path: Path) -> list[set[int]]:
    parents = {places[t.id]: {places[one] for one in (*t.is_a, *t.part_of) if one in places} for t in terms}
    found: list[set[int]] = [set() for _ in terms]
    try:
        for term in TopologicalSorter(parents).static_order():
            found[term] = parents[term].union(*(found[parent] for parent in parents[term]))
    except CycleError as error:
        raise KgqaError(f"{path}: {terms[error.args[1][0]].id} is its own ancestor. Use go-basic.obo.") from None
    return found


def _gene_names(path: Path) -> tuple[list[str], dict[str, list[int]]]:
    """An id or an approved symbol goes before another symbol, and that before an alias."""
    genes = read_genes(path).sort("symbol", "entrez", "hgnc")
    tiers: list[dict[str, list[int]]] = [defaultdict(list) for _ in range(3)]
    for index, (symbol, aliases, *ids) in enumerate(genes["symbol", "aliases", "hgnc", "entrez", "ensembl"].rows()):
        for alias in {alias.upper() for alias in aliases if not alias.isdigit()}:
            tiers[0][alias].append(index)
        tiers[2 if ids[0] else 1][symbol.upper()].append(index)
        for one in filter(None, ids):
            tiers[2][one].append(index)
    return genes["symbol"].to_list(), {**tiers[0], **tiers[1], **tiers[2]}
