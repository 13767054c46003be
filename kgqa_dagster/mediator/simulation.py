"""The paper's simulation, in which known matches stand in for a user, and a test on rows held out from it."""

import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from kgqa_dagster.config.augmentation import Querying
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import shuffled
from kgqa_dagster.mediator.inputs import read_matches, read_records
from kgqa_dagster.mediator.policies import make_policy
from kgqa_dagster.mediator.policies.base import Outcome, Policy
from kgqa_dagster.mediator.sources import Searchable, TableSource
from kgqa_dagster.mediator.terms import Record, Records

LAST = 500
EARLY = slice(150, 250)
HELD_OUT_SHARE = 5  # one in so many


@dataclass(frozen=True)
class Run:
    """Reciprocal ranks: of each interaction in turn, and of each held-out row."""

    ranks: list[float]
    held_out: list[float]
    seconds: float


@dataclass(frozen=True)
class Simulation:
    table: Records
    source: Searchable
    matches: dict[str, set[str]]
    unknown_pairs: int

    @staticmethod
    def from_files(
        local: Path, external: Path, matches: Path, local_id: str | None = None, external_id: str | None = None
    ) -> "Simulation":
        table = read_records(local, local_id, need_ids=True)[1]
        records = read_records(external, external_id, need_ids=True)[1]
        known, unknown_pairs = read_matches(matches, table, records)
        return Simulation(table, TableSource(records), known, unknown_pairs)

    def split(self, seed: int) -> tuple[list[Record], list[Record]]:
        """The rows that have a match, in an order that all policies share: those to train on, and those held out."""
        by_id = {row.id: row for row in self.table.rows}
        rows = [by_id[one] for one in shuffled(self.matches, f"mediator {seed}")]
        if len(rows) < HELD_OUT_SHARE:
            raise KgqaError(f"Only {len(rows)} rows have a match; an evaluation needs at least {HELD_OUT_SHARE}.")
        return rows[len(rows) // HELD_OUT_SHARE :], rows[: len(rows) // HELD_OUT_SHARE]

    def search(self, policy: Policy, row: Record, explore: bool) -> Outcome:
        words = policy.choose(row, explore)
        hits = self.source.search(words)
        return Outcome(words, hits, self.matches[row.id] & {hit.id for hit in hits})

    def run(
        self, settings: Querying, seed: int, interactions: int, zipf: bool = False, max_held_out: int | None = None
    ) -> Run:
        training, held_out = self.split(seed)
        odds = 1 / np.arange(1, len(training) + 1) if zipf else np.ones(len(training))
        policy, ranks, started = make_policy(settings, self.table, seed), [], time.perf_counter()
        for draw in np.random.default_rng(seed).choice(len(training), interactions, p=odds / odds.sum()):
            outcome = self.search(policy, training[draw], explore=True)
            policy.learn(training[draw], outcome)
            ranks.append(outcome.reciprocal_rank)
        seconds = time.perf_counter() - started
        return Run(ranks, [self.search(policy, row, False).reciprocal_rank for row in held_out[:max_held_out]], seconds)


def summary(runs: list[Run]) -> dict[str, Any]:
    """Means over the seeds. `mrr` is over the last 500 interactions, or the last half of a run under 1,000."""
    interactions = len(runs[0].ranks)
    final = [fmean(run.ranks[-min(LAST, (interactions + 1) // 2) :]) for run in runs]
    held_out = [fmean(run.held_out) for run in runs]
    return {
        "mrr": fmean(final),
        "mrr_held_out": fmean(held_out),
        "mrr_at_250": fmean(fmean(run.ranks[EARLY]) for run in runs) if interactions >= EARLY.stop else None,
        "mrr_by_seed": final,
        "mrr_held_out_by_seed": held_out,
        "interactions": interactions,
        "seeds": len(runs),
        "held_out_rows": len(runs[0].held_out),
        "interactions_per_second": interactions * len(runs) / sum(run.seconds for run in runs),
    }
