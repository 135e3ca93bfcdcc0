"""A paragraph for a paper. Each sentence comes from what the run stored, in a paper's words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from automl_core.core.outcome import Subgroup
from automl_core.core.records import PERIOD, Estimate, Value
from automl_core.core.trials import Choice
from automl_core.report import cohorts, wording
from automl_core.report import terminal as t
from automl_core.report.findings import Findings
from automl_core.report.names import in_words, missing_values
from automl_core.report.wording import listed
from automl_core.search.planning.outer import Outer
from automl_core.tasks.threshold import Threshold

_SOFTWARE = {
    "automl-core": "automl-core",
    "python": "Python",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "scikit-learn": "scikit-learn",
    "optuna": "Optuna",
}
_CALIBRATION = (
    "calibration_slope",
    "calibration_intercept",
    "horizon_auc",
    "horizon_calibration_slope",
    "horizon_observed_expected",
)


def methods(findings: Findings) -> str:
    parts = (
        _data,
        _preparation,
        _search,
        _choice,
        _validation,
        _models,
        _results,
        _evaluations,
        _software,
    )
    return " ".join(sentence for part in parts for sentence in part(findings))


def _data(findings: Findings) -> Iterator[str]:
    setup, recipe = findings.setup, findings.recipe
    classes = [f"{label}: {rows:,}" for label, rows in setup.classes.items()]
    target = f"{setup.target} ({', '.join(classes)})" if classes else setup.target
    if len(classes) > 6:
        target = f"{setup.target} ({len(classes)} classes)"
    features = t.count(setup.features, "candidate feature")
    if horizon := setup.settings.horizon:
        event = next(iter(recipe.named("event")), "the event")
        target = f"the risk of {event} by {setup.target} = {horizon:g}"
    yield f"We predicted {target} from {features} in {setup.rows:,} rows."
    if horizon:
        yield from _censoring(findings)
    if findings.warned("missing_target"):
        yield "Rows with no outcome were left out."
    if dropped := recipe.named("dropped", "identifier"):
        yield f"We left out the {_columns(dropped)}."


def _censoring(findings: Findings) -> Iterator[str]:
    if held_out := findings.predictions:
        events, rows = held_out.task.events(held_out.actual), len(held_out.actual)
        yield f"Of the {rows:,} rows that were held out, {events:,} had the event."
    yield (
        "Follow-up was right-censored. Cox models used Breslow's method for ties and for the "
        "baseline hazard, and the baseline with no features was the Kaplan-Meier curve. The Brier "
        "score, integrated up to the horizon, and the measures at the horizon were weighted by "
        "the inverse probability of censoring. Harrell's concordance compares rows within a fold."
    )


def _preparation(findings: Findings) -> Iterator[str]:
    if text := findings.recipe.named("text"):
        yield f"Each term in the {_columns(text)} was a feature."
    if words := findings.setup.settings.stop_words:
        yield f"A list of {t.count(len(words), 'stop word')} was applied."
    treatments = defaultdict(list)
    for model in _families(findings):
        treatments[missing_values(model)].append(in_words(model))
    if treatments:
        usual, *others = sorted(treatments, key=lambda own: -len(treatments[own]))
        rest = "".join(f"; in {listed(treatments[own])}, they were {own}" for own in others)
        yield f"For imputation, any missing values were {usual}{rest}."


def _search(findings: Findings) -> Iterator[str]:
    settings, families = findings.setup.settings, _families(findings)
    yield f"The candidate models were {_in_words([*families, 'baseline'])}."
    selecting = [trial.candidate for trial in findings.trials if trial.candidate.scorer]
    if selecting:
        yield (
            f"The search also tried subsets of the features, chosen by "
            f"{_in_words((own.strategy for own in selecting), 'or')} on "
            f"{_in_words((own.scorer for own in selecting), 'or')}."
        )
    if selecting and settings.keep:
        yield f"Every subset of features included {listed(settings.keep)}."
    if settings.max_features:
        yield f"A model could use at most {t.count(settings.max_features, 'feature')}."
    for plugin, values in settings.params.items():
        yield f"For {in_words(plugin)} we fixed {_parameters(values)}."
    if families:
        sampled = any(trial.origin == "sampler" for trial in findings.trials)
        origins = ": each model's starting values, then those of Optuna's tree-structured Parzen "
        origins += "estimator"
        yield f"Each search made {t.count(settings.trials or 0, 'proposal')}{origins * sampled}."


def _choice(findings: Findings) -> Iterator[str]:
    setup, settings, inner = findings.setup, findings.setup.settings, findings.setup.settings.inner
    scarce = _grouped(findings) or min([setup.rows, *setup.classes.values()]) < 2 * (inner or 0)
    sample = ""
    if settings.search_rows and settings.search_rows < setup.rows:
        sample = f", on a sample of about {settings.search_rows:,} rows where there were more"
    yield (
        f"Candidates were scored by {findings.selection} in inner cross-validation with "
        f"{'up to ' * scarce}{inner} {_stratified(findings)}folds{sample}."
    )
    rule = "The best candidate was"
    if settings.select == "simplest":
        rule = "The simplest candidate within one standard error of the best was"
    elif settings.blend is None:
        rule = (
            "A weighted average of candidates (a blend) was built by greedy selection on their "
            "inner held-out predictions, and"
        )
    elif settings.blend > 1:
        rule = (
            f"The best candidates of up to {settings.blend} model families were averaged, as many "
            "as gave the best inner score, and"
        )
    yield f"{rule} refitted to all of the search's rows."
    if findings.calibrated:
        yield "Its probabilities were recalibrated on the inner held-out predictions."
    if findings.choice.threshold is not None:
        yield f"The cut-off was {threshold_rule(findings)}."


def threshold_rule(findings: Findings) -> str:
    """How the cut-off came about, to follow "The cut-off was"."""
    if (text := findings.setup.settings.threshold) is None:
        return f"chosen on the inner folds for the best {findings.selection}"
    rule = Threshold.parse(text)
    return {
        "probability": f"fixed beforehand at {rule.value:g}",
        "cost": f"set by counting a miss as {rule.value:g} times as costly as a false alarm",
    }.get(rule.kind, f"chosen on the inner folds for a {rule.kind} of {t.percent(rule.value)}")


def _validation(findings: Findings) -> Iterator[str]:
    outer, grouped = Outer.parse(findings.setup.settings.outer), _grouped(findings)
    repeats = f"{outer.repeats} repeats of " if outer.repeats > 1 else ""
    scheme = {
        None: f"by nested cross-validation, with {repeats}{_stratified(findings)}{outer.size}-fold "
        "cross-validation outside",
        "loo": f"by nested cross-validation, leaving out one {'group' if grouped else 'row'} at "
        "a time",
        "holdout": f"on a {_stratified(findings)}random holdout of {t.percent(outer.size or 0)} of "
        f"the {'groups' if grouped else 'rows'}",
        "none": None,
    }.get(outer.name, f"by nested cross-validation, with the outer splits of {outer}")
    if order := _order(findings):
        scheme = {
            None: f"forward in time, by {order}: the later rows were cut into "
            f"{len(_periods(findings))} periods, and each was predicted by a search on the rows "
            "before it",
            "holdout": f"on the latest {t.percent(outer.size or 0)} of the rows by {order}",
        }.get(outer.name, scheme)
    if scheme:
        yield f"Performance was estimated {scheme}."
        yield "Every step that learns from the data used the training rows of each split alone."
    else:
        yield "No outer cross-validation was run, so there is no nested estimate."
    if order:
        yield "Inner folds also ran forward in time."
    if grouped:
        name = next(iter(findings.recipe.named("group")), "group")
        yield f"Rows with the same {name} stayed on one side of every split."


def _models(findings: Findings) -> Iterator[str]:
    yield f"The final model, from one search on all rows, was {_model(findings.choice)}."
    simple, outcome = findings.summary.simple, findings.outcome.simple
    if simple is None or simple.trials == findings.choice.trials:
        return
    yield (
        "We also kept a simple model: the additive model with the fewest features within one "
        f"standard error of the best such model. It was {_model(simple)}."
    )
    if outcome:
        metric = findings.metric
        yield (
            f"On the same held-out rows, the simple model had "
            f"{wording.estimated(metric, outcome.estimates[metric.name])}, a paired difference of "
            f"{wording.difference(metric, outcome.difference)} from the final model."
        )


def _model(choice: Choice) -> str:
    best, *others = (winner.candidate for winner in choice.trials)
    if best.strategy is None and not others:
        return in_words(best.model)
    features = t.count(len(choice.features), "feature")
    if not others:
        settings = f" ({_parameters(best.params)})" if best.params else ""
        return f"{in_words(best.model)}{settings} on {features}"
    parts = [f"{in_words(name)} ({share:.0%})" for name, share in wording.shares(choice).items()]
    return f"a blend of {len(choice.trials)} fits of {listed(parts)}, on {features} in all"


def _results(findings: Findings) -> Iterator[str]:
    setup, outcome, metric = findings.setup, findings.outcome, findings.metric
    if (estimate := findings.run.estimate) and (predictions := findings.predictions):
        yield (
            f"The estimated {metric} of the final model was {t.score(metric, estimate.value)} "
            f"({t.percent(setup.settings.confidence)} interval {t.span(metric, estimate)}), "
            f"against {t.score(metric, outcome.baseline.get(metric.name))} using no features."
        )
        method = metric.method or "the one that its plugin supplies"
        if not predictions.sampling.independent:
            method += ", widened for the dependence between folds by a rule set by simulation"
        if predictions.sampling.groups is not None:
            method += ", allowing for the groups"
        if predictions.sampling.ordered and not predictions.sampling.independent:
            method += ", and then for the variation between periods"
        yield f"The interval is {method}."
        others = [name for name in (*outcome.verdicts, *_CALIBRATION) if name != metric.name]
        if figures := _figures(findings, outcome.estimates, others):
            yield f"It had {figures}."
        if "auc" in outcome.estimates and 1 < predictions.folds.max() + 1 < len(predictions.actual):
            yield "The AUC compares rows within each outer fold."
        if figures := _figures(findings, outcome.estimates, ("sensitivity", "specificity")):
            at = wording.cut_off(setup, findings.choice)
            yield f"With {findings.positive} as the positive class, at {at}, it had {figures}."
    if findings.p_value is not None:
        count = len(findings.shuffled)
        yield (
            f"Repeating the whole procedure on {t.count(count, 'permutation')} of the outcome gave "
            f"p = {findings.p_value:.3g}; the least possible was {1 / (count + 1):.3g}."
        )
    if by := [column for column in cohorts.by_column(outcome) if column != PERIOD]:
        yield f"The held-out predictions were also scored for each level of {listed(by)}."


def _evaluations(findings: Findings) -> Iterator[str]:
    for own in findings.summary.evaluations:
        found = own.outcome
        names = dict.fromkeys([found.metric, *found.verdicts, *_CALIBRATION])
        if figures := _figures(findings, found.estimates, names):
            seen = ", which included training rows" * cohorts.is_training(own)
            yield (
                f"Applied unchanged to a cohort of {cohorts.cohort_size(own)}{seen}, the "
                f"{'simple' if own.simple else 'final'} model had {figures}."
            )


def _software(findings: Findings) -> Iterator[str]:
    versions, settings = findings.setup.versions, findings.setup.settings
    used = [f"{name} {versions[key]}" for key, name in _SOFTWARE.items() if key in versions]
    origins = {versions[n] for n in (*settings.models, *settings.scorers, *settings.strategies)}
    plugins = [f"plugins from {origin}" for origin in sorted(origins - set(used))]
    yield f"We used {listed([*used, *plugins])}, with random seed {settings.seed}."


def _figures(findings: Findings, estimates: Mapping[str, Estimate], names: Iterable[str]) -> str:
    metrics = findings.setup.metrics
    found = [wording.estimated(metrics[n], estimates[n]) for n in names if n in estimates]
    return listed(found) if found else ""


def _families(findings: Findings) -> list[str]:
    """The models that were tried, but for the baseline."""
    return list(dict.fromkeys(t.candidate.model for t in findings.trials if t.candidate.strategy))


def _grouped(findings: Findings) -> bool:
    held_out = findings.predictions
    return bool(
        findings.recipe.named("group") or (held_out and held_out.sampling.groups is not None)
    )


def _periods(findings: Findings) -> list[Subgroup]:
    return cohorts.by_column(findings.outcome).get(PERIOD, [])


def _order(findings: Findings) -> str | None:
    """What the folds ran forward by, if they did."""
    return next(iter(findings.recipe.named("order")), "time" if _periods(findings) else None)


def _stratified(findings: Findings) -> str:
    if _order(findings):
        return ""
    held_out = findings.predictions
    by_event = held_out and held_out.task.strata(held_out.actual) is not None
    return "stratified " if findings.setup.classes or by_event else ""


def _parameters(values: Mapping[str, Value]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} = {f'{value:.3g}' if isinstance(value, float) else value}"
        for name, value in values.items()
    )


def _in_words(names: Iterable[str | None], word: str = "and") -> str:
    return listed([in_words(name) for name in dict.fromkeys(names) if name], word)


def _columns(names: Sequence[str]) -> str:
    if len(names) > 10:
        return f"{len(names):,} columns {t.some(names, 60)}"
    return f"column{'s' * (len(names) > 1)} {listed(names)}"
