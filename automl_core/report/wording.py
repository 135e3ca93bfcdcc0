"""Words that the terminal and the page share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from automl_core.core.outcome import Evaluation, MetricInfo, Ranking, Verdict
from automl_core.core.records import Estimate
from automl_core.core.trials import Choice, Trial
from automl_core.report import terminal as t
from automl_core.stats.verdicts import deciding, evidence, question
from automl_core.store.runs import Setup
from automl_core.store.summary import Summary

TREATMENTS = {"settled": "Settled", "note": "Note"}
_USES = {"ranking": "ranking", "risks": "estimating risks", "answers": "yes-or-no answers"}
_USES_OF_MANY_CLASSES = {"risks": "estimating probabilities", "answers": "naming the class"}
_OF_POSITIVE_CLASS = ("sensitivity", "ppv", "average_precision", "observed_expected")


@dataclass(frozen=True)
class ScoreLine:
    """One score in the run's headline metric. Only an estimate has an interval."""

    name: str
    meaning: str
    value: float
    estimate: Estimate | None = None
    optimistic: bool = False


@dataclass(frozen=True)
class Use:
    """One question of the verdict, and the metric whose interval answers it."""

    words: str
    metric: MetricInfo
    shown: bool


def uses(
    verdicts: Mapping[str, Verdict], estimates: Mapping[str, Estimate], setup: Setup | Evaluation
) -> list[Use]:
    return [
        Use(_use(n, setup), setup.metrics[evidence(n, estimates)], verdicts[n] == "beats_baseline")
        for n in deciding(verdicts)
    ]


def verdict(
    verdicts: Mapping[str, Verdict], setup: Setup | Evaluation, subject: str = "The model"
) -> str:
    """What the model is shown to be good for, and what not: a sentence for each."""
    if not verdicts:
        return "No verdict: this run has no nested estimate."
    every = uses(verdicts, {}, setup)
    good, unproven = ([use.words for use in every if use.shown is shown] for shown in (True, False))
    if not good:
        return f"{subject} is not shown to beat the baseline."
    if not unproven:
        questions = listed([question(name).replace("_", " ") for name in deciding(verdicts)])
        return f"{subject} beats the baseline." + f" That holds for {questions}." * (len(good) > 1)
    return (
        f"{subject} beats the baseline at {listed(good)}. "
        f"It is not shown to beat it at {listed(unproven, 'or')}."
    )


def favourable(verdicts: Mapping[str, Verdict]) -> bool:
    """Whether the model is shown to be good for everything, which alone earns green."""
    return {verdicts[name] for name in deciding(verdicts)} == {"beats_baseline"}


def _use(name: str, setup: Setup | Evaluation) -> str:
    words = _USES if len(setup.classes) <= 2 else _USES | _USES_OF_MANY_CLASSES
    return words.get(question(name), str(setup.metrics[name]))


def measure(metric: MetricInfo, setup: Setup) -> str:
    """A metric's name, with the class that it refers to, if it refers to one."""
    named = metric.name in _OF_POSITIVE_CLASS and len(setup.classes) == 2
    return f"{metric} for {setup.settings.positive!r}" if named else str(metric)


def listed(names: Sequence[str], word: str = "and") -> str:
    *first, last = names
    return f"{', '.join(first)} {word} {last}" if first else last


def estimated(metric: MetricInfo, estimate: Estimate) -> str:
    return f"{metric} {t.score(metric, estimate.value)} ({t.span(metric, estimate)})"


def is_fixed(setup: Setup, choice: Choice) -> bool:
    """Whether every search had the same cut-off."""
    rule = setup.settings.threshold
    return choice.threshold is None or bool(rule and not rule.startswith(("sens", "spec")))


def cut_off(setup: Setup, choice: Choice, nested: bool = True) -> str:
    """Where yes-or-no answers turn. A nested figure comes from the folds' models."""
    final = f"{0.5 if choice.threshold is None else choice.threshold:.3g}"
    if nested and not is_fixed(setup, choice):
        return f"each fold's own cut-off ({final} in the final model)"
    return f"cut-off {final}"


def score_lines(summary: Summary) -> list[ScoreLine]:
    """The estimates, the baseline, then the two scores that are not estimates."""
    outcome, choice = summary.outcome, summary.choice
    if outcome is None or choice is None:
        return []
    metric, lines = outcome.metric, []
    for name, meaning, estimate in (
        ("Nested estimate", "expect this on new rows", summary.run.estimate),
        ("Test file", "the final model on that file", summary.test.get(metric)),
    ):
        if estimate:
            lines.append(ScoreLine(name, meaning, estimate.value, estimate))
    for name, meaning, scores, optimistic in (
        ("Baseline", "using no features", outcome.baseline, False),
        ("Inner score", "optimistic: it chose the winner", choice.inner, True),
        ("Training score", "optimistic: rows it was fitted to", choice.training, True),
    ):
        if metric in scores:
            lines.append(ScoreLine(name, meaning, scores[metric], optimistic=optimistic))
    return lines


def describe(trial: Trial, used: int | None = None) -> str:
    """A trial's model, its parameters, and how it chooses features, of which it `used` some."""
    candidate = trial.candidate
    text = candidate.model + (f" ({t.parameters(candidate)})" if candidate.params else "")
    if candidate.scorer:
        part = f"{used:,} of " if used is not None and used < trial.size else ""
        text += f", {part}{t.count(trial.size, 'feature')} from {t.selection(candidate)}"
    return text


def members(choice: Choice) -> list[str]:
    """A line for each member of a blend, with its weight, or for the one model."""
    weighted = zip(choice.trials, choice.weights, strict=True)
    if len(choice.trials) == 1:
        return [describe(choice.trials[0], len(choice.features))]
    return [f"{weight:.0%} {describe(trial)}" for trial, weight in weighted]


def shares(choice: Choice) -> dict[str, float]:
    """A blend's weights, added up for each model, the heaviest first."""
    totals: dict[str, float] = defaultdict(float)
    for trial, weight in zip(choice.trials, choice.weights, strict=True):
        totals[trial.candidate.model] += weight
    return dict(sorted(totals.items(), key=lambda item: -item[1]))


def families(choice: Choice, room: int) -> str:
    named = shares(choice)
    if len(named) == 1:
        return f"{len(choice.trials)} fits of {next(iter(named))}"
    return t.some([f"{name} {share:.0%}" for name, share in named.items()], room)


def simple_model(summary: Summary, brief: bool = False) -> str:
    """What the simple model is, and what it costs in the headline metric."""
    simple, outcome, metric = summary.simple, summary.outcome, summary.run.metric
    if simple is None or outcome is None or metric is None:
        return "none: the search had no additive model"
    text = f"{simple.trials[0].candidate.model} on {t.count(len(simple.features), 'feature')}"
    if outcome.simple is None:
        return text
    estimate, gap = outcome.simple.estimates[metric.name], outcome.simple.difference
    word = "tied" if outcome.simple.tied else "worse" if metric.sign * gap.value > 0 else "better"
    text += f": {estimated(metric, estimate)}, {word}"
    return text if brief else f"{text}: {difference(metric, gap)}"


def difference(metric: MetricInfo, gap: Estimate) -> str:
    return f"{t.score(metric, gap.value, '+')} ({t.span(metric, gap, '+')})"


def against_best(metric: MetricInfo, place: int, ranking: Ranking) -> tuple[str, str]:
    """A word for the ranking at this place, from 0, and its difference from the best."""
    if place == 0:
        return "best", ""
    return "tied" if ranking.tied else "worse", difference(metric, ranking.difference)
