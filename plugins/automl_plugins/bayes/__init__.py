"""The Naive Bayes family. A variant is one likelihood; all search a temperature."""

from functools import partial

from optuna.distributions import FloatDistribution, IntDistribution

from automl_core.plugin import ParameterPath
from automl_plugins import costs
from automl_plugins.base import built_in_model
from automl_plugins.bayes import pairs
from automl_plugins.bayes.classifier import AdditiveNaiveBayes, NaiveBayes
from automl_plugins.bayes.continuous import Gaussian, Mixed, SharedGaussian
from automl_plugins.bayes.discrete import Bernoulli, Categorical, Complement, TermCounts

TEMPERATURE = ParameterPath("temperature", (300.0, 100.0, 30.0, 10.0, 5.0, 3.0, 2.0, 1.4, 1.0))
VARIANCE = FloatDistribution(0.001, 1.0, log=True)
LEVELS = FloatDistribution(0.1, 10.0, log=True)
TERMS = FloatDistribution(0.01, 2.0, log=True)

_bayes = partial(built_in_model, path=TEMPERATURE, cost=costs.naive_bayes, complexity=2)
_on_bins = partial(_bayes, input="bins", missing_cells="made a level of their own", default=False)
_on_counts = partial(
    _bayes, input="counts", missing_cells="counted as zero", sparse=True, space={"smoothing": TERMS}
)

MIXED = _bayes(
    name="mixed_nb",
    summary="Naive Bayes on numeric and categorical columns together, skipping missing cells",
    prose="naive Bayes for mixed features",
    build=partial(AdditiveNaiveBayes, Mixed),
    space={"smoothing": LEVELS, "variance_smoothing": VARIANCE},
    input="values",
    missing_cells="left out of the likelihood",
    default=lambda shape: shape.categorical > 0,
)
MODELS = [
    _bayes(
        name="gaussian_nb",
        summary="Gaussian Naive Bayes, with a variance for each class",
        prose="Gaussian naive Bayes",
        build=partial(AdditiveNaiveBayes, Gaussian),
        space={"smoothing": VARIANCE},
        default=lambda shape: not shape.categorical,
    ),
    _bayes(
        name="shared_gaussian_nb",
        summary="Gaussian Naive Bayes with one variance for all classes: a linear boundary",
        prose="Gaussian naive Bayes with a shared variance",
        build=partial(AdditiveNaiveBayes, SharedGaussian),
        space={"smoothing": VARIANCE},
        complexity=1,
        default=lambda shape: not shape.categorical,
    ),
    MIXED,
    _on_bins(
        name="categorical_nb",
        summary="Naive Bayes on levels, with numeric columns cut into quantile bins",
        prose="categorical naive Bayes",
        build=partial(AdditiveNaiveBayes, Categorical),
        space={"smoothing": LEVELS},
    ),
    _bayes(
        name="bernoulli_nb",
        summary="Naive Bayes on whether each value passes a threshold, or each term is present",
        prose="Bernoulli naive Bayes",
        build=partial(AdditiveNaiveBayes, Bernoulli),
        space={"smoothing": TERMS, "threshold": FloatDistribution(0.0, 0.9)},
        sparse=True,
        default=lambda shape: shape.sparse > 0,
    ),
    _on_counts(
        name="multinomial_nb",
        summary="Naive Bayes on counts",
        prose="multinomial naive Bayes",
        build=partial(NaiveBayes, TermCounts),
        complexity=1,
        default=lambda shape: shape.sparse > 0,
    ),
    _on_counts(
        name="complement_nb",
        summary="Naive Bayes on the counts of all the other classes, for uneven classes",
        prose="complement naive Bayes",
        build=partial(NaiveBayes, Complement, prior=False),
        default=lambda shape: shape.sparse > 0 and shape.classes > 2,
    ),
    _on_bins(
        name="pairwise_nb",
        summary="Naive Bayes on levels and bins, with some pairs of features modelled jointly",
        prose="naive Bayes with paired features",
        build=partial(NaiveBayes, pairs.Pairwise),
        space={"smoothing": LEVELS, "count": IntDistribution(1, 10, log=True)},
        options={"pairs": None},
        validate=pairs.validate,
        complexity=5,
    ),
]
