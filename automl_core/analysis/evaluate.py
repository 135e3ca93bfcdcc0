"""Scoring a frozen model on rows from another time or place. A test file is one such."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from math import sqrt
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from automl_core.account.telling import account_of_evaluation
from automl_core.core.options import ReadOptions
from automl_core.core.outcome import Evaluation, Shift
from automl_core.core.problems import AutoMLError, Problem, lasting_problems, listed, remedy
from automl_core.core.recipe import Kind, Recipe
from automl_core.core.records import Estimate, Levels
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.core.trials import HeldOut
from automl_core.export.models import FileModel, SavedModel
from automl_core.hazards.copies import row_keys
from automl_core.hazards.shifts import is_training_data, shifts
from automl_core.io.cohorts import Cohort, read_cohort
from automl_core.io.files import read_dataset
from automl_core.model.fitted import FittedModel
from automl_core.model.predictor import Predictor
from automl_core.plugin.registry import Registry
from automl_core.stats.metrics import Metric
from automl_core.stats.outcome import judge
from automl_core.stats.scoring import Scoring
from automl_core.store.evaluations import count_other_models, load_levels, save_evaluation
from automl_core.store.runs import Run

OVERLAP = 0.1  # the share of rows, beyond chance, that must be in training for a warning


@dataclass(frozen=True, eq=False)
class Training:
    """What is known of the rows that a model learned from, and of how it did on them."""

    recipe: Recipe
    estimates: Mapping[str, Estimate]  # the nested ones
    dataset: Dataset | None = None
    groups: Collection[str] = ()
    recalibrated: str | None = None  # the digest of a cohort that it has been recalibrated to


@dataclass(frozen=True, eq=False)
class Evaluated:
    evaluation: Evaluation
    predictions: HeldOut
    levels: Levels


def cohort_from_file(
    model: FittedModel, path: Path, options: ReadOptions, prevalence: float | None
) -> Cohort:
    predictor, recipe = model.predictor, model.recipe
    if recipe.target is None:  # in Python it was no column of X
        kinds: dict[str, Kind] = {**recipe.kinds, model.validation.get("target", "y"): "target"}
        recipe = replace(recipe, kinds=kinds, classes=predictor.task.classes)
    cohort = read_cohort(path, recipe, predictor.layout, predictor.needed, options)
    return cohort.at_prevalence(predictor.task.positive, prevalence)


def evaluate_model(saved: SavedModel, model: FittedModel, cohort: Cohort) -> Evaluation:
    """The scores of `model`, which is `saved` as loaded, set against its nested estimates.

    A run keeps each evaluation, so that it shows how often it was tested.
    """
    nested = {name: Estimate(**e) for name, e in model.validation.get("estimates", {}).items()}
    training = Training(model.recipe, nested, recalibrated=model.validation.get("recalibrated"))
    cohort = replace(cohort, problems=(*cohort.problems, *_unweighted(model, cohort.dataset)))
    if isinstance(saved, FileModel):
        return evaluate(model.predictor, cohort, scoring_of(model, cohort), training).evaluation
    groups = saved.run.read(load_levels, model.recipe.named("group"))
    training = replace(training, dataset=_training_rows(saved.run), groups=groups)
    found = evaluate(model.predictor, cohort, scoring_of(model, cohort), training)
    with saved.run.writing() as connection:
        return store_evaluation(connection, saved.run, found, simple=saved.simple)


def store_evaluation(
    connection: Connection,
    run: Run,
    found: Evaluated,
    simple: bool = False,
    with_search: bool = False,
) -> Evaluation:
    """The evaluation as it is stored: with its number, and a note if its rows were used before."""
    evaluation = replace(found.evaluation, simple=simple, with_search=with_search)
    if others := count_other_models(connection, run, evaluation):
        message = (
            f"Other models that these rows have scored: {others:,}. Each score is honest alone, "
            "but the best of several is optimistic. Report them all."
        )
        problems = (*evaluation.outcome.problems, Problem.note("cohort_reused", message))
        evaluation = replace(evaluation, outcome=replace(evaluation.outcome, problems=problems))
    return save_evaluation(connection, run, evaluation, found.predictions, found.levels)


def _training_rows(run: Run) -> Dataset | None:
    """To find rows that a cohort shares with them, if their file is still there, unchanged."""
    setup = run.setup
    if setup.data_path is not None:
        with suppress(AutoMLError):
            reading = read_dataset(Path(setup.data_path), setup.options)
            return reading.dataset if reading.digest == setup.data_hash else None
    return None


def _unweighted(model: FittedModel, data: Dataset) -> Iterator[Problem]:
    """A model from a case-control sample may be scored on its population, or on another sample."""
    if (wanted := model.validation.get("prevalence")) and data.info.weights is None:
        share = (model.predictor.task.cases(data.y) or 0) / len(data)
        if share > 2 * wanted:
            yield Problem.note(
                "prevalence",
                f"The model's risks are for a prevalence of {100 * wanted:.3g}%, and these rows "
                f"have {100 * share:.3g}%.",
                remedy("If they too were sampled by their outcome", prevalence=wanted),
            )


def scoring_of(model: FittedModel, cohort: Cohort) -> Scoring:
    """That of the model's run. A metric that was a function in Python gives way to the default."""
    known, offered = model.validation, Registry.load(model.plugins).of_kind(Metric)
    settings = Settings(
        metric=known["metric"] if known.get("metric") in offered else None,
        confidence=known.get("confidence", Settings.confidence),
    )
    weighted = cohort.dataset.info.weights is not None
    return Scoring.choose(model.predictor.task, settings, offered, weighted)


def evaluate(
    predictor: Predictor, cohort: Cohort, scoring: Scoring, training: Training
) -> Evaluated:
    data, task = cohort.dataset, predictor.task
    if data.task != task.name:
        raise AutoMLError(
            f"This is a {task.name} model, and these rows have a target for {data.task}. "
            "Give the target in the form that it had in training."
        )
    held_out = HeldOut(1, 1, np.arange(len(data)), data.info, *predictor.predict(data.table))
    outcome = judge([held_out], scoring, cohort.names.subgroups)
    shifted = _shifts(training.recipe, data, predictor)
    problems = [
        *_overlap(cohort, training, predictor),
        *outcome.problems,
        *lasting_problems(cohort.problems),
    ]
    if shifted:
        message = f"Columns differ from training: {listed([repr(s.column) for s in shifted])}."
        problems.append(Problem.note("shifted_columns", message))
    evaluation = Evaluation(
        data_path=cohort.path,
        data_hash=cohort.digest,
        rows=len(data),
        outcome=replace(outcome, problems=tuple(problems)),
        confidence=scoring.confidence,
        metrics={name: metric.info for name, metric in scoring.metrics.items()},
        shifts=shifted,
        target=data.target,
        nested=training.estimates,
        classes=data.class_sizes,
        events=task.cases(data.y),
        positive=data.classes[task.positive] if len(data.classes) == 2 else None,
        threshold=predictor.threshold,
    )
    outcome = replace(outcome, problems=(*_failings(evaluation), *problems))
    return Evaluated(replace(evaluation, outcome=outcome), held_out, cohort.names.levels)


def _shifts(recipe: Recipe, data: Dataset, predictor: Predictor) -> tuple[Shift, ...] | None:
    if not recipe.profile:
        return None
    found = shifts(recipe.profile, data, {*predictor.needed, data.target})
    dates = recipe.named("date")
    return tuple(
        replace(shift, kind="date") if shift.kind == "mean" and shift.column in dates else shift
        for shift in found
    )


def _failings(evaluation: Evaluation) -> Iterator[Problem]:
    """The account's failures that the list of warnings holds too."""
    for failure in account_of_evaluation(evaluation).failures:
        if failure.code == "worse_than_estimate":
            yield Problem.note(failure.code, failure.text)
        elif failure.code == "miscalibrated":
            repair = remedy("To fit its risks to these rows", recalibrate="intercept")
            yield Problem.note(failure.code, failure.text, repair)


def _overlap(cohort: Cohort, training: Training, predictor: Predictor) -> Iterator[Problem]:
    data, seen, profile = cohort.dataset, 0, training.recipe.profile
    whole = profile and is_training_data(profile, data, {*predictor.needed, data.target})
    if whole or cohort.digest == training.recalibrated:
        seen = len(data)
    elif training.dataset is not None:
        seen = _rows_seen(data, training.dataset, predictor)
    if seen:
        message = (
            f"{seen:,} of the {len(data):,} rows are also training rows. If they are the same "
            "cases, the scores are optimistic."
        )
        yield Problem.note("test_rows_in_training", message)
    here = {name.casefold() for names in cohort.names.groups.values() for name in set(names)}
    if shared := here.intersection(name.casefold() for name in training.groups):
        message = (
            f"Groups that also occur in training: {len(shared):,}. The scores are optimistic for "
            "new groups."
        )
        yield Problem.note("test_groups_in_training", message)


def _rows_seen(data: Dataset, trained: Dataset, predictor: Predictor) -> int:
    """How many rows equal a training row in the model's features and the target.

    With few features, rows are equal by chance. So it is 0 unless they are so more often than
    training rows are among themselves.
    """

    def keys(rows: Dataset) -> list[tuple[int, object]]:
        table = rows.table.align(predictor.layout, ())
        return list(zip(row_keys(table, predictor.features), rows.y.tolist(), strict=True))

    known = Counter(keys(trained))
    chance = sum(count for count in known.values() if count > 1) / len(trained)
    seen = sum(key in known for key in keys(data))
    noise = 3 * sqrt(chance * (1 - chance) * (1 / len(data) + 2 / len(trained)))
    return seen if seen / len(data) > chance + OVERLAP + noise else 0
