"""The account of a model: all that a reader must be told. Surfaces only lay it out."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace

from automl_core.account.numbers import joined, risk, score, with_span
from automl_core.core.documents import from_document
from automl_core.core.outcome import MetricInfo
from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.records import Document, Estimate


@dataclass(frozen=True)
class Measure:
    """A metric's estimate, beside what it would be with no features."""

    metric: MetricInfo
    estimate: Estimate
    baseline: float | None = None

    @property
    def name(self) -> str:
        """The metric in plain words where it has them, with the technical term beside."""
        return f"{self.metric.plain} ({self.metric})" if self.metric.plain else str(self.metric)

    @property
    def value(self) -> str:
        return score(self.metric, self.estimate.value)

    def __str__(self) -> str:
        return f"{self.metric} {with_span(self.metric, self.estimate)}"


@dataclass(frozen=True)
class Use:
    """One thing that a model may be good for, and the score that decides whether it is."""

    words: str  # such as "estimating risks"
    score: Measure | None  # None if the rows cannot define it
    shown: bool  # whether the whole interval is better than the baseline


@dataclass(frozen=True)
class CutOff:
    """The risk above which a model of two classes answers with the positive one."""

    positive: str
    value: float
    reason: str  # such as "chosen to aim at a sensitivity of 90%"; empty for the likelier class
    achieved: tuple[Measure, ...]
    by_each_fold: bool = False  # whether each outer fold learned a cut-off, which `achieved` pools
    cost: str = ""  # what it cost beside flagging everyone and no one, if the user set costs

    @property
    def rule(self) -> str:
        reason = f", {self.reason}" if self.reason else ""
        return (
            f"It flags {self.positive!r} above a risk of {risk(self.value)} (the cut-off){reason}."
        )

    @property
    def result(self) -> str:
        if not self.achieved:
            return ""
        who = "Cut-offs chosen that way" if self.by_each_fold else "That"
        return f"{who} gave: {joined([f'{each.name} {each.value}' for each in self.achieved])}."

    def __str__(self) -> str:
        return " ".join(filter(None, [self.rule, self.result, self.cost]))


@dataclass(frozen=True)
class Failure:
    """Where a model fell short, or why its scores do not hold."""

    code: str
    text: str
    anonymous: str = ""  # the same without the name of a site, period or file, if `text` has one

    @property
    def nameless(self) -> str:
        return self.anonymous or self.text


@dataclass(frozen=True, kw_only=True)
class Account:
    """What held-out rows, or another cohort, say of a model."""

    subject: str  # the target and the rows
    sentences: tuple[str, ...]  # what the model is shown to be good for, and then what not
    failures: tuple[Failure, ...]
    headline: Measure | None  # None without held-out rows
    expectation: str  # which rows the headline holds for
    confidence: float
    uses: tuple[Use, ...]
    cut_off: CutOff | None
    settled: tuple[Problem, ...]  # the choices that were made for the user
    notes: tuple[Problem, ...]

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences)

    @property
    def conclusion(self) -> str:
        """The verdict, then each failure. No surface shows the first without the rest."""
        return " ".join([self.verdict, *(failure.text for failure in self.failures)])

    @property
    def favourable(self) -> bool:
        """Whether every use is shown and nothing failed, which alone earns green."""
        return bool(self.uses) and all(use.shown for use in self.uses) and not self.failures

    @property
    def caveats(self) -> list[str]:
        """What to say wherever the model's predictions appear."""
        doubtful = self.failures or not all(use.shown for use in self.uses)
        said = [self.conclusion if doubtful else None, self.cut_off]
        return [str(each) for each in said if each]

    def dump(self) -> Document:
        """A JSON object for a file that may be shared, so it names no cell, column or file."""
        failures = tuple(Failure(each.code, each.nameless) for each in self.failures)
        settled = [each.dump() for each in self.settled if not (each.column or each.value)]
        document = asdict(replace(self, failures=failures, notes=()))
        del document["sentences"]
        return document | {"verdict": self.verdict, "settled": settled}

    @classmethod
    def load(cls, document: Document) -> Account:
        """The inverse of `dump`."""
        try:
            return from_document(cls, document, sentences=(document["verdict"],))
        except (KeyError, TypeError) as error:
            message = f"The model's account is damaged ({error!r}). Export its run again."
            raise AutoMLError(message) from error


def caveats_of(account: Document | None) -> list[str]:
    """The caveats of the account in a model.json, if it has one."""
    return Account.load(account).caveats if account else []
