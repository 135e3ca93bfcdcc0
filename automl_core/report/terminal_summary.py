"""A run on one screen: verdict, estimate, model, features, warnings, next command."""

from collections.abc import Iterator

from click import style

from automl_core.account.account import Account
from automl_core.account.telling import account_of, subject_of
from automl_core.core.outcome import MetricInfo, Outcome
from automl_core.core.problems import PYTHON, Terms
from automl_core.core.trials import Choice
from automl_core.report import cohorts, wording
from automl_core.report import terminal as t
from automl_core.report.cohorts import LABEL, labelled
from automl_core.store.runs import Run, Setup
from automl_core.store.summary import Summary


def render_summary(summary: Summary, terms: Terms = PYTHON, full: bool = False) -> str:
    """The text of a run's summary. `full` cuts nothing."""
    run, outcome, choice = summary.run, summary.outcome, summary.choice
    heading = t.paragraph(
        f"Run {run.id}{f' ({run.name})' if run.name else ''}: {subject_of(run.setup)}"
    )
    if outcome is None or choice is None:
        parts, problems = [f"{_unfinished(run)}\n{heading}"], summary.problems
        suggested = [f"resume {run.id}"] if run.status == "unfinished" else []
    else:
        account = account_of(summary)
        body = [*_uses(account), *_model(summary, choice, full)]
        body += _elsewhere(summary, outcome, account)
        parts = [
            f"{cohorts.render_conclusion(account)}\n{heading}",
            _side_by_side(summary, outcome, account),
            "\n".join([*body, _effort(summary, full, terms)]),
            *cohorts.render_subgroups(outcome, run.setup.metrics, full),
            *(_details(summary, outcome) if full else ()),
        ]
        problems, suggested = (*account.settled, *account.notes), [f"predict {run.id} NEW_ROWS.csv"]
        suggested += [f"report {run.id}"] * wording.is_prespecified(choice)
    ending = [labelled(problem.treatment.title(), problem.told(terms)) for problem in problems]
    ending += (
        t.printable(f"{'Next':{LABEL}}{typed}") for typed in map(terms.typed, suggested) if typed
    )
    return "\n\n".join(part for part in [*parts, "\n".join(ending)] if part)


def _leaderboard(outcome: Outcome, metric: MetricInfo) -> str:
    rows = (
        [
            family.model,
            f"{family.trials:,}",
            t.with_span(metric, family.estimate),
            f"{word} {wording.difference(metric, family.difference)}" if place else word,
        ]
        for place, (family, word) in enumerate(
            zip(outcome.leaderboard, wording.standings(outcome, metric), strict=True)
        )
    )
    return t.table(["Each family alone", "trials", str(metric), "difference"], rows, wrap=False)


def _unfinished(run: Run) -> str:
    done, planned = run.finished_searches, run.setup.planned_searches
    return f"No estimate yet: this run is {run.status}, with {done} of {planned} searches stored."


def _side_by_side(summary: Summary, outcome: Outcome, account: Account) -> str:
    """The estimate, then the two scores that are not one. Only estimates have an interval."""
    setup, scores = summary.run.setup, wording.score_lines(summary, account)
    if not scores:
        return ""
    metric, score = setup.metrics[outcome.metric], scores[0]
    rows = (
        [
            s.name,
            t.score(metric, s.value),
            t.span(metric, s.estimate) if s.estimate else "",
            s.meaning,
        ]
        for s in scores
    )
    estimated, styled = any(s.estimate for s in scores), []
    for line in t.table([""] * 4, rows).splitlines():
        score = next((s for s in scores if line.startswith(s.name)), score)
        styled.append(style(line, bold=bool(score.estimate) or None, dim=score.optimistic or None))
    # A long name reaches back over the first column, so that the table keeps its width.
    end = max(len(s.name) for s in scores) + 2 + max(len(t.score(metric, s.value)) for s in scores)
    header = f"{t.printable(str(metric)):>{end}}  {_interval_heading(setup) * estimated}"
    return "\n".join([header.rstrip(), *styled])


def _uses(account: Account) -> Iterator[str]:
    """The figure behind each verdict other than the headline's, and the cut-off."""
    for found in (use.score for use in account.uses if account.headline):
        if found and found != account.headline:
            baseline = t.score(found.metric, found.baseline)
            label = found.metric.question.title() or "Also"
            yield labelled(label, f"{found}, against {baseline} for the baseline")
    if account.cut_off:
        yield labelled("Cut-off", str(account.cut_off))


def _elsewhere(summary: Summary, outcome: Outcome, account: Account) -> Iterator[str]:
    periods = cohorts.period_scores(outcome, summary.run.setup.metrics[outcome.metric])
    if periods and not any(failure.code == "decay" for failure in account.failures):
        yield labelled("Periods", periods)
    if any(not evaluation.with_search for evaluation in summary.evaluations):
        yield labelled("Tested", cohorts.tests(summary.evaluations))


def _model(summary: Summary, choice: Choice, full: bool) -> Iterator[str]:
    setup, lines = summary.run.setup, wording.members(choice)
    if wording.is_prespecified(choice):
        yield labelled("Model", f"{lines[0]}, prespecified: its coefficients have intervals")
        yield labelled("Features", _features(choice, full))
        return
    if len(lines) > 1:
        lines = ["a blend of", *lines] if full else [f"a blend of {wording.families(choice, 50)}"]
        if not full and (steps := wording.transformers(choice)):
            lines = [f"{lines[0]}, with {', '.join(steps)}"]
    for place, line in enumerate(lines):
        yield labelled("" if place else "Model", line)
    if summary.shows_simple_features and not full:
        yield labelled("Features", f"{len(choice.features):,} of {setup.features:,}")
    else:
        yield labelled("Features", _features(choice, full))
    simple = wording.simple_model(summary, brief=not full)
    if summary.simple and not summary.simple_is_final and (full or summary.shows_simple_features):
        simple += f". It uses {_features(summary.simple, full)}"
    yield labelled("Simple", simple)


def _features(choice: Choice, full: bool) -> str:
    names = list(dict.fromkeys([*choice.strongest, *choice.features]))
    return (", ".join(names) if full else t.some(names, 52)) or "none"


def _effort(summary: Summary, full: bool, terms: Terms) -> str:
    setup = summary.run.setup
    text = (
        f"{t.count(summary.trials, 'trial')} in {t.count(setup.planned_searches, 'search', 'es')}"
    )
    if summary.choice and wording.is_prespecified(summary.choice):
        text = "this model alone"
    more = not full and terms.typed(f"show {summary.run.id}", full=True)
    folds = terms.option("outer", setup.settings.outer)
    return labelled("Tried", text + (f"; more in `{more}`" if more else f" ({folds})"))


def _details(summary: Summary, outcome: Outcome) -> Iterator[str]:
    setup = summary.run.setup
    if len(outcome.leaderboard) > 1:
        metric = setup.metrics[outcome.metric]
        yield _leaderboard(outcome, metric)
    scored = [("Nested estimate", outcome)]
    scored += (("Test file", each.outcome) for each in summary.evaluations if each.with_search)
    for title, found in scored:
        estimates, baseline = found.estimates, found.baseline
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
    if outcome.confusion:
        lines = zip(setup.classes, outcome.confusion, strict=True)
        cells = ([label, *(f"{rows:,.1f}" for rows in line)] for label, line in lines)
        matrix = t.table(["actual \\ predicted", *setup.classes], cells)
        yield f"Held-out rows, averaged over repeats\n{matrix}"


def _interval_heading(setup: Setup) -> str:
    return f"{t.percent(setup.settings.confidence)} interval"
