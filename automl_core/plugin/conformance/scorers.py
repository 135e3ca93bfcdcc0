"""The rules for a feature scorer."""

from dataclasses import replace

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.plugin.calls import NO_FEATURES, checked_scores, read_only
from automl_core.plugin.conformance.examples import SIGNAL, Example, examples
from automl_core.plugin.conformance.rules import (
    ROUNDING,
    Case,
    check_record,
    check_weights,
    require,
    require_close,
    unchanged,
)
from automl_core.plugin.contracts import FeatureScorer, Score, TrainingRows

FOLDS = 3


def check_scorer(scorer: FeatureScorer) -> None:
    """Prepares the scorer on small tables, and asks it what the strategies would.

    Parameters
    ----------
    scorer : FeatureScorer

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(scorer, FeatureScorer)
    for example in examples(scorer):
        _check(scorer, example)


def _check(scorer: FeatureScorer, example: Example) -> None:
    case = Case(scorer, f"on {example.description}")
    rows, everything = _training_rows(scorer, example), np.arange(example.X.shape[1])
    givens = [NO_FEATURES, np.array([SIGNAL]), everything]

    def ask(score: Score, candidates: Ints, given: Ints) -> Floats:
        return checked_scores(score, candidates.copy(), given.copy())

    with unchanged(case, rows.X, rows.y) as (X, y), case.rule("runs"):
        score = scorer.prepare(replace(rows, X=X, y=y))
        require(callable(score), "`prepare` must return a function of (candidates, given).")
        answers = [np.array(score(everything.copy(), given.copy())) for given in givens]
    with case.rule("shape"):
        for answer in answers:
            complaint = f"The scores have shape {answer.shape}, not {everything.shape}."
            require(answer.shape == everything.shape, complaint)
    with case.rule("valid scores"):
        scores = [ask(score, everything, given) for given in givens]
    with case.rule("read-only input"):
        again = [ask(scorer.prepare(rows), everything, given) for given in givens]
    with case.rule("repeatable"):
        complaint = "The same question has two answers. Fix any seed, and check what it caches."
        require_close(np.array(again), np.array(answers), complaint)
        require_close(np.array(scores), np.array(answers), complaint)
    with case.rule("independent candidates"):
        some = everything[::-2]
        for given, expected in zip(givens, scores, strict=True):
            complaint = "A candidate's score depends on which others are asked about."
            require_close(ask(scorer.prepare(rows), some, given), expected[some], complaint)
    if not scorer.conditional:
        with case.rule("conditional"):
            for conditioned in scores[1:]:
                complaint = "`given` changes its scores, so set `conditional=True`."
                require_close(conditioned, scores[0], complaint)
    with case.rule("higher is better"):
        shuffled = replace(rows, y=read_only(np.random.default_rng(0).permutation(rows.y)))
        by_chance = ask(scorer.prepare(shuffled), everything, NO_FEATURES)
        complaint = "A telling column scores higher once the target is shuffled. Negate the scores."
        require(scores[0][SIGNAL] >= by_chance[SIGNAL] - ROUNDING, complaint)
    if scorer.weighted:

        def weighted(weights: Floats) -> Floats:
            score = scorer.prepare(replace(rows, weights=weights))
            return np.array([ask(score, everything, given) for given in givens])

        check_weights(case, weighted)
    if example.classes:
        with Case(scorer, f"{case.situation}, one of which has no rows").rule("absent class"):
            lacking = replace(rows, y=read_only(rows.y + 1), classes=("_", *rows.classes))
            for given in givens:
                ask(scorer.prepare(lacking), everything, given)


def _training_rows(scorer: FeatureScorer, example: Example) -> TrainingRows:
    folds = np.arange(len(example.y)) % FOLDS
    splits = [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in range(FOLDS)]
    return TrainingRows(
        X=example.X,
        y=example.y,
        classes=example.classes,
        groups=None,
        columns=example.columns,
        options=scorer.options,
        folds=lambda: splits,
    )
