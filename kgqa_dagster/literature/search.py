"""Fills a shortlist from E-utilities: one search an edge, in order, until enough edges have an abstract."""

from dataclasses import dataclass, field

import polars as pl

from kgqa_dagster.config.sources import Literature
from kgqa_dagster.literature.eutils import FETCH_BATCH, Eutils, term
from kgqa_dagster.literature.lexicon import Lexicon
from kgqa_dagster.literature.matcher import find_mentions
from kgqa_dagster.literature.records import frame
from kgqa_dagster.literature.shortlist import Shortlist
from kgqa_dagster.step import Work

BATCH_EDGES = 100


@dataclass
class Searched:
    articles: pl.DataFrame
    tried: list[int] = field(default_factory=list)
    unanswered: list[int] = field(default_factory=list)  # each holds its place, so no later edge takes it meanwhile


def search(work: Work, shortlist: Shortlist, lexicon: Lexicon) -> Searched:
    pubmed, settings = Eutils(work.project, work.dry), shortlist.settings
    within = pl.col("edge_id").rank("ordinal") <= settings.max_searches
    waiting = shortlist.edges.filter(within | pl.col("pick").is_not_null())
    terms = dict(lexicon.nodes.select("node", "terms").iter_rows())
    picked = dict(shortlist.picks.group_by("edge").agg("pmid").iter_rows())
    done = Searched(frame([]).with_columns(record_id=pl.lit(0, pl.Int64)))
    while len(waiting) and (room := settings.max_edges - int(shortlist.usable.sum()) - len(done.unanswered)) > 0:
        batch, waiting = waiting.head(min(room, BATCH_EDGES)), waiting.slice(min(room, BATCH_EDGES))
        queries = {e: query(terms[x], terms[y], settings) for e, x, y in batch.select("edge", "x_key", "y_key").rows()}
        hits = pubmed.search_all(list(queries.values()), hits_per_search(settings))
        hits[""] = []
        wanted = {edge: [*picked.get(edge, ()), *hits.get(text, ())] for edge, text in queries.items()}
        records = pubmed.records(pmid for pmids in wanted.values() for pmid in pmids)
        missing = [
            e for e in wanted if queries[e] not in hits or any(p.isdecimal() and p not in records for p in wanted[e])
        ]
        pairs = [(e, p) for e in wanted for p in (picked.get(e, ()) if e in missing else wanted[e])]
        articles = frame(record for record in records.values() if record.abstract)
        articles = articles.with_columns(record_id=pl.col("pmid").cast(pl.Int64))
        only = pl.DataFrame(pairs, {"edge": pl.UInt32, "pmid": pl.String}, orient="row")
        shortlist.add(find_mentions(lexicon, articles), only)
        kept = pl.col("record_id").is_in(shortlist.best()["record_id"].implode())
        done.articles = pl.concat([done.articles, articles]).filter(kept).unique("record_id")
        done.tried += queries
        done.unanswered += [edge for edge in missing if not shortlist.usable[edge]]
        if not work.dry:
            work.report(f"searched {len(done.tried):,} edges, {shortlist.usable.sum():,} with an abstract")
    if work.dry and any(pubmed.due.values()):
        more = len(waiting) if done.unanswered else 0
        announce(work, pubmed.due["search"], pubmed.due["search"] + more)
    elif pubmed.failed:
        work.complete = False
        work.notes.append(f"PubMed did not answer {pubmed.failed:,} requests. The next run sends them again.")
    return done


def query(x_names: list[str], y_names: list[str], settings: Literature) -> str:
    """Empty if one end has no name to search for."""
    ends = [" OR ".join(dict.fromkeys(filter(None, map(term, names)))) for names in (x_names, y_names)]
    limited = settings.min_year or settings.max_year
    years = f" AND {settings.min_year or 1000}:{settings.max_year or 3000}[dp]" if limited else ""
    return f"({ends[0]}) AND ({ends[1]}) AND hasabstract{years}" if all(ends) else ""


def hits_per_search(settings: Literature) -> int:
    """More than an edge keeps, because the matcher and the filters refuse some."""
    return max(20, 4 * settings.max_abstracts_per_edge)


def announce(work: Work, fewest: int, most: int) -> None:
    """Tell the plan how many searches a run would send, and how long they and their fetches take."""
    pubmed = Eutils(work.project, dry=True)
    seconds = most * (1 + hits_per_search(pubmed.settings) / FETCH_BATCH) / pubmed.per_second
    work.caller.stats.update(searches=most, search_seconds=seconds)
    count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    work.notes.append(f"will send {count} searches to PubMed, at {pubmed.per_second} a second")
