import numpy as np
import pytest
from rich.cells import cell_len
from sklearn.metrics import confusion_matrix, roc_auc_score

from automl_core.account.account import Measure
from automl_core.report.figures.chart import Chart, distinct, short, wrapped
from automl_core.report.figures.risks import (
    FALSE_POSITIVES,
    equal_bins,
    net_benefit,
    risk_charts,
    roc_curve,
)
from stats.held_out import METRICS, estimate_all, predictions_of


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


def test_net_benefit_follows_from_each_cut_off_s_confusion_matrix():
    rng = np.random.default_rng(0)
    risks = rng.random((2, 200)).round(1)
    events, cuts = rng.random(200) < risks[0], np.array([0, 0.1, 0.25, 0.9])
    for cut, found in zip(cuts, net_benefit(events, risks, cuts), strict=True):
        (_, alarms), (_, hits) = sum(confusion_matrix(events, own >= cut) for own in risks) / 400
        assert found == pytest.approx(hits - alarms * cut / (1 - cut))


def test_bins_of_skewed_risks_are_equal_and_split_no_tie():
    risks = np.random.default_rng(0).random(1000) ** 9
    assert np.bincount(equal_bins(risks, 10)).tolist() == [100] * 10
    assert equal_bins(np.array([0.3, 0.1, 0.1, 0.1]), 4).tolist() == [3, 0, 0, 0]


def test_long_names_that_share_a_start_stay_distinct():
    names = [short(f"expression_of_the_gene_numbered_{number}") for number in (101, 102)]
    assert names == ["expression_of_…red_101", "expression_of_…red_102"]


def test_names_that_differ_only_in_what_is_cut_are_numbered():
    assert len(set(distinct([f"{'a' * 200} {n} {'b' * 200}" for n in range(3)]))) == 3


@pytest.mark.filterwarnings("error")
def test_a_png_takes_a_character_from_any_installed_font():
    circled = "\N{CIRCLED LATIN CAPITAL LETTER A}"  # in Matplotlib's STIX, and not in DejaVu Sans
    Chart("name", "", "", lambda axes: axes.set_yticks([0], [circled])).render("png")


@pytest.mark.parametrize(
    "shape", ["Systolic blood pressure at {} visit (mmHg)", "血" * 20 + "{}" + "压" * 20]
)
def test_a_wrapped_name_loses_nothing_and_keeps_to_its_width(shape):
    for name in map(shape.format, ("baseline", "follow-up")):
        assert "".join(wrapped(name).split()) == name.replace(" ", "")
        assert max(map(cell_len, wrapped(name).splitlines())) <= 26


def test_a_matplotlib_figure_keeps_its_style_and_its_text_when_it_is_saved_later():
    chart = Chart("name", "Title", "", lambda axes: axes.set_yticks([0, 1], ["a", "$\\frac{$"]))
    figure = chart.figure()
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert [label.get_size() for label in figure.axes[0].get_yticklabels()] == [9.5, 9.5]
