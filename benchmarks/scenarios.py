"""Simulated populations, for which a model's true error can be known."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

Rows = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # X, y, groups
FEWEST_IN_CLASS = 5
FRESH_ROWS = 20_000


@dataclass(frozen=True)
class Scenario:
    """Standard normal columns, of which the first few carry the signal."""

    name: str
    rows: int
    columns: int
    informative: int
    effect: float  # the gap between two classes' means, or a regression's weight
    shares: tuple[float, ...] = (0.5, 0.5)  # of the classes; empty for regression
    groups: int = 0

    def sample(self, rng: np.random.Generator) -> Rows:
        """What a user would hold."""
        while True:
            X, y, groups = self.draw(self._group_sizes(rng), rng)
            counts = [len(set(groups[y == label])) for label in range(len(self.shares))]
            if all(count >= FEWEST_IN_CLASS for count in counts):
                return X, y, groups if self.groups else None

    def _group_sizes(self, rng: np.random.Generator) -> np.ndarray:
        """Very unequal: exponential weights, with at least one row each."""
        if not self.groups:
            return np.ones(self.rows, dtype=int)
        return 1 + rng.multinomial(self.rows - self.groups, rng.dirichlet(np.ones(self.groups)))

    def draw(self, sizes: np.ndarray, rng: np.random.Generator) -> Rows:
        groups = np.repeat(np.arange(len(sizes)), sizes)
        X = rng.normal(size=(len(groups), self.columns))
        if self.groups:  # a group shares its label, and half of its variance
            X = (X + rng.normal(size=(len(sizes), self.columns))[groups]) / np.sqrt(2)
        signal = X[:, : self.informative]
        if not self.shares:
            return X, self.effect * signal.sum(axis=1) + rng.normal(size=len(X)), groups
        y = rng.choice(len(self.shares), len(sizes), p=self.shares)[groups]
        if len(self.shares) == 2:
            signal += self.effect * (y[:, None] - 0.5)
        else:
            signal += self.effect * (y[:, None] == np.arange(self.informative) % len(self.shares))
        return X, y, groups


BINARY = [
    Scenario("null", 100, 500, 0, 0.0),
    Scenario("weak", 100, 500, 10, 0.5),
    Scenario("moderate", 100, 500, 10, 0.8),
    Scenario("dense", 100, 10, 10, 0.5),
    Scenario("separable", 100, 500, 10, 1.4),
    Scenario("tiny", 40, 500, 10, 1.0),
    Scenario("imbalanced", 200, 500, 10, 0.8, (0.85, 0.15)),
]
OTHERS = [
    Scenario("three classes", 120, 100, 12, 0.9, (1 / 3, 1 / 3, 1 / 3)),
    Scenario("unequal groups", 160, 100, 10, 0.8, groups=40),
    Scenario("regression", 100, 50, 5, 0.5, ()),
]
SCENARIOS = [*BINARY, *OTHERS]


@lru_cache(1)
def fresh_rows(scenario: Scenario, seed: int) -> Rows:
    """A population to measure the truth on. Each row is from a group of its own."""
    rng = np.random.default_rng([seed, SCENARIOS.index(scenario)])
    return scenario.draw(np.ones(FRESH_ROWS, dtype=int), rng)
