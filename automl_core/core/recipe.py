"""What is needed to read new rows as the training rows were read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from automl_core.core.documents import from_whole_document, to_document
from automl_core.core.options import ROLES, Role
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document, Value

Kind: TypeAlias = Literal["numeric", "date", "categorical", "text", "identifier", "dropped"] | Role

FEATURE_KINDS = ("numeric", "date", "categorical", "text")
_VERSION = 1


@dataclass(frozen=True)
class Recipe:
    """How each column was read. It is stored with every model.

    A field has JSON's types, with tuples for lists. `upgrade` gives a new one to older models. A
    mapping is keyed by column, so that a shared model can leave out the columns it does not use.
    """

    kinds: Mapping[str, Kind]  # every column, in the order of the training file
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    date_orders: Mapping[str, str] = field(default_factory=dict)  # where the spelling had one
    signs: Mapping[str, str] = field(default_factory=dict)  # where the numbers had one, as % or €
    classes: tuple[str, ...] = ()
    header: bool = True
    separator: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()  # what a frame had in place of names, such as 0, 1, 2
    units: Mapping[str, str] = field(default_factory=dict)  # where the numbers had one, as kg
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    transposed: bool = False
    events: tuple[str, ...] = ()  # how the event is spelt, then how censoring is
    labels: tuple[Value, ...] = ()  # each class in the type that it had in Python
    profile: Document = field(default_factory=dict)  # a summary of the training columns
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # level by code
    codes: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # missing, as -999 is
    recode: tuple[str, ...] = ()  # each is TEXT=NUMBER, such as <0.5=0.25

    def named(self, *kinds: str) -> tuple[str, ...]:
        """The columns of these kinds."""
        return tuple(name for name, kind in self.kinds.items() if kind in kinds)

    @property
    def target(self) -> str | None:
        return next(iter(self.named("target")), None)

    @property
    def roles(self) -> tuple[str, ...]:
        """The columns that have a role, such as the target."""
        return self.named(*ROLES)

    @property
    def features(self) -> tuple[str, ...]:
        return self.named(*FEATURE_KINDS)

    def dump(self) -> Document:
        """The fields as JSON. The kinds are two lists, as a database may reorder an object."""
        ordered = {"columns": list(self.kinds), "kinds": list(self.kinds.values())}
        return to_document(self) | ordered | {"version": _VERSION}

    @classmethod
    def load(cls, document: Document) -> Recipe:
        if document["version"] > _VERSION:
            raise AutoMLError("The model comes from a newer release. Upgrade automl to use it.")
        kinds = dict(zip(document["columns"], document["kinds"], strict=True))
        return from_whole_document(cls, document, kinds=kinds)


def date_of(days: float) -> datetime:
    """The moment that a date column's number stands for."""
    return datetime(1970, 1, 1) + timedelta(days)
