"""Fitted estimators as JSON. Loading never unpickles, and imports nothing that a file names."""

import json
import re
import sys
from base64 import b64decode, b64encode
from importlib.metadata import version
from io import BytesIO
from types import SimpleNamespace
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document, Params, TaskName
from automl_core.plugin.contracts import Buildable

# What scikit-learn's estimators hold besides its own classes, by module. An estimator calls
# a function that it holds, so only those that compute numbers from arrays belong here.
TRUSTED = {
    "numpy": r"dtype|mean|median|min|max|sum",
    "scipy.interpolate": r"BSpline",
    "scipy._lib.array_api_compat.numpy": r"asarray",  # a BSpline holds it
    "sklearn.feature_selection": r"chi2|\w+_(classif|regression)",
    "sklearn.metrics": r"\w+_(score|error|loss)",
}


def dump_estimator(estimator: Any) -> Document:
    if hasattr(estimator, "dump"):
        return {"json": estimator.dump()}
    import skops.io

    return {"skops": b64encode(skops.io.dumps(estimator, compression=ZIP_DEFLATED)).decode()}


def load_estimator(model: Buildable, task: TaskName, params: Params, document: Document) -> Any:
    estimator = model.builder(task)(dict(params))
    if "json" in document:
        estimator.load(document["json"])
        return estimator
    data = b64decode(document["skops"])
    with ZipFile(BytesIO(data)) as archive:
        schema = archive.read("schema.json").decode()
        if hasattr(estimator, "load_attributes"):
            estimator.load_attributes(_plain(json.loads(schema), archive))
            return estimator
    packages = {"sklearn", _package(type(estimator)), _package(model.builder(task))}
    try:
        return _construct(model.name, data, packages - {"builtins", "functools"})
    except Exception as error:  # another version's classes can fail in any way
        stored = re.search(r'"_sklearn_version": \{[^}]*?"content": "\\"([\w.+]+)', schema)
        installed = version("scikit-learn")
        if stored is None or stored[1] == installed:
            raise
        raise AutoMLError(
            f"The {model.name!r} model was stored under scikit-learn {stored[1]}, and cannot be "
            f"opened under {installed}. Install scikit-learn=={stored[1]}, or search again."
        ) from error


def reloaded(record: Buildable, task: TaskName, params: Params, estimator: Any) -> Any:
    """The estimator after it has been stored and opened again."""
    document = json.loads(json.dumps(dump_estimator(estimator), allow_nan=False))
    return load_estimator(record, task, params, document)


def _construct(name: str, data: bytes, packages: set[str]) -> Any:
    import skops.io

    types = skops.io.get_untrusted_types(data=data)
    if foreign := [each for each in types if not _is_trusted(each, packages)]:
        raise AutoMLError(
            f"The {name!r} model cannot be opened once stored: it holds {', '.join(foreign)}, and "
            "a model file may name only classes of scikit-learn or of its own plugin. Wrap the "
            "estimator in a class with `dump` and `load`, which give and take what it learned as "
            "JSON, as examples/lightgbm_plugin.py does."
        )
    return skops.io.loads(data, trusted=types)


def _package(thing: object) -> str:
    return getattr(thing, "__module__", "").partition(".")[0]


def _is_trusted(name: str, packages: set[str]) -> bool:
    module, _, attribute = name.rpartition(".")
    found = getattr(sys.modules.get(module), attribute, None)
    if isinstance(found, type) and _package(found) in packages:
        return True
    return found is not None and any(
        re.fullmatch(names, attribute) and found is getattr(sys.modules.get(home), attribute, None)
        for home, names in TRUSTED.items()
    )


def _plain(node: Document, archive: ZipFile) -> Any:
    """What skops stored, with a namespace for each object. Nothing that it names is constructed."""
    content = node.get("content")
    match node["__loader__"], content:
        case "JsonNode", str():
            return json.loads(content)
        case "NdArrayNode", None:
            return np.load(BytesIO(archive.read(node["file"])), allow_pickle=False)
        case "ListNode" | "TupleNode", list():
            return [_plain(item, archive) for item in content]
        case "DictNode", dict():
            return {key: _plain(value, archive) for key, value in content.items()}
        case "ObjectNode" | "TreeNode", {"__loader__": "DictNode"}:
            return SimpleNamespace(**_plain(node["content"], archive))
    return None
