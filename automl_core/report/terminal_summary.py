"""A run on one screen: verdict, estimate, model, features, warnings, next command."""

import re
from collections.abc import Iterator, Sequence

from click import style

from automl_core.core.outcome import MetricInfo, Outcome, Ranking
from automl_core.core.problems import PYTHON, Terms
from automl_core.core.trials import Choice
from automl_core.report import cohorts, wording
from automl_core.report import terminal as t
from automl_core.stats.verdicts import evidence, question
from automl_core.store.runs import Run, Setup
from automl_core.store.summary import Summary

_LABEL = 10


def render_summary(summary: Summary, terms: Terms = PYTHON, full: bool = False) -> str:
    """`full` cuts nothing."""
    run, outcome, choice = summary.run, summary.outcome, summary.choice
    if outcome is None or choice is None:
        parts = [f"{_unfinished(run)}\n{_heading(run)}"]
        suggested = [f"resume {run.id}"] if run.status == "unfinished" else []
    else:
        verdict, favourable = cohorts.headline(summary)
        verdict = "\n".join(map(t.paragraph, re.split(r"(?<=\.) (?=It|But)", verdict)))
        colour = "green" if favourable else "yellow"
        body = [*_uses(summary, outcome, choice), *_model(summary, choice, full)]
        body += _elsewhere(summary, outcome)
        parts = [
            f"{style(verdict, fg=colour, bold=True)}\n{_heading(run)}",
            _side_by_side(summary, outcome),
            "\n".join([*body, _effort(summary, full, terms)]),
            *cohorts.render_subgroups(outcome, run.setup.metrics, full),
            *(_details(summary, outcome, choice) if full else ()),
        ]
        suggested = [f"predict {run.id} NEW_ROWS.csv"]
    ending = [
        _labelled(wording.TREATMENTS[problem.treatment], problem.told(terms))
        for problem in summary.problems
    ]
    ending += (
        t.printable(f"{'Next':{_LABEL}}{typed}") for typed in map(terms.typed, suggested) if typed
    )
    return "\n\n".join(part for part in [*parts, "\n".join(ending)] if part)


def render_leaderboard(heading: str, metric: MetricInfo, leaderboard: Sequence[Ranking]) -> str:
    counted = any(s.trials for s in leaderboard)
    rows = (
        [
            s.model,
            *[f"{s.trials:,}"] * counted,
            t.score(metric, s.estimate.value),
            t.span(metric, s.estimate),
            " ".join(wording.against_best(metric, place, s)).rstrip(),
        ]
        for place, s in enumerate(leaderboard)
    )
    return t.table(
        [heading, *["trials"] * counted, _column(metric), "interval", "difference"],
        rows,
        wrap=False,
    )


def _labelled(label: str, text: str) -> str:
    return t.paragraph(text, label.ljust(_LABEL))


def _column(metric: MetricInfo) -> str:
    """A metric's name, short enough to head a column."""
    return {"balanced_accuracy": "bal. acc.", "brier": "Brier"}.get(metric.name, str(metric))


def _heading(run: Run) -> str:
    setup = run.setup
    classes = ", ".join(f"{label}: {rows:,}" for label, rows in setup.classes.items())
    if len(classes) > 40:
        classes = t.count(len(setup.classes), "class", "es")
    horizon = f", horizon {setup.settings.horizon:g}" if setup.settings.horizon else ""
    return t.paragraph(
        f"Run {run.id}: {setup.target} ({classes or setup.task}{horizon}), "
        f"{t.count(setup.rows, 'row')}, {t.count(setup.features, 'feature')}"
    )


def _unfinished(run: Run) -> str:
    done, planned = run.finished_searches, run.setup.planned_searches
    return f"No estimate yet: this run is {run.status}, with {done} of {planned} searches stored."


def _side_by_side(summary: Summary, outcome: Outcome) -> str:
    """The estimate, then the two scores that are not one. Only estimates have an interval."""
    metric, scores = summary.run.setup.metrics[outcome.metric], wording.score_lines(summary)
    rows = (
        [
            s.name,
            t.score(metric, s.value),
            t.span(metric, s.estimate) if s.estimate else "",
            s.meaning,
        ]
        for s in scores
    )
    interval = _interval_heading(summary.run.setup) if any(s.estimate for s in scores) else ""
    header, *lines = t.table(["", _column(metric), interval, ""], rows, wrap=False).splitlines()
    styled = (
        style(line, bold=True) if s.estimate else style(line, dim=True) if s.optimistic else line
        for s, line in zip(scores, lines, strict=True)
    )
    return "\n".join([header, *styled])


def _uses(summary: Summary, outcome: Outcome, choice: Choice) -> Iterator[str]:
    """The figure behind each verdict other than the headline's, and the yes-or-no answers."""
    setup, estimates = summary.run.setup, outcome.estimates
    for name in outcome.verdicts:
        if name in estimates and question(name) in ("ranking", "risks"):
            metric, paired = setup.metrics[name], evidence(name, estimates)
            text = wording.estimated(metric, estimates[name])
            text += f", against {t.score(metric, outcome.baseline.get(name))} for the baseline"
            if paired != name:
                skill, gain = setup.metrics[paired], estimates[paired]
                text = f"{metric} {t.score(metric, estimates[name].value)}, a gain of "
                text += f"{t.score(skill, gain.value)} ({t.span(skill, gain)}) on the baseline"
            if paired != outcome.metric:
                yield _labelled(question(name).title(), text)
    if {"sensitivity", "specificity"} <= estimates.keys():
        text = (
            f"sensitivity {estimates['sensitivity'].value:.1%} for {_positive(setup)!r}, "
            f"specificity {estimates['specificity'].value:.1%} "
        )
        fixed = wording.is_fixed(setup, choice)
        at = f"at {wording.cut_off(setup, choice)}" if fixed else "at learned cut-offs"
        yield _labelled("Answers", text + at)


def _elsewhere(summary: Summary, outcome: Outcome) -> Iterator[str]:
    if periods := cohorts.period_scores(outcome, summary.run.setup.metrics[outcome.metric]):
        yield _labelled("Periods", periods)
    if any(not own.with_search for own in summary.evaluations):
        yield _labelled("Tested", cohorts.tests(summary.evaluations))


def _model(summary: Summary, choice: Choice, full: bool) -> Iterator[str]:
    setup, lines = summary.run.setup, wording.members(choice)
    if choice.threshold is not None:
        rule = f"predicts {_positive(setup)!r} from a probability of {choice.threshold:.3g}"
        asked = setup.settings.threshold or ""
        yield _labelled("Threshold", rule + f", for {asked}" * (":" in asked))
    if len(lines) > 1:
        lines = ["a blend of", *lines] if full else [f"a blend of {wording.families(choice, 50)}"]
    for place, line in enumerate(lines):
        yield _labelled("" if place else "Model", line)
    if summary.shows_simple_features and not full:
        yield _labelled("Features", f"{len(choice.features):,} of {setup.features:,}")
    else:
        yield _labelled("Features", _features(choice, full))
    yield _labelled("Simple", wording.simple_model(summary, brief=not full))
    if summary.simple and (full or summary.shows_simple_features):
        yield _labelled("", f"using {_features(summary.simple, full)}")


def _features(choice: Choice, full: bool) -> str:
    names = list(dict.fromkeys([*choice.strongest, *choice.features]))
    return (", ".join(names) if full else t.some(names, 52)) or "none"


def _effort(summary: Summary, full: bool, terms: Terms) -> str:
    setup = summary.run.setup
    text = (
        f"{t.count(summary.trials, 'trial')} in {t.count(setup.planned_searches, 'search', 'es')}"
    )
    more = not full and terms.typed(f"show {summary.run.id}", full=True)
    folds = terms.option("outer", setup.settings.outer)
    return _labelled("Tried", text + (f"; more in `{more}`" if more else f" ({folds})"))


def _positive(setup: Setup) -> str:
    return setup.settings.positive or list(setup.classes)[1]


def _details(summary: Summary, outcome: Outcome, choice: Choice) -> Iterator[str]:
    setup = summary.run.setup
    if len(outcome.leaderboard) > 1:
        metric = setup.metrics[outcome.metric]
        yield render_leaderboard("Each family alone", metric, outcome.leaderboard)
    for title, estimates, baseline in (
        ("Nested estimate", outcome.estimates, outcome.baseline),
        ("Test file", summary.test, {}),
    ):
        header = [title, "value", _interval_heading(setup), "baseline" if baseline else ""]
        rows = [
            [
                wording.measure(metric := setup.metrics[name], setup),
                t.score(metric, estimate.value),
                t.span(metric, estimate),
                t.score(metric, baseline[name]) if name in baseline else "",
            ]
            for name, estimate in estimates.items()
        ]
        yield t.table(header, rows) if rows else ""
    if "sensitivity" in outcome.estimates:
        at = wording.cut_off(setup, choice)
        yield t.paragraph(f"The positive class is {_positive(setup)!r}, predicted at {at}.")
    if outcome.confusion:
        lines = zip(setup.classes, outcome.confusion, strict=True)
        cells = ([label, *(f"{rows:,.1f}" for rows in line)] for label, line in lines)
        matrix = t.table(["actual \\ predicted", *setup.classes], cells)
        yield f"Held-out rows, averaged over repeats\n{matrix}"


def _interval_heading(setup: Setup) -> str:
    return f"{t.percent(setup.settings.confidence)} interval"
