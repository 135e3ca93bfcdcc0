"""The built-in feature scorers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from automl_core.plugin import FeatureScorer, Floats, Score, TrainingRows
from automl_plugins.base import CLASSES_OR_NUMBERS
from automl_plugins.parameters import validate_numbers
from automl_plugins.scorers import elimination, log_rank, moments, tables, wrapper

_conditional = partial(FeatureScorer, conditional=True, weighted=True, input="values")


def _filter(statistic: Callable[[TrainingRows], Floats], **traits: Any) -> FeatureScorer:
    """Return a scorer that gives each column one score, whatever else is chosen."""

    def prepare(rows: TrainingRows) -> Score:
        scores = statistic(rows)
        return lambda candidates, given=(): scores[candidates]

    traits = {"tasks": CLASSES_OR_NUMBERS, "sparse": True, "weighted": True, **traits}
    return FeatureScorer(name=statistic.__name__, prepare=prepare, **traits)


SCORERS = [  # under max_features, every model starts with the first that is searched
    _filter(
        elimination.recursive_elimination,
        summary="How long it survives as ridge regression drops its weakest coefficients",
        prose="recursive elimination",
        sparse=False,
        default=lambda shape: shape.features > 60 and shape.rows <= 1000,
    ),
    _filter(moments.f_test, summary="F statistic against the target", prose="the F statistic"),
    _conditional(
        name="mutual_information",
        summary="Mutual information with the target, beyond that of the features chosen",
        prose="mutual information",
        prepare=tables.MutualInformation,
        tasks=CLASSES_OR_NUMBERS,
        input="bins",
        sparse=True,
    ),
    _conditional(
        name="cv_accuracy",
        summary="What a feature adds to the cross-validated accuracy of mixed_nb",
        prose="cross-validated accuracy",
        prepare=wrapper.CrossValidatedAccuracy,
        options={"smoothing": 1.0, "variance_smoothing": 0.01},
        validate=validate_numbers,
        default=lambda shape: shape.features <= 60,
    ),
    _filter(
        log_rank.log_rank,
        summary="Log-rank test of a trend in the hazard",
        prose="the log-rank statistic",
        tasks=("survival",),
    ),
    _conditional(
        name="adjusted_log_rank",
        summary="What a feature adds to the log-rank statistic of those chosen",
        prose="the log-rank statistic adjusted for the chosen features",
        prepare=log_rank.AdjustedLogRank,
        tasks=("survival",),
    ),
    _filter(
        tables.chi2,
        summary="χ² test of independence from the target",
        prose="the chi-squared statistic",
        input="bins",
        default=lambda shape: shape.sparse > 0,
    ),
    _filter(
        moments.t_test,
        summary="Welch's t of a class against the rest, or against a reference class",
        prose="Welch's t statistic",
        tasks=("classification",),
        options={"reference": None},
        validate=moments.validate_reference,
        default=False,
    ),
    _filter(
        tables.document_frequency,
        summary="The number of rows in which a term or value is present",
        prose="document frequency",
        input="values",
        default=False,
    ),
    _filter(
        tables.reverse_error,
        summary="How well the target predicts the feature",
        prose="how well the outcome predicts them",
        input="bins",
        default=False,
    ),
]
