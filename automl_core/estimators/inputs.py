"""An estimator's X and y, read as a file's rows are. Each task adds its form of y."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from automl_core.core.arrays import Ints, Targets
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Recipe
from automl_core.core.records import TaskName
from automl_core.core.settings import Settings
from automl_core.core.table import Table
from automl_core.estimators.arguments import Arguments, as_list
from automl_core.estimators.records import (
    keeping_units_whole,
    metric_from,
    name_of_loss,
    register_objects,
    splitter_from,
)
from automl_core.io.cohorts import Cohort, cohort_of
from automl_core.io.columns.target import Target
from automl_core.io.frames import (
    as_pandas,
    new_grid,
    new_table,
    new_target,
    read_frame,
    role_columns,
    roles_grid,
)
from automl_core.io.training import Reading
from automl_core.model.fitted import FittedModel
from automl_core.plugin.registry import Registry

_NUMBERS = ("boolean", "integer", "floating", "mixed-integer-float")
_MISSING_Y = "Input y has values that count as missing. Leave those rows out."


def name_of(y: Any) -> str:
    return str(getattr(y, "name", None) or "y")


def complete(y: Any) -> Targets:
    # Left to itself, scikit-learn turns pandas' nullable integers and booleans into floats.
    array: Targets = column_or_1d(np.asarray(y), warn=True)
    if array.dtype == object and pd.api.types.infer_dtype(array, skipna=False) in _NUMBERS:
        array = np.array(array.tolist())
    if pd.isna(array).any() or (array.dtype.kind == "f" and np.isinf(array).any()):
        raise AutoMLError("Input y contains NaN, None or infinity. Leave those rows out.")
    return array


def _roles_in(
    X: Any, rows: int, groups: Any, order_by: Any, by: Any, weights: Any
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns that these arguments give, by name, and the reading options that name them."""
    if not isinstance(weights, str | pd.Series | None):
        weights = np.asarray(weights)
    given = {"group": groups, "order_by": order_by, "by": by, "sample_weight": weights}
    group, order, levels, weight = (role_columns(X, rows, given[name], name) for name in given)
    single = {"group": group, "order_by": order, "weight": weight}
    named = {option: next(iter(columns), None) for option, columns in single.items()}
    return group | order | levels | weight, {**named, "by": tuple(levels)}


class Inputs(Arguments):
    _task: ClassVar[TaskName]
    _model: FittedModel
    _index: pd.Index | None = None  # of the rows that were fitted; a loaded run has none
    _roles: Mapping[str, Any] = {}  # the columns that a loaded run had as `groups` and the like

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _prepare(
        self, X: Any, y: Any, **roles: Any
    ) -> tuple[Reading, ReadOptions, Registry, Settings]:
        """The training rows, and how to search them. It sets `classes_`."""
        for role, names in self._roles.items():
            if roles.get(role) is None:
                if not set(as_list(names)) <= set(getattr(as_pandas(X), "columns", ())):
                    raise AutoMLError(
                        f"The run had {role}={names!r}, which X lacks. Pass `{role}`."
                    )
                roles[role] = names
        reading, options, used = self._read(X, y, **roles)
        data, registry, groups = reading.dataset, self._registry(), roles.get("groups")
        named = register_objects(registry, self.preprocess, self.sampler)
        named["positive"] = None if self.positive is None else self._positive(data.classes)
        if callable(self.metric):
            named["metric"] = name_of_loss(self.metric)
        if not isinstance(self.outer, str | Real | None):
            given = as_pandas(X)[groups] if isinstance(groups, str) else groups
            actual = self._outcome(y).iloc[:, -1] if data.task == "survival" else complete(y)
            splitter, forward = splitter_from(self.outer, X, actual, given, used)
            if forward and data.info.order is None:  # the checks and the inner folds must know
                order = np.arange(len(actual), dtype=float)
                reading, options, _ = self._read(X, y, **roles | {"order_by": order})
            registry.override(splitter if groups is not None else keeping_units_whole(splitter))
            named["outer"] = splitter.name
        return reading, options, registry, self._settings(**named)

    def _registry(self) -> Registry:
        """The plugins, with any function that was given as the metric."""
        registry = Registry.load(as_list(self.plugins))
        if callable(self.metric):
            registry.override(metric_from(self.metric, self._task, self._labels_by_code()))
        return registry

    def _read(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        order_by: Any = None,
        by: Any = None,
        sample_weight: Any = None,
    ) -> tuple[Reading, ReadOptions, Ints]:
        """The rows, the options that would read them from a file, and their positions in X."""
        X = as_pandas(X)
        validate_data(self, X, y, skip_check_array=True)
        X = X if isinstance(X, pd.DataFrame) else self._checked_array(X, reset=True)
        check_consistent_length(X, outcome := self._outcome(y))
        roles, named = _roles_in(X, len(outcome), groups, order_by, by, sample_weight)
        outcome = outcome.rename(columns=lambda name: f"{name} (y)" if name in roles else name)
        event = next(iter(outcome.columns[1:]), None)
        positive = None if event is None or self.positive is None else str(self.positive)
        options = self._read_options(
            target=outcome.columns[0], task=self._task, event=event, positive=positive, **named
        )
        reading = read_frame(X, dict(outcome.items()) | roles, options, self._target(outcome))
        used = np.flatnonzero(pd.to_numeric(roles.get(named["weight"], np.ones(len(outcome)))))
        if len(reading.dataset) < len(used):
            raise AutoMLError(_MISSING_Y)
        self._index = X.index[used] if isinstance(X, pd.DataFrame) else pd.Index(used)
        absent = (name for name in options.by if name not in reading.recipe.kinds)
        reading = replace(reading, recipe=self._with_target(reading.recipe, outcome))
        return reading, replace(options, drop=(*options.drop, *absent)), used

    def _table(self, X: Any) -> Table:
        """New rows. A data frame's columns are matched by name, and an array's by position."""
        check_is_fitted(self)
        X = as_pandas(X)
        X = X if isinstance(X, pd.DataFrame) else self._checked_array(X, reset=False)
        return new_table(X, self._model.recipe, self._model.predictor.needed, self.as_is)

    def _actual(self, y: Any) -> Targets:
        """New rows' y, coded as in training."""
        outcome = self._outcome(y)
        target = new_target(outcome, self._model.recipe, self._model.predictor.task.classes)
        if len(target.rows) < len(outcome):
            raise AutoMLError(_MISSING_Y)
        return target.y

    def _cohort(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        by: Any = None,
        sample_weight: Any = None,
        prevalence: float | None = None,
    ) -> Cohort:
        """As in a file, the columns that held training's groups and weights are used if present."""
        check_is_fitted(self)
        X, recipe, predictor = as_pandas(X), self._model.recipe, self._model.predictor
        known = {recipe.kinds.get(name): name for name in getattr(X, "columns", ())}
        actual, grid = self._actual(y), new_grid(X, recipe, self.as_is)
        if len(actual) != len(grid):
            raise AutoMLError(f"X has {len(grid):,} rows, and y has {len(actual):,}.")
        groups = known.get("group") if groups is None else groups
        sample_weight = known.get("weight") if sample_weight is None else sample_weight
        columns, named = _roles_in(X, len(grid), groups, None, by, sample_weight)
        name = recipe.target or self._model.validation.get("target", "y")
        options = ReadOptions(name, as_is=self.as_is, **named)
        target = Target(np.arange(len(grid)), actual, predictor.task.classes, ())
        roles = roles_grid(columns or {"row": target.rows})  # a grid needs rows
        cohort = cohort_of(grid, recipe, predictor.layout, predictor.needed, options, roles, target)
        return cohort.at_prevalence(predictor.task.positive, prevalence)

    def _checked_array(self, X: Any, reset: bool) -> Any:
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse=True,
            dtype=None,
            ensure_all_finite=False,
            ensure_min_samples=2 if reset else 1,
        )

    def _outcome(self, y: Any) -> pd.DataFrame:
        """y as a file's columns: the target, and then any event."""
        raise NotImplementedError

    def _target(self, outcome: pd.DataFrame) -> Target | None:
        """The target, unless the rules for a file's can read it."""
        return None

    def _with_target(self, recipe: Recipe, outcome: pd.DataFrame) -> Recipe:
        """The recipe with what a loaded model must know of y."""
        return recipe

    def _positive(self, classes: tuple[str, ...]) -> str:
        """The engine's name for `positive`."""
        return str(self.positive)

    def _labels_by_code(self) -> Targets | None:
        """The user's label for each of the engine's classes."""
        return None

    def _as_given(self, answers: Any) -> Targets:
        """The engine's answers in the type of y."""
        return np.asarray(answers)
