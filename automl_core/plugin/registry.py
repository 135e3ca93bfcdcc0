"""Finds plugins, validates them, and holds their records by name."""

from __future__ import annotations

import importlib.util
import os
import platform
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from hashlib import sha256
from importlib.metadata import entry_points, version
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle
import pluggy

from automl_core.core.problems import AutoMLError, Problem, remedy, unknown
from automl_core.plugin.calls import FAILURES, cause
from automl_core.plugin.contracts import (
    FeatureScorer,
    Model,
    Record,
    Sampler,
    SearchStrategy,
    Splitter,
    Transformer,
)
from automl_core.plugin.hookspecs import HOOKS, PROJECT, Hooks
from automl_core.stats.metrics import Metric

DISTRIBUTION = "automl-core"
LIBRARIES = (DISTRIBUTION, "numpy", "scipy", "scikit-learn", "optuna", "pluggy")
_FILE_ORIGIN = re.compile(r"(.+\.py) ([0-9a-f]{12})")  # its name, and the start of its SHA-256
R = TypeVar("R", bound=Record)


@cache
def library_versions() -> dict[str, str]:
    """The versions on which a search's result depends."""
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def key_of(record: Record) -> str:
    """The record's name, with its kind unless it is part of a trial: a scorer may be named auc."""
    apart = isinstance(record, Sampler | Metric | Splitter)
    return f"{record.kind} {record.name}" if apart else record.name


@dataclass
class Registry:
    """Records in a fixed order: this distribution's, other packages' by name, then `extra`."""

    records: dict[str, Record] = field(default_factory=dict)  # by `key_of`, like the next two
    origins: dict[str, str] = field(default_factory=dict)  # package and version, or file and hash
    installed: set[str] = field(default_factory=set)  # those that came from entry points
    problems: list[Problem] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # each plugin file's path, by its origin

    @classmethod
    def load(cls, extra: Iterable[object] = ()) -> Registry:
        """Installed plugins, then `extra`: paths of .py files, records, or objects with hooks.

        A broken installed plugin is left out and listed in `problems`, so that it cannot stop
        other work. A broken extra one was asked for, and raises.
        """
        registry = cls()
        found = [
            (f"{point.dist.name} {point.dist.version}" if point.dist else point.name, point)
            for point in entry_points(group=PROJECT)
        ]
        found.sort(key=lambda pair: (not _is_built_in(pair[0]), pair[0], pair[1].name))
        for origin, point in found:
            try:
                registry._add(f"{point.name!r} ({origin})", origin, point.load)
            except AutoMLError as error:
                registry.problems.append(Problem.note("broken_plugin", f"{error} It was left out."))
        registry.installed = set(registry.records)
        for plugin in extra:
            registry._add_extra(plugin)
        return registry

    @property
    def models(self) -> dict[str, Model]:
        return self.of_kind(Model)

    @property
    def transformers(self) -> dict[str, Transformer]:
        return self.of_kind(Transformer)

    @property
    def scorers(self) -> dict[str, FeatureScorer]:
        return self.of_kind(FeatureScorer)

    @property
    def strategies(self) -> dict[str, SearchStrategy]:
        return self.of_kind(SearchStrategy)

    def of_kind(self, kind: type[R]) -> dict[str, R]:
        return {record.name: record for record in self.records.values() if isinstance(record, kind)}

    def find(self, kind: type[R], name: str) -> R:
        if name not in (known := self.of_kind(kind)):
            raise self.unknown(kind.kind, name, known)
        return known[name]

    def unknown(self, kind: str, name: str, known: Iterable[str]) -> AutoMLError:
        """The error for a name that is not known, with any plugin that failed to load."""
        causes = [str(unknown(kind, name, known)), *(each.message for each in self.problems)]
        return AutoMLError(" ".join(causes))

    def strategy_needing(self, scorer: str) -> str | None:
        """The first strategy that needs this kind of scorer, for a hint to name."""
        return next((name for name, each in self.strategies.items() if each.scorer == scorer), None)

    def versions(self, keys: Iterable[str]) -> tuple[dict[str, str], dict[str, str]]:
        """The libraries' versions with these records' origins, and the part that is installed.

        It leaves out the built-in samplers, metrics and splitters.
        """
        origins = {
            key: self.origins[key]
            for key in keys
            if key == self.records[key].name or not _is_built_in(self.origins[key])
        }
        installed = {key: origin for key, origin in origins.items() if key in self.installed}
        return library_versions() | origins, library_versions() | installed

    def override(self, record: Record) -> None:
        """Adds a record that was made from a Python argument, in place of any of its name."""
        self.records[key_of(record)], self.origins[key_of(record)] = record, "Python object"
        self.installed.discard(key_of(record))

    def check_files(
        self, origins: Mapping[str, str], paths: Mapping[str, str] | None = None
    ) -> list[Problem]:
        """A note for each of a run's plugin files that has changed. One that was not given raises.

        `origins` and `paths` are what the run stored of `origins` and `files`. No stored path is
        opened: only the user may say which files run.
        """
        missing, changed = [], []
        for key, origin in origins.items():
            then, now = _FILE_ORIGIN.fullmatch(origin), self.origins.get(key, DISTRIBUTION)
            if not then or now.endswith(then[2]):
                continue
            path = (paths or {}).get(origin, then[1])
            if _is_built_in(now):
                used = f"The run used the plugin file {path}, which is loaded only if you name it."
                way = remedy("If you trust it", plugins=path)
                missing.append(Problem.stop("plugin_missing", used, way))
            else:
                message = (
                    f"The plugin from {path} has changed since the run, so results may differ. "
                    "Restore the file, or start a new search."
                )
                changed.append(Problem.note("plugin_changed", message))
        if missing:
            raise AutoMLError(missing)
        return list(dict.fromkeys(changed))

    def _add_extra(self, plugin: object) -> None:
        if isinstance(plugin, str | os.PathLike):
            path = Path(plugin)
            if not path.is_file():
                raise AutoMLError(f"There is no plugin file '{path}'. Check the path.")
            origin = f"{path.name} {sha256(path.read_bytes()).hexdigest()[:12]}"
            self._add(repr(str(path)), origin, partial(_import_file, path))
            self.files[origin] = os.path.abspath(path)
        else:
            name = getattr(plugin, "name", getattr(plugin, "__name__", type(plugin).__name__))
            self._add(repr(name), "Python object", lambda: plugin)

    def _add(self, label: str, origin: str, load: Callable[[], object]) -> None:
        """Adds all of a plugin's records, or none. They may replace built-ins, and no others."""
        try:
            records = _records_of(load())
        except FAILURES as error:
            raise AutoMLError(f"The plugin {label} could not be loaded: {cause(error)}") from error
        origins = dict(self.origins)
        for record in records:
            if not _is_built_in(origins.get(key_of(record), DISTRIBUTION)):
                raise AutoMLError(
                    f"The plugin {label} takes the name {record.name!r}, which "
                    f"{origins[key_of(record)]} already uses. Give it another name."
                )
            origins[key_of(record)] = origin
        self.origins = origins
        self.installed -= set(map(key_of, records))
        self.records.update((key_of(record), record) for record in records)


def _is_built_in(origin: str) -> bool:
    return origin.split()[0] == DISTRIBUTION


def _records_of(plugin: object) -> list[Record]:
    if isinstance(plugin, Record):
        return [plugin]
    manager = pluggy.PluginManager(PROJECT)
    manager.add_hookspecs(Hooks)
    for name in dir(plugin):
        marks = manager.parse_hookimpl_opts(plugin, name)
        if marks is not None and (hook := marks.get("specname") or name) not in HOOKS:
            raise unknown("hook", hook, HOOKS)
        if name in HOOKS and marks is None:
            raise AutoMLError(f"{name} lacks the @hookimpl decorator.")
    manager.register(plugin)
    records: list[Record] = []
    for hook, kind in HOOKS.items():
        for result in getattr(manager.hook, hook)():
            listed: list[Any] = list(result) if isinstance(result, Iterable) else [None]
            if not all(isinstance(record, kind) for record in listed):
                raise AutoMLError(f"{hook} must return a list of {kind.__name__} records.")
            records += listed
    if not records:
        raise AutoMLError(f"It registers nothing. Give it one of the hooks {', '.join(HOOKS)}.")
    return records


def _import_file(path: Path) -> ModuleType:
    """The module's name follows the file's, so that a stored estimator finds its class again."""
    spec = importlib.util.spec_from_file_location(f"automl_file_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise AutoMLError("It is not a .py file.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    return module
