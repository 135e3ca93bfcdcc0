import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from automl_core.stats.intervals import (
    INSTABILITY,
    SINGLE_REPEAT,
    Sampling,
    exact,
    normal,
    rows_needed,
    wilson,
)
from stats.held_out import ends, seeded

counts = st.integers(1, 10**6).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
methods = st.sampled_from([normal, wilson, exact])
confidences = st.floats(0.5, 0.999)


def width(estimate):
    return estimate.high - estimate.low


def test_twelve_errors_in_forty_by_the_textbook():
    found = normal(12, 40)
    assert (found.value, *ends(found)) == pytest.approx((0.3, 0.158, 0.442), abs=1e-3)


@pytest.mark.parametrize("method", [wilson, exact])
@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.999])
@pytest.mark.parametrize(("errors", "n"), [(12, 40), (0, 25), (25, 25), (0, 1), (1, 10**6)])
def test_wilson_and_exact_equal_scipy(method, confidence, errors, n):
    expected = stats.binomtest(errors, n).proportion_ci(confidence, method.__name__)
    assert ends(method(errors, n, confidence)) == pytest.approx(tuple(expected), abs=1e-10)


@seeded
@given(methods, counts, confidences)
def test_an_interval_holds_its_value_and_mirrors_that_of_the_successes(method, count, confidence):
    errors, n = count
    found, mirrored = method(errors, n, confidence), method(n - errors, n, confidence)
    assert 0 <= found.low <= errors / n == found.value <= found.high <= 1
    assert ends(found) == pytest.approx((1 - mirrored.high, 1 - mirrored.low), abs=1e-9)


@seeded
@given(st.sampled_from([wilson, exact]), counts, confidences)
def test_more_rows_narrow_an_interval_and_more_confidence_widens_it(method, count, confidence):
    errors, n = count
    found = width(method(errors, n, confidence))
    assert 0 < width(method(2 * errors, 2 * n, confidence)) < found
    assert found < width(method(errors, n, 0.9999))


@pytest.mark.parametrize("n", [5, 30, 100])
def test_the_exact_interval_covers_every_true_error(n):
    low, high = np.transpose([ends(exact(errors, n)) for errors in range(n + 1)])
    truths = np.linspace(0, 1, 201)[:, None]
    chances = stats.binom.pmf(np.arange(n + 1), n, truths)
    assert 0.95 <= (chances * ((low <= truths) & (truths <= high))).sum(axis=1).min() < 0.99


def test_rows_needed_by_the_textbook():
    assert rows_needed(0.5, 0.1, method=normal) == 385  # 1.96² × 0.25 / 0.05² = 384.2


@seeded
@given(st.floats(0, 1), st.floats(0.001, 0.5))
def test_rows_needed_is_the_fewest_that_suffice(error, wanted):
    n = rows_needed(error, wanted)
    assert width(wilson(error * n, n)) <= wanted < width(wilson(error * (n - 1), n - 1))


@pytest.mark.parametrize("error", [0, 0.3, 0.875])
def test_rows_needed_by_the_exact_method(error):
    fewest = next(n for n in range(1, 999) if width(exact(error * n, n)) <= 0.2)
    assert rows_needed(error, 0.2, method=exact) == fewest


def misses(rows, *starts, count=12):
    """One repeat for each start, which gets `count` rows wrong from there."""
    return np.array([np.roll(np.arange(rows) < count, start) for start in starts])


def test_a_holdout_takes_plain_wilson():
    found = Sampling(0.95, independent=True).proportion(misses(40, 0))
    assert ends(found) == pytest.approx(ends(wilson(12, 40)))


@pytest.mark.parametrize(
    ("starts", "inflation"),
    [
        ((0,), SINGLE_REPEAT),
        ((0, 0, 0), 1 + INSTABILITY * 0.5 / 9.4),  # n·e·(1 − e) + 1 = 9.4
        ((0, 3), 1 + INSTABILITY * 3.5 / 9.4),  # 6 rows differ, each with variance 1/2
        ((0, 20), 1 + INSTABILITY),
    ],
)
def test_cross_validated_rows_count_for_less_as_the_repeats_disagree(starts, inflation):
    found = Sampling(0.95).proportion(misses(40, *starts))
    assert ends(found) == pytest.approx(ends(wilson(12 / inflation, 40 / inflation)))


def test_copying_every_row_within_its_group_proves_nothing_more():
    once = Sampling(0.95, np.arange(40)).proportion(misses(40, 0))
    copied = Sampling(0.95, np.arange(400) // 10).proportion(misses(40, 0).repeat(10, axis=1))
    assert ends(copied) == pytest.approx(ends(once))
    assert width(once) > width(Sampling(0.95).proportion(misses(40, 0)))


@st.composite
def by_name(draw):
    """A sample, and (repeats, rows) misses. There may be none, or nothing else."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    repeats, rows = draw(st.integers(1, 4)), draw(st.integers(1, 60))
    groups = rng.geometric(draw(st.floats(0.05, 1)), rows) if draw(st.booleans()) else None
    share = draw(st.sampled_from([0, 0.1, 0.5, 1]))
    return Sampling(draw(confidences), groups), rng.random((repeats, rows)) < share


@seeded
@given(by_name())
def test_cross_validation_never_claims_more_than_independent_rows_would(predictions):
    sample, missed = predictions
    found, rows = sample.proportion(missed), missed.shape[1]
    plain = wilson(missed.mean() * rows, rows, sample.confidence)
    assert 0 <= found.low <= plain.low <= found.value <= plain.high <= found.high <= 1


@seeded
@given(by_name(), st.floats(1e-9, 1e9))
def test_the_interval_of_a_mean_loss_follows_its_units(predictions, unit):
    sample, missed = predictions
    found, scaled = (sample.mean_loss(missed * scale) for scale in (1.0, unit))
    assert 0 <= found.low <= found.value <= found.high < np.inf
    assert ends(scaled) == pytest.approx(np.multiply(ends(found), unit))


@pytest.mark.parametrize("independent", [True, False])
def test_a_mean_loss_takes_a_t_interval_on_the_log_scale(independent):
    losses = np.random.default_rng(0).exponential(3, 50)
    error = stats.sem(losses) / losses.mean() * np.sqrt(1 if independent else SINGLE_REPEAT)
    expected = np.exp(stats.t.interval(0.9, 49, np.log(losses.mean()), error))
    found = Sampling(0.9, independent=independent).mean_loss(losses[None])
    assert ends(found) == pytest.approx(expected)


def test_a_grouped_interval_covers_where_one_that_ignores_groups_does_not():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), rng.integers(2, 25, 30))
    draws = rng.random((400, 1, len(groups))) < rng.beta(0.6, 1.4, (400, 1, 30))[:, :, groups]

    def coverage(sample):
        return np.mean([found.low <= 0.3 <= found.high for found in map(sample.proportion, draws)])

    assert coverage(Sampling(0.95, groups, independent=True)) > 0.93
    assert coverage(Sampling(0.95, independent=True)) < 0.75


def test_a_heavy_tailed_loss_is_covered_where_the_plain_interval_falls_short():
    samples = np.random.default_rng(0).standard_t(5, size=(1000, 1, 100)) ** 2

    def covered(sampling):
        found = (sampling.unbounded_loss(each.mean(), each / each.mean()) for each in samples)
        return np.mean([each.low <= 5 / 3 <= each.high for each in found])

    assert covered(Sampling(0.95, independent=True)) < 0.93
    assert 0.94 <= covered(Sampling(0.95, independent=True, reported=True)) < 0.98


def test_one_wild_prediction_widens_a_loss_s_interval_more_below_than_above():
    losses = np.append(np.random.default_rng(0).chisquare(1, 199), 600)[None]
    found = Sampling(0.95, reported=True).unbounded_loss(losses.mean(), losses / losses.mean())
    assert found.low < 1
    assert found.high / found.value < found.value / found.low / 3
