import numpy as np
import pytest
from rich.cells import cell_len
from sklearn.metrics import roc_auc_score

from automl_core.records import HeldOut
from automl_core.report.figures.chart import short, wrapped
from automl_core.report.figures.predictions import FALSE_POSITIVES, roc_curve
from automl_core.settings import Settings
from automl_core.stats.predictions import Predictions


def predictions(y, scores, folds):
    def fold(number):
        rows = np.flatnonzero(folds == number)
        probabilities = np.column_stack([1 - scores[rows], scores[rows]])
        return HeldOut(1, number, rows, y[rows], probabilities.argmax(axis=1), probabilities)

    return Predictions.of([fold(number) for number in np.unique(folds)], ("a", "b"), Settings())


@pytest.mark.parametrize("folds", [2, 80], ids=["two folds", "leave one out"])
def test_the_area_under_the_drawn_curve_is_the_auc(folds):
    y, rng = np.arange(80) % 2, np.random.default_rng(0)
    half = np.arange(80) // 40
    scores = (0.3 * rng.random(80) + 0.1 * y + 0.5 * half).round(2)  # ties, and an offset
    curve = roc_curve(predictions(y, scores, np.arange(80) // (80 // folds)), 1)
    within = np.mean([roc_auc_score(y[half == h], scores[half == h]) for h in (0, 1)])
    pooled = roc_auc_score(y, scores)
    assert within - pooled > 0.05
    area = np.trapezoid(curve, FALSE_POSITIVES)
    assert area == pytest.approx(within if folds == 2 else pooled, abs=0.005)


def test_long_names_that_share_a_start_stay_distinct():
    names = [short(f"expression_of_the_gene_numbered_{number}") for number in (101, 102)]
    assert names == ["expression_of_…red_101", "expression_of_…red_102"]


@pytest.mark.parametrize(
    "shape", ["Systolic blood pressure at {} visit (mmHg)", "血" * 20 + "{}" + "压" * 20]
)
def test_a_wrapped_name_loses_nothing_and_keeps_to_its_width(shape):
    for name in map(shape.format, ("baseline", "follow-up")):
        assert "".join(wrapped(name).split()) == name.replace(" ", "")
        assert max(map(cell_len, wrapped(name).splitlines())) <= 26
