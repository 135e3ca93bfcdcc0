"""A paragraph for a paper, written from what a run stored."""

from collections.abc import Sequence

from automl_core.report import terminal as t
from automl_core.report.findings import Findings
from automl_core.report.wording import members
from automl_core.search.planning.outer import Outer

_SOFTWARE = {
    "automl-core": "automl-core",
    "python": "Python",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "scikit-learn": "scikit-learn",
    "optuna": "Optuna",
}


def methods(findings: Findings) -> str:
    parts = (_data, _search, _choice, _validation, _result, _software)
    return " ".join(sentence for part in parts for sentence in part(findings))


def _data(findings: Findings) -> list[str]:
    setup = findings.setup
    classes = [f"{label}: {rows:,}" for label, rows in setup.classes.items()]
    target = f"{setup.target} ({', '.join(classes)})" if classes else setup.target
    if len(classes) > 6:
        target = f"{setup.target} ({len(classes)} classes)"
    features = t.count(setup.features, "candidate feature")
    sentences = [f"We predicted {target} from {features} in {setup.rows:,} rows."]
    if text := findings.recipe.named("text"):
        sentences.append(f"Each term in the {_named(text, 'column', 'columns')} was a feature.")
    if dropped := findings.recipe.named("dropped", "identifier"):
        sentences.append(f"We left out the {_named(dropped, 'column', 'columns')}.")
    return sentences


def _search(findings: Findings) -> list[str]:
    settings = findings.setup.settings
    tried = [trial.candidate for trial in findings.history]
    baselines = {candidate.model for candidate in tried if candidate.strategy is None}
    models = [name for name in settings.models if name not in baselines]
    sentences = [f"The candidate models were {_listed([*models, 'a baseline with no features'])}."]
    if settings.scorers:
        sentences.append(
            "Feature selection was part of the search, which could use the "
            f"{_named(settings.strategies, 'strategy', 'strategies')} with the "
            f"{_named(settings.scorers, 'scorer', 'scorers')}."
        )
    if settings.keep:
        sentences.append(f"Every subset of features included {_listed(settings.keep)}.")
    if settings.stop_words:
        sentences.append(f"A list of {t.count(len(settings.stop_words), 'stop word')} was applied.")
    fixed = [f"{p}.{k} = {v}" for p, values in settings.params.items() for k, v in values.items()]
    if fixed:
        sentences.append(f"We fixed {_listed(fixed)}.")
    if models:
        sentences.append(
            f"Each search made {t.count(settings.trials or 0, 'proposal')} (each model's "
            "starting values, then Optuna's tree-structured Parzen estimator for the rest)."
        )
    return sentences


def _choice(findings: Findings) -> list[str]:
    setup, settings = findings.setup, findings.setup.settings
    metric, inner = findings.selection, settings.inner or 0
    scarce = _grouped(findings) or min([setup.rows, *setup.classes.values()]) < 2 * inner
    scoring = (
        f"Trials were scored by {metric} in inner cross-validation with "
        f"{'up to ' if scarce else ''}{inner} {'stratified ' if setup.classes else ''}folds"
    )
    if settings.search_rows and settings.search_rows < setup.rows:
        scoring += f", on a sample of about {settings.search_rows:,} rows where there were more"
    rule = "The best trial was"
    if settings.select == "simplest":
        rule = "The simplest trial within one standard error of the best was"
    elif settings.blend is None:
        rule = "A weighted blend of trials was built by greedy selection on the inner folds, and"
    elif settings.blend > 1:
        rule = (
            f"The best trials of up to {settings.blend} model families were averaged, as many as "
            "gave the best inner score, and"
        )
    sentences = [f"{scoring}.", f"{rule} refitted to all of the search's rows."]
    if findings.choice.threshold is not None:
        sentences.append("The decision threshold was chosen on the inner folds.")
    return sentences


def _validation(findings: Findings) -> list[str]:
    setup, outer = findings.setup, Outer.parse(findings.setup.settings.outer)
    stratified, grouped = "stratified " if setup.classes else "", _grouped(findings)
    repeats = f"{outer.repeats} repeats of " if outer.repeats > 1 else ""
    scheme = {
        None: f"by nested cross-validation, with {repeats}{stratified}{outer.size}-fold "
        "cross-validation outside",
        "loo": f"by nested cross-validation, leaving out one {'group' if grouped else 'row'} at "
        "a time",
        "holdout": f"on a {stratified}random holdout of {t.percent(outer.size or 0)} of the "
        f"{'groups' if grouped else 'rows'}",
        "none": None,
    }.get(outer.name, f"by nested cross-validation, with the outer splits of {outer}")
    sentences = ["No outer cross-validation was run, so there is no nested estimate."]
    if scheme:
        sentences = [
            f"Performance was estimated {scheme}.",
            "Preprocessing, feature selection and tuning used the training rows of each split "
            "alone.",
        ]
    if grouped:
        name = next(iter(findings.recipe.named("group")), "group")
        sentences.append(f"Rows with the same {name} stayed on one side of every split.")
    return sentences


def _result(findings: Findings) -> list[str]:
    metric, predictions, sentences = findings.metric, findings.predictions, []
    level = t.percent(findings.setup.settings.confidence)
    if (estimate := findings.run.estimate) and predictions:
        method = metric.method or "the one that its plugin supplies"
        if not predictions.sampling.independent:
            method += ", widened for the dependence between folds by a rule set by simulation"
        if predictions.sampling.groups is not None:
            method += ", allowing for the groups"
        sentences += [
            f"The estimated {metric} was {t.score(metric, estimate.value)} ({level} interval "
            f"{t.span(metric, estimate)}), against "
            f"{t.score(metric, findings.outcome.baseline.get(metric.name))} using no features.",
            f"The interval is {method}.",
        ]
    if findings.p_value is not None:
        shuffles = t.count(len(findings.shuffled), "permutation")
        sentences.append(
            f"Repeating the whole procedure on {shuffles} of the target gave "
            f"p = {findings.p_value:.3g}."
        )
    parts = members(findings.choice)
    model = parts[0] if len(parts) == 1 else f"a blend of {'; '.join(parts)}"
    sentences.append(f"The final model, from one search on all rows, was {model}.")
    if test := findings.summary.test.get(metric.name):
        sentences.append(
            f"On a separate test file its {metric} was {t.score(metric, test.value)} "
            f"({t.span(metric, test)})."
        )
    return sentences


def _software(findings: Findings) -> list[str]:
    versions, settings = findings.setup.versions, findings.setup.settings
    used = [f"{name} {versions[key]}" for key, name in _SOFTWARE.items() if key in versions]
    origins = {versions[n] for n in (*settings.models, *settings.scorers, *settings.strategies)}
    plugins = [f"plugins from {origin}" for origin in sorted(origins - set(used))]
    return [f"We used {_listed([*used, *plugins])}, with random seed {settings.seed}."]


def _grouped(findings: Findings) -> bool:
    held_out_groups = (
        findings.predictions is not None and findings.predictions.sampling.groups is not None
    )
    return held_out_groups or bool(findings.recipe.named("group"))


def _named(names: Sequence[str], one: str, several: str) -> str:
    return f"{one if len(names) == 1 else several} {_listed(names)}"


def _listed(names: Sequence[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last
