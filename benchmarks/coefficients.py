"""How often prespecified models' 95% intervals hold the truth, and their test finds what is not.

    python benchmarks/coefficients.py [--runs 400] [--seed 0]

Each run draws 300 rows of two numbers, a category of three levels and a useless marker. Groups are
40 patients with a shared effect and alike features. Weights undo a sampling of the rows whose
chances vary fivefold with the target. The truth is the same model's fit to 100,000 rows of the
population. The marker is then added as a line, and as a curve.
"""

import argparse
from dataclasses import replace

import numpy as np

from automl_core.core.arrays import outcomes
from automl_core.core.equation import Equation
from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset, Table
from automl_core.model.equation import equation_of
from automl_core.model.inference import likelihood_ratio
from automl_core.model.predictor import Predictor
from automl_core.plugin.registry import Registry
from automl_core.search.fitter import Cache, Fitter
from automl_core.search.plan import Plan, make_plan

ROWS, GROUPS, POPULATION = 300, 40, 100_000
MODELS = ("cox", "poisson", "least_squares", "logistic")
SAMPLES = ("plain", "groups", "weights", "both")


def draw(model: str, sample: str, rows: int, rng: np.random.Generator) -> list[Dataset]:
    """Return the same rows without the marker, and with it."""
    grouped, weighted = sample in ("groups", "both"), sample in ("weights", "both")
    drawn = rows * (3 if weighted else 1)
    groups = rng.integers(rows * GROUPS // ROWS, size=drawn)
    z = rng.normal(size=(drawn, 4))
    if grouped:
        z = (z + rng.normal(size=(groups.max() + 1, 4))[groups]) / np.sqrt(2)
    site = rng.choice(3, drawn, p=[0.5, 0.3, 0.2])
    score = z @ [0.6, -0.3, 0, 0.7 * grouped] + 0.4 * (site == 1)
    if model == "cox":
        times, ends = rng.exponential(np.exp(-score)), rng.uniform(0, 2, drawn)
        y, high = outcomes(times < ends, np.minimum(times, ends)), times < ends
    else:
        y = {
            "logistic": (score + rng.logistic(size=drawn) > 1).astype(int),
            "least_squares": score + rng.normal(size=drawn),
            "poisson": rng.poisson(np.exp(score) * rng.gamma(3, 1 / 3, drawn)).astype(float),
        }[model]
        high = y > {"logistic": 0, "least_squares": 1, "poisson": 2}[model]
    chances = np.where(high, 1 if model != "cox" else 0.5, 0.2 if model != "cox" else 0.1)
    taken = np.flatnonzero(rng.random(drawn) < chances) if weighted else np.arange(drawn)
    info = RowInfo(y, groups if grouped else None, weights=1 / chances if weighted else None)
    tables = (
        Table.build(
            drawn,
            numeric=(names, z[:, : len(names)]),
            categorical={"site": site.astype(str).tolist()},
        )
        for names in (["a", "b"], ["a", "b", "marker"])
    )
    return [Dataset(t, info, ("0", "1") * (model == "logistic")).take(taken) for t in tables]


def fit(plan: Plan, data: Dataset, level: float | None = 0.95, **settings: object) -> Equation:
    """Return the equation as a run gives it, without the folds, which do not change it."""
    space = replace(plan.space, settings=replace(plan.settings, **settings))
    fitter = Fitter(data, space, 0, Cache())
    member = fitter.fit_to_all_features(space.starts[0], equation=True)
    decision = space.task.decide(data.info, fitter.predict(member, data.table), None)
    typical = np.zeros(data.table.dense.shape[1])
    return equation_of(Predictor((member,), (1.0,), decision, typical), data, level)


def rates(model: str, sample: str, runs: int, rng: np.random.Generator) -> np.ndarray:
    """Return each coefficient's coverage, and then the two tests' rates of rejection."""
    settings = Settings(models=(model,), outer="none")
    plan = make_plan(draw(model, sample, ROWS, rng)[0], settings, Registry.load(), stored=False)
    whole = fit(plan, draw(model, sample, POPULATION, rng)[0], None)
    truth = {(term.feature, term.level): term.coefficients[0] for term in whole.terms}
    found = []
    for _ in range(runs):
        without, marked = draw(model, sample, ROWS, rng)
        small, larger = fit(plan, without), [fit(plan, marked, spline=s) for s in ((), ["marker"])]
        lines = sorted((t for t in small.terms if t.low), key=lambda t: (t.feature, t.level))
        covered = [t.low[0] <= truth[t.feature, t.level] <= t.high[0] for t in lines]
        found.append([*covered, *(likelihood_ratio(small, each).p < 0.05 for each in larger)])
    return np.mean(found, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    print(f"{'':22}{'coverage':>9}{'least':>9}{'line':>9}{'curve':>9}")
    for model in MODELS:
        for sample in SAMPLES:
            *coverage, line, curve = rates(model, sample, options.runs, rng)
            cells = (f"{x:9.1%}" for x in (np.mean(coverage), min(coverage), line, curve))
            print(f"{model:14}{sample:8}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
