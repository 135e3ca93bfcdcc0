"""The final model's features, and how much their choice can be trusted."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection, select

from automl_core.records import Coefficient
from automl_core.store.models import load_coefficients, no_simple_model
from automl_core.store.permutations import load_permutations
from automl_core.store.schema import searches


@dataclass(frozen=True)
class Feature:
    name: str
    in_model: bool
    weights: tuple[Coefficient, ...]  # named as in the JSON
    frequency: float | None  # the share of outer folds that chose it; None without folds
    chance: float | None  # that share for the feature of the same rank, under shuffled labels


def load_features(connection: Connection, run: int, simple: bool = False) -> list[Feature]:
    """Each feature that any search chose: the final model's first, the most often chosen first.

    Under shuffled labels some feature is always lucky, but seldom the same one. So the r-th most
    chosen feature is set beside the r-th most chosen of each shuffle, averaged over shuffles.
    """
    column = searches.c.simple_features if simple else searches.c.features
    query = select(searches.c.outer_repeat, column).where(searches.c.run_id == run)
    chosen = connection.execute(query.where(column.is_not(None))).all()
    if not any(repeat is None for repeat, _ in chosen):
        raise no_simple_model(run)
    final = {name for repeat, names in chosen if repeat is None for name in names}
    folds = [names for repeat, names in chosen if repeat is not None]
    counts = Counter(name for names in folds for name in names)
    weights = defaultdict(list)
    for weight in load_coefficients(connection, run, simple):
        weights[weight.feature].append(weight)
    shuffles = [
        sorted((own.simple_frequencies if simple else own.frequencies).values(), reverse=True)
        for own in load_permutations(connection, run)
    ]

    def strength(name: str) -> float:
        return max((abs(weight.standardised) for weight in weights[name]), default=0.0)

    def chance(rank: int) -> float | None:
        total = sum(shares[rank] for shares in shuffles if rank < len(shares))
        return total / len(shuffles) if shuffles else None

    features = []
    ranks: dict[int, int] = {}  # features chosen equally often share the highest of their ranks
    ranked = sorted({*final, *counts}, key=lambda name: (-counts[name], -strength(name), name))
    for position, name in enumerate(ranked):
        rank = ranks.setdefault(counts[name], position)
        frequency = counts[name] / len(folds) if folds else None
        features.append(Feature(name, name in final, tuple(weights[name]), frequency, chance(rank)))
    return sorted(features, key=lambda feature: not feature.in_model)
