"""The built-in feature scorers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from automl_core.plugin import FeatureScorer, Floats, Score, TrainingRows
from automl_plugins.bayes import MIXED
from automl_plugins.scorers import elimination, log_rank, moments, tables
from automl_plugins.scorers.wrapper import CrossValidatedAccuracy

BOTH: Any = ("classification", "regression")


def _filter(statistic: Callable[[TrainingRows], Floats], **traits: Any) -> FeatureScorer:
    """Return a scorer that gives each column one score, whatever else is chosen."""

    def prepare(rows: TrainingRows) -> Score:
        scores = statistic(rows)
        return lambda candidates, given=(): scores[candidates]

    traits = {"sparse": True, "weighted": True, **traits}
    return FeatureScorer(name=statistic.__name__, prepare=prepare, **traits)


def _cv_accuracy(rows: TrainingRows) -> Score:
    params = {**rows.options, "temperature": 1.0}
    return CrossValidatedAccuracy(rows, partial(MIXED.builder("classification"), params))


SCORERS = [  # under --max-features, every model starts with the first that is searched
    _filter(
        elimination.recursive_elimination,
        summary="How long it survives as ridge regression drops its weakest coefficients",
        prose="recursive elimination",
        tasks=BOTH,
        sparse=False,
        default=lambda shape: shape.features > 60 and shape.rows <= 1000,
    ),
    _filter(
        moments.f_test,
        summary="F statistic against the target",
        prose="the F statistic",
        tasks=BOTH,
    ),
    FeatureScorer(
        name="mutual_information",
        summary="Mutual information with the target, beyond that of the features chosen",
        prose="mutual information",
        prepare=tables.MutualInformation,
        tasks=BOTH,
        input="bins",
        sparse=True,
        weighted=True,
        conditional=True,
    ),
    FeatureScorer(
        name="cv_accuracy",
        summary="What a feature adds to the cross-validated accuracy of mixed_nb",
        prose="cross-validated accuracy",
        prepare=_cv_accuracy,
        input="values",
        options={"smoothing": 1.0, "variance_smoothing": 0.01},
        weighted=True,
        conditional=True,
        default=lambda shape: shape.features <= 60,
    ),
    _filter(
        log_rank.log_rank,
        summary="Log-rank test of a trend in the hazard",
        prose="the log-rank statistic",
        tasks=("survival",),
    ),
    FeatureScorer(
        name="adjusted_log_rank",
        summary="What a feature adds to the log-rank statistic of those chosen",
        prose="the log-rank statistic adjusted for the chosen features",
        prepare=log_rank.AdjustedLogRank,
        tasks=("survival",),
        input="values",
        weighted=True,
        conditional=True,
    ),
    _filter(
        tables.chi2,
        summary="χ² test of independence from the target",
        prose="the chi-squared statistic",
        tasks=BOTH,
        input="bins",
        default=lambda shape: shape.sparse > 0,
    ),
    _filter(
        moments.t_test,
        summary="Welch's t of a class against the rest, or against a reference class",
        prose="Welch's t statistic",
        options={"reference": None},
        validate=moments.validate_reference,
        default=False,
    ),
    _filter(
        tables.document_frequency,
        summary="The number of rows in which a term or value is present",
        prose="document frequency",
        tasks=BOTH,
        input="values",
        default=False,
    ),
    _filter(
        tables.reverse_error,
        summary="How well the target predicts the feature",
        prose="how well the outcome predicts them",
        tasks=BOTH,
        input="bins",
        default=False,
    ),
]
