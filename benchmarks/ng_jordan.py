"""On which of Ng and Jordan's (2002) tables do the two learning curves cross?

    python benchmarks/ng_jordan.py TABLES [NAME ...]

Naive Bayes meets logistic regression on the folds and samples of `automl curve` (3 × 5 folds),
at sizes that halve down to 10 training rows. "untuned" fixes both, with next to no penalty;
"tuned" chooses the penalty and the temperature inside each sample, as a search does.

The curves cross if Naive Bayes has the lower error at the fewest rows and logistic regression at
the most. A star marks a lead whose paired 95% interval excludes zero.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from automl_core.analysis.learning import learning_points, measure, plan_learning
from automl_core.core.options import ReadOptions
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.io.frames import read_frame
from automl_core.plugin.registry import Registry
from automl_core.search.plan import make_plan
from common import entries

TABLES = (
    *("pima", "adult_sample", "liver_disorders", "sonar", "ionosphere", "promoters"),
    *("lymphography", "breast_cancer", "voting_records", "sick", "lenses", "optdigits"),
)
SHARES = [2.0**-power for power in range(10)]
LOGISTIC = "l2_logistic"


def datasets(folder: Path, names: list[str]) -> Iterator[tuple[str, Dataset]]:
    for entry in entries(folder, names):
        X, y, _ = entry.load()
        parts = {entry.name: y.notna()}
        if entry.name == "optdigits":
            parts = {f"optdigits {a}/{b}": y.isin([a, b]) for a, b in ((0, 1), (2, 3))}
        for name, rows in parts.items():
            options = ReadOptions("target", task="classification", independent=True)
            yield name, read_frame(X[rows], {"target": y[rows]}, options).dataset


def ends(data: Dataset, tuned: bool) -> dict[str, object]:
    """Both errors at the fewest and the most rows, and whether the lead changes hands."""
    bayes = "mixed_nb" if data.table.layout.categorical else "shared_gaussian_nb"
    settings = Settings(
        models=(bayes, LOGISTIC),
        strategies=("all",),
        params={} if tuned else {bayes: {"temperature": 1}, LOGISTIC: {"lambda": 1e-7}},
        trials=2,
        inner=3 if tuned else 2,
        blend=1,
        outer="100x2",  # never run: a run this large buys a curve its three repeats
    )
    plan, steps = plan_learning(make_plan(data, settings, Registry.load()), data, SHARES)
    points = learning_points(plan, [measure(plan, data, step) for step in steps])
    line: dict[str, object] = {}
    leads = []
    for end, rows in (("fewest", points[0].x), ("most", points[-1].x)):
        here = {(p.series, p.model): p for p in points if p.x == rows}
        nb, lr = (here["held_out", model].value for model in (bayes, LOGISTIC))
        shown = any((here["difference", model].low or 0) > 0 for model in (bayes, LOGISTIC))
        leads.append(np.sign(lr - nb))
        line |= {end: rows, f"NB / LR at {end}": f"{nb:.1%} / {lr:.1%}{'*' if shown else ' '}"}
    return line | {"cross": "yes" if leads == [1, -1] else "no"}


if __name__ == "__main__":
    tables = dict(datasets(Path(sys.argv[1]), sys.argv[2:] or list(TABLES)))
    for tuned in (False, True):
        lines = pd.DataFrame({name: ends(data, tuned) for name, data in tables.items()}).T
        print("tuned" if tuned else "untuned", lines.to_string(), "", sep="\n", flush=True)
