"""An automl plugin with one model, one feature scorer and one search strategy."""

import numpy as np
from optuna.distributions import FloatDistribution
from scipy.stats import rankdata
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from automl_core.plugin import FeatureScorer, Model, SearchStrategy, hookimpl

LDA = Model(
    name="lda",
    summary="Linear discriminant analysis with a shrunken covariance",
    build=lambda params: LinearDiscriminantAnalysis(solver="lsqr", **params),
    space={"shrinkage": FloatDistribution(0.01, 1.0, log=True)},
)


@hookimpl
def automl_models():
    return [LDA]


def rank_gaps(rows):
    """How far the classes' mean ranks lie from the middle. An outlier counts as one row."""
    ranks = rankdata(rows.X, axis=0) - (len(rows.y) + 1) / 2
    classes = [ranks[rows.y == label] for label in np.unique(rows.y)]
    scores = sum(len(part) * part.mean(axis=0) ** 2 for part in classes)
    return lambda candidates, given=(): scores[candidates]


RANK_GAP = FeatureScorer(name="rank_gap", summary="The gap between mean ranks", prepare=rank_gaps)


@hookimpl
def automl_feature_scorers():
    return [RANK_GAP]


def shortlist(score, n_features, max_size):
    """Lists twice as many features as are wanted, and keeps those that add most to the rest."""
    alone = score(np.arange(n_features))
    listed = np.argsort(-alone, kind="stable")[: 2 * max_size]
    together = score(listed, given=listed)
    yield listed[np.argsort(-together, kind="stable")[:max_size]]


SHORTLIST = SearchStrategy(
    name="shortlist",
    summary="The less redundant half of the best 2k",
    search=shortlist,
    scorer="conditional",
    max_size=30,
)


@hookimpl
def automl_search_strategies():
    return [SHORTLIST]
