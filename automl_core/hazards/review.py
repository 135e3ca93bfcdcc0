"""All the checks of a training table, in the order in which each clears the way for the next."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, listed, remedy
from automl_core.core.table import Dataset
from automl_core.hazards.codes import codes_problem, find_codes, wild_values, without_codes
from automl_core.hazards.leaks import find_drift, find_leaks, status_beside_time, time_beside_status
from automl_core.hazards.units import UnitColumn, find_grouping

FEW_IN_CLASS = 10


@dataclass(frozen=True, eq=False)
class Review:
    dataset: Dataset  # with its codes missing, and its groups
    codes: Mapping[str, tuple[float, ...]]
    label: str | None  # the column that names the groups, which is no longer a feature
    problems: tuple[Problem, ...]  # those that stop are questions about the estimate alone


def review(
    data: Dataset, options: ReadOptions, dates: Collection[str], identifiers: Sequence[UnitColumn]
) -> Review:
    """Settles what has one safe reading, and raises what would make the model itself wrong.

    The columns in `options` must be spelt as the table has them. `identifiers` are no features.
    """
    ordinary, numeric = set(options.feature), data.table.layout.numeric
    stops = [*_target_codes(data, options), *time_beside_status(data, ordinary)]
    if stops:
        raise AutoMLError(stops)

    found: list[Problem] = []
    exempt = {*ordinary, *options.numeric, *dates}
    codes = find_codes(numeric, data.table.numbers)
    if codes := {name: values for name, values in codes.items() if name not in exempt}:
        data = replace(data, table=without_codes(data.table, codes))
        found.append(codes_problem(codes, remedy("If they are real", numeric=next(iter(codes)))))

    label = None
    if not options.independent:
        data, label, said = find_grouping(data, identifiers, {*ordinary, *dates})
        found += said
        if label in options.keep:
            label = None
        elif label in data.table.layout.columns:
            data = replace(data, table=data.table.align(data.table.layout.without(label), ()))
        if data.info.order is None:
            drift = [*find_drift(data, [name for name in dates if name not in ordinary])]
            if drift:  # rows of one period are alike too, and the date says better why
                found = [problem for problem in found if problem.treatment != "stop"] + drift
    leaks = {p.column: p for find in (find_leaks, status_beside_time) for p in find(data, ordinary)}
    return Review(data, codes, label, (*found, *leaks.values(), *_notes(data)))


def _target_codes(data: Dataset, options: ReadOptions) -> Iterator[Problem]:
    """Rows would be lost, so this is not settled unasked."""
    values, real = _amounts(data), remedy("If it is real", numeric=data.target)
    if data.classes:
        if options.task or not all(label.removeprefix("-").isdecimal() for label in data.classes):
            return
        values = np.array(data.classes, float)[data.y]
        real = remedy("If it is a class", task="classification")
    for name, codes in find_codes([data.target], values[:, None]).items():
        if name not in options.numeric:
            yield Problem.stop(
                "missing_code",
                f"{codes[0]:.10g} in {name!r} stands apart from the other values, as a code for a "
                "missing one would.",
                remedy("To leave those rows out", missing=f"{codes[0]:.10g}"),
                real,
                column=name,
            )


def _notes(data: Dataset) -> Iterator[Problem]:
    yield from wild_values(data.table.layout.numeric, data.table.numbers)
    if not data.classes:
        yield from wild_values([data.target], _amounts(data)[:, None])
        return
    counts = data.class_sizes.items()
    if rare := [f"{label!r} has {count}" for label, count in counts if count < FEW_IN_CLASS]:
        yield Problem.note(
            "few_rows_in_class",
            f"Too few rows to learn or judge a class well: {listed(rare)}. Add rows to reach "
            f"{FEW_IN_CLASS} or more, or merge classes.",
        )


def _amounts(data: Dataset) -> Floats:
    return np.asarray(data.y["time"] if data.y.dtype.names else data.y)
