"""What the built-in estimators share: storage as JSON, a seed, and the usual traits of a record."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any, ClassVar, Final, Self

import numpy as np

from automl_core.plugin import Document, Model, Params
from automl_plugins.parameters import validate_numbers

CLASSES_OR_NUMBERS: Final = ("classification", "regression")
EVERY_TASK: Final = ("classification", "regression", "survival")

built_in_model = partial(
    Model,
    weighted=True,
    keeps_rows=False,
    validate=validate_numbers,
    starts=({},),  # the middle of each range
    missing_cells="replaced by the training mean, with an indicator where several were missing, "
    "or by no level if categorical",
)


class Stored:
    """Dumps and loads the attributes that `STATE` names: arrays, plain values or `Stored` parts."""

    STATE: ClassVar[tuple[str, ...]]

    def dump(self) -> Document:
        return {name: _to_json(getattr(self, name)) for name in self.STATE}

    def load(self, document: Document) -> None:
        for name in self.STATE:
            if isinstance(part := getattr(self, name, None), Stored):
                part.load(document[name])
            else:
                setattr(self, name, _from_json(document[name]))


class Arrays:
    """The base of a frozen dataclass of arrays, which is stored by its fields."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def dump(self) -> Document:
        return {name: _to_json(value) for name, value in vars(self).items()}

    @classmethod
    def load(cls, document: Document) -> Self:
        return cls(**{field.name: _from_json(document[field.name]) for field in fields(cls)})


class Estimator(Stored):
    """An estimator for several tasks. It lists a `random_state`, so that a search seeds it."""

    def __init__(self, params: Params, task: str) -> None:
        self.params: dict[str, Any] = {"random_state": None, **params}
        self.task, self.classifying = task, task == "classification"

    def get_params(self) -> dict[str, Any]:
        return self.params

    def set_params(self, **params: Any) -> Self:
        self.params.update(params)
        return self


def by_task(kind: Callable[..., Estimator]) -> dict[Any, Callable[[Params], Estimator]]:
    """Return a record's `build`, which tells the estimator its task."""
    return {task: partial(kind, task=task) for task in EVERY_TASK}


def _to_json(value: object) -> object:
    return value.dump() if isinstance(value, Stored) else np.asarray(value).tolist()


def _from_json(value: object) -> object:
    """Return a list as an array. An empty one is of integers, since it may be used as an index."""
    return np.array(value, dtype=None if value else np.intp) if isinstance(value, list) else value
