"""Compiles plain loops with Numba, on their first call.

Only fitting runs compiled loops, so listing plugins and predicting never import Numba.
"""

import logging
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

OPTIONS = {
    "nogil": True,  # the inner folds may run in threads
    "error_model": "numpy",  # a check for division by zero would stop loops from being vectorised
    "fastmath": {"reassoc", "contract"},  # so would a fixed order of sums
    "no_cfunc_wrapper": True,
}


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Return the function as machine code, which all processes share through a cache on disk.

    It may not call another compiled function. Each new combination of argument types is compiled
    again, so pass it contiguous, writable arrays of the same types every time.
    """

    @cache
    def dispatcher() -> Any:
        numba = _numba()
        try:
            return numba.njit(function, cache=True, **OPTIONS)
        except RuntimeError:  # neither the package's folder nor the user's cache is writable
            return numba.njit(function, **OPTIONS)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return dispatcher()(*args, **kwargs)  # type: ignore[no-any-return]

    return call


@cache
def _numba() -> Any:
    """Import Numba, and have it explain the wait when the cache lacks one of our loops."""
    import numba
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, started: Any) -> None:
            if str(started.data["dispatcher"].py_func.__module__).startswith("automl_plugins."):
                _announce()

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Announcer())  # type: ignore[no-untyped-call]
    return numba


@cache
def _announce() -> None:
    logging.getLogger(__name__).warning(
        "Compiling the solvers for this computer. That takes a few seconds, the first time only."
    )
