"""Ctrl-C names the plugins of the trial that it interrupts."""

from pathlib import Path

import pytest

from cli.tables import SEARCH, write_table

PLUGIN = """
import signal
from automl_core.plugin import FeatureScorer, hookimpl

@hookimpl
def automl_feature_scorers():
    return [FeatureScorer(name="stalled", prepare=lambda _: signal.raise_signal(signal.SIGINT))]
"""


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_names_the_plugins_of_its_trial(automl):
    write_table()
    Path("own.py").write_text(PLUGIN)
    flags = "--model", "gaussian_nb", "--scorer", "stalled", "--strategy", "top_k"
    said = automl(*SEARCH, "--plugin", "own.py", *flags, status=130).stderr
    assert "The trial of gaussian_nb, stalled, top_k had run for" in said
    assert "`automl resume 1 --plugin own.py`" in said
