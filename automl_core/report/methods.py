"""A methods paragraph for a paper. Each sentence comes from what the run stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from automl_core.account.failures import site_metric
from automl_core.account.numbers import listed
from automl_core.account.telling import horizon_of
from automl_core.core.outcome import Subgroup
from automl_core.core.records import PERIOD, Document, Value
from automl_core.core.trials import NO_PREPROCESSING
from automl_core.report import terminal as t
from automl_core.report.findings import Findings
from automl_core.search.outer import Outer

_SOFTWARE = {
    "automl-core": "automl-core",
    "python": "Python",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "scikit-learn": "scikit-learn",
    "optuna": "Optuna",
}


def methods(findings: Findings) -> list[str]:
    """A paragraph each on the data, the search, and the validation."""
    topics = (
        (_data, _weights, _missing, _coding),
        (_prespecified, _output) if findings.prespecified else (_search, _choice, _output),
        (_validation, _scoring, _software),
    )
    return [" ".join(text for part in parts for text in part(findings)) for parts in topics]


def predicted(findings: Findings) -> str:
    """The target or, for a time to an event, the event by the horizon."""
    setup, event = findings.setup, next(iter(findings.recipe.named("event")), "the event")
    return f"{event} by {horizon_of(setup)}" if setup.settings.horizon else setup.target


def _data(findings: Findings) -> Iterator[str]:
    setup, recipe, described = findings.setup, findings.recipe, findings.setup.description
    classes = [f"{label}: {rows:,}" for label, rows in setup.classes.items()]
    target = f"{setup.target} ({', '.join(classes)})" if classes else setup.target
    if len(classes) > 6:
        target = f"{setup.target} ({len(classes)} classes)"
    if setup.settings.horizon:
        target = f"the risk of {predicted(findings)}"
    rows = t.count(setup.rows, "row")
    if described.groups:
        by = "".join(f" by {column}" for column in recipe.named("group"))
        rows += f", which formed {t.count(described.groups, 'group')}{by}"
    yield f"We predicted {target} from {t.count(setup.features, 'candidate feature')} in {rows}."
    if setup.settings.horizon and described.events is not None:
        censored = setup.rows - described.events
        yield f"Of these, {described.events:,} had the event and {censored:,} were right-censored."
    if findings.warned("missing_target"):
        yield "Rows with no outcome were left out."
    if dropped := recipe.named("dropped", "identifier"):
        yield f"We left out the {_columns(dropped)}."


def _weights(findings: Findings) -> Iterator[str]:
    share, column = findings.setup.settings.prevalence, findings.recipe.named("weight")
    ways = [f"by {column[0] if column else 'the weights given'}"] * findings.warned("weighted")
    ways += [f"to a prevalence of {t.percent(share)} for {findings.positive}"] if share else []
    if ways:
        yield (
            f"The rows were weighted {listed(ways, 'and then')} in every fit and estimate, and the "
            "intervals allow for the weights. Counts of rows and events are unweighted."
        )


def _missing(findings: Findings) -> Iterator[str]:
    described = findings.setup.description
    if not described.missing_cells:
        yield from ["No feature had missing values."] * (described.missing_cells == 0)
        return
    cells = t.count(described.missing_cells, "missing value")
    yield f"The features had {cells}, in {t.count(described.incomplete_rows or 0, 'row')}."
    steps = dict.fromkeys(filter(None, (each.candidate.transformer for each in findings.trials)))
    for step in steps:
        if words := findings.plugin(step).missing_cells:
            yield f"With {findings.prose(step)}, they were {words}."
    if steps and NO_PREPROCESSING not in findings.setup.settings.preprocess:
        return
    treatments = defaultdict(list)
    for model in _families(findings):
        treatments[findings.plugin(model).missing_cells or "left to the model"].append(model)
    if treatments:
        usual, *others = sorted(treatments, key=lambda words: -len(treatments[words]))
        rest = (
            f"; in {_named(findings, treatments[words])}, they were {words}" for words in others
        )
        yield f"{'Otherwise they' if steps else 'They'} were {usual}{''.join(rest)}."


def _coding(findings: Findings) -> Iterator[str]:
    recipe, families = findings.recipe, _families(findings)
    scaled = [model for model in families if findings.plugin(model).standardised]
    steps = ["numbers were scaled to mean 0 and variance 1"] * bool(recipe.named("numeric", "date"))
    steps += ["each level of a category became an indicator"] * bool(recipe.named("categorical"))
    steps += ["terms were weighted by TF-IDF"] * bool(recipe.named("text"))
    if text := recipe.named("text"):
        yield f"Each term in the {_columns(text)} was a feature."
    if words := findings.setup.settings.stop_words:
        yield f"A list of {t.count(len(words), 'stop word')} was applied."
    if splines := findings.setup.settings.spline:
        yield (
            f"In the linear models, {listed(splines)} had a restricted cubic spline, with three to "
            "five knots at quantiles of the training rows."
        )
    if findings.prespecified:
        yield "Numbers kept their own units, and each category's commonest level was its reference."
    elif scaled and steps:
        models = "every model" if scaled == families else _named(findings, scaled)
        yield f"For {models}, {listed(steps)}."
    elif families and findings.setup.description.plugins:
        yield "The features were not standardised."


def _prespecified(findings: Findings) -> Iterator[str]:
    equation, [model] = findings.choice.equation, _families(findings)
    assert equation
    assert equation.inference
    yield (
        f"The model was {findings.prose(model)} on every candidate feature. It was prespecified, "
        "with no penalty, selection or tuning."
    )
    yield f"Its coefficients have Wald intervals, with {equation.inference.errors} standard errors."
    if equation.inference.separated:
        yield "The features separated the outcomes, so we applied Firth's correction."


def _search(findings: Findings) -> Iterator[str]:
    settings, families = findings.setup.settings, _families(findings)
    baselines = [each.candidate.model for each in findings.history if not each.candidate.strategy]
    yield f"The candidate models were {_named(findings, [*families, *baselines])}."
    selecting = [trial.candidate for trial in findings.trials if trial.candidate.scorer]
    if selecting:
        yield (
            f"The search also tried subsets of the features, chosen by "
            f"{_named(findings, (each.strategy for each in selecting), 'or')} on "
            f"{_named(findings, (each.scorer for each in selecting), 'or')}."
        )
    if settings.keep:
        # The runs that describe no plugin come from releases that penalised these columns too.
        free = ", which the built-in linear models did not penalise"
        free *= bool(findings.setup.description.plugins)
        yield f"Every model but the baseline was given {listed(settings.keep)}{free}."
    if settings.max_features:
        yield f"A model could use at most {t.count(settings.max_features, 'feature')}."
    for plugin, values in settings.params.items():
        yield f"For {findings.prose(plugin)} we fixed {parameters(values)}."
    if steps := [name for trial in findings.trials if (name := trial.candidate.transformer)]:
        yield (
            f"Preprocessing by {_named(findings, steps, 'or')} was fitted to the training rows of "
            "every fold, before the model."
        )
    if families:
        proposals = t.count(settings.trials or 0, "proposal")
        study = f"was one Optuna study of {proposals}" if settings.sampler else f"made {proposals}"
        sampler = findings.prose(settings.sampler) if settings.sampler else "Optuna"
        origins = f": each model's starting values, then others from {sampler}"
        yield f"Each search {study}{origins * any(x.origin == 'sampler' for x in findings.trials)}."
    if findings.curve("path"):
        yield "In a trial, a model's penalty or size was chosen along a path on the inner folds."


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
    if settings.select == "simplest":
        rule = "The simplest candidate within one standard error of the best was"
    elif not findings.blends:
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
        yield "No class was resampled to balance it."
    if not (setup.classes or setup.settings.horizon):
        yield f"The model gives a value of {setup.target}."
        return
    output = "the classes' probabilities" if setup.classes else "risks"
    yield f"The model gives {output}."
    if names := [name.lower() for name, model in findings.documents.items() if _calibrated(model)]:
        yield f"Those of the {listed(names)} were recalibrated on the inner held-out predictions."
    else:
        yield "They were not recalibrated afterwards."
    if cut_off and cut_off.reason:
        yield f"The cut-off was {cut_off.reason}{', on the inner folds' * cut_off.by_each_fold}."
    elif setup.classes and findings.selection.question != "answers":
        yield "Its answer is the likeliest class."


def _validation(findings: Findings) -> Iterator[str]:
    outer, grouped = Outer.parse(findings.setup.settings.outer), _grouped(findings)
    repeats = f"{outer.repeats} repeats of " if outer.repeats > 1 else ""
    scheme = {
        None: f"by nested cross-validation, with {repeats}{outer.size} "
        f"{_stratified(findings)}outer folds",
        "loo": f"by nested cross-validation, leaving out one {'group' if grouped else 'row'} at "
        "a time",
        "holdout": f"on a {_stratified(findings)}random holdout of {t.percent(outer.size or 0)} of "
        f"the {'groups' if grouped else 'rows'}",
        "none": None,
    }.get(outer.name, f"by nested cross-validation, with the outer splits of {outer}")
    if order := _order(findings):
        scheme = {
            None: f"forward in time, by {order}: the later rows were cut into "
            f"{len(_periods(findings))} periods, and each was predicted from the rows "
            "before it",
            "holdout": f"on the latest {t.percent(outer.size or 0)} of the rows by {order}",
        }.get(outer.name, scheme)
    if scheme:
        if findings.prespecified:  # there is no inner loop to speak of
            scheme = scheme.replace("nested ", "").replace("outer ", "")
        yield f"Performance was estimated {scheme}."
        yield "Every step that learns from the data used the training rows of each split alone."
    else:
        yield "No outer cross-validation was run, so there is no nested estimate."
    if order and not findings.prespecified:
        yield "Inner folds also ran forward in time."
    if grouped:
        name = next(iter(findings.recipe.named("group")), "group")
        yield f"Rows with the same {name} stayed on one side of every split."


def _scoring(findings: Findings) -> Iterator[str]:
    metric, held_out = findings.metric, findings.predictions
    if held_out and held_out.times:
        yield (
            "The baseline with no features was the Kaplan-Meier curve. Measures of risk were "
            "weighted by the inverse probability of censoring."
        )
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
        yield f"The held-out predictions were also scored for each level of {listed(by)}."
    if cohorts := findings.summary.evaluations:
        yield (
            f"In {t.count(len(cohorts), 'evaluation')} on other rows, the stored model was applied "
            "unchanged, with no updating."
        )


def _software(findings: Findings) -> Iterator[str]:
    versions, settings = findings.setup.versions, findings.setup.settings
    used = [f"{name} {versions[key]}" for key, name in _SOFTWARE.items() if key in versions]
    origins = {versions[n] for n in (*settings.models, *settings.scorers, *settings.strategies)}
    plugins = [f"plugins from {origin}" for origin in sorted(origins - set(used))]
    yield f"We used {listed([*used, *plugins])}, with random seed {settings.seed}."


def _calibrated(model: Document) -> bool:
    """A survival model holds its slope and offset directly."""
    return bool(model.get("calibration")) or (model.get("slope", 1), model.get("offset", 0)) != (
        1,
        0,
    )


def _families(findings: Findings) -> list[str]:
    """The models that were tried, but for the baseline."""
    return list(dict.fromkeys(t.candidate.model for t in findings.trials if t.candidate.strategy))


def _grouped(findings: Findings) -> bool:
    held_out = findings.predictions
    return bool(
        findings.recipe.named("group") or (held_out and held_out.sampling.groups is not None)
    )


def _periods(findings: Findings) -> list[Subgroup]:
    return findings.outcome.by_column.get(PERIOD, [])


def _order(findings: Findings) -> str | None:
    """What the folds ran forward by, if they did."""
    return next(iter(findings.recipe.named("order")), "time" if _periods(findings) else None)


def _stratified(findings: Findings) -> str:
    if _order(findings):
        return ""
    held_out = findings.predictions
    by_event = held_out and held_out.task.strata(held_out.actual) is not None
    return "stratified " if findings.setup.classes or by_event else ""


def parameters(values: Mapping[str, Value]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} = {f'{value:.3g}' if isinstance(value, float) else value}"
        for name, value in values.items()
    )


def _named(findings: Findings, plugins: Iterable[str | None], word: str = "and") -> str:
    return listed([findings.prose(name) for name in dict.fromkeys(plugins) if name], word)


def _columns(names: Sequence[str]) -> str:
    if len(names) > 10:
        return f"{len(names):,} columns {t.some(names, 60)}"
    return f"column{'s' * (len(names) > 1)} {listed(names)}"
