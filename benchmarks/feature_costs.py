"""What studying the features adds to a default run, as a share of the rest of its CPU time.

    python benchmarks/feature_costs.py FOLDER [FOLDER ...] [--only TABLE ...] [--folds 2]

A FOLDER holds tables and their manifest.csv. A run's outer folds cost alike, so only the first few
are searched, and the whole run is reckoned from them. The final search counts as one more.
"""

import argparse
import logging
from collections import Counter
from pathlib import Path

from automl_core.analysis.features import EXAMINED, stand_ins
from automl_core.core.options import ReadOptions
from automl_core.core.settings import Settings
from automl_core.io.files import read_dataset
from automl_core.plugin.registry import Registry
from automl_core.search import nested
from automl_core.search.plan import make_plan
from common import Entry, cpu_seconds, entries

spent: Counter[str] = Counter()


def time_method(name: str) -> None:
    method = getattr(nested._Finishing, name)

    def timed(*arguments: object) -> object:
        seconds, result = cpu_seconds(lambda: method(*arguments))
        spent[name] += seconds
        return result

    setattr(nested._Finishing, name, timed)


def measure(entry: Entry, folds: int) -> str:
    text = (entry.text,) if entry.text else ()
    task = "regression" if entry.regression else "classification"
    data = read_dataset(entry.path, ReadOptions(entry.target, task, entry.group or None, text))
    dataset = data.dataset
    plan = make_plan(dataset, Settings(), Registry.load())
    *outer, _ = plan.folds
    spent.clear()
    for fold in outer[:folds]:
        seconds, _ = cpu_seconds(
            lambda f=fold: nested.run_search(plan, dataset, f, measure_features=True)
        )
        spent["all"] += seconds
    features = dataset.table.layout.features
    rest = (spent["all"] - spent["_shuffled"] - spent["sizes"]) / folds * len(plan.folds)
    costs = (
        spent["_shuffled"] / folds * len(outer),
        spent["sizes"] / folds * sum(repeat == 1 for repeat, _ in outer),
        cpu_seconds(lambda: list(stand_ins(dataset.table, features[:EXAMINED])))[0],
    )
    shares = "".join(f"{cost / rest:12.1%}" for cost in costs)
    return f"{entry.name:16}{len(dataset):7,}{len(features):10,}{rest:8.1f}{shares}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--folds", type=int, default=2)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    time_method("_shuffled")
    time_method("sizes")
    print(f"{'table':19}rows  features   run s  importance       sizes   stand-ins")
    for folder in options.folders:
        for entry in entries(folder, options.only):
            print(measure(entry, options.folds), flush=True)


if __name__ == "__main__":
    main()
