"""The LightGBM plugin in examples/ keeps the rules, storage among them."""

from dataclasses import replace
from pathlib import Path

import pytest

from automl_core import check_model
from automl_core.plugin import ParameterPath
from automl_core.plugin.registry import Registry

pytest.importorskip("lightgbm")


def test_it_passes_the_checks():
    example = Path(__file__).parents[2] / "examples/lightgbm_plugin.py"
    model = Registry.load([example]).models["lightgbm"]
    check_model(replace(model, path=ParameterPath("rounds", (2, 5))))
