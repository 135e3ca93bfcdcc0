"""A plugin that cannot be registered is reported by name."""

import sys

import numpy as np
import pytest
from optuna.distributions import FloatDistribution

from automl_core import AutoMLError
from automl_core.plugin import FeatureScorer, Model, ParameterPath, SearchStrategy, hookimpl
from automl_core.plugin.registry import Registry

IMPORTS = "from automl_core.plugin import *\n"


def hook(name="automl_models", records="[Model(name='mine', build=print)]", decorator="@hookimpl"):
    return f"{decorator}\ndef {name}():\n    return {records}\n"


FAULTS = [
    ("import no_such_package", "No module named 'no_such_package'"),
    ("def (", "SyntaxError"),
    ("raise SystemExit", "SystemExit"),
    ("", "registers nothing"),
    (hook("automl_model"), "no hook 'automl_model'. Did you mean 'automl_models'?"),
    (hook(decorator=""), "automl_models lacks the @hookimpl decorator"),
    (hook(records="1 / 0"), "by zero') was raised at faulty.py, line 4"),
    (hook(records="Model(name='mine', build=print)"), "must return a list of Model"),
    (hook("automl_feature_scorers"), "must return a list of FeatureScorer"),
    (hook(records="[Model(name='mine', build=print)] * 2"), "takes the name 'mine'"),
]
faults = pytest.mark.parametrize(("source", "cause"), FAULTS, ids=[cause for _, cause in FAULTS])


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out a package with an entry point, as pip would."""
    monkeypatch.syspath_prepend(tmp_path)
    names = []

    def package(name, source):
        metadata = tmp_path / f"{name}-1.2.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Name: {name}\nVersion: 1.2\n")
        (metadata / "entry_points.txt").write_text(f"[automl]\nextras = {name}\n")
        (tmp_path / f"{name}.py").write_text(IMPORTS + source)
        names.append(name)

    yield package
    for name in names:
        sys.modules.pop(name, None)


@faults
def test_a_broken_file_is_refused(tmp_path, source, cause):
    (tmp_path / "faulty.py").write_text(IMPORTS + source)
    with pytest.raises(AutoMLError, match=r"The plugin '.*faulty\.py'") as refusal:
        Registry.load([tmp_path / "faulty.py"])
    assert cause in str(refusal.value)


@faults
def test_a_broken_package_is_left_out_and_the_rest_still_load(install, source, cause):
    install("faulty", source)
    install("sound", hook(records="[Model(name='theirs', build=print)]"))
    registry = Registry.load()
    [problem] = registry.problems
    assert "'extras' (faulty 1.2)" in problem.message
    assert cause in problem.message
    assert registry.origins["theirs"] == "sound 1.2"
    assert "mine" not in registry.records
    with pytest.raises(AutoMLError, match="faulty"):
        registry.find(Model, "mine")


def test_built_ins_come_first_and_then_packages_by_name(install):
    for name in ("zebra", "aardvark"):
        install(name, hook(records=f"[Model(name='{name}', build=print)]"))
    names = list(Registry.load().models)
    assert names[0] == "baseline"
    assert [name for name in names if name in ("zebra", "aardvark")] == ["aardvark", "zebra"]


def test_a_plugin_may_replace_a_built_in_but_not_another_plugin():
    first, second = (Model(name="ridge", build=print, summary=word) for word in ("1st", "2nd"))
    assert Registry.load([first]).models["ridge"] is first
    with pytest.raises(AutoMLError, match="takes the name 'ridge'"):
        Registry.load([first, second])


def test_a_missing_file_and_one_that_is_not_python_are_refused(tmp_path):
    with pytest.raises(AutoMLError, match="no plugin file"):
        Registry.load([tmp_path / "notes.txt"])
    (tmp_path / "notes.txt").write_text(IMPORTS + hook())
    with pytest.raises(AutoMLError, match=r"not a \.py file"):
        Registry.load([tmp_path / "notes.txt"])


def test_a_file_s_origin_follows_its_content(tmp_path):
    def origin(source):
        (tmp_path / "mine.py").write_text(IMPORTS + source)
        return Registry.load([tmp_path / "mine.py"]).origins["mine"]

    assert origin(hook()) == origin(hook()) != origin(hook() + "# edited")


def test_records_and_objects_with_hooks_join_one_registry_only():
    class Hooks:
        @hookimpl
        def automl_search_strategies(self):
            yield SearchStrategy(name="yielded", search=print)

    registry = Registry.load([Hooks(), Model(name="bare", build=print)])
    assert registry.records.keys() - Registry.load().records.keys() == {"yielded", "bare"}


PATH = ParameterPath("c", (1.0,))


@pytest.mark.parametrize(
    ("kind", "fields", "need"),
    [
        (Model, {"name": "my.model"}, "a name of letters"),
        (Model, {"build": "LinearSVC"}, "a callable `build`"),
        (Model, {"build": {"regression": print}}, "for each of its tasks"),
        (Model, {"tasks": "regression"}, "a tuple of tasks"),
        (Model, {"input": "standardized"}, "an input in"),
        (Model, {"space": {"c": (0, 1)}}, "Optuna distributions"),
        (Model, {"path": ParameterPath("c", (0.0, 1.0))}, "positive path values"),
        (Model, {"path": PATH, "space": {"c": FloatDistribution(0, 1)}}, "left out of `space`"),
        (Model, {"path": ParameterPath("c", (np.int64(4),))}, "a Python number"),
        (FeatureScorer, {"options": {"layers": [4, 4]}}, "a Python number"),
        (FeatureScorer, {"prepare": None}, "a callable `prepare`"),
        (FeatureScorer, {"conditional": True}, "the input 'values' or 'bins'"),
        (SearchStrategy, {"scorer": "f_test"}, "a `scorer` in"),
        (SearchStrategy, {"max_size": 0}, "a positive `max_size`"),
    ],
)
def test_a_record_refuses_fields_that_cannot_work(kind, fields, need):
    function = {Model: "build", FeatureScorer: "prepare", SearchStrategy: "search"}[kind]
    with pytest.raises(AutoMLError, match=f"The {kind.kind} '.*' needs .*{need}"):
        kind(**{"name": "mine", function: print} | fields)
