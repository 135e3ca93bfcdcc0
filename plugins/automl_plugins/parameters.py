"""The values that the built-ins' parameters can take, which are more than a search tries."""

from collections.abc import Callable
from math import inf

from automl_core.plugin import AutoMLError, Params

# Each rule in words, its test, and the parameters that keep to it in every built-in that has them.
_RULES: dict[str, tuple[Callable[[float], bool], str]] = {
    "a whole number from 0": (lambda x: x >= 0 and x % 1 == 0, "count predictors rounds updates"),
    "a whole number from 1": (
        lambda x: x >= 1 and x % 1 == 0,
        "components degree depth epochs landmarks min_samples_leaf n_estimators units",
    ),
    "a whole number from 2 to 256": (lambda x: 2 <= x <= 256 and x % 1 == 0, "bins"),
    "a positive number": (lambda x: 0 < x < inf, "lambda learning_rate temperature width"),
    "a number from 0": (
        lambda x: 0 <= x < inf,
        "l2_ratio leaf_penalty smoothing sparsity variance_smoothing weight_decay",
    ),
    "a share from 0 to 1": (lambda x: 0 <= x <= 1, "linear_share"),
    "a share from 0 and under 1": (lambda x: 0 <= x < 1, "dropout threshold"),
    "a share above 0 and up to 1": (lambda x: 0 < x <= 1, "column_share max_features"),
}


def validate_numbers(options: Params, columns: tuple[str, ...], classes: tuple[str, ...]) -> None:
    """Refuse a value that an estimator could only round, clip or fail on."""
    for rule, (holds, names) in _RULES.items():
        for name in sorted(options.keys() & names.split()):
            value = options[name]
            if isinstance(value, bool | str | None) or not holds(value):
                raise AutoMLError(f"{name} must be {rule}, not {value!r}.", option="params")
