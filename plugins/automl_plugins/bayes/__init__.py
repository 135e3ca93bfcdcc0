"""The Naive Bayes family. A variant is one likelihood; all search a temperature."""

from collections.abc import Callable, Mapping
from typing import Any

from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from automl_core.plugin import Model, ParameterPath
from automl_plugins import costs, missing
from automl_plugins.bayes import pairs
from automl_plugins.bayes.classifier import AdditiveNaiveBayes, Likelihood, NaiveBayes
from automl_plugins.bayes.continuous import Gaussian, Mixed
from automl_plugins.bayes.discrete import Bernoulli, Categorical, Multinomial

TEMPERATURE = ParameterPath("temperature", (300.0, 100.0, 30.0, 10.0, 5.0, 3.0, 2.0, 1.4, 1.0))
VARIANCE = FloatDistribution(0.001, 1.0, log=True)
LEVELS = FloatDistribution(0.1, 10.0, log=True)
TERMS = FloatDistribution(0.01, 2.0, log=True)


def _model(
    name: str,
    summary: str,
    prose: str,
    likelihood: Callable[[Mapping[str, Any]], Likelihood],
    space: Mapping[str, BaseDistribution],
    classifier: Callable[[Likelihood, float], NaiveBayes] = AdditiveNaiveBayes,
    complexity: int = 2,
    missing_cells: str = missing.IMPUTED,
    **traits: Any,
) -> Model:
    def build(params: Mapping[str, Any]) -> NaiveBayes:
        return classifier(likelihood(params), params["temperature"])

    return Model(
        name=name,
        summary=summary,
        prose=prose,
        build=build,
        space=space,
        path=TEMPERATURE,
        starts=({},),  # the middle of each range
        cost=costs.naive_bayes,
        complexity=complexity,
        weighted=True,
        keeps_rows=False,
        missing_cells=missing_cells,
        **traits,
    )


MIXED = _model(
    "mixed_nb",
    "Naive Bayes on numeric and categorical columns together, skipping missing cells",
    "naive Bayes for mixed features",
    lambda p: Mixed(Gaussian(p["variance_smoothing"]), Categorical(p["smoothing"])),
    {"smoothing": LEVELS, "variance_smoothing": VARIANCE},
    input="values",
    missing_cells="left out of the likelihood",
    default=lambda shape: shape.categorical > 0,
)
MODELS = [
    _model(
        "gaussian_nb",
        "Gaussian Naive Bayes, with a variance for each class",
        "Gaussian naive Bayes",
        lambda p: Gaussian(p["smoothing"]),
        {"smoothing": VARIANCE},
        default=lambda shape: not shape.categorical,
    ),
    _model(
        "shared_gaussian_nb",
        "Gaussian Naive Bayes with one variance for all classes: a linear boundary",
        "Gaussian naive Bayes with a shared variance",
        lambda p: Gaussian(p["smoothing"], shared=True),
        {"smoothing": VARIANCE},
        complexity=1,
        default=lambda shape: not shape.categorical,
    ),
    MIXED,
    _model(
        "categorical_nb",
        "Naive Bayes on levels, with numeric columns cut into quantile bins",
        "categorical naive Bayes",
        lambda p: Categorical(p["smoothing"]),
        {"smoothing": LEVELS},
        input="bins",
        missing_cells=missing.BINNED,
        default=False,
    ),
    _model(
        "bernoulli_nb",
        "Naive Bayes on whether each value passes a threshold, or each term is present",
        "Bernoulli naive Bayes",
        lambda p: Bernoulli(p["smoothing"], p["threshold"]),
        {"smoothing": TERMS, "threshold": FloatDistribution(0.0, 0.9)},
        sparse=True,
        default=lambda shape: shape.sparse > 0,
    ),
    _model(
        "multinomial_nb",
        "Naive Bayes on counts",
        "multinomial naive Bayes",
        lambda p: Multinomial(p["smoothing"]),
        {"smoothing": TERMS},
        NaiveBayes,
        input="counts",
        missing_cells=missing.ZERO,
        sparse=True,
        complexity=1,
        default=lambda shape: shape.sparse > 0,
    ),
    _model(
        "complement_nb",
        "Naive Bayes on the counts of all the other classes, for uneven classes",
        "complement naive Bayes",
        lambda p: Multinomial(p["smoothing"], complement=True),
        {"smoothing": TERMS},
        lambda likelihood, temperature: NaiveBayes(likelihood, temperature, prior=False),
        input="counts",
        missing_cells=missing.ZERO,
        sparse=True,
        default=lambda shape: shape.sparse > 0 and shape.classes > 2,
    ),
    _model(
        "pairwise_nb",
        "Naive Bayes on levels and bins, with some pairs of features modelled jointly",
        "naive Bayes with paired features",
        lambda p: pairs.Pairwise(p["smoothing"], p["count"], p["pairs"]),
        {"smoothing": LEVELS, "count": IntDistribution(1, 10, log=True)},
        NaiveBayes,
        input="bins",
        missing_cells=missing.BINNED,
        options={"pairs": None},
        validate=pairs.validate,
        complexity=5,
        default=False,
    ),
]
