"""Time in a table that does not declare it: a date that the target follows, or a follow-up time."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

import numpy as np
from scipy.special import chdtrc

from automl_core.core.arrays import Floats
from automl_core.core.problems import Problem, remedy
from automl_core.core.table import Dataset
from automl_core.hazards.leaks import known_or_not
from automl_core.hazards.likeness import ranks, target_points

FALSE_ALARMS = 0.001
NOTABLE = 0.02  # the share of the target's variance that periods must explain
_BIRTH = re.compile(r"birth|\b(dob|born)\b")
_STATUS = re.compile(
    r"\b(f?status|fustat|events?|cens(or(ed|ing)?)?|dead|death|died|deceased|relapsed?|recurrence"
    r"|progress(ed|ion)|fail(ed|ure)|churn(ed)?|arrest|os|pfs|dfs|rfs)\b"
)
_TIME_TO_EVENT = re.compile(
    r"\b((fu|surv|[dprs]f?s?|os)time|follow ?up|fu|survival|tte|time to"
    r"|(os|[dpr]fs) (time|days|weeks|months|years)|(days|weeks|months|years) to)\b|^time$"
)
_SPAN = re.compile(r"\b(time|duration)\b|^(days?|weeks?|months?|years)$")


def find_drift(data: Dataset, dates: Collection[str]) -> Iterator[Problem]:
    """A question for each date that predicts the target. Random folds would let the model learn
    each period from its other rows, which no one has for the next period.
    """
    for name in dates:
        days = data.table.dense[:, data.table.layout.numeric.index(name)]
        if not _BIRTH.search(_spaced(name)) and _follows(data, days):
            yield Problem.stop(
                "date_predicts_target",
                f"{data.target!r} changes with the date in {name!r}, so random folds would say "
                "too much of later rows.",
                remedy("If it is each row's time, to test forward in time", order_by=name),
                remedy("If it is an ordinary feature", feature=name),
                column=name,
            )


def _follows(data: Dataset, days: Floats) -> bool:
    """Whether the target differs between a few long periods, or between many short ones."""
    rows = np.unique(data.info.units, return_index=True)[1]
    rows = rows[~np.isnan(days[rows])]
    target = target_points(data)[rows]
    if len(rows) < 20 or not (total := target.var(axis=0).sum()):
        return False
    centred, freedom = (
        target - target.mean(axis=0),
        total**2 / (np.cov(target.T, ddof=0) ** 2).sum(),
    )
    for count in (3, 10, round(len(rows) ** 0.5) * 2):
        periods = np.unique((ranks(days[rows]) * count).astype(int), return_inverse=True)[1]
        sums = np.array([np.bincount(periods, column) for column in centred.T])
        between, others = (sums**2 / np.bincount(periods)).sum() / total, periods.max()
        chance = chdtrc(others * freedom, between * freedom) if others else 1
        if chance < FALSE_ALARMS / 3 and between - others > NOTABLE * len(rows):
            return True
    return False


def status_beside_time(data: Dataset, ordinary: Collection[str]) -> Iterator[Problem]:
    """A question if the target is an event, and a feature is its follow-up time. That is known
    only afterwards: it is short where the event came.
    """
    if not 2 <= len(data.classes) <= 3:
        return
    status, target = _is_status(data.target, data.y), target_points(data)
    for name, values in zip(data.table.layout.numeric, data.table.dense.T, strict=False):
        if name not in ordinary and _is_follow_up(name, values, loosely=status):
            filled = np.nan_to_num(ranks(values), nan=0.5)
            strength = max(abs(np.corrcoef(filled, column)[0, 1]) for column in target.T)
            if strength > max(2 / np.sqrt(len(data)), 0.05 if status else 0.2):
                harm = f"{name!r} is then known only afterwards, and the estimate would be too good"
                yield _censored(data.target, name, harm, name)


def time_beside_status(data: Dataset, ordinary: Collection[str]) -> Iterator[Problem]:
    """A question if the target is a follow-up time, and a feature is its event."""
    layout = data.table.layout
    if data.task == "regression" and _is_follow_up(data.target, data.y, loosely=True):
        for name, values in zip(layout.columns, data.table.dense.T, strict=False):
            if name not in ordinary and _is_status(name, values):
                harm = "many times were cut short, and the predictions would be too low"
                yield _censored(name, data.target, harm, name)


def _censored(status: str, time: str, harm: str, feature: str) -> Problem:
    return Problem.stop(
        "looks_censored",
        f"{status!r} and {time!r} look like an event and its follow-up time. If so, {harm}.",
        remedy("To model the time to the event", target=time, event=status),
        *known_or_not(feature),
        column=feature,
    )


def _spaced(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


def _is_status(name: str, values: Floats) -> bool:
    spaced = _spaced(name)
    named = _STATUS.search(spaced) and not re.search(r"marital|smok|employ|meno", spaced)
    return bool(named) and 2 <= len(np.unique(values[~np.isnan(values)])) <= 3


def _is_follow_up(name: str, values: Floats, loosely: bool) -> bool:
    """A planned term, such as a loan's, takes only a few values however many rows there are."""
    spaced, fewest = _spaced(name), max(5, np.cbrt(len(values)))
    named = _TIME_TO_EVENT.search(spaced) or (loosely and _SPAN.search(spaced))
    return bool(named) and not (values < 0).any() and len(np.unique(values)) > fewest
