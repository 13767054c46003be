"""Regressions that learn from one example at a time, by a Newton step from a Gaussian prior."""

import numpy as np

MEMORY = 0.998  # old examples fade, since the features sharpen as more of the source is seen


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)


class Regression:
    """`firmness` holds the weights back at every step. `caution` adds to it at first, and wears off."""

    def __init__(self, prior: list[float], firmness: float, caution: np.ndarray | float = 0) -> None:
        self.weights = np.array(prior, dtype=float)
        self.evidence = np.zeros((len(prior), len(prior)))
        self.steps = 0
        self._firmness, self._caution = np.full(len(prior), firmness), caution

    def _step(self, gradient: np.ndarray, curvature: np.ndarray) -> None:
        self.evidence = MEMORY * self.evidence + curvature
        self.steps += 1
        floor = np.diag(self._firmness + self._caution / self.steps)
        self.weights = self.weights + np.linalg.solve(self.evidence + floor, gradient)


class Linear(Regression):
    def predict(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights

    def learn(self, features: np.ndarray, targets: np.ndarray) -> None:
        self._step(features.T @ (targets - self.predict(features)), features.T @ features)


class Logistic(Regression):
    """The chance of each row of features, on its own."""

    def predict(self, features: np.ndarray) -> np.ndarray:
        return sigmoid(features @ self.weights)

    def learn(self, features: np.ndarray, truths: np.ndarray) -> None:
        chances = self.predict(features)
        spread = np.maximum(chances * (1 - chances), np.abs(truths - chances) / 8)  # so a surprise is no leap
        self._step(features.T @ (truths - chances), (features.T * spread) @ features)


class Choice(Regression):
    """The chance that each row of features is the right one. What is left of 1 is the chance that none is."""

    def predict(self, features: np.ndarray) -> np.ndarray:
        scores = features @ self.weights
        return np.exp(scores - np.logaddexp.reduce(scores, initial=0))

    def learn(self, features: np.ndarray, right: np.ndarray) -> None:
        chances = self.predict(features)
        truths = right * (chances + 1e-12)
        truths /= truths.sum() or 1
        blend = 0.8 * chances + 0.2 * truths  # so a surprise is no leap
        mean = blend @ features
        self._step(features.T @ (truths - chances), (features.T * blend) @ features - np.outer(mean, mean))
