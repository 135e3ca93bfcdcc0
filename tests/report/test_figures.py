from dataclasses import replace

import numpy as np
import pytest
from rich.cells import cell_len
from sklearn.metrics import confusion_matrix, roc_auc_score

from automl_core.account.account import Measure
from automl_core.report.figures.chart import Chart, distinct, row_axes, short, styled, wrapped
from automl_core.report.figures.risks import (
    FALSE_POSITIVES,
    net_benefit,
    risk_bins,
    risk_charts,
    roc_curve,
)
from automl_core.report.figures.survival import observed_risk
from automl_core.report.gains import gains, gains_curve
from censored import outcomes
from plugins.builtin import METRICS
from stats.held_out import estimate_all, predictions_of


def test_the_roc_curve_is_what_one_cut_off_achieves_and_its_caption_gives_both_areas():
    y, half, rng = np.arange(80) % 2, np.arange(80) // 40, np.random.default_rng(0)
    scores = (0.3 * rng.random(80) + 0.1 * y + 0.5 * half).round(2)  # ties, and an offset
    held_out = predictions_of(y, np.column_stack([1 - scores, scores])[None], half)
    curve, pooled = roc_curve(held_out, 1), roc_auc_score(y, scores)
    within = np.mean([roc_auc_score(y[half == h], scores[half == h]) for h in (0, 1)])
    assert within - pooled > 0.05
    assert np.trapezoid(curve, FALSE_POSITIVES) == pytest.approx(pooled, abs=0.005)
    assert curve[0] == pytest.approx(np.mean(scores[y == 1] > scores[y == 0].max()))
    measured = Measure(METRICS["auc"], estimate_all(held_out)["auc"])
    assert f"AUC {within:.3f}" in next(risk_charts(held_out, [measured])).caption


def risks_of(events, risks, weights=None):
    held_out = predictions_of(1 * events, np.stack([1 - risks, risks], axis=-1))
    return replace(held_out, sampling=replace(held_out.sampling, weights=weights))


def test_net_benefit_follows_from_each_cut_off_s_confusion_matrix():
    rng = np.random.default_rng(0)
    risks = rng.random((2, 200)).round(1)
    events, cuts = rng.random(200) < risks[0], np.array([0, 0.1, 0.25, 0.9])
    for cut, found in zip(cuts, net_benefit(risks_of(events, risks), cuts), strict=True):
        (_, alarms), (_, hits) = sum(confusion_matrix(events, own >= cut) for own in risks) / 400
        assert found == pytest.approx(hits - alarms * cut / (1 - cut))


def test_gains_count_the_events_among_the_top_rows_and_share_out_ties():
    rng = np.random.default_rng(0)
    risks = rng.random(200)
    events = rng.random(200) < risks**3
    for gain in gains(risks_of(events, risks[None])):
        top = np.argsort(-risks)[: round(200 * gain.rows)]
        assert (
            gain.events.low < events[top].sum() / events.sum() == pytest.approx(gain.events.value)
        )
        assert (gain.rate, gain.least_risk) == pytest.approx((events[top].mean(), risks[top].min()))
    lifts = [gain.lift for gain in gains(risks_of(np.sort(events), np.full((1, 200), 0.3)))]
    assert lifts == pytest.approx(np.ones(len(lifts)))


def test_each_curve_of_weighted_rows_is_that_of_repeated_rows():
    rng = np.random.default_rng(0)
    risks, times = rng.random((2, 90)).round(2), rng.integers(1, 6, 90)
    events, shares = rng.random(90) < risks[0], np.linspace(0, 0.9, 10)
    copies = risks_of(np.repeat(events, times), np.repeat(risks, times, axis=1))
    for curve, at in ((roc_curve, 1), (net_benefit, shares), (gains_curve, shares)):
        found = curve(risks_of(events, risks, times / 7), at)
        assert np.mean(np.abs(found - curve(copies, at)) > 1e-9) < 0.02  # the ROC curve has jumps
        assert found != pytest.approx(curve(risks_of(events, risks), at))


def test_a_weighted_kaplan_meier_band_holds_the_population_s_risk():
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        frail = np.arange(200) < 100  # half of the sample, and a tenth of the population
        time, end = rng.exponential(np.where(frail, 0.5, 3)), rng.uniform(0, 4, 200)
        y = outcomes(time <= end, np.minimum(time, end))
        _, low, high = observed_risk(y, 1, 0.95, np.where(frail, 1.0, 9.0))
        held.append(low < 1 - 0.1 * np.exp(-2) - 0.9 * np.exp(-1 / 3) < high)
    assert 0.92 < np.mean(held) < 0.99


def test_a_rare_outcome_s_high_risks_get_several_bins_and_no_tie_is_split():
    risks = np.random.default_rng(0).random(1000) ** 30
    assert len(set(risk_bins(risks, 10)[risks > np.quantile(risks, 0.9)])) >= 5
    assert risk_bins(np.array([0.3, 0.1, 0.1, 0.1]), 4).tolist() == [2, 0, 0, 0]


def test_long_names_that_share_a_start_stay_distinct():
    names = [short(f"expression_of_the_gene_numbered_{number}") for number in (101, 102)]
    assert names == ["expression_of_…red_101", "expression_of_…red_102"]


def test_names_that_differ_only_in_what_is_cut_are_numbered():
    assert len(set(distinct([f"{'a' * 200} {n} {'b' * 200}" for n in range(3)]))) == 3


def chart_of(names):
    with styled():
        return Chart("name", "Title", "", row_axes(names))


@pytest.mark.filterwarnings("error")
def test_a_png_takes_a_character_from_any_installed_font():
    circled = "\N{CIRCLED LATIN CAPITAL LETTER A}"  # in Matplotlib's STIX, and not in DejaVu Sans
    chart_of([circled]).render("png")


@pytest.mark.parametrize(
    "shape", ["Systolic blood pressure at {} visit (mmHg)", "血" * 20 + "{}" + "压" * 20]
)
def test_a_wrapped_name_loses_nothing_and_keeps_to_its_width(shape):
    for name in map(shape.format, ("baseline", "follow-up")):
        assert "".join(wrapped(name).split()) == name.replace(" ", "")
        assert max(map(cell_len, wrapped(name).splitlines())) <= 26


def test_a_matplotlib_figure_keeps_its_style_and_its_text_when_it_is_saved_later():
    figure = chart_of(["a", "$\\frac{$"]).figure()
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert [label.get_size() for label in figure.axes[0].get_yticklabels()] == [9.5, 9.5]
