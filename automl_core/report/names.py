"""How a paper would name the built-in plugins. A report has only their stored names to go by."""

from collections.abc import Mapping

_LINEAR = {
    "l2_logistic": "L2-penalised logistic regression",
    "l1_logistic": "L1-penalised logistic regression",
    "elastic_net_logistic": "elastic-net logistic regression",
    "ridge": "ridge regression",
    "lasso": "lasso regression",
    "elastic_net": "elastic-net regression",
    "l2_cox": "L2-penalised Cox regression",
    "l1_cox": "L1-penalised Cox regression",
    "elastic_net_cox": "elastic-net Cox regression",
}
_BASES = {"poly": "polynomial", "rbf": "Gaussian-kernel", "laplace": "Laplace-kernel"}
_MEAN = "replaced by the training mean, or by no level if categorical"

_BY_MISSING: Mapping[str, Mapping[str, str]] = {
    _MEAN: {
        **_LINEAR,
        **{
            f"{name}_{basis}": f"{words} on {kind} features"
            for name, words in _LINEAR.items()
            for basis, kind in _BASES.items()
        },
        "gaussian_nb": "Gaussian naive Bayes",
        "shared_gaussian_nb": "Gaussian naive Bayes with a shared variance",
        "bernoulli_nb": "Bernoulli naive Bayes",
        "random_forest": "a random forest",
        "extra_trees": "extremely randomised trees",
        "hist_gradient_boosting": "histogram gradient boosting",
    },
    "sent to either side of each split": {"gradient_boosting": "gradient-boosted trees"},
    "left out of the likelihood": {"mixed_nb": "naive Bayes for mixed features"},
    "made a level of their own": {
        "categorical_nb": "categorical naive Bayes",
        "pairwise_nb": "naive Bayes with paired features",
    },
    "counted as zero": {
        "multinomial_nb": "multinomial naive Bayes",
        "complement_nb": "complement naive Bayes",
    },
}
"""The models, under what they do with missing values."""

WORDS: Mapping[str, str] = {
    **{name: words for models in _BY_MISSING.values() for name, words in models.items()},
    "baseline": "a baseline with no features",
    "f_test": "the F statistic",
    "t_test": "Welch's t statistic",
    "chi2": "the chi-squared statistic",
    "mutual_information": "mutual information",
    "cv_accuracy": "cross-validated accuracy",
    "recursive_elimination": "recursive elimination",
    "log_rank": "the log-rank statistic",
    "adjusted_log_rank": "the log-rank statistic adjusted for the chosen features",
    "document_frequency": "document frequency",
    "reverse_error": "how well the outcome predicts them",
    "top_k": "ranking",
    "forward": "forward selection",
    "backward": "backward elimination",
}


def in_words(name: str) -> str:
    return WORDS.get(name, f'the plugin "{name}"')


def missing_values(model: str) -> str:
    """What happens to them, to follow "Missing values were"."""
    treatments = (words for words, models in _BY_MISSING.items() if model in models)
    return next(treatments, "handled as its author chose")
