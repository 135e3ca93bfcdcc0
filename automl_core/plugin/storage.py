"""Fitted estimators as JSON. Loading never unpickles, and imports nothing that a file names."""

import sys
from base64 import b64decode, b64encode
from typing import Any

from automl_core.errors import AutoMLError
from automl_core.plugin.contracts import Model
from automl_core.records import Document, Params, Task


def dump_estimator(estimator: Any) -> Document:
    if hasattr(estimator, "dump"):
        return {"json": estimator.dump()}
    from zipfile import ZIP_DEFLATED

    import skops.io

    return {"skops": b64encode(skops.io.dumps(estimator, compression=ZIP_DEFLATED)).decode()}


def load_estimator(model: Model, task: Task, params: Params, document: Document) -> Any:
    estimator = model.builder(task)(dict(params))
    if "json" in document:
        estimator.load(document["json"])
        return estimator
    import skops.io

    data = b64decode(document["skops"])
    packages = {"sklearn", _package(type(estimator)), _package(model.builder(task))}
    packages -= {"builtins", "functools"}
    types = skops.io.get_untrusted_types(data=data)
    if foreign := [name for name in types if not _is_class_of(name, packages)]:
        raise AutoMLError(
            f"The stored {model.name!r} model holds {', '.join(foreign)}, which is not a class of "
            "scikit-learn or of its plugin, so it was not opened. Its author can give the "
            "estimator `dump` and `load`."
        )
    return skops.io.loads(data, trusted=types)


def _package(thing: object) -> str:
    return getattr(thing, "__module__", "").partition(".")[0]


def _is_class_of(name: str, packages: set[str]) -> bool:
    """Functions are never trusted: an estimator that holds one would call it."""
    module, _, attribute = name.rpartition(".")
    found = getattr(sys.modules.get(module), attribute, None)
    return name == "numpy.dtype" or (isinstance(found, type) and _package(found) in packages)
