"""The example package works, and the pages on plugins say what the code does."""

import json
import re
import runpy
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

from automl_core import AutoMLError, check_scorer
from automl_core.plugin import (
    FeatureScorer,
    Metric,
    Model,
    Sampler,
    SearchStrategy,
    Shape,
    Splitter,
    TrainingRows,
    Transformer,
)
from plugins.builtin import HOOKS, MODELS, SCORERS, STRATEGIES, TRANSFORMERS

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/plugin"
TUTORIAL = (ROOT / "docs/plugin-tutorial.md").read_text("utf-8")
REFERENCE = (ROOT / "docs/plugins.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", TUTORIAL, re.MULTILINE | re.DOTALL)


def section(page, heading):
    return page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def quoted(text):
    """The words that stand in backticks."""
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def test_the_tutorial_quotes_the_example_s_files():
    [module], [entry_point] = blocks("py"), blocks("toml")
    assert module in (EXAMPLE / "automl_example.py").read_text()
    assert entry_point in (EXAMPLE / "pyproject.toml").read_text()


def test_the_example_s_entry_point_and_its_own_test_work(automl, monkeypatch):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    [module] = project["entry-points"]["automl"].values()
    monkeypatch.syspath_prepend(EXAMPLE)
    runpy.run_path(EXAMPLE / "test_example.py")["test_the_contracts_are_kept"]()
    file = sys.modules.pop(module).__file__
    listed = json.loads(automl("plugins", "--plugin", file, "--json").stdout)
    added = {each["name"] for each in listed if each["origin"].startswith(module)}
    assert added == {"lda", "rank_gap", "shortlist"}


def test_the_slip_in_the_tutorial_gives_the_error_that_it_shows():
    source = (EXAMPLE / "automl_example.py").read_text()
    names = {}
    exec(source.replace("np.unique(rows.y)", "range(len(rows.classes))"), names)
    with pytest.raises(AutoMLError) as refusal:
        check_scorer(names["RANK_GAP"])
    assert [block.split() for block in blocks("text")] == [f"Error: {refusal.value}".split()]


def test_the_methods_name_the_built_ins():
    methods = (ROOT / "docs/methods.md").read_text("utf-8")
    opt_in = quoted("".join(re.findall(r"(?m)^.*\| Only when named \|$", methods)))
    for name, record in (MODELS | TRANSFORMERS | SCORERS | STRATEGIES).items():
        assert name in quoted(methods)
        assert name in opt_in or record.default is not False


def test_the_reference_names_the_hooks_and_fields():
    hooks = {name for name in dir(HOOKS) if name.startswith("automl_")}
    assert hooks <= quoted(section(REFERENCE, "Hooks"))
    records = quoted(section(REFERENCE, "Records"))
    kinds = (Model, Transformer, Sampler, FeatureScorer, SearchStrategy, Metric, Splitter)
    assert len(hooks) == len(kinds)
    for kind in (*kinds, TrainingRows, Shape):
        assert {field.name for field in fields(kind)} - records == set()
