"""The paper's policies that need no language model: static IDF, LinUCB and Hybrid."""

from typing import Any

import numpy as np

from kgqa_dagster.mediator.policies.base import Outcome, Policy
from kgqa_dagster.mediator.policies.features import PaperFeatures
from kgqa_dagster.mediator.terms import Record, Records

ALPHA = 0.2
WINDOW = 50
POOR_RANK = 15


class StaticIdf(Policy):
    """The terms that are rarest in the user's table."""

    def choose(self, row: Record, explore: bool = True) -> list[str]:
        found = row.occurrences()
        return [found[term][0].word for term in sorted(found, key=self.table.frequency.__getitem__)[: self.length]]


class LinUcb(Policy):
    """One ridge regression from a term's features to its reward, plus a bonus for uncertainty."""

    def __init__(self, table: Records, length: int) -> None:
        super().__init__(table, length)
        self.features = PaperFeatures(table)
        self.shared = self._moments(np.zeros((0, self.features.size + 1)))

    @staticmethod
    def _moments(examples: np.ndarray) -> np.ndarray:
        """X'X with X'y as its last column, for examples whose last column is the reward."""
        return examples[:, :-1].T @ examples

    def _model(self, row: Record) -> np.ndarray:
        return self.shared

    def _examples(self, row: Record, outcome: Outcome) -> np.ndarray:
        candidates = self.features.of(row)
        places, rewards = candidates.rewarded(outcome.rewards())
        return np.column_stack([candidates.features[places], rewards])

    def choose(self, row: Record, explore: bool = True) -> list[str]:
        candidates, moments = self.features.of(row), self._model(row)
        solved = np.linalg.solve(moments[:, :-1] + np.eye(len(moments)), candidates.features.T).T
        width = np.sqrt((solved * candidates.features).sum(axis=1))
        scores = solved @ moments[:, -1] + ALPHA * explore * width
        return candidates.words(np.argsort(-scores, kind="stable")[: self.length])

    def learn(self, row: Record, outcome: Outcome) -> None:
        self.shared += self._moments(self._examples(row, outcome))

    def state(self) -> dict[str, Any]:
        return {"shared": self.shared}

    def restore(self, state: dict[str, Any]) -> None:
        self.shared = np.array(state["shared"])


class Hybrid(LinUcb):
    """LinUCB, where a row that does badly gets a model of its own once the shared one has stopped improving."""

    def __init__(self, table: Records, length: int) -> None:
        super().__init__(table, length)
        self.history: dict[str, np.ndarray] = {}
        self.apart: set[str] = set()
        self.recent: list[float] = []

    def _model(self, row: Record) -> np.ndarray:
        return self._moments(self.history[row.key]) if row.key in self.apart else self.shared

    def learn(self, row: Record, outcome: Outcome) -> None:
        examples = self._examples(row, outcome)
        self.history[row.key] = np.vstack([self.history.get(row.key, examples[:0]), examples])
        self.recent = [*self.recent, outcome.reciprocal_rank][-2 * WINDOW :]
        if row.key in self.apart:
            return
        self.shared += self._moments(examples)
        stalled = len(self.recent) == 2 * WINDOW and sum(self.recent[WINDOW:]) <= sum(self.recent[:WINDOW])
        if stalled and outcome.reciprocal_rank <= 1 / POOR_RANK:
            self.apart.add(row.key)
            self.shared -= self._moments(self.history[row.key])

    def state(self) -> dict[str, Any]:
        return super().state() | {"history": self.history, "apart": sorted(self.apart), "recent": self.recent}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.history = {row: np.reshape(rows, (-1, self.features.size + 1)) for row, rows in state["history"].items()}
        self.apart, self.recent = set(state["apart"]), state["recent"]
