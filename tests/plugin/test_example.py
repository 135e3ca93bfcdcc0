"""The example package works, and the two pages on plugins say what the code does."""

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
    conformance,
)
from automl_core.plugin.registry import HOOKS, Registry

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/plugin"
TUTORIAL = (ROOT / "docs/plugin-tutorial.md").read_text("utf-8")
REFERENCE = (ROOT / "docs/plugins.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", TUTORIAL, re.MULTILINE | re.DOTALL)


def rows_under(heading):
    """The rows of a section's tables, by each name in their first cell."""
    section = REFERENCE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|(.*)", section, re.MULTILINE)
    return {name: rest for first, rest in rows for name in re.findall("`(.*?)`", first)}


def test_the_tutorial_shows_the_example_s_files_whole():
    *module, test = blocks("py")
    assert "\n\n".join(module) == (EXAMPLE / "automl_example.py").read_text()
    assert test == (EXAMPLE / "test_example.py").read_text()
    assert blocks("toml") == [(EXAMPLE / "pyproject.toml").read_text()]


def test_the_example_s_entry_point_and_its_own_test_work(monkeypatch):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    [module] = project["entry-points"]["automl"].values()
    monkeypatch.syspath_prepend(EXAMPLE)
    runpy.run_path(EXAMPLE / "test_example.py")["test_the_contracts_are_kept"]()
    registry = Registry.load([sys.modules.pop(module)])
    assert registry.records.keys() - registry.installed == {"lda", "rank_gap", "shortlist"}


def test_the_slip_in_the_tutorial_gives_the_error_that_it_shows():
    source = (EXAMPLE / "automl_example.py").read_text()
    names = {}
    exec(source.replace("np.unique(rows.y)", "range(len(rows.classes))"), names)
    with pytest.raises(AutoMLError) as refusal:
        check_scorer(names["RANK_GAP"])
    assert [block.split() for block in blocks("text")] == [f"Error: {refusal.value}".split()]


@pytest.mark.parametrize("kind", ["models", "transformers", "scorers", "strategies"])
def test_the_reference_lists_the_built_ins(kind):
    listed, records = rows_under(f"Built-in {kind}"), getattr(Registry.load(), kind)
    assert listed.keys() == records.keys()
    for name, record in records.items():
        assert all(f"`{parameter}`" in listed[name] for parameter in getattr(record, "space", ()))
        assert ("Opt-in" in listed[name]) == (record.default is False), name


def test_the_reference_lists_the_hooks_and_fields():
    assert rows_under("Hooks").keys() == HOOKS.keys()
    records = rows_under("Records")
    for kind in (
        Model,
        Transformer,
        Sampler,
        FeatureScorer,
        SearchStrategy,
        Metric,
        Splitter,
        TrainingRows,
    ):
        assert {field.name for field in fields(kind)} - records.keys() == set()
    assert all(f"`{field.name}`" in records["default"] for field in fields(Shape))


def test_the_reference_lists_the_rules():
    source = "".join(file.read_text() for file in Path(conformance.__file__).parent.glob("*.py"))
    assert rows_under("Checks").keys() == set(re.findall(r'\brule\("(.*?)"\)', source))
