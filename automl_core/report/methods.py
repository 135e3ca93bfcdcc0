"""A methods paragraph for a paper. What the run did not store, it does not state."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from automl_core.account.failures import site_metric
from automl_core.account.numbers import count, joined, percent, setting, some
from automl_core.account.telling import horizon_of
from automl_core.core.records import PERIOD, Params
from automl_core.core.trials import NO_PREPROCESSING
from automl_core.report.findings import Findings
from automl_core.report.wording import transformers
from automl_core.search.outer import Outer

_SOFTWARE = ("automl-core", "Python", "NumPy", "SciPy", "scikit-learn", "Optuna")


def methods(findings: Findings) -> list[str]:
    """A paragraph each on the data, the search, and the validation."""
    topics = (
        (_data, _missing, _coding),
        (_prespecified, _output) if findings.prespecified else (_search, _choice, _output),
        (_validation, _scoring, _software),
    )
    return [" ".join(text for part in parts for text in part(findings)) for parts in topics]


def predicted(findings: Findings) -> str:
    """The target or, for a time to an event, the event by the horizon."""
    setup, event = findings.setup, _column(findings, "event") or "the event"
    return f"{event} by {horizon_of(setup)}" if setup.settings.horizon else setup.target


def named(findings: Findings, plugins: Iterable[str | None], word: str = "and") -> str:
    """These plugins as a paper names them, each once."""
    return joined([findings.prose(name) for name in dict.fromkeys(plugins) if name], word)


def parameters(values: Params) -> str:
    return ", ".join(f"{name.replace('_', ' ')} = {setting(x)}" for name, x in values.items())


def _data(findings: Findings) -> Iterator[str]:
    setup, described, target = findings.setup, findings.setup.description, predicted(findings)
    if setup.settings.horizon:
        target = f"the risk of {target}"
    elif classes := [f"{label}: {rows:,}" for label, rows in setup.classes.items()]:
        target += f" ({len(classes)} classes)" if len(classes) > 6 else f" ({', '.join(classes)})"
    rows = count(setup.rows, "row")
    if described.groups:
        by = "".join(f" by {column}" for column in findings.recipe.named("group"))
        rows += f", which formed {count(described.groups, 'group')}{by}"
    yield f"We predicted {target} from {count(setup.features, 'candidate feature')} in {rows}."
    if setup.settings.horizon and described.events is not None:
        censored = setup.rows - described.events
        yield f"Of these, {described.events:,} had the event and {censored:,} were right-censored."
    codes = {problem.code for problem in findings.summary.problems}
    if "missing_target" in codes:
        yield "Rows with no outcome were left out."
    if dropped := findings.recipe.named("dropped", "identifier"):
        yield f"We left out the {_columns(dropped)}."
    ways = []
    if "weighted" in codes:
        ways.append(f"by {_column(findings, 'weight') or 'the weights given'}")
    if share := setup.settings.prevalence:
        ways.append(f"to a prevalence of {percent(share)} for {setup.settings.positive}")
    if ways:
        yield (
            f"The rows were weighted {joined(ways, 'and then')} in every fit and estimate, and the "
            "intervals allow for the weights. Counts of rows and events are unweighted."
        )


def _missing(findings: Findings) -> Iterator[str]:
    described, steps = findings.setup.description, transformers(findings.trials)
    if described.missing_cells == 0:
        yield "No feature had missing values."
    if not described.missing_cells:
        return
    cells = count(described.missing_cells, "missing value")
    yield f"The features had {cells}, in {count(described.incomplete_rows or 0, 'row')}."
    for step in steps:
        if words := findings.plugin(step).missing_cells:
            yield f"With {findings.prose(step)}, they were {words}."
    if steps and NO_PREPROCESSING not in findings.setup.settings.preprocess:
        return
    models = defaultdict(list)  # by their treatment of missing values
    for model in _families(findings):
        models[findings.plugin(model).missing_cells or "left to the model"].append(model)
    if models:
        usual, *others = sorted(models, key=lambda words: -len(models[words]))
        rest = (f"; in {named(findings, models[words])}, they were {words}" for words in others)
        yield f"{'Otherwise they' if steps else 'They'} were {usual}{''.join(rest)}."


def _coding(findings: Findings) -> Iterator[str]:
    recipe, settings, families = findings.recipe, findings.setup.settings, _families(findings)
    if text := recipe.named("text"):
        yield f"Each term in the {_columns(text)} was a feature."
    if settings.stop_words:
        yield f"A list of {count(len(settings.stop_words), 'stop word')} was applied."
    if settings.spline:
        yield (
            f"In the linear models, {joined(settings.spline)} had a restricted cubic spline, with "
            "three to five knots at quantiles of the training rows."
        )
    codings = {
        "numbers were scaled to mean 0 and variance 1": recipe.named("numeric", "date"),
        "each level of a category became an indicator": recipe.named("categorical"),
        "terms were weighted by TF-IDF": text,
    }
    steps = [step for step, columns in codings.items() if columns]
    scaled = [model for model in families if findings.plugin(model).standardised]
    if findings.prespecified:
        yield "Numbers kept their own units, and each category's commonest level was its reference."
    elif scaled and steps:
        models = "every model" if scaled == families else named(findings, scaled)
        yield f"For {models}, {joined(steps)}."
    elif families and findings.setup.description.plugins:
        yield "The features were not standardised."


def _prespecified(findings: Findings) -> Iterator[str]:
    equation = findings.choice.equation
    assert equation
    assert equation.inference
    yield f"The model was {named(findings, _families(findings))} on every candidate feature."
    yield "It was prespecified, with no penalty, selection or tuning."
    yield f"Its coefficients have Wald intervals, with {equation.inference.errors} standard errors."
    if equation.inference.separated:
        yield "The features separated the outcomes, so we applied Firth's correction."


def _search(findings: Findings) -> Iterator[str]:
    settings, families = findings.setup.settings, _families(findings)
    baselines = [each.candidate.model for each in findings.history if not each.candidate.strategy]
    yield f"The candidate models were {named(findings, [*families, *baselines])}."
    if selecting := [trial.candidate for trial in findings.trials if trial.candidate.scorer]:
        ways = named(findings, (each.strategy for each in selecting), "or")
        scorers = named(findings, (each.scorer for each in selecting), "or")
        yield f"The search also tried subsets of the features, chosen by {ways} on {scorers}."
    if settings.keep:
        kept = joined(settings.keep)
        if findings.setup.description.plugins:  # else the run did not store how they treat them
            kept += ", which the built-in linear models did not penalise"
        yield f"Every model but the baseline was given {kept}."
    if settings.max_features:
        yield f"A model could use at most {count(settings.max_features, 'feature')}."
    for plugin, values in settings.params.items():
        yield f"For {findings.prose(plugin)} we fixed {parameters(values)}."
    if steps := transformers(findings.trials):
        yield (
            f"Preprocessing by {named(findings, steps, 'or')} was fitted to the training rows of "
            "every fold, before the model."
        )
    if families:
        study = "was one Optuna study of" if settings.sampler else "made"
        proposals = count(settings.trials or 0, "proposal")
        if any(trial.origin == "sampler" for trial in findings.trials):
            sampler = findings.prose(settings.sampler) if settings.sampler else "Optuna"
            proposals += f": each model's starting values, then others from {sampler}"
        yield f"Each search {study} {proposals}."
    if findings.curve("path"):
        yield "In a trial, a model's penalty or size was chosen along a path on the inner folds."


def _choice(findings: Findings) -> Iterator[str]:
    setup, settings, inner = findings.setup, findings.setup.settings, findings.setup.settings.inner
    folds = f"{inner} {_stratified(findings)}folds"
    if _grouped(findings) or min([setup.rows, *setup.classes.values()]) < 2 * (inner or 0):
        folds = f"up to {folds}"
    if settings.search_rows and settings.search_rows < setup.rows:
        folds += f", on a sample of about {settings.search_rows:,} rows where there were more"
    yield f"Candidates were scored by {findings.selection} in inner cross-validation with {folds}."
    if settings.select == "simplest":
        rule = "The simplest candidate within one standard error of the best was"
    elif all(len(choice.trials) == 1 for choice in findings.run.choices()):
        rule = "The best candidate was"
    elif settings.blend is None:
        rule = (
            "Greedy selection on the inner held-out predictions chose one candidate or a weighted "
            "average of several (a blend), which was"
        )
    else:
        rule = (
            f"The best candidates of up to {settings.blend} model families were averaged, as many "
            "as gave the best inner score, and"
        )
    yield f"{rule} refitted to all of the search's rows."
    yield "One such search on all rows gave the final model."
    if findings.summary.simple and not findings.summary.simple_is_final:
        yield (
            "We also kept a simple model: the additive model with the fewest features within one "
            "standard error of the best such model."
        )


def _output(findings: Findings) -> Iterator[str]:
    setup, cut_off = findings.setup, findings.account.cut_off
    if setup.classes:
        yield "No class was resampled to balance it. The model gives the classes' probabilities."
    elif setup.settings.horizon:
        yield "The model gives risks."
    else:
        yield f"The model gives a value of {setup.target}."
        return
    if names := findings.recalibrated():
        yield f"Those of the {joined(names)} were recalibrated on the inner held-out predictions."
    elif names is not None:
        yield "They were not recalibrated afterwards."
    if cut_off and cut_off.reason:
        where = ", on the inner folds" if cut_off.by_each_fold else ""
        yield f"The cut-off was {cut_off.reason}{where}."
    elif setup.classes and findings.selection.question != "answers":
        yield "Its answer is the likeliest class."


def _validation(findings: Findings) -> Iterator[str]:
    outer = Outer.parse(findings.setup.settings.outer)
    if outer.name == "none":
        yield "No outer cross-validation was run, so there is no nested estimate."
    else:
        yield f"Performance was estimated {_scheme(outer, findings)}."
        yield "Every step that learns from the data used the training rows of each split alone."
    if _order(findings) and not findings.prespecified:
        yield "Inner folds also ran forward in time."
    if _grouped(findings):
        name = _column(findings, "group") or "group"
        yield f"Rows with the same {name} stayed on one side of every split."


def _scheme(outer: Outer, findings: Findings) -> str:
    """How rows were held out. A prespecified model has no inner loop, so nothing is nested."""
    order, unit = _order(findings), "group" if _grouped(findings) else "row"
    nested, outside = ("", "") if findings.prespecified else ("nested ", "outer ")
    if outer.name == "holdout":
        share = percent(outer.size or 0)
        if order:
            return f"on the latest {share} of the rows by {order}"
        return f"on a {_stratified(findings)}random holdout of {share} of the {unit}s"
    if outer.name == "loo":
        return f"by {nested}cross-validation, leaving out one {unit} at a time"
    if outer.name:
        return f"by {nested}cross-validation, with the {outside}splits of {outer}"
    if order:
        periods = len(findings.outcome.by_column.get(PERIOD, ()))
        return (
            f"forward in time, by {order}: the later rows were cut into {periods} periods, and "
            "each was predicted from the rows before it"
        )
    repeats = f"{outer.repeats} repeats of " if outer.repeats > 1 else ""
    folds = f"{outer.size} {_stratified(findings)}{outside}folds"
    return f"by {nested}cross-validation, with {repeats}{folds}"


def _scoring(findings: Findings) -> Iterator[str]:
    metric, held_out = findings.metric, findings.predictions
    if held_out and held_out.times:
        yield "The baseline with no features was the Kaplan-Meier curve."
        yield "Measures of risk were weighted by the inverse probability of censoring."
    if held_out and findings.run.estimate:
        sampling, method = held_out.sampling, metric.method or "the one that its plugin supplies"
        if not sampling.independent:
            method += ", widened for the dependence between folds by a rule set by simulation"
        if sampling.groups is not None:
            method += ", allowing for the groups"
        if sampling.ordered and not sampling.independent:
            method += ", and then for the variation between periods"
        yield f"The main measure was {metric}. Its interval is {method}."
        ranking = site_metric(findings.outcome, findings.setup.metrics)
        if ranking.question == "ranking" and 1 < held_out.folds.max() + 1 < len(held_out.actual):
            yield f"The {ranking} compares rows within each outer fold."
    if by := [column for column in findings.outcome.by_column if column != PERIOD]:
        yield f"The held-out predictions were also scored for each level of {joined(by)}."
    if cohorts := findings.summary.evaluations:
        tests = count(len(cohorts), "evaluation")
        yield f"In {tests} on other rows, the stored model was applied unchanged, with no updating."


def _software(findings: Findings) -> Iterator[str]:
    versions, settings = findings.setup.versions, findings.setup.settings
    used = [f"{name} {versions[name.lower()]}" for name in _SOFTWARE if name.lower() in versions]
    origins = {versions[n] for n in (*settings.models, *settings.scorers, *settings.strategies)}
    plugins = [f"plugins from {origin}" for origin in sorted(origins - set(used))]
    yield f"We used {joined([*used, *plugins])}, with random seed {settings.seed}."


def _families(findings: Findings) -> list[str]:
    """The models that were tried, but for the baseline."""
    return list(dict.fromkeys(t.candidate.model for t in findings.trials if t.candidate.strategy))


def _column(findings: Findings, kind: str) -> str | None:
    return next(iter(findings.recipe.named(kind)), None)


def _grouped(findings: Findings) -> bool:
    held_out = findings.predictions
    return bool(_column(findings, "group") or (held_out and held_out.sampling.groups is not None))


def _order(findings: Findings) -> str | None:
    """What the folds ran forward by, if they did."""
    return _column(findings, "order") or ("time" if PERIOD in findings.outcome.by_column else None)


def _stratified(findings: Findings) -> str:
    held_out = findings.predictions
    by_event = held_out and held_out.task.strata(held_out.actual) is not None
    return "stratified " if (findings.setup.classes or by_event) and not _order(findings) else ""


def _columns(names: Sequence[str]) -> str:
    if len(names) > 10:
        return f"{len(names):,} columns {some(names, 60)}"
    return f"columns {joined(names)}" if len(names) > 1 else f"column {names[0]}"
