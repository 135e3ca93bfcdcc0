"""What is needed to read new rows as the training rows were read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from automl_core.core.options import ROLES, Role
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document, Value

Kind: TypeAlias = Literal["numeric", "date", "categorical", "text", "identifier", "dropped"] | Role

FEATURE_KINDS = ("numeric", "date", "categorical", "text")
_VERSION = 1


@dataclass(frozen=True)
class Recipe:
    """Stored with every model, so `load` must keep reading whatever `dump` has ever written."""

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
        return {
            "version": _VERSION,
            "columns": list(self.kinds),  # lists, as a database may reorder an object's keys
            "kinds": list(self.kinds.values()),
            "levels": {name: list(levels) for name, levels in self.levels.items()},
            "date_orders": dict(self.date_orders),
            "signs": dict(self.signs),
            "classes": list(self.classes),
            "header": self.header,
            "separator": self.separator,
            "decimal": self.decimal,
            "missing": list(self.missing),
            "numbers": list(self.numbers),
            "units": dict(self.units),
            "ranges": {name: list(ends) for name, ends in self.ranges.items()},
            "transposed": self.transposed,
            "events": list(self.events),
            "labels": list(self.labels),
            "profile": self.profile,
        }

    @classmethod
    def load(cls, document: Document) -> Recipe:
        if document["version"] > _VERSION:
            raise AutoMLError("The model comes from a newer release. Upgrade automl to use it.")
        return cls(
            dict(zip(document["columns"], document["kinds"], strict=True)),
            {name: tuple(levels) for name, levels in document["levels"].items()},
            dict(document["date_orders"]),
            dict(document["signs"]),
            tuple(document["classes"]),
            document["header"],
            document["separator"],
            document["decimal"],
            tuple(document["missing"]),
            tuple(document.get("numbers", ())),
            dict(document.get("units", {})),
            {name: (low, high) for name, (low, high) in document.get("ranges", {}).items()},
            document.get("transposed", False),
            tuple(document.get("events", ())),
            tuple(document.get("labels", ())),
            document.get("profile", {}),
        )
