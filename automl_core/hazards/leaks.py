"""Columns that give the target away: a copy of it, its follow-up time, or a date that it follows.

Only the user can tell such a column from a very good feature, so each is a question.
"""

import re
from collections.abc import Collection, Iterator

import numpy as np
from scipy.special import fdtrc, gammaln

from automl_core.core.arrays import Floats, Ints, Targets
from automl_core.core.problems import Problem, Remedy, remedy
from automl_core.core.table import Dataset, Table
from automl_core.hazards.likeness import ranks, target_points, words

# How much of the target's disorder may be left, once the rows are sorted by the column.
COPY = 0.1  # for a column of few levels
SEPARATION = 0.03  # for a measurement, which in an easy problem comes close
FEW_LEVELS = 10
FEW_CLASSES = 5  # among more, an honest trait can go with whole classes, as feathers do with birds
CHANCE = 1e-4  # that any of the columns divides the rows as the target does
SAME_TIME = 0.35  # the share of rows, beyond chance, in which a second endpoint has the same time
_SAMPLE_ROWS = 20_000
_BLOCK_CELLS = 1_000_000

FALSE_ALARMS = 0.003  # of dates that the target does not follow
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


def find_leaks(data: Dataset, ordinary: Collection[str]) -> Iterator[Problem]:
    if data.task == "survival":
        names = [*_near_copies(data, data.y["time"], classes=False)]
        names += _near_copies(data, data.y["event"], classes=True)
        causes = {name: f"{name!r} alone all but gives the outcome." for name in names}
        for name in _second_endpoints(data.table, data.y["time"]):
            causes[name] = (
                f"{name!r} follows the time in {data.target!r} exactly in many rows, as another "
                "endpoint's time would. Its status would give the outcome away too."
            )
    else:
        names = [*_near_copies(data, data.y, bool(data.classes))]
        causes = {name: f"{name!r} alone all but gives {data.target!r}." for name in names}
    for name, cause in causes.items():
        if name not in ordinary:
            yield Problem.stop("near_copy_of_target", cause, *_known_or_not(name), column=name)


def _known_or_not(name: str) -> tuple[Remedy, Remedy]:
    return (
        remedy("If it is known only afterwards", drop=name),
        remedy("If it is known when you predict", feature=name),
    )


def _near_copies(data: Dataset, y: Targets, classes: bool) -> Iterator[str]:
    """The columns that copy the target: by their values and gaps, or by their values alone."""
    # Shuffled, so that a file sorted by its target does not make every tie look like a copy.
    rows = np.random.default_rng(0).permutation(len(data))[:_SAMPLE_ROWS]
    # A unit's rows agree in both, whatever the column holds, so one row stands for each.
    rows = rows[np.sort(np.unique(data.info.units[rows], return_index=True)[1])]
    layout, y = data.table.layout, y[rows]
    uncommon, features = len(y) - np.unique(y, return_counts=True)[1].max(), len(layout.features)
    for positions, block in _blocks(data.table, rows, uncommon):
        copies, present = _are_copies(block, y, classes, features), ~np.isnan(block)
        for at in np.flatnonzero(~present.all(axis=1) & (present.mean(axis=1) > 0.5)):
            values = block[at, present[at]][None]
            copies[at] |= _are_copies(values, y[present[at]], classes, features)[0]
        yield from (layout.columns[at] for at in layout.origins[positions[copies]])


def _are_copies(block: Floats, y: Targets, classes: bool, features: int) -> np.ndarray:
    """(columns,) whether each all but sorts the target, or only merges the target's values.

    The measure of order is how far the target moves from each row to the next: changes of class,
    or distance in rank. It suits numbers, levels and a telling pattern of missing cells alike.
    """
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    rows, share, block = len(y), counts / len(y), np.nan_to_num(block, nan=np.inf)
    order = np.argsort(block, kind="stable")
    levels = _changes(np.take_along_axis(block, order, 1)).sum(axis=1) + 1
    changes = rows * (1 - share @ share)  # expected, in a random order
    copies = np.zeros(len(block), bool)
    if changes >= 8 + 1.5 * np.log(features + 1):  # else chance alone may sort the target
        if classes:
            moves, least, chance = _changes(codes[order]), len(counts) - 1.0, changes
        else:
            middles, below = np.cumsum(counts) - counts / 2, np.cumsum(share)[:-1]
            moves, least = np.abs(np.diff(middles[codes][order])), np.ptp(middles)
            chance = 2 * rows * (below * (1 - below)) @ np.diff(middles)
        few = classes & (levels <= max(FEW_LEVELS, len(counts) / 2))
        copies = moves.sum(axis=1) - least <= np.where(few, COPY, SEPARATION) * (chance - least)
    if classes and len(counts) > FEW_CLASSES:
        return copies
    # Merged classes, and bands such as low and high, change only where the target does.
    rising = np.argsort(codes, kind="stable")
    steps = _changes(block[:, rising])
    merged = ~(steps & ~_changes(codes[rising])).any(axis=1) & (levels <= rows / 3)
    for at in np.flatnonzero(merged & (classes | (steps.sum(axis=1) + 1 == levels))):
        sizes = np.unique(block[at], return_counts=True)[1]
        ways = gammaln(rows + 1) - gammaln(sizes + 1).sum()
        copies[at] |= ways > np.log(features / CHANCE) and sizes.max() <= 0.95 * rows
    return copies


def _changes(values: np.ndarray) -> np.ndarray:
    """Whether each value along the last axis differs from the one before it."""
    return np.asarray(values[..., 1:] != values[..., :-1])


def _blocks(table: Table, rows: Ints, uncommon: int) -> Iterator[tuple[Ints, Floats]]:
    """Positions of features, with their (features, rows) values, a few at a time."""
    step, width = 1 + _BLOCK_CELLS // len(rows), table.dense.shape[1]
    for start in range(0, width, step):
        positions = np.arange(start, min(start + step, width))
        yield positions, np.ascontiguousarray(table.dense[rows, start : start + step].T)
    if table.sparse is not None:
        columns = table.sparse[rows].tocsc()
        # A copy's zeros can stand for one value of the target, so it is filled in the other rows.
        filled = np.flatnonzero(np.diff(columns.indptr) >= 0.8 * uncommon)
        for start in range(0, len(filled), step):
            positions = filled[start : start + step]
            yield width + positions, columns[:, positions].T.toarray()


def _second_endpoints(table: Table, times: Floats) -> Iterator[str]:
    """The columns that are the target's time in many rows, in any unit and however rounded."""
    rng = np.random.default_rng(0)
    for name, column in zip(table.layout.numeric, table.dense[:_SAMPLE_ROWS].T, strict=False):
        rows = np.flatnonzero((column > 0) & (times[:_SAMPLE_ROWS] > 0))
        values, durations = column[rows], times[rows]
        if (
            len(rows) < 20
            or len(distinct := np.unique(values)) < FEW_LEVELS
            or not np.ptp(durations)
        ):
            continue
        ratios = np.sort(
            (values / durations)[durations >= np.median(durations)]
        )  # rounding disturbs these least
        ends = np.searchsorted(ratios, 1.04 * ratios)
        start = (ends - np.arange(len(ratios))).argmax()
        unit = np.median(ratios[start : ends[start]])
        rounding = max(np.diff(distinct).min(), unit * np.diff(np.unique(durations)).min()) / 2
        same, chance = (
            (np.abs(values - unit * each) <= rounding + 0.01 * values).sum()
            for each in (durations, rng.permutation(durations))
        )
        if same - chance > max(SAME_TIME * len(column), 10):
            yield name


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
            named = status or " " not in words(name)  # unlike `months_as_member`
            suspect = named and early and strength > max(chance, 0.15 if status else 0.45)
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
        *_known_or_not(feature),
        column=feature,
    )


def _is_status(name: str, values: Floats) -> bool:
    return bool(_STATUS.match(words(name))) and 2 <= len(np.unique(values[values == values])) <= 3


def _is_span(name: str, values: Floats) -> bool:
    """A planned term, such as a loan's, takes only a few values however many rows there are."""
    if not (_FOLLOW_UP.search(words(name)) or _SPAN.match(words(name))) or (values < 0).any():
        return False
    return bool(len(np.unique(values)) > max(min(12, len(values) / 3), np.cbrt(len(values))))
