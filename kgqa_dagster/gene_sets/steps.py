"""The assets of this package: genes, enrichment and summaries, for the user's sets and for those of the literature."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import polars as pl
from markupsafe import Markup

from kgqa_dagster.config import Project, need
from kgqa_dagster.config.gene_sets import MODES, GeneSets
from kgqa_dagster.config.section import is_url
from kgqa_dagster.download import local_path, on_disk
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.gene_sets import pages
from kgqa_dagster.gene_sets.enrichment import Analysis, Enrichment
from kgqa_dagster.gene_sets.regulated import regulated_sets
from kgqa_dagster.gene_sets.sets import GeneSet, chosen_sets
from kgqa_dagster.gene_sets.summaries import NARRATE, SUMMARIZE, Summarizer
from kgqa_dagster.ids import digest
from kgqa_dagster.stages.columns import TEXTS
from kgqa_dagster.step import Row, Step, Work, by_relation, step
from kgqa_dagster.store import Store, Table

REPORTED_SETS = 25  # of each origin
MEMBERS = {"set": pl.String, "genes": TEXTS, "given": TEXTS, "left_out": TEXTS}
SUBJECT = {**dict.fromkeys(["subject", "subject_type", "direction"], pl.String), "pmids": TEXTS}
TERM: Row = {
    **dict.fromkeys(["term_id", "label", "status"], pl.String),
    **dict.fromkeys(["p_value", "p_adjusted"], pl.Float64),
    "genes": TEXTS,
}
ENRICHMENT = {
    **{"set": pl.String, "rank": pl.Int32, **TERM, "aspect": pl.String, "redundant": pl.Boolean},
    **dict.fromkeys(["set_size", "background_count", "background_size"], pl.Int32),
}
SUMMARY = {
    **dict.fromkeys(["set", "mode", "model", "summary", "mechanism"], pl.String),
    "terms": pl.List(pl.Struct({"phrase": pl.String, **TERM})),
    "truncation_factor": pl.Float64,
    "without_synopsis": TEXTS,
}


def _section(project: Project) -> GeneSets:
    return need(project.gene_sets, "gene_sets")


def own(project: Project) -> list[str]:
    return ["own"] if _section(project).sets else []


def literature(project: Project) -> list[str]:
    return ["literature"] if _section(project) and by_relation(project) else []


def by_mode(project: Project) -> list[str]:
    need(project.roles, "roles")
    return list(dict.fromkeys(_section(project).modes))


def _sources(settings: GeneSets) -> list[str]:
    return [settings.ontology, settings.annotations, settings.gene_info, *filter(None, [settings.background])]


def _synopses(settings: GeneSets) -> list[str]:
    return [location for mode in settings.modes if (location := settings.synopses(mode))]


def _step(keys: str, more: Callable[[GeneSets], list[str]] = lambda _: [], **about: Any) -> Callable[..., Step]:
    """A step that depends on some keys of the section, on the test's files, and on `more` files."""

    def locations(project: Project) -> list[str]:
        return _sources(_section(project)) + more(_section(project))

    def settings(project: Project) -> list[Any]:
        names = [one if is_url(one) else Path(one).name for one in locations(project)]  # a set is named by its file
        return [_section(project).model_dump(include=set(keys.split())), names]

    return step(group="gene_sets", settings=settings, files=lambda project: on_disk(locations(project)), **about)


_ENRICHING: Row = {"keys": "correction alpha", "schema": ENRICHMENT, "key": ("set", "rank")}
_SUMMARIZING: Row = {
    **{"keys": "correction alpha prompt_tokens", "more": _synopses, "schema": SUMMARY, "key": ("set",)},
    **{"accounts_for": "set", "tasks": [NARRATE, SUMMARIZE], "partitions": by_mode},
}


@_step("column", lambda settings: settings.sets, schema=MEMBERS, key=("set",), partitions=own)
def gene_set_members(work: Work) -> list[Row]:
    """Your gene sets, with the genes that could be identified and those that could not."""
    if _must_download(work, _section(work.project).sets, 1):
        return []
    sets = chosen_sets(work.project, (), work.report)
    found = {one.name: _members(work, one) for one in _enriched(work, sets)}
    return [found[one.name] | {"given": list(one.given)} for one in sets if one.name in found]


@_step(**_ENRICHING, partitions=own)
def gene_set_enrichment(work: Work, gene_set_members: pl.DataFrame) -> list[Row]:
    """The GO terms that are significantly over-represented in each of your sets."""
    return [row for one in _enriched(work, _sets(gene_set_members)) for row in one.rows()]


@_step(**_SUMMARIZING)
def gene_set_summaries(work: Work, gene_set_members: pl.DataFrame) -> list[Row]:
    """A model's summary of each of your sets, with the real statistics of each term."""
    return _summaries(work, gene_set_members)


@_step("min_genes", schema=MEMBERS | SUBJECT, key=("set",), partitions=literature)
def regulated_genes(work: Work, entities: pl.DataFrame) -> list[Row]:
    """For each disease and drug, the set of genes that its abstracts report as up, and the set reported as down."""
    found = regulated_sets(entities)
    rows = []
    for row, one in zip(found.to_dicts(), _enriched(work, _sets(found)), strict=False):
        members = _members(work, one)
        if len(one.genes) >= _section(work.project).min_genes:
            rows.append(row | members)
        else:
            work.drop(one.name, "too few genes")
    return rows


@_step(**_ENRICHING, partitions=literature)
def regulated_gene_enrichment(work: Work, regulated_genes: pl.DataFrame) -> list[Row]:
    """The GO terms that are significantly over-represented in each set from the literature."""
    return [row for one in _enriched(work, _sets(regulated_genes)) for row in one.rows()]


@_step(**_SUMMARIZING)
def regulated_gene_summaries(work: Work, regulated_genes: pl.DataFrame) -> list[Row]:
    """A model's summary of each set from the literature, with the real statistics of each term."""
    return _summaries(work, regulated_genes)


CHAINS = [
    (gene_set_members, gene_set_enrichment, gene_set_summaries),
    (regulated_genes, regulated_gene_enrichment, regulated_gene_summaries),
]
STEPS: list[Step] = [one for chain in CHAINS for one in chain]


def _must_download(work: Work, locations: Iterable[str], rows: int) -> bool:
    """Whether this is a plan, which cannot look into files that are not here yet."""
    if work.dry and not all(local_path(work.project, location).exists() for location in locations):
        work.notes.append("files are still to be downloaded")
        work.unknown_rows += rows
        return True
    return False


def _sets(members: pl.DataFrame) -> list[GeneSet]:
    return [GeneSet(name, tuple(given)) for name, given in members["set", "given"].rows()]


def _enriched(work: Work, sets: list[GeneSet]) -> Iterable[Enrichment]:
    if not sets or _must_download(work, _sources(_section(work.project)), len(sets)):
        return []
    analysis = Analysis.of(work.project, work.report)
    if analysis.background_problems:
        work.notes.append(f"{len(analysis.background_problems):,} names of the background stand for no one gene")
    return map(analysis.enrich, sets)


def _members(work: Work, one: Enrichment) -> Row:
    for problem in one.problems:
        work.drop(f"{one.name}: {problem.given}", problem.reason, problem.detail)
    return {"set": one.name, "genes": one.symbols, "left_out": [*map(str, one.problems)]}


def _summaries(work: Work, members: pl.DataFrame) -> list[Row]:
    mode = next(mode for mode in MODES if mode == work.partition)
    if _must_download(work, filter(None, [_section(work.project).synopses(mode)]), members.height):
        return []
    summaries = Summarizer(work.caller).summarize(list(_enriched(work, _sets(members))), [mode])
    answered = work.answered([one.row() for one in summaries], "set", [one.failure for one in summaries])
    return [row for row, _ in answered]


def _stored(project: Project, store: Store, asset: Step) -> list[Table]:
    try:
        partitions = asset.partitions(project) if asset.partitions else []
    except KgqaError:
        return []
    return [table for partition in partitions if (table := store.current(asset.name, partition))]


def stored_files(project: Project, store: Store) -> list[Path]:
    """The files that `stored_html` reads."""
    return [path for asset in STEPS for table in _stored(project, store, asset) for path in table.paths]


def stored_html(project: Project, store: Store) -> Markup:
    """The stored results for the report, the sets with the best terms first. Empty if there are none."""
    results, more = [], 0
    for chain in CHAINS:
        for members in _stored(project, store, chain[0]):
            made_from = digest([members.version])
            terms, summaries = (
                [t for t in _stored(project, store, asset) if t.fingerprint.get(f"input {members.asset}") == made_from]
                for asset in chain[1:]
            )
            found, said = (
                pages.by_set(row for t in ones for row in t.read().to_dicts()) for ones in (terms, summaries)
            )
            rows = members.read().select("set", "genes", "left_out").rows()
            rows.sort(key=lambda row: min((term["p_value"] for term in found[row[0]]), default=1))
            for name, genes, left_out in rows[:REPORTED_SETS]:
                results.append(pages.Result(name, genes, left_out, found[name] if terms else None, said[name]))
            more += len(rows[REPORTED_SETS:])
    return pages.fragment(results, more) if results else Markup()
