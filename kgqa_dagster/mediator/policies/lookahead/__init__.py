"""The default policy. It guesses what the match looks like, and sends the terms that would rank such a record first.

The match is either a record that an earlier search showed, or one not seen yet that has each of the row's terms
with some chance. Both kinds of guess are learned from confirmed matches, all of whose terms count, sent or not.
"""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from kgqa_dagster.mediator.policies.base import Outcome, Policy
from kgqa_dagster.mediator.policies.lookahead import record_clues
from kgqa_dagster.mediator.policies.lookahead.forecast import Forecast
from kgqa_dagster.mediator.policies.lookahead.regression import Choice, Linear, Logistic
from kgqa_dagster.mediator.policies.lookahead.seen import Seen
from kgqa_dagster.mediator.policies.lookahead.term_clues import RowTerms, TermClues, without_records
from kgqa_dagster.mediator.terms import Record, Records, stem

SUSPECTS = 12  # records seen that are weighed as the match
IMAGINED = 48
RIVALS = 60
SPARE_TERMS = 6  # considered beyond the query's length
TEMPER = 0.8  # chances are learned from the matches that were found, which flatters them
AFTER_A_MISS = 0.4  # what is left of a term's chance when a query with it found nothing
IF_EXHAUSTED = 0.7  # and when its records seem all to have been shown
WORTH_A_TRY = 0.7  # a new query must promise this share of the row's best reciprocal rank


@dataclass
class History:
    """One row's feedback."""

    tried: list[tuple[list[str], float]] = field(default_factory=list)
    matched: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)

    def add(self, outcome: Outcome) -> None:
        """A later verdict overrules an earlier one."""
        words, judged = list(outcome.words), {hit.key for hit in outcome.hits[: outcome.judged]}
        matches = {match.key for match in outcome.matches}
        if judged.intersection(self.matched) - matches:
            self.tried = []
        self.tried = [*(one for one in self.tried if one[0] != words), (words, outcome.reciprocal_rank)]
        self.matched = sorted(set(self.matched) - judged | matches)
        self.rejected = [] if self.matched else sorted(judged.union(self.rejected))


@dataclass(frozen=True)
class Belief:
    row: RowTerms
    term_features: np.ndarray
    chances: np.ndarray  # of each term being in the match
    seen: np.ndarray
    unseen: np.ndarray
    idf: np.ndarray
    suspects: list[Record]
    suspect_features: np.ndarray


def _top(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest positive values, highest first."""
    places = np.flatnonzero(values > 0)
    if len(places) > count:
        places = places[values[places] >= np.partition(values[places], -count)[-count]]
    return places[np.argsort(-values[places], kind="stable")[:count]]


class Lookahead(Policy):
    def __init__(self, table: Records, length: int) -> None:
        super().__init__(table, length)
        self.seen, self.clues = Seen(), TermClues(table)
        self.presence = Logistic(self.clues.prior, firmness=3, caution=self.clues.caution)
        self.strength = Linear([0.0] * len(self.clues.prior), firmness=10)
        self.identity = Choice(record_clues.prior(len(table.columns)), firmness=0.3)
        self.histories: dict[str, History] = {}
        self.taken: set[str] = set()
        self._dice = (
            np.random.default_rng(0)
            .permuted(np.tile((np.arange(IMAGINED) + 0.5) / IMAGINED, (length + SPARE_TERMS, 1)), axis=1)
            .T
        )
        self._latest: tuple[Record, Belief] | None = None

    def _believe(self, row: Record, history: History) -> Belief:
        if self._latest and self._latest[0] is row:
            return self._latest[1]
        terms = self.clues.of(row)
        seen, unseen, idf = self.seen.estimate(terms.terms, terms.shares)
        absent = (seen == 0) & [term in self.seen.exhausted for term in terms.terms]
        term_features = self.clues.features(terms, seen, absent)
        chances = self.presence.predict(term_features).clip(1e-4, 1)
        suspects, features = [self.seen.records[self.seen.places[one]] for one in history.matched], np.zeros(0)
        if not suspects:
            telling = _top(chances * idf * (seen > 0), 40)
            postings = self.seen.postings([terms.terms[i] for i in telling])
            weights = np.log1p(chances * np.expm1(idf))[telling]
            totals = postings.totals(weights[postings.term] * np.sqrt(postings.strength))
            totals[[self.seen.places[one] for one in history.rejected if one in self.seen.places]] = 0
            if suspects := [self.seen.records[place] for place in _top(totals, SUSPECTS)]:
                has = np.array([[term in one.counts for term in terms.terms] for one in suspects])
                taken = [one.key in self.taken for one in suspects]
                features = record_clues.features(row, terms, suspects, has, chances, idf, self.seen.novelty, taken)
        belief = Belief(terms, term_features, chances, seen, unseen, idf, suspects, features)
        self._latest = row, belief
        return belief

    def choose(self, row: Record, explore: bool = True) -> list[str]:
        history = self.histories.get(row.key, History())
        best_words, best_rank = max(history.tried, key=lambda attempt: attempt[1], default=([], 0.0))
        if best_rank == 1 or not self.clues.of(row).terms:
            return best_words
        belief = self._believe(row, history)
        shortlist, forecast = self._forecast(belief, history)
        query, value = forecast.best(self.length)
        return [belief.row.words[shortlist[i]] for i in query] if value > WORTH_A_TRY * best_rank else best_words

    def _forecast(self, belief: Belief, history: History) -> tuple[np.ndarray, Forecast]:
        terms, suspects = belief.row.terms, belief.suspects
        if history.matched:
            odds = np.full(len(suspects), 1 / len(suspects))
        else:
            odds = self.identity.predict(belief.suspect_features) if suspects else np.zeros(0)
        stranger = max(1 - odds.sum(), 0)
        counts = np.reshape([[one.counts.get(term, 0) for term in terms] for one in suspects], (-1, len(terms)))
        known = self.seen.strength(counts, np.array([one.counts.total() for one in suspects])[:, None])
        tried = [({stem(word) for word in words}, rank) for words, rank in history.tried]
        misses = np.array([sum(term in query for query, _ in tried) for term in terms])
        is_open = np.array([term not in self.seen.exhausted for term in terms])
        tempered = belief.chances**TEMPER / (belief.chances**TEMPER + (1 - belief.chances) ** TEMPER)
        chances = tempered * AFTER_A_MISS**misses * np.where(is_open, 1, IF_EXHAUSTED)
        strengths = (1 + self.strength.predict(belief.term_features)).clip(0.4, 2)
        promise = (odds @ known + stranger * chances * strengths + 1e-9) * belief.idf
        shortlist = _top(promise, self.length + SPARE_TERMS)
        idf, listed = belief.idf[shortlist], [terms[i] for i in shortlist]
        dice = self._dice[:, : len(shortlist)]
        imagined = (dice < chances[shortlist]) * strengths[shortlist] * 0.9 * (0.5 + dice[::-1])
        postings = self.seen.postings(listed)
        places = _top(postings.totals(idf[postings.term] * postings.strength), RIVALS)
        rivals = postings.matrix(places)
        own = np.array([*(self.seen.places[one.key] for one in suspects), *[-1] * IMAGINED])
        weights = np.append(odds, np.full(IMAGINED, stranger / IMAGINED))
        likely = weights > 0.0005
        return shortlist, Forecast(
            guesses=(np.vstack([known[:, shortlist], imagined])[likely] * idf).astype(np.float32),
            chances=weights[likely],
            rivals=(rivals * idf).astype(np.float32),
            competes=(own[likely, None] != places).astype(np.float32),
            others=(belief.seen + belief.unseen)[shortlist] - (rivals > 0).sum(axis=0),
            idf=idf,
            tried={frozenset(map(listed.index, query)): rank for query, rank in tried if query.issubset(listed)},
        )

    def learn(self, row: Record, outcome: Outcome) -> None:
        if not outcome.words:
            return
        history = self.histories.setdefault(row.key, History())
        if not history.matched and (outcome.matches or not history.tried):
            self._study(self._believe(row, history), outcome)
        self._latest = None
        self.seen.observe(outcome, first_try=not history.tried)
        self.taken.difference_update(history.matched)
        history.add(outcome)
        self.taken.update(history.matched)

    def _study(self, belief: Belief, outcome: Outcome) -> None:
        if belief.suspects:
            right = np.array([one.id in outcome.matched for one in belief.suspects])
            self.identity.learn(belief.suspect_features, right)
        for match in outcome.matches[:1]:
            counts = np.array([match.counts[term] for term in belief.row.terms])
            present = counts > 0
            self.clues.tally(belief.row, self.presence.predict(without_records(belief.term_features)), present)
            self.presence.learn(belief.term_features, present)
            strengths = self.seen.strength(counts[present], match.counts.total() if self.seen.records else 0)
            self.strength.learn(belief.term_features[present], strengths - 1)

    def state(self) -> dict[str, Any]:
        models = (self.presence, self.strength, self.identity)
        return {
            "records": [(record.id, record.cells) for record in self.seen.records],
            "exhausted": sorted(self.seen.exhausted),
            "novelty": self.seen.novelty,
            "tallies": self.clues.tallies,
            "models": [(model.weights, model.evidence, model.steps) for model in models],
            "histories": {row: asdict(history) for row, history in self.histories.items()},
        }

    def restore(self, state: dict[str, Any]) -> None:
        for record, cells in state["records"]:
            self.seen.add(Record(record, tuple(cells)))
        self.seen.exhausted, self.seen.novelty = set(state["exhausted"]), state["novelty"]
        self.clues.tallies = state["tallies"]
        for model, saved in zip((self.presence, self.strength, self.identity), state["models"], strict=True):
            model.weights, model.evidence, model.steps = np.array(saved[0]), np.array(saved[1]), saved[2]
        for row, saved in state["histories"].items():
            tried = [(words, rank) for words, rank in saved["tried"]]
            self.histories[row] = History(tried, saved["matched"], saved["rejected"])
            self.taken.update(saved["matched"])
