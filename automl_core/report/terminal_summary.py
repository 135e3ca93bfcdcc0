"""A run on one screen: verdict, estimate, model, features, warnings, next command."""

from collections.abc import Iterator

from click import style

from automl_core.account.account import Account
from automl_core.account.numbers import count, percent, score, some, span, with_span
from automl_core.account.telling import account_of, subject_of
from automl_core.core.outcome import MetricInfo, Outcome
from automl_core.core.problems import PYTHON, Terms
from automl_core.core.records import PERIOD
from automl_core.core.trials import Choice
from automl_core.report import cohorts, wording
from automl_core.report import terminal as t
from automl_core.store.summary import Summary


def render_summary(summary: Summary, terms: Terms = PYTHON, full: bool = False) -> str:
    """The text of a run's summary. `full` cuts nothing."""
    run, outcome, choice = summary.run, summary.outcome, summary.choice
    name = f"Run {run.id} ({run.name})" if run.name else f"Run {run.id}"
    heading = t.paragraph(f"{name}: {subject_of(run.setup)}")
    if outcome is None or choice is None:
        stored = f"{run.finished_searches} of {run.setup.planned_searches} searches stored"
        start = f"No estimate yet: this run is {run.status}, with {stored}."
        ending = cohorts.render_problems(summary.problems, terms)
        if run.status == "unfinished":
            ending += cohorts.render_next([f"resume {run.id}"], terms)
        return t.parts(f"{start}\n{heading}", "\n".join(ending))

    account, metric = account_of(summary), run.setup.metrics[outcome.metric]
    entries = [*_uses(account), *_model(summary, choice, full)]
    periods = [cohorts.value_in(p.estimates, metric) for p in outcome.by_column.get(PERIOD, ())]
    if len(periods) > 1 and not any(failure.code == "decay" for failure in account.failures):
        entries.append(("Periods", f"{metric} {', '.join(periods)}, from the earliest"))
    if any(not evaluation.with_search for evaluation in summary.evaluations):
        entries.append(("Tested", cohorts.tests(summary.evaluations)))
    entries.append(("Tried", _effort(summary, choice, full, terms)))
    ending = cohorts.render_problems([*account.settled, *account.notes], terms)
    ending += cohorts.render_next([f"predict {run.id} NEW_ROWS.csv"], terms)
    if wording.is_prespecified(choice):
        ending += cohorts.render_next([f"report {run.id}"], terms)
    return t.parts(
        f"{cohorts.render_conclusion(account)}\n{heading}",
        _side_by_side(wording.score_lines(summary, account), metric, account.confidence),
        "\n".join(t.labelled(label, text) for label, text in entries),
        *cohorts.render_subgroups(outcome, run.setup.metrics, full),
        *(_details(summary, outcome, metric) if full else ()),
        "\n".join(ending),
    )


def _side_by_side(scores: list[wording.ScoreLine], metric: MetricInfo, confidence: float) -> str:
    """The estimate, then the two scores that are not one. Only estimates have an interval."""
    if not scores:
        return ""
    rows = [
        (s.name, score(metric, s.value), span(metric, s.estimate) if s.estimate else "", s.meaning)
        for s in scores
    ]
    # A long name reaches back over the first column, so that the table keeps its width.
    end = max(len(row[0]) for row in rows) + 2 + max(len(row[1]) for row in rows)
    header = t.printable(str(metric)).rjust(end)
    if any(s.estimate for s in scores):
        header += f"  {percent(confidence)} interval"
    _, *lines = t.aligned([("", "", "", ""), *rows])
    styled = (
        style(line, bold=bool(s.estimate) or None, dim=s.optimistic or None)
        for s, line in zip(scores, lines, strict=True)
    )
    return "\n".join([header, *styled])


def _uses(account: Account) -> Iterator[tuple[str, str]]:
    """The figure behind each verdict other than the headline's, and the cut-off."""
    for found in (use.score for use in account.uses if account.headline):
        if found and found != account.headline:
            text = f"{found}, against {score(found.metric, found.baseline)} for the baseline"
            yield found.metric.question.title() or "Also", text
    if account.cut_off:
        yield "Cut-off", str(account.cut_off)


def _model(summary: Summary, choice: Choice, full: bool) -> Iterator[tuple[str, str]]:
    members = wording.members(choice)
    if wording.is_prespecified(choice):
        yield "Model", f"{members[0]}, prespecified: its coefficients have intervals"
        yield "Features", _features(choice, full)
        return
    if len(members) == 1:
        yield "Model", members[0]
    elif full:
        yield "Model", "a blend of"
        yield from (("", member) for member in members)
    else:
        yield "Model", _blend(choice)
    if summary.shows_simple_features and not full:
        yield "Features", f"{len(choice.features):,} of {summary.run.setup.features:,}"
    else:
        yield "Features", _features(choice, full)
    simple = wording.simple_model(summary, brief=not full)
    if summary.simple and not summary.simple_is_final and (full or summary.shows_simple_features):
        simple += f". It uses {_features(summary.simple, full)}"
    yield "Simple", simple


def _blend(choice: Choice) -> str:
    shares, steps = wording.shares(choice), wording.transformers(choice.trials)
    models = some([f"{name} {share:.0%}" for name, share in shares.items()], 50)
    if len(shares) == 1:
        models = f"{len(choice.trials)} fits of {next(iter(shares))}"
    return f"a blend of {models}, with {', '.join(steps)}" if steps else f"a blend of {models}"


def _features(choice: Choice, full: bool) -> str:
    names = list(dict.fromkeys([*choice.strongest, *choice.features]))
    return (", ".join(names) if full else some(names, 52)) or "none"


def _effort(summary: Summary, choice: Choice, full: bool, terms: Terms) -> str:
    setup = summary.run.setup
    text = f"{count(summary.trials, 'trial')} in {count(setup.planned_searches, 'search', 'es')}"
    if wording.is_prespecified(choice):
        text = "this model alone"
    if not full and (more := terms.typed(f"show {summary.run.id}", full=True)):
        return f"{text}; more in `{more}`"
    return f"{text} ({terms.option('outer', setup.settings.outer)})"


def _details(summary: Summary, outcome: Outcome, metric: MetricInfo) -> Iterator[str]:
    """What only the full summary has: the families, every measure and the confusion matrix."""
    setup = summary.run.setup
    if len(outcome.leaderboard) > 1:
        rows: list[list[str]] = []
        for each, word in zip(outcome.leaderboard, wording.standings(outcome, metric), strict=True):
            gap = f"{word} {with_span(metric, each.difference, '+')}" if rows else word
            rows.append([each.model, f"{each.trials:,}", with_span(metric, each.estimate), gap])
        yield t.table(["Each family alone", "trials", str(metric), "difference"], rows, wrap=False)
    level, positive = setup.settings.confidence, setup.settings.positive
    yield cohorts.render_measures("Nested estimate", outcome, setup.metrics, level, {}, positive)
    for test in (each.outcome for each in summary.evaluations if each.with_search):
        yield cohorts.render_measures("Test file", test, setup.metrics, level, {}, positive)
    if outcome.confusion:
        lines = zip(setup.classes, outcome.confusion, strict=True)
        cells = ([label, *(f"{rows:,.1f}" for rows in line)] for label, line in lines)
        matrix = t.table(["actual \\ predicted", *setup.classes], cells)
        yield f"Held-out rows, averaged over repeats\n{matrix}"
