"""A run's results as data frames."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from automl_core.account.documents import TRIAL_COLUMNS, trial_document
from automl_core.model.equation_table import EquationTable
from automl_core.report.gains import Gain
from automl_core.store.features import Feature
from automl_core.store.trials import StoredTrial

_COEFFICIENTS = (
    *("model", "score", "feature", "kind", "level", "knot", "unit"),
    *("coefficient", "low", "high", "missing"),
)
_GAINS = ("rows", "least_risk", "events", "low", "high", "rate", "lift")


def trials_frame(trials: Sequence[StoredTrial]) -> pd.DataFrame:
    frame = pd.DataFrame(map(trial_document, trials), columns=TRIAL_COLUMNS)
    return frame.astype(dict.fromkeys(("outer_repeat", "outer_fold", "k", "winner"), "Int64"))


def coefficients_frame(table: EquationTable | None, model: str) -> pd.DataFrame:
    """A line for each term in each score. `model` is "final" or "simple"."""
    lines = []
    if table:
        equation = table.document()
        intercept = {"feature": "(intercept)", "kind": "intercept"}
        intercept |= equation | {"coefficients": equation["intercepts"]}
        lines = [
            term
            | {"model": model, "score": score, "coefficient": term["coefficients"][j]}
            | {end: term[end][j] if term.get(end) else np.nan for end in ("low", "high")}
            for j, score in enumerate(equation["scores"].values())
            for term in (intercept, *equation["terms"])
            if term["coefficients"]
        ]
    return pd.DataFrame(lines, columns=_COEFFICIENTS)


def importances_frame(features: Sequence[Feature]) -> pd.DataFrame:
    frame = pd.DataFrame(
        [vars(each.importance) if each.importance else {} for each in features],
        pd.Index([each.name for each in features], name="feature"),
        ["value", "low", "high"],
        float,
    ).rename(columns={"value": "importance"})
    frame["frequency"] = np.array([each.frequency for each in features], float)
    frame["in_model"] = [each.in_model for each in features]
    return frame.sort_values("importance", ascending=False, kind="stable")


def gains_frame(gains: Sequence[Gain]) -> pd.DataFrame:
    lines = (vars(gain) | vars(gain.events) | {"events": gain.events.value} for gain in gains)
    return pd.DataFrame(lines, columns=_GAINS)
