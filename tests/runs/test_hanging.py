"""Ctrl-C names a plugin that hangs."""

import _thread
import threading
import time
from pathlib import Path

import pytest

from automl_core.plugin import watch
from automl_core.records import Candidate
from cli.tables import SEARCH, write_table

# `hang` leaves a file once the watcher has seen it and has had time to tell the parent.
PLUGIN = """
import time
from pathlib import Path
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from automl_core.plugin import FeatureScorer, Model, hookimpl

def hang(_):
    from automl_core.plugin import watch
    watch.LONG_SECONDS = 0.1
    while not watch.slow_call: time.sleep(0.02)
    time.sleep(1.5); Path("seen").touch(); [time.sleep(0.02) for _ in range(10**6)]

class Stuck(StandardScaler):
    def fit(self, X, y): return super().fit(X) if len(X) > 50 else hang(X)  # after the rehearsal

@hookimpl
def automl_models():
    build = lambda _: Pipeline([("stuck", Stuck()), ("bayes", GaussianNB())])
    return [Model(name="stuck", build=build)]

@hookimpl
def automl_feature_scorers():
    return [FeatureScorer(name="stalled", prepare=hang)]
"""


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize(
    ("flags", "name"),
    [
        (("--model", "stuck", "--strategy", "all", "--jobs", 2), "model 'stuck'"),
        (("--model", "gaussian_nb", "--scorer", "stalled", "--trials", 6), "scorer 'stalled'"),
    ],
    ids=["two jobs", "one job"],
)
def test_ctrl_c_names_the_plugin_and_its_line(automl, monkeypatch, flags, name):
    monkeypatch.setattr(watch, "LONG_SECONDS", watch.LONG_SECONDS)  # the plugin shortens it
    write_table()
    Path("own.py").write_text(PLUGIN)
    ended = threading.Event()

    def press():
        while not ended.wait(0.05):
            if Path("seen").exists():
                return _thread.interrupt_main()
        return None

    threading.Thread(target=press).start()
    try:
        said = automl(*SEARCH, "--plugin", "own.py", *flags, status=130).stderr
    finally:
        ended.set()
    assert f"{name} had been in one call for over 0.1 seconds, at own.py, line 1" in said
    assert "`automl resume 1 --plugin own.py`" in said


def test_a_long_search_of_short_calls_blames_no_plugin(monkeypatch):
    monkeypatch.setattr(watch, "SAMPLE_SECONDS", 0.01)
    monkeypatch.setattr(watch, "LONG_SECONDS", 0.1)
    engine = {"__name__": "automl_core.search.loop", "__package__": "automl_core.search"}
    exec("def search(candidate, fit, fits): return {fit() for _ in range(fits)}", engine)

    def blamed(seconds, fits):
        def fit():
            time.sleep(seconds)
            return watch.slow_call

        with watch.watching_plugins():
            return any(engine["search"](Candidate("own", {}), fit, fits))

    assert (blamed(0.001, 300), blamed(1, 1)) == (False, True)
