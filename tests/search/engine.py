"""Small datasets, and quick runs of the engine on them."""

from functools import cache

from automl_core.core.records import Workers
from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset, Table
from automl_core.plugin.registry import Registry
from automl_core.search.nested import run_search, run_searches
from automl_core.search.outer import FINAL
from automl_core.search.plan import make_plan
from automl_core.stats.outcome import summarise
from plugins.builtin import MODELS
from search.fits import QUICK

FIRST = (1, 1)


def dataset(X, y, groups=None, **other_columns):
    """The columns of X are x00, x01, ... Whole numbers in y are classes."""
    names = [f"x{j:02}" for j in range(X.shape[1])]
    table = Table.build(len(y), numeric=(names, X), **other_columns)
    classes = tuple("abcdefgh"[: y.max() + 1]) if y.dtype.kind == "i" else ()
    return Dataset(table, RowInfo(y, groups), classes)


@cache
def built_ins():
    return Registry.load()


QUICK_MODELS = [
    name for name, model in MODELS.items() if not model.baseline and model.complexity < 8
]


def plan_for(data, plugins=(), stored=True, **settings):
    registry = Registry.load(plugins) if plugins else built_ins()
    return make_plan(data, Settings(**QUICK | settings), registry, stored=stored)


def search(data, fold=FINAL, plugins=(), **settings):
    return run_search(plan_for(data, plugins, **settings), data, fold)


def run(data, plugins=(), jobs=1, **settings):
    """The outcome, and the searches: the outer folds' in order, then the final one."""
    plan = plan_for(data, plugins, **settings)
    results = list(run_searches(plan, data, Workers(jobs)))
    results.sort(key=lambda result: plan.folds.index((result.repeat, result.fold)))
    return summarise(results, plan.space.scoring, plan.settings.models), results


def winner(result):
    return result.choice.trials[0]


def failures(results):
    return {trial.failure for result in results for trial in result.trials if trial.failure}
