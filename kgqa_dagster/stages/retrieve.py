"""Find abstracts for the edges."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kgqa_dagster.config import Project, need
from kgqa_dagster.download import to_download
from kgqa_dagster.graph.primekg import location
from kgqa_dagster.ids import digest
from kgqa_dagster.literature.eutils import Eutils
from kgqa_dagster.literature.library import locations
from kgqa_dagster.literature.matcher import spellings
from kgqa_dagster.literature.mentions import in_parts, shared_lexicon, synonyms
from kgqa_dagster.literature.mentions import mentions as mentions_step
from kgqa_dagster.literature.picks import read_picks, write_picks
from kgqa_dagster.literature.search import announce, search
from kgqa_dagster.literature.sentences import full_text
from kgqa_dagster.literature.shortlist import Shortlist
from kgqa_dagster.stages.columns import ARTICLE, EDGE, PAIR, WORDS
from kgqa_dagster.step import Work, step
from kgqa_dagster.store import Table

LOSSES_SHOWN = 10


def _searches(project: Project) -> bool:
    return need(project.literature, "literature").source == "eutils"


def _settings(project: Project) -> Any:
    literature = need(project.literature, "literature")
    chosen = literature.model_dump(include={"max_edges", "max_abstracts_per_edge", "min_year", "max_year"})
    if not _searches(project):
        return chosen
    return chosen, literature.max_searches, mentions_step.settings(project), Eutils(project).replies.period()


def _files(project: Project) -> list[Path]:
    return list(mentions_step.files(project)) if _searches(project) else []


@step(group="retrieval", schema=PAIR, key=("pair_id",), accounts_for="edge_id", settings=_settings, files=_files)
def abstracts(
    work: Work, primekg_edges: pl.DataFrame, mentions: Table, articles: Table, primekg: Table
) -> pl.DataFrame:
    """The best abstracts that mention both ends of an edge: one row per edge and abstract. Earlier picks are kept."""
    project, settings = work.project, need(work.project.literature, "literature")
    if work.dry and to_download(project, [location(project), *locations(project), *synonyms(project)]):
        return _before_downloads(work, len(primekg_edges) or sys.maxsize)
    picks = read_picks(project, work.partition)
    shortlist = Shortlist(primekg_edges, picks, settings)
    fate = np.full(len(primekg_edges), "no abstract", object)  # of each edge that is not chosen
    if _searches(project):
        searched = search(work, shortlist, shared_lexicon(work, primekg))
        texts = searched.articles.lazy()
        fate[:] = "over max_searches" if shortlist.usable.sum() < settings.max_edges else "over max_edges"
        fate[searched.tried], fate[searched.unanswered] = "no abstract", "PubMed did not answer"
        work.unknown_rows = len(searched.unanswered) * settings.max_abstracts_per_edge
    else:
        texts = articles.scan()
        for part in in_parts(mentions):
            shortlist.add(part)
    fate[shortlist.mentioned & (fate == "no abstract")], fate[shortlist.usable] = "no usable abstract", "over max_edges"

    pairs = shortlist.best().join(shortlist.edges.select("edge", *EDGE), on="edge", maintain_order="left")
    ids = [digest(*pair) for pair in pairs.select("edge_id", "pmid").iter_rows()]
    pairs = pairs.with_columns(pair_id=pl.Series(ids, dtype=pl.String))
    refused = pairs.drop_nulls("reason")
    for row in refused.iter_rows(named=True):
        work.drop(row["pair_id"], row["reason"], _shown(row))
    chosen = _with_text(pairs.filter(pl.col("reason").is_null()), texts)
    others = shortlist.edges.select("edge_id", fate=pl.Series(fate.tolist(), dtype=pl.String))
    for (reason,), edges in others.join(chosen, on="edge_id", how="anti").group_by("fate"):
        work.drop_all(edges["edge_id"], str(reason))
    _note_losses(work, picks.filter("current").join(chosen, on=["edge_id", "pmid"], how="anti"), refused, shortlist)
    if not work.dry and work.store.root == project.data:
        write_picks(project, work.partition, chosen, picks)
    return chosen


def _before_downloads(work: Work, edges: int) -> pl.DataFrame:
    """A plan downloads nothing, so it takes every place to be filled."""
    settings = need(work.project.literature, "literature")
    rows = work.previous.read() if work.previous else pl.DataFrame(schema=PAIR)
    work.unknown_rows = max(min(edges, settings.max_edges) * settings.max_abstracts_per_edge - len(rows), 1)
    if _searches(work.project):
        announce(work, min(edges, settings.max_edges, settings.max_searches), min(edges, settings.max_searches))
    return rows


def _with_text(pairs: pl.DataFrame, articles: pl.LazyFrame) -> pl.DataFrame:
    wanted = articles.filter(pl.col("record_id").is_in(pairs["record_id"].implode())).select("record_id", *ARTICLE)
    pairs = pairs.join(wanted.drop("pmid").collect(engine="streaming"), on="record_id", maintain_order="left")
    rows = pairs.select("title", "abstract", "x_spans", "y_spans").iter_rows(named=True)
    words = [[spellings(full_text(row), row[f"{end}_spans"]) for end in "xy"] for row in rows]
    return pairs.hstack(pl.DataFrame(words, WORDS, orient="row"))


def _note_losses(work: Work, lost: pl.DataFrame, refused: pl.DataFrame, shortlist: Shortlist) -> None:
    """Say which earlier picks are no longer chosen, and which pairs of the dataset rest on them."""
    if lost.is_empty():
        return
    lost = lost.join(shortlist.edges.select("edge_id", "x_name", "y_name"), on="edge_id", how="left")
    lost = lost.join(refused.select("edge_id", "pmid", "reason"), on=["edge_id", "pmid"], how="left")
    summary = f"{'would lose' if work.dry else 'lost'} {len(lost):,} of the abstracts picked earlier"
    if dataset := work.store.current("qa_dataset", work.partition):
        cited = dataset.scan().select("qa_id", "edge_id", "evidence").explode("evidence").unnest("evidence").collect()
        count = cited.join(lost, on=["edge_id", "pmid"], how="semi")["qa_id"].n_unique()
        summary += f", and with them {count:,} of the dataset's Q/A pairs"
    work.notes.append(summary + (". The first:" if len(lost) > LOSSES_SHOWN else ":"))
    for number, row in enumerate(lost.sort("edge_id", "pmid").iter_rows(named=True)):
        reason = row["reason"] or "over a cap, or no longer in the graph or the literature"
        if not row["reason"]:
            work.drop(digest(row["edge_id"], row["pmid"]), "no longer picked", _shown(row))
        if number < LOSSES_SHOWN:
            work.notes.append(f"  {_shown(row)}: {reason}")


def _shown(pair: dict[str, Any]) -> str:
    edge = f"{pair['x_name']} - {pair['y_name']}" if pair["x_name"] else f"edge {pair['edge_id']}"
    return f"PMID {pair['pmid']} on {edge}"
