"""Two stored runs, paired on their held-out predictions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from automl_core.account.comparison import conclusion, obstacles, run_name
from automl_core.account.numbers import capitalised, count, number, score, some, with_span
from automl_core.core.documents import from_document, to_document
from automl_core.core.outcome import MetricInfo, Ranking
from automl_core.core.problems import AutoMLError, remedy, unknown
from automl_core.core.records import Document, Estimate
from automl_core.core.settings import Settings
from automl_core.core.trials import held_out_of
from automl_core.model.inference import LikelihoodRatio, likelihood_ratio
from automl_core.plugin.registry import Registry
from automl_core.stats.compare import compare, negated
from automl_core.stats.metrics import Metric
from automl_core.stats.scoring import Scoring
from automl_core.store.database import InMemory
from automl_core.store.runs import Run
from automl_core.store.stored import StoredRun
from automl_core.tasks import task_of

_SETTINGS = {  # in words, where their names will not do
    "scorers": "feature selection",
    "strategies": "feature selection",
    "params": "fixed parameters",
    "keep": "forced features",
    "threshold": "cut-off",
    "spline": "splines",
}


@dataclass(frozen=True)
class Comparison:
    """The later of two runs against the earlier, in one metric."""

    metric: MetricInfo
    leaderboard: tuple[Ranking, ...]  # the better score first; `model` holds the run's number
    runs: Sequence[Run]  # the earlier first
    baseline: float | None
    differs: str  # what sets the later run apart, such as "with 'marker'"
    confidence: float
    test: LikelihoodRatio | None  # of the two final models, if they are prespecified and nested

    @property
    def values(self) -> list[float]:
        """The runs' scores, the earlier first."""
        by_run = {ranking.model: ranking.estimate.value for ranking in self.leaderboard}
        return [by_run[str(run.id)] for run in self.runs]

    @property
    def difference(self) -> Estimate:
        """The later run's score less the earlier one's."""
        second = self.leaderboard[1]
        is_later = second.model == str(self.runs[1].id)
        return second.difference if is_later else negated(second.difference)

    @property
    def conclusion(self) -> str:
        return conclusion(self.metric, self.difference, self.values[0], self.baseline)

    @property
    def sentence(self) -> str:
        earlier, later = map(run_name, self.runs)
        later += f", {self.differs}," if self.differs else ""
        before, after = (score(self.metric, value) for value in self.values)
        gap = with_span(self.metric, self.difference, "+")
        if self.test:
            alone = "by itself, " if self.conclusion == "inconclusive" else ""
            return (
                f"{_tested(self.test, self.confidence)} On held-out rows, {later} has "
                f"{self.metric} {after} against {before} for {earlier}, a difference of {gap}: "
                f"{alone}{self.conclusion}."
            )
        claim = {
            "inconclusive": f"Inconclusive: these rows cannot tell whether {later} is better or "
            f"worse than {earlier}",
            "about equal": f"{later} is about equal to {earlier}",
        }.get(self.conclusion, f"{later} is {self.conclusion} than {earlier}")
        figures = f"Its {self.metric} is {after} against {before}, a difference of {gap}."
        return f"{capitalised(claim)}. {figures}"

    def document(self) -> Document:
        other = self.leaderboard[1]
        runs = [{"run": int(s.model), "estimate": asdict(s.estimate)} for s in self.leaderboard]
        gap = asdict(other.difference)
        return {"runs": runs, "difference": gap, "tied": other.tied, "conclusion": self.sentence}


def _tested(test: LikelihoodRatio, confidence: float) -> str:
    """The test decides whether features add anything, since held-out differences are weak at it."""
    claim = "improves the model" if test.p < 1 - confidence else "is not shown to improve the model"
    corrected = ", with Rao and Scott's correction" if test.robust else ""
    p = f"= {test.p:.2g}" if test.p > 1e-16 else "< 1e-16"
    return (
        f"Adding {some(test.added, 60)} {claim} (likelihood-ratio test{corrected}: chi-squared "
        f"{number(test.statistic)} on {count(test.df, 'degree')} of freedom, p {p})."
    )


def comparison_document(found: Sequence[Comparison]) -> Document:
    """What `compare --json` prints: the deciding metric's comparison, then every metric's."""
    each = {comparison.metric.name: comparison.document() for comparison in found}
    main, test = found[0], found[0].test
    tested = to_document(test) if test else None
    return {
        "metric": main.metric.name,
        **main.document(),
        "likelihood_ratio": tested,
        "metrics": each,
    }


def compare_runs(
    first: StoredRun, second: StoredRun, registry: Registry, metric: str | None = None
) -> list[Comparison]:
    """In `metric` or the first run's, then in each other metric that can rank models.

    The confidence is the first run's.
    """
    runs = [first.summary.run, second.summary.run]
    if isinstance(second.database, InMemory):  # each is run 1 of a database of its own
        runs[1] = replace(runs[1], id=2)
    _check_comparable(*runs)
    folds = {str(runs[0].id): held_out_of(first.choices())}
    folds[str(runs[1].id)] = held_out_of(second.choices())
    earlier, later = (first, second) if runs[0].id < runs[1].id else (second, first)
    differs, outcome = _what_differs(later, earlier), first.summary.outcome
    assert outcome is not None
    metric, setup = metric or outcome.metric, first.setup
    if metric not in outcome.estimates:
        raise unknown("metric for these runs named", metric, outcome.estimates)
    measure, offered = registry.find(Metric, metric), registry.of_kind(Metric)
    others = [offered[name] for name in outcome.baseline if name in offered and name != metric]
    task = task_of(setup.task, setup.classes, setup.settings)
    scoring = Scoring(task, {metric: measure}, measure, measure, setup.settings.confidence)
    found = [
        Comparison(
            each.info,
            compare(dict(folds), each, scoring),
            sorted(runs, key=lambda run: run.id),
            outcome.baseline.get(each.name),
            differs,
            scoring.confidence,
            _added_value(earlier, later) if each is measure else None,
        )
        for each in [measure, *others]
    ]
    if len(found[0].leaderboard) < 2:
        raise AutoMLError(
            f"One run's predictions do not define {metric}.",
            remedy("To compare by another", metric=None),
        )
    return [each for each in found if len(each.leaderboard) == 2]


def _added_value(first: StoredRun, second: StoredRun) -> LikelihoodRatio | None:
    """The test of two final models that are prespecified and nested. Either may be the larger."""
    one, other = (run.summary.equation(simple=False) for run in (first, second))
    if one is None or other is None:
        return None
    return likelihood_ratio(one, other) or likelihood_ratio(other, one)


def _what_differs(run: StoredRun, other: StoredRun) -> str:
    """What sets `run` apart from `other`, such as "with 'marker'". It is empty if nothing does."""
    here, there, parts = run.recipe.features, other.recipe.features, []
    for word, having, lacking in (("with", here, set(there)), ("without", there, set(here))):
        if names := [repr(name) for name in having if name not in lacking]:
            parts.append(f"{word} {some(names, 50)}")
    a, b = run.setup.settings, other.setup.settings
    if run.setup.asked and other.setup.asked:  # without the defaults that follow from them
        a, b = from_document(Settings, run.setup.asked), from_document(Settings, other.setup.asked)
    changed = [name for name, value in vars(a).items() if value != getattr(b, name)]
    if options := dict.fromkeys(_SETTINGS.get(name, name.replace("_", " ")) for name in changed):
        parts.append(f"with other settings for {some(list(options), 50)}")
    return " and ".join(parts)


def _check_comparable(first: Run, second: Run) -> None:
    if first.id == second.id:
        raise AutoMLError(
            f"Both are run {first.id}. Name two runs.", remedy("To list them", command="runs")
        )
    for run in (first, second):
        if run.estimate is None:
            raise AutoMLError(f"Run {run.id} has no nested estimate. Search with outer folds.")
    if differing := obstacles(first, second):
        raise AutoMLError(
            f"Runs {first.id} and {second.id} differ in their {' and '.join(differing)}, so they "
            f"were not scored on the same folds. Search one file with the same target, groups, "
            f"weights, outer folds and seed."
        )
