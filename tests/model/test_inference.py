"""A prespecified model's coefficients, intervals and tests are those of statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.optimize import minimize

from automl_core import AutoClassifier, AutoMLError, AutoRegressor, AutoSurvival, compare
from censored import outcomes

ROWS = 150
FAMILIES = {
    "logistic": sm.families.Binomial,
    "least_squares": sm.families.Gaussian,
    "poisson": sm.families.Poisson,
}
rng = np.random.default_rng(0)
X = rng.normal([50, 0], [10, 1], (ROWS, 2))
SITE = rng.choice(list("abc"), ROWS, p=[0.3, 0.5, 0.2])
GROUPS, COUNTS = np.arange(ROWS) % 30, rng.integers(1, 4, ROWS)
SCORE = (
    0.05 * (X[:, 0] - 50) + 0.3 * X[:, 1] + 0.5 * (SITE == "a") + rng.normal(size=30)[GROUPS] / 2
)
NOISY = SCORE + rng.logistic(size=ROWS)
TARGETS = {
    "logistic": (NOISY > 0).astype(int),
    "least_squares": 100 + 5 * NOISY,
    "poisson": rng.poisson(np.exp(SCORE)).astype(float),
    "cox": outcomes(rng.random(ROWS) < 0.8, np.ceil(9 * rng.exponential(np.exp(-SCORE)))),
}
DESIGN = pd.DataFrame(
    {"one": 1, "x00": X[:, 0], "x01": X[:, 1], "a": SITE == "a", "c": SITE == "c"}
)
DESIGN = DESIGN.astype(float)
SAMPLES = {
    "plain": {},
    "groups": {"groups": GROUPS},
    "weights": {"weights": COUNTS * 7.0},
    "both": {"groups": GROUPS, "weights": COUNTS * 7.0},
}


def fitted(model, X=X, y=None, site=SITE, info=None, **options):
    kind = {"logistic": AutoClassifier, "cox": AutoSurvival}.get(model, AutoRegressor)
    table = pd.DataFrame(X).rename(columns="x{:02}".format)
    table = table if site is None else table.assign(site=site)
    estimator = kind(**{"models": model, "outer": None, "trials": 1, "inner": 2} | options)
    y, info = TARGETS[model] if y is None else y, info or {}
    return estimator.fit(table, y, groups=info.get("groups"), sample_weight=info.get("weights"))


def comparable(*arguments, **options):
    """Only models with held-out predictions can be compared."""
    return fitted(*arguments, **options, outer=2)


def likelihood_ratio(first, second):
    return compare(first, second)["likelihood_ratio"]


def lines(model, score=0):
    """The coefficient, low and high of each line that has an interval."""
    terms = model.coefficients_.replace({"feature": {"(intercept)": "one"}})
    terms = terms[terms["score"] == terms["score"].unique()[score]].dropna(subset="low")
    names = terms[["level", "knot", "feature"]].apply(lambda line: line.dropna().iloc[0], axis=1)
    return dict(zip(names, terms[["coefficient", "low", "high"]].to_numpy().tolist(), strict=True))


def oracle(model, design, groups=None, weights=None):
    """The coefficients, their covariance, the degrees of freedom and statsmodels' fit.

    A weight is so many copies of its row. A robust covariance is from the Newton steps that leave
    out each unit in turn.
    """
    rows = np.repeat(np.arange(ROWS), 1 if weights is None else COUNTS)
    units, y = (np.arange(ROWS) if groups is None else groups)[rows], TARGETS[model][rows]
    dof, design = ROWS - design.shape[1], design.iloc[rows, int(model == "cox") :]
    cells = design.to_numpy()
    if model == "cox":
        found = sm.PHReg(y["time"], cells, y["event"]).fit()
    else:
        found = sm.GLM(y, cells, FAMILIES[model]()).fit()
    values, covariance = pd.Series(found.params, design.columns), found.cov_params()
    if groups is None and weights is None and model != "poisson":
        return values, covariance, dof if model == "least_squares" else np.inf, found
    if model == "cox":
        gradients, roots = cox_parts(cells, y, found.params, rows)
    else:
        gradients = found.model.score_obs(found.params, scale=1)
        roots = cells * np.sqrt(found.model.hessian_factor(found.params, scale=1))[:, None]
    whole = np.linalg.inv(covariance) if model == "cox" else roots.T @ roots
    own = (units == unit for unit in np.unique(units))
    moves = [np.linalg.solve(whole - roots[u].T @ roots[u], gradients[u].sum(axis=0)) for u in own]
    return values, np.transpose(moves) @ moves, min(len(moves) - 1, dof), found


def cox_parts(X, y, coefficients, rows):
    """Each row's pull on the score, and its root of information, one event at a time."""
    pulls, exposure, expected = np.zeros_like(X), np.zeros_like(X), np.full(len(X), 1e-300)
    for event in np.flatnonzero(y["event"]):
        shares = np.exp(X @ coefficients) * (y["time"] >= y["time"][event])
        centred = X - (shares := shares / shares.sum()) @ X
        p = np.bincount(rows, shares)[rows]  # of a row's copies together
        pulls -= (shares * (1 + p + p * p) * (rows != rows[event]))[:, None] * centred
        pulls[event] += centred[event]
        exposure, expected = exposure + shares[:, None] * centred, expected + shares
    return pulls, exposure / np.sqrt(expected)[:, None]


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("model", TARGETS)
def test_coefficients_and_intervals(model, sample):
    result = fitted(model, info=SAMPLES[sample], confidence=0.9)
    values, covariance, dof, _ = oracle(model, DESIGN, **SAMPLES[sample])
    halves = stats.t.ppf(0.95, dof) * np.sqrt(covariance.diagonal())
    assert lines(result) == {
        name: pytest.approx([value, value - half, value + half], 1e-4, 1e-6)
        for (name, value), half in zip(values.items(), halves, strict=True)
    }


def test_robust_intervals_are_those_that_statsmodels_prints():
    wls = sm.WLS(TARGETS["least_squares"], DESIGN, COUNTS).fit(cov_type="HC3", use_t=True)
    found = lines(fitted("least_squares", info=SAMPLES["weights"]))
    assert [found[name][1:] for name in DESIGN] == pytest.approx(wls.conf_int().to_numpy())
    gee = sm.GEE(TARGETS["logistic"], DESIGN, GROUPS, family=sm.families.Binomial())
    errors = gee.fit(cov_type="bias_reduced").bse.to_numpy()
    found = lines(fitted("logistic", info=SAMPLES["groups"]))
    halves = [found[name][2] - found[name][0] for name in DESIGN]
    assert halves == pytest.approx(stats.t.ppf(0.975, 29) * errors, 1e-4)


def test_several_classes_are_each_set_against_the_first():
    y = np.digitize(NOISY, [-1, 1])
    result, expected = fitted("logistic", y=y), sm.MNLogit(y, DESIGN).fit(disp=0)
    for k in (1, 2):
        found = np.array([lines(result, k)[name] for name in DESIGN])
        assert found[:, 0] == pytest.approx(expected.params[k - 1], 1e-4)
        assert found[:, 1:] == pytest.approx(expected.conf_int().loc[str(k)].to_numpy(), 1e-4)
    moves = []
    for rest in (sm.MNLogit(y[g != GROUPS], DESIGN[g != GROUPS]) for g in range(30)):
        values = expected.params.to_numpy().ravel("F")
        moves.append(np.linalg.solve(rest.hessian(values), rest.score(values)))
    value, _, high = lines(fitted("logistic", y=y, info=SAMPLES["groups"]), 2)["c"]
    assert high - value == pytest.approx(stats.t.ppf(0.975, 29) * np.linalg.norm(moves, axis=0)[-1])


@pytest.mark.parametrize("model", ["logistic", "least_squares", "cox"])
def test_the_likelihood_ratio(model):
    small, large = comparable(model, X[:, :1], site=None), comparable(model)
    few, many = (oracle(model, design)[-1] for design in (DESIGN[["one", "x00"]], DESIGN))
    expected = stats.chi2.sf(2 * (many.llf - few.llf), 3)
    if model == "least_squares":
        expected = stats.f.sf((few.deviance - many.deviance) / 3 / many.scale, 3, many.df_resid)
    test = likelihood_ratio(small, large)
    assert (set(test["added"]), test["df"], test["robust"]) == ({"x01", "site"}, 3, False)
    assert test["p"] == pytest.approx(expected, 1e-4)
    assert likelihood_ratio(large, small) == test
    assert likelihood_ratio(large, large) is None
    assert likelihood_ratio(comparable(model, X[:, :1] ** 2, site=None), large) is None


@pytest.mark.parametrize("sample", ["groups", "both"])
@pytest.mark.parametrize("model", ["logistic", "cox"])
def test_groups_and_weights_divide_the_likelihood_ratio_by_the_design_effect(model, sample):
    info = SAMPLES[sample]
    test = likelihood_ratio(*(comparable(model, x, info=info) for x in (X[:, :1], X)))
    few = oracle(model, DESIGN.drop(columns="x01"), **info)[-1]
    _, covariance, dof, many = oracle(model, DESIGN, **info)
    effect = covariance[-3, -3] / np.linalg.inv(-many.model.hessian(many.params))[-3, -3]
    assert test["robust"]
    expected = 2 * (many.llf - few.llf) / effect
    assert test["statistic"] == pytest.approx(expected, 1e-4)
    assert test["p"] == pytest.approx(stats.f.sf(test["statistic"], 1, dof))


def test_a_spline_is_harrells_and_its_test_is_one_of_linearity():
    curved = comparable("logistic", spline=("x00",))
    knots = curved.coefficients_["knot"].dropna().tolist()
    assert knots == pytest.approx(np.quantile(X[:, 0], [0.05, 0.35, 0.65, 0.95]), abs=0.06)
    *cubes, before, last = (np.maximum(X[:, 0] - knot, 0) ** 3 for knot in knots)
    bends = {
        f"bend{at}": cube - (before * (knots[3] - t) - last * (knots[2] - t)) / np.diff(knots)[2]
        for at, (cube, t) in enumerate(zip(cubes, knots, strict=False))
    }
    few, many = (oracle("logistic", design)[-1] for design in (DESIGN, DESIGN.assign(**bends)))
    for ours, name in (("one", "one"), ("x00", "x00"), (knots[0], "bend0"), (knots[1], "bend1")):
        at = [*DESIGN, *bends].index(name)
        expected = [many.params[at], *many.conf_int()[at]]
        assert lines(curved)[ours] == pytest.approx(expected, 1e-4)
    test = likelihood_ratio(comparable("logistic"), curved)
    assert (test["added"], test["df"]) == (["a curve in x00"], 2)
    assert test["statistic"] == pytest.approx(2 * (many.llf - few.llf), 1e-4)


@pytest.mark.parametrize("model", ["logistic", "cox"])
def test_separation_gets_firths_estimates(automl, model):
    y, design = TARGETS[model].copy(), DESIGN.iloc[:, int(model == "cox") :]
    (y["event"] if model == "cox" else y)[SITE == "c"] = 0
    other = sm.PHReg(y["time"], design, y["event"]) if model == "cox" else sm.Logit(y, design)

    def penalised(values):
        return -other.loglike(values) - np.linalg.slogdet(-other.hessian(values))[1] / 2

    result = fitted(model, y=y, db="automl.db")
    found = np.array([lines(result)[name][0] for name in design])
    assert "Firth" in automl("features", 1, "--equation").stdout
    assert -7 < found[-1] < -3
    assert minimize(penalised, 0.9 * found).x == pytest.approx(found, abs=2e-3)


@pytest.mark.parametrize("model", ["logistic", "cox"])
def test_a_column_that_gives_the_outcome_away_has_a_finite_coefficient(automl, model):
    y = TARGETS[model]
    result = fitted(
        model, np.column_stack([-y["time"] if model == "cox" else y, X]), y, db="automl.db"
    )
    assert "Firth" in automl("features", 1, "--equation").stdout
    assert 0 < lines(result)["x00"][1] < lines(result)["x00"][2] < 50


def test_only_columns_that_repeat_each_other_lose_their_intervals():
    found = lines(fitted("logistic", np.column_stack([X, 2 * X[:, 1], np.ones(ROWS)])))
    expected = lines(fitted("logistic"))
    assert found == {name: pytest.approx(expected[name]) for name in ("one", "x00", "a", "c")}


def test_a_prespecified_model_of_noise_is_not_replaced_recalibrated_or_thinned():
    y = np.arange(ROWS) % 2
    result = fitted("logistic", y=y, metric="auc", blend=None)
    expected = sm.Logit(y, DESIGN).fit(disp=0).params
    assert [lines(result)[name][0] for name in DESIGN] == pytest.approx(list(expected))


def test_a_model_that_the_rows_chose_has_no_intervals():
    model = fitted("logistic", site=None, models=("logistic", "l2_logistic"), trials=12, blend=1)
    for each in (model, model.simple_):
        assert set(each.coefficients_["low"].isna()) == {True}
    assert model.trials_.query("model == 'logistic'")["size"].tolist() == [2]


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        (80, {}, "150 rows are too few for 80 unpenalised"),
        (5, {"max_features": 2}, "fits every column"),
        (5, {"spline": ("x00",)}, "5 values or more"),
    ],
)
def test_what_cannot_be_fitted_is_refused(columns, settings, message):
    with pytest.raises(AutoMLError, match=message):
        fitted("logistic", np.eye(ROWS, columns), site=None, **settings)
