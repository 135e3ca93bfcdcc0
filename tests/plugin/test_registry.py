"""A plugin that cannot be registered is reported by name."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from optuna.distributions import FloatDistribution
from sklearn.dummy import DummyRegressor

from automl_core import AutoMLError, AutoRegressor
from automl_core.plugin import FeatureScorer, Model, ParameterPath, SearchStrategy, hookimpl
from plugins.builtin import SCORERS, STRATEGIES
from search.fits import signal

IMPORTS = "from automl_core.plugin import *\n"


def hook(name="automl_models", records="[Model(name='mine', build=dict)]", decorator="@hookimpl"):
    return f"{decorator}\ndef {name}():\n    return {records}\n"


FAULTS = [
    ("import no_such_package", "No module named 'no_such_package'"),
    ("def (", "SyntaxError"),
    ("raise SystemExit", "SystemExit"),
    ("", "registers nothing"),
    (hook("automl_model"), "no hook 'automl_model'. Did you mean 'automl_models'?"),
    (hook(decorator=""), "automl_models lacks the @hookimpl decorator"),
    (hook(records="1 / 0"), "by zero') was raised at faulty.py, line 4"),
    (hook(records="Model(name='mine', build=dict)"), "must return a list of Model"),
    (hook("automl_feature_scorers"), "must return a list of FeatureScorer"),
    (hook(records="[Model(name='mine', build=dict)] * 2"), "takes the name 'mine'"),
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


def origins(result):
    return {each["name"]: each["origin"] for each in json.loads(result.stdout)}


def refusal(automl, file):
    return " ".join(automl("plugins", "--plugin", file, status=1).stderr.split())


def fit(**options):
    return AutoRegressor(**{"trials": 1, "inner": 2, "outer": None} | options).fit(
        *signal(classes=0)
    )


def guessing(name, value):
    def build(params):
        return DummyRegressor(strategy="constant", constant=value)

    return Model(name=name, build=build, tasks=("regression",))


@faults
def test_a_broken_file_is_refused(automl, tmp_path, source, cause):
    (tmp_path / "faulty.py").write_text(IMPORTS + source)
    said = refusal(automl, "faulty.py")
    assert said.startswith("Error: The plugin 'faulty.py'")
    assert cause in said


@faults
def test_a_broken_package_is_left_out_and_the_rest_still_load(automl, install, source, cause):
    install("faulty", source)
    install("sound", hook(records="[Model(name='theirs', build=dict)]"))
    listed = automl("plugins", "--json")
    said = " ".join(listed.stderr.split())
    assert said.count("It was left out") == 1
    assert "'extras' (faulty 1.2)" in said
    assert cause in said
    assert origins(listed)["theirs"] == "sound 1.2"
    assert "mine" not in origins(listed)
    with pytest.raises(AutoMLError, match="faulty"):
        fit(models="mine")


def test_built_ins_come_first_and_then_packages_by_name(automl, install):
    for name in ("zebra", "aardvark"):
        install(name, hook(records=f"[Model(name='{name}', build=dict)]"))
    names = list(origins(automl("plugins", "--json")))
    assert names[0] == "baseline"
    assert [name for name in names if name in ("zebra", "aardvark")] == ["aardvark", "zebra"]


def test_a_plugin_may_replace_a_built_in_but_not_another_plugin():
    first, second = (guessing("ridge", value) for value in (1000, 2000))
    [error] = fit(plugins=[first], models="ridge").trials_.query("model == 'ridge'")["inner_score"]
    assert error == pytest.approx(1000, abs=1)
    with pytest.raises(AutoMLError, match="takes the name 'ridge'"):
        fit(plugins=[first, second])


def test_a_missing_file_and_one_that_is_not_python_are_refused(automl, tmp_path):
    assert "no plugin file" in refusal(automl, "notes.txt")
    (tmp_path / "notes.txt").write_text(IMPORTS + hook())
    assert "not a .py file" in refusal(automl, "notes.txt")


def test_a_file_s_origin_follows_its_content(automl, tmp_path):
    def origin(source):
        (tmp_path / "mine.py").write_text(IMPORTS + source)
        return origins(automl("plugins", "--plugin", "mine.py", "--json"))["mine"]

    assert origin(hook()) == origin(hook()) != origin(hook() + "# edited")


def test_records_and_objects_with_hooks_join_one_search_only():
    class Hooks:
        @hookimpl
        def automl_search_strategies(self):
            yield replace(STRATEGIES["all"], name="yielded")

    trials = fit(
        plugins=[Hooks(), guessing("bare", 1)], models="bare", strategies="yielded"
    ).trials_
    assert trials.query("model == 'bare'")["strategy"].tolist() == ["yielded"]
    for options in ({"models": "bare"}, {"strategies": "yielded"}):
        with pytest.raises(AutoMLError, match="There is no"):
            fit(**options)


def test_a_scorer_may_take_the_name_of_a_metric():
    theirs = replace(SCORERS["f_test"], name="mae")
    model = fit(plugins=[theirs], models="ridge", scorers="mae", strategies="top_k", metric="mae")
    assert model.trials_.query("model == 'ridge'")[["scorer", "metric"]].eq("mae").all(axis=None)


def test_an_installed_model_that_cannot_be_stored_is_left_out(automl, install):
    source = """
from sklearn.dummy import DummyRegressor

class Bad(DummyRegressor):
    dump, load = lambda self: {"w": float("nan")}, print
"""
    install(
        "theirs",
        source + hook(records="[Model(name='bad', build=lambda _: Bad(), tasks=('regression',))]"),
    )
    model = fit(db="automl.db")
    assert "bad" not in json.loads(automl("show", 1, "--json").stdout)["settings"]["models"]
    assert [warning["code"] for warning in model.warnings_] == ["broken_plugin"]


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
