"""The final model's features, and how much their choice can be trusted."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import fmean

from sqlalchemy import Connection, func, select

from automl_core.core.outcome import FeatureStudy, Permutation
from automl_core.core.records import Document, Estimate
from automl_core.core.trials import Choice
from automl_core.store.models import replace_curves
from automl_core.store.rows import insert_rows, rows_of_run
from automl_core.store.runs import Run
from automl_core.store.schema import importances, permutations, searches, stand_ins, trials


@dataclass(frozen=True)
class Feature:
    name: str
    in_model: bool
    weights: tuple[Document, ...]  # its part of `Equation.records`; named as in the JSON
    frequency: float | None  # the share of outer folds that chose it; None without folds
    chance: float | None  # that share for the feature of the same rank, under shuffled labels
    importance: Estimate | None  # None if no fold shuffled it
    stand_ins: Mapping[str, float]  # the features most correlated with it, and how much
    frequency_with_stand_ins: float | None  # the share of folds that chose it or one of those


@dataclass(frozen=True)
class Stability:
    value: float
    chance: float | None  # its mean under shuffled labels
    fewest: int  # features that one fold chose
    most: int


def save_study(connection: Connection, run: Run, study: FeatureStudy) -> None:
    for found, simple in ((study.importances, False), (study.simple_importances, True)):
        rows = ({"feature": name, **vars(estimate)} for name, estimate in found.items())
        insert_rows(connection, importances, rows, run_id=run.id, simple=simple)
    insert_rows(connection, stand_ins, map(vars, study.stand_ins), run_id=run.id)
    replace_curves(connection, run, study.sizes)


def save_permutation(connection: Connection, run: Run, permutation: Permutation) -> None:
    insert_rows(connection, permutations, [vars(permutation)], run_id=run.id)


def load_permutations(connection: Connection, run: Run) -> list[Permutation]:
    rows = rows_of_run(connection, permutations, run.id)
    return [
        Permutation(number, score, final, simple or {}) for number, score, final, simple in rows
    ]


def load_features(connection: Connection, run: Run, model: Choice, simple: bool) -> list[Feature]:
    """Each feature that any search chose: the final model's first, the most often chosen first.

    Under shuffled labels some feature is always lucky, but seldom the same one. So the r-th most
    chosen feature is set beside the r-th most chosen of each shuffle, averaged over shuffles.
    """
    final, folds = set(model.features), _chosen(connection, run, simple)
    counts = Counter(name for names in folds for name in names)
    weights = defaultdict(list)
    for record in model.equation.records() if model.equation else ():
        weights[record["feature"]].append(record)
    shuffles = [sorted(each)[::-1] for each in _shuffled_frequencies(connection, run, simple)]
    rows = rows_of_run(connection, importances, run.id)
    measured = {name: Estimate(*numbers) for name, *numbers, which in rows if which == simple}
    close: dict[str, dict[str, float]] = defaultdict(dict)
    for name, other, correlation in rows_of_run(connection, stand_ins, run.id):
        close[name][other] = correlation

    def order(name: str) -> tuple[int, float, float, str]:
        strength = max((abs(record["standardised"]) for record in weights[name]), default=0.0)
        return -counts[name], -strength, -measured[name].value if name in measured else 0, name

    def chance(rank: int) -> float | None:
        total = sum(shares[rank] for shares in shuffles if rank < len(shares))
        return total / len(shuffles) if shuffles else None

    def share(name: str, others: Collection[str] = ()) -> float | None:
        """The share of the folds that chose this feature, or any of the others."""
        instead = sum(name not in f and not f.isdisjoint(others) for f in folds) if others else 0
        return (counts[name] + instead) / len(folds) if folds else None

    ranked = sorted({*final, *counts}, key=order)
    ranks: dict[int, int] = {}  # features chosen equally often share the highest of their ranks
    features = [
        Feature(
            name,
            name in final,
            tuple(weights[name]),
            share(name),
            chance(ranks.setdefault(counts[name], position)),
            measured.get(name),
            close[name],
            share(name, close[name]),
        )
        for position, name in enumerate(ranked)
    ]
    return sorted(features, key=lambda feature: not feature.in_model)


def load_stability(connection: Connection, run: Run, simple: bool) -> Stability | None:
    """How alike the folds' choices are, or None where they made no choice to agree on."""
    if not made_a_choice(connection, run, simple):
        return None
    folds = _chosen(connection, run, simple)
    counts = Counter(name for names in folds for name in names)
    shape = len(folds), run.setup.features
    if (value := stability([count / len(folds) for count in counts.values()], *shape)) is None:
        return None
    shuffled = (stability(f, *shape) for f in _shuffled_frequencies(connection, run, simple))
    chances, sizes = [each for each in shuffled if each is not None], list(map(len, folds))
    return Stability(value, fmean(chances) if chances else None, min(sizes), max(sizes))


def made_a_choice(connection: Connection, run: Run, simple: bool) -> bool:
    """Whether any outer fold's model left out a feature that it could have had.

    Folds that keep all they have can still differ, as each has the terms of its own texts.
    """
    column = searches.c.simple_features if simple else searches.c.features
    of_fold = trials.c.search_id == searches.c.id
    offered = select(func.max(trials.c.size)).where(of_fold, trials.c.k.is_(None)).scalar_subquery()
    query = select(column, offered).where(searches.c.run_id == run.id, column.is_not(None))
    folds = connection.execute(query.where(searches.c.outer_repeat.is_not(None))).all()
    return any(not count or len(names) < count for names, count in folds)


def _chosen(connection: Connection, run: Run, simple: bool) -> list[set[str]]:
    """The features that each outer fold's model had."""
    column = searches.c.simple_features if simple else searches.c.features
    query = select(column).where(searches.c.run_id == run.id, searches.c.outer_repeat.is_not(None))
    return [set(names) for names in connection.scalars(query) if names is not None]


def _shuffled_frequencies(connection: Connection, run: Run, simple: bool) -> list[list[float]]:
    return [
        list((shuffle.simple_frequencies if simple else shuffle.frequencies).values())
        for shuffle in load_permutations(connection, run)
    ]


def stability(frequencies: Collection[float], folds: int, features: int) -> float | None:
    """Nogueira, Sechidis and Brown's (2018): 1 if all folds agree, about 0 for random subsets.

    `frequencies` holds the share of folds that chose each feature, and may leave out the zeros.
    It is undefined with one fold, or if every fold took all the features or none.
    """
    chosen = sum(frequencies) / features
    if folds < 2 or not 0 < chosen < 1:
        return None
    variance = folds / (folds - 1) * sum(share * (1 - share) for share in frequencies) / features
    return 1 - variance / (chosen * (1 - chosen))
