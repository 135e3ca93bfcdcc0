"""Ctrl-C names a plugin that hangs."""

import _thread
import subprocess
import sys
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


BUSY = """
import gc, threading, time
from automl_core.plugin import watch

def deep(depth):
    return deep(depth - 1) if depth else time.sleep(1e-4)

def wide(a=True, b=True, c=True, d=True, e=True, f=True, g=True, h=True, i=True, j=True, k=True):
    return time.sleep(1e-4) if not a else wide(a - 1)

def pause(*_):
    if threading.current_thread() is not threading.main_thread():
        time.sleep(3e-4)

watch.SAMPLE_SECONDS = 1e-4
gc.set_threshold(1, 10**6)
gc.callbacks.append(pause)
with watch.watching_plugins():
    for turn in range(600):
        deep(turn % 30), wide(turn % 7)
assert gc.isenabled()
"""


def test_a_collection_while_the_stack_is_read_does_not_crash_python():
    done = subprocess.run([sys.executable, "-c", BUSY], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
