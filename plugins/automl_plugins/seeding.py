"""The base of an estimator that draws random numbers."""

from typing import Any, Self

from automl_core.plugin import Params


class Seeded:
    """Lists a `random_state` among its parameters, so that a search seeds it."""

    def __init__(self, params: Params) -> None:
        self.params: dict[str, Any] = {"random_state": None, **params}

    def get_params(self) -> dict[str, Any]:
        return self.params

    def set_params(self, **params: Any) -> Self:
        self.params.update(params)
        return self
