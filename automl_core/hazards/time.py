"""Time in a table that does not declare it: a date that the target follows, or a follow-up time."""

import re
from collections.abc import Collection, Iterator

import numpy as np
from scipy.special import fdtrc

from automl_core.core.arrays import Floats
from automl_core.core.problems import Problem, remedy
from automl_core.core.table import Dataset
from automl_core.hazards.leaks import known_or_not
from automl_core.hazards.likeness import ranks, target_points, words

FALSE_ALARMS = 0.003
NOTABLE = 0.02  # the share of the target's variance that periods must explain

# These match a name's `words`.
_BIRTH = re.compile(r"birth|\b(dob|born)\b")
_STATUS = re.compile(
    r"(?!.*(marital|smok|employ|meno)).*\b(f?stat(us)?|fustat|events?|cens(or(ed|ing)?)?|cnsr|dead"
    r"|death|died|deceased|mortality|relapsed?|recur(rence|red)?|progress(ed|ion)|fail(ed|ure)"
    r"|churn(ed)?|arrest|delta|os|[dpr]fs)\b"
)
_FOLLOW_UP = re.compile(
    r"\b((fu|surv|[dprs]f?s?|os)time|follow ?up|fup?|lenfol|surv(ival)?|tte|last (contact|seen)"
    r"|(os|[dpr]fs) (time|days|weeks|months|years)|(time|days|weeks|months|years) to)\b|^time$"
)
_SPAN = re.compile(
    r"(?!.*\b(age|since|ago|per|tenure|pack)\b).*\b(time|duration|days|weeks|months|years|mos?|yrs)\b"
    r"|(t|day|week|month)$"
)


def find_drift(data: Dataset, dates: Collection[str]) -> Iterator[Problem]:
    """A question for each date that predicts the target. Random folds would let the model learn
    each period from its other rows, which no one has for the next period.
    """
    for name in dates:
        days = data.table.dense[:, data.table.layout.numeric.index(name)]
        if not _BIRTH.search(words(name)) and _follows(data, days):
            yield Problem.stop(
                "date_predicts_target",
                f"{data.target!r} changes with the date in {name!r}, so random folds would say "
                "too much of later rows.",
                remedy("If it is each row's time, to test forward in time", order_by=name),
                remedy("If it is an ordinary feature", feature=name),
                column=name,
            )


def _follows(data: Dataset, days: Floats) -> bool:
    """Whether the target differs between a few long periods or many short ones, by an F test."""
    rows = np.unique(data.info.units, return_index=True)[1]
    rows = rows[~np.isnan(days[rows])]
    target, size = target_points(data)[rows], len(rows)
    if size < 20 or not (total := target.var(axis=0).sum()):
        return False
    centred = target - target.mean(axis=0)
    freedom = total**2 / (np.cov(target.T, ddof=0) ** 2).sum()
    for count in (3, 10, round(size**0.5) * 2):
        periods = np.unique((ranks(days[rows]) * count).astype(int), return_inverse=True)[1]
        sums = np.array([np.bincount(periods, column) for column in centred.T])
        between, others = (sums**2 / np.bincount(periods)).sum() / total, periods.max()
        if between - others > NOTABLE * size:
            rest = size - others - 1
            ratio = between * rest / (others * max(size - between, 1e-9))
            if fdtrc(others * freedom, rest * freedom, ratio) < FALSE_ALARMS / 3:
                return True
    return False


def status_beside_time(data: Dataset, ordinary: Collection[str]) -> Iterator[Problem]:
    """A question if the target is an event, and a feature is its follow-up time.

    That is known only afterwards: it is short where the event came. The less the two names say,
    the more closely the column must go with the target.
    """
    if not 2 <= len(data.classes) <= 3:
        return
    status, target = _is_status(data.target, data.y), target_points(data)
    for name, values in zip(data.table.layout.numeric, data.table.dense.T, strict=False):
        if name in ordinary or not _is_span(name, values):
            continue
        filled, chance = np.nan_to_num(ranks(values), nan=0.5), 2 / np.sqrt(len(data))
        strength = max(abs(np.corrcoef(filled, column)[0, 1]) for column in target.T)
        # Some events come at once, so a follow-up time reaches down to almost nothing.
        early = np.nanquantile(values, 0.03) < np.nanmedian(values) / 4
        if _FOLLOW_UP.search(words(name)):
            suspect = (status and early) or strength > max(chance, 0.05 if status else 0.2)
        else:
            bare = " " not in words(name)  # unlike `months_as_member`
            suspect = early and strength > max(chance, 0.15 if status else 0.45 if bare else 1)
        if suspect:
            harm = f"{name!r} is then known only afterwards, and the estimate would be too good"
            yield _censored(data.target, name, harm, name)


def time_beside_status(data: Dataset, ordinary: Collection[str]) -> Iterator[Problem]:
    """A question if the target is a follow-up time, and a feature is its event."""
    if data.task == "regression" and _is_span(data.target, data.y):
        for name, values in zip(data.table.layout.columns, data.table.dense.T, strict=False):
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


def _is_status(name: str, values: Floats) -> bool:
    return bool(_STATUS.match(words(name))) and 2 <= len(np.unique(values[values == values])) <= 3


def _is_span(name: str, values: Floats) -> bool:
    """A planned term, such as a loan's, takes only a few values however many rows there are."""
    if not (_FOLLOW_UP.search(words(name)) or _SPAN.match(words(name))) or (values < 0).any():
        return False
    return bool(len(np.unique(values)) > max(min(12, len(values) / 3), np.cbrt(len(values))))
