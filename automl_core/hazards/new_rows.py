"""Whether new rows' columns hold what the model was trained on.

A column in another unit or coding is refused: its predictions would be wrong, and would not look
it. A cohort that is merely older or sicker is predicted, with a note.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from automl_core.core.arrays import Floats
from automl_core.core.problems import Problem, listed, remedy
from automl_core.core.recipe import Recipe
from automl_core.core.table import Table
from automl_core.hazards.codes import CODES, allowance
from automl_core.hazards.likeness import words
from automl_core.hazards.shifts import shifts

CHANCE = 1e-3  # at most, that rows like those of training are refused for one of their columns
FEWEST_ROWS = 5  # fewer say nothing of a column as a whole
RESCALED = 1.75  # the factor from which a mean and a spread that move together suggest a unit
OLDER = 4  # the same for an age, in which honest cohorts differ more
PLAINLY_RESCALED = 8
FAR_DEVIATIONS = 10
FAR_WIDTHS = 3  # how far beyond a range one value of many may lie, in widths of that range
OTHER_CODING = 0.1  # the share of a two-valued column's cells that are neither value

AS_IS = remedy("To go on regardless", as_is=True)


def unlike_training(name: str, cause: str, mend: str) -> Problem:
    message = f"Column {name!r} is not what the model was trained on: {cause}. {mend}"
    return Problem.stop("unlike_training", message, AS_IS, column=name)


def ranges_of(table: Table) -> dict[str, tuple[float, float]]:
    """The least and greatest value of each dense numeric column that varies."""
    if len(table) < 2 * FEWEST_ROWS:
        return {}
    names = table.layout.numeric
    values = table.numbers
    ends = zip(names, np.fmin.reduce(values).tolist(), np.fmax.reduce(values).tolist(), strict=True)
    return {name: (low, high) for name, low, high in ends if low < high}


def new_codes(table: Table, recipe: Recipe) -> dict[str, tuple[float, ...]]:
    """By column, the codes for a missing cell that these rows have and training did not."""
    found = {}
    values = table.numbers
    for j in np.flatnonzero(np.isin(values, CODES).any(axis=0)):
        name = table.layout.numeric[j]
        if name in recipe.ranges and recipe.kinds[name] == "numeric":
            low, high = recipe.ranges[name]
            suspects = np.intersect1d(values[:, j], CODES)
            margin = FAR_WIDTHS * (high - low)
            least = max(low - margin, -1) if low >= 0 else low - margin
            far = (suspects > high + margin) | (suspects < least)
            rest = values[~np.isin(values[:, j], suspects[far]), j]
            if far.any() and not (rest > high + margin).any():  # else 999 may be one of many
                found[name] = tuple(suspects[far].tolist())
    return found


def check_numbers(
    table: Table, recipe: Recipe, where: Callable[[int, str], str]
) -> Iterator[Problem]:
    """A problem for each numeric column that has one. `where` names a row's cell in a column."""
    trained, names = recipe.profile.get("numbers", {}), table.layout.numeric
    for name, empty in zip(names, np.isnan(table.dense).sum(axis=0).tolist(), strict=False):
        yield from check_filled(name, empty, len(table), recipe)
    at = [j for j, name in enumerate(names) if name in recipe.ranges]
    # A few typed cases are each told of any step outside. Among many rows, some always take one.
    widths = FAR_WIDTHS * allowance(len(at)) if len(table) >= FEWEST_ROWS or len(at) > 100 else 0
    for j in at:
        name, values, (low, high) = names[j], table.dense[:, j], recipe.ranges[names[j]]
        dated, present = recipe.kinds[name] == "date", values[~np.isnan(values)]
        comparable = name in trained and not dated and len(present) > 0
        if comparable and _is_unlike(name, present, recipe) and _lie_apart(name, present, recipe):
            cause = (
                f"it ran from {low:g} to {high:g} with a mean of {trained[name][0]:.4g}, and here "
                f"from {present.min():g} to {present.max():g} with a mean of {present.mean():.4g}"
            )
            yield unlike_training(name, cause, "Give it in the unit and coding of training.")
            continue
        margin = widths * (high - low)
        if len(far := np.flatnonzero((values < low - margin) | (values > high + margin))):
            span = "the dates" if dated else f"the {low:g} to {high:g}"
            value = "The date" if dated else f"{values[far[0]]:g}"
            others = f", as are {len(far) - 1:,} more" if len(far) > 1 else ""
            yield Problem.note(
                "outside_training",
                f"{where(int(far[0]), name)}: {value} is outside {span} of training{others}. The "
                f"model has seen nothing like it, so check the value and its unit.",
                column=name,
            )


def _is_unlike(name: str, values: Floats, recipe: Recipe) -> bool:
    """Whether a column's present values are plainly in another unit or coding than training's."""
    (low, high), (mean, sd, _) = recipe.ranges[name], recipe.profile["numbers"][name]
    least, greatest, outside = values.min(), values.max(), ((values < low) | (values > high)).mean()
    if np.isclose(sd**2, (mean - low) * (high - mean), rtol=1e-9, atol=0):  # it had two values
        recoded = outside >= OTHER_CODING or (least, greatest) == (low + 1, high + 1)
        return bool(recoded) and not _extends_scale(values, low, high)
    if len(values) < FEWEST_ROWS:
        return False
    if {low, least} == {0, 1} and greatest - least == high - low <= 4:  # counted from 0, or from 1
        return bool(outside >= OTHER_CODING and not (values % 1).any())
    if outside >= 0.5 and abs(np.median(values) - mean) > FAR_DEVIATIONS * sd:
        return True
    if low >= 0 and mean > 2 * sd and (values <= 0).mean() >= 0.4:  # standardised, or blanked
        return True
    # Without the extremes, so that one slip does not speak for the column.
    bulk = np.clip(values, *np.quantile(values, [0.05, 0.95], method="nearest"))
    if mean * bulk.mean() <= 0 or not np.ptp(bulk):
        return False
    level, spread = np.log([bulk.mean() / mean, bulk.std() / sd])
    factor = OLDER if "age" in words(name).split() else RESCALED
    if level * spread <= 0 or abs(level) < np.log(factor):
        return False
    # A skewed column, such as a count, moves far in a sicker cohort. A narrow one does not.
    moved = outside >= 1 / 3 or (abs(mean) > 2.5 * sd and abs(bulk.mean() - mean) > 2 * sd)
    shrunk = max(level, spread) < -np.log(PLAINLY_RESCALED) and sd < 1.5 * abs(mean)
    return bool(shrunk or (moved and abs(spread) > abs(level) / 4))


def _extends_scale(values: Floats, low: float, high: float) -> bool:
    """Whether training's two values are both common here, beside only the next steps of a scale.

    A cohort with grades 1, 2 and 3 is not recoded for a model that saw 2 and 3. A column of 0 and 1
    is a yes or no, and has no next step.
    """
    step = high - low
    both = min((values == low).mean(), (values == high).mean()) >= OTHER_CODING
    on_scale = np.isin(values, [low - step, low, high, high + step]).all()
    return bool(both and on_scale and (low, high) != (0, 1))


def _lie_apart(name: str, values: Floats, recipe: Recipe) -> bool:
    """Whether more values lie far to one side than rows like training's would.

    Cantelli's inequality gives the most training rows that lie as far, whatever their shape.
    """
    (low, high), (mean, sd, missing) = recipe.ranges[name], recipe.profile["numbers"][name]
    for gaps, edge in ((values - mean, high - mean), (mean - values, mean - low)):
        far = np.sort(gaps[gaps > 0])[::-1]
        shares = np.where(far > edge, 0, sd**2 / (sd**2 + far**2))
        if _beyond_chance(np.arange(1, len(far) + 1), len(values), shares, recipe, 1 - missing):
            return True
    return False


def _beyond_chance(
    count: ArrayLike, rows: int, usual: ArrayLike, recipe: Recipe, present: float = 1
) -> bool:
    """Whether `count` of these rows are too many, for a trait that training had in a `usual` share.

    It bounds the chance that a random split of all the rows would put that many among these.
    """

    def log_ways(n: ArrayLike) -> Floats:
        return np.asarray(gammaln(np.add(n, 1)) - gammaln(k + 1) - gammaln(np.subtract(n, k) + 1))

    k, trained = np.asarray(count), present * recipe.profile.get("rows", 1000)
    log_chance = (
        log_ways(k + np.multiply(usual, trained)) + log_ways(rows) - log_ways(trained + rows)
    )
    return bool((log_chance < np.log(CHANCE / 2 / len(recipe.kinds))).any())


def check_filled(name: str, empty: int, rows: int, recipe: Recipe) -> Iterator[Problem]:
    """A problem if a column that was mostly filled in training is all but empty."""
    usual = _missing(name, recipe)
    plain = rows >= FEWEST_ROWS and empty / rows >= max(0.8, usual + 0.5)
    if plain and _beyond_chance(empty, rows, usual, recipe):
        yield unlike_training(name, f"it is empty in {empty:,} of {rows:,} rows", "Fill it in.")


def _missing(name: str, recipe: Recipe) -> float:
    """The share of a column's cells that were missing in training."""
    numbers, levels = (recipe.profile.get(kind, {}) for kind in ("numbers", "levels"))
    return float((numbers.get(name) or levels.get(name) or [0])[-1])


def has_other_levels(
    name: str, unknown: Sequence[str], known: Sequence[str], recipe: Recipe
) -> bool:
    """Whether the `unknown` cells are another coding, and not some rare or new levels.

    One new level throughout is a new site or the like.
    """
    usual, filled = _missing(name, recipe), len(unknown) + len(known)
    share = len(unknown) / max(filled, 1)
    if len(recipe.levels[name]) == 2 and usual < OTHER_CODING:
        replaced = len(set(known)) < 2 <= len({*known, *unknown})
        if replaced and set(unknown) == {"2"} and known[0].isalpha():  # so 1 need not mean yes
            return True
        plain = replaced and share >= 2 * OTHER_CODING
    else:
        plain = filled >= FEWEST_ROWS and len(set(unknown)) > 1 and share >= max(0.6, usual + 0.5)
    # New levels are about as common as those that training had once.
    shares = recipe.profile.get("levels", {}).get(name, [0])[:-1]
    once = sum(each for each in shares if each * recipe.profile["rows"] < 1.5)
    return plain and _beyond_chance(len(unknown), filled, usual + once, recipe)


def shift_note(table: Table, recipe: Recipe, told: Iterable[Problem]) -> Iterator[Problem]:
    """The milder shifts, as an evaluation reports them, of the columns that are not `told` of."""
    if recipe.profile and len(table) >= FEWEST_ROWS:
        columns = set(table.layout.columns) - {problem.column for problem in told}
        levels = {name: recipe.levels[name] for name in table.layout.categorical}
        aligned = table.align(replace(table.layout, categorical=levels), ()) if levels else table
        if found := shifts(recipe.profile, aligned, columns):
            names = listed([repr(shift.column) for shift in found])
            message = f"Columns differ from training: {names}. The estimate is for similar rows."
            yield Problem.note("shifted_columns", message)
