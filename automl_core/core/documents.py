"""Dataclasses as JSON, and back. This module imports nothing heavy."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from automl_core.core.records import Document

T = TypeVar("T")


def to_document(record: object) -> Document:
    """A dataclass or a dict in JSON's types: dataclasses become objects, and arrays lists."""

    def plain(value: Any) -> object:
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        return value.tolist()

    return dict(json.loads(json.dumps(record, default=plain)))


def from_document(kind: type[T], document: Mapping[str, Any], **given: object) -> T:
    """The dataclass that a JSON object describes, with each field in its annotated type.

    A key that is no field is ignored, and a field that has no key keeps its default. The `given`
    fields are taken as they are, in place of the document's.
    """
    return _record(kind, document, given, whole=False)


def from_whole_document(kind: type[T], document: Mapping[str, Any], **given: object) -> T:
    """As `from_document`, but a field that has no key, at any depth, raises KeyError.

    A stored model is read so: with a default in place of what it learned, it would predict wrongly.
    """
    return _record(kind, document, given, whole=True)


def _record(kind: type[T], document: Mapping[str, Any], given: Document, whole: bool) -> T:
    stored = {
        name: _typed(document[name], hint, whole)
        for name, hint in _hints(cast(type, kind)).items()
        if name not in given and (whole or name in document)
    }
    return kind(**stored, **given)


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def _typed(value: Any, hint: Any, whole: bool) -> Any:
    """A mapping may be stored as pairs, and pairs as an object. A union's first type is taken."""
    if not isinstance(value, (dict, list, tuple)):
        return value
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return _typed(value, inner[0], whole)
    if origin is tuple:
        items = value.items() if isinstance(value, dict) else value
        return tuple(_typed(item, inner[0], whole) for item in items)
    if origin is Mapping:
        return {key: _typed(item, inner[1], whole) for key, item in dict(value).items()}
    if isinstance(hint, type) and is_dataclass(hint):
        return _record(hint, dict(value), {}, whole)
    if hint.__module__.startswith("numpy"):
        from automl_core.core.arrays import as_array

        return as_array(value, hint)
    return value
