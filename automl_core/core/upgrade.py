"""A stored model of any release, in today's form. No other module knows an earlier form."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from automl_core.core.equation import Equation, Link, Term
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document

# What an earlier release meant by leaving a key out.
_FILE: Document = {"intervals": None, "validation": {}, "account": None, "weights": ()}
_MODEL: Document = {
    "positive": 1,
    "times": [],
    "threshold_rule": None,
    "calibration": None,
    "rare": False,
    "floor": None,
    "typical": None,
}
_MEMBER: Document = {"equation": None, "preprocessor": None}
_ENCODER: Document = {"flagged": [], "splines": []}

# Models that are gone, and those that predict alike from the same stored form.
_SUCCESSORS = {
    f"{old}_{basis}": f"{new}_{basis}"
    for old, new in (("l1_logistic", "l2_logistic"), ("lasso", "ridge"), ("l1_cox", "l2_cox"))
    for basis in ("poly", "rbf", "laplace")
}


def upgrade(document: Document) -> Document:
    """The document as this release would have written it. Today's form is returned as it is.

    Parameters
    ----------
    document : dict
        A model.json, or at least its `model`. From a database, `weights` holds the model's rows of
        that table, which are all that 0.1.0 kept of an equation.

    Returns
    -------
    dict
        A copy with every key of today's form.
    """
    document = _FILE | document
    if (intervals := document["intervals"]) and not isinstance(intervals["cuts"][0], list):
        document["intervals"] = intervals | {"cuts": [intervals["cuts"]]}  # one for all classes
    if "members" in document["model"]:  # and not the reason that it could not be stored
        document["model"] = _model(document["model"], document["weights"])
    return document


def rare_values(model: Document, recipe: Recipe, rows: int) -> set[tuple[str, str | None]]:
    """The (feature, level) of each level and term of a `pruned` model that one or two rows had.

    Only the models of 0.1.0 and 0.2.0 know any. They cannot predict alike without them, so they
    are not removed, and whoever shares such a model must ask first. 0.1.0 stored no shares of
    levels, so only its terms can be judged.
    """
    layout, shares = model["layout"], recipe.profile.get("levels", {})
    rare: set[tuple[str, str | None]] = {
        (name, level)
        for name, levels in layout["categorical"].items()
        for level, share in zip(levels, shares.get(name, ()), strict=False)
        if round(share * rows) <= 2
    }
    terms = [f"{name}:{term}" for name, terms in layout["text"].items() for term in terms]
    for encoder in (member["encoder"] for member in model["members"]):
        for at, idf in zip(encoder["known"], encoder["weights"], strict=True):
            term = at - len(layout["sparse"])
            if term >= 0 and round((1 + rows) / math.exp(idf - 1) - 1) <= 2:  # rows that had it
                rare.add((terms[term], None))
    return rare


def _model(stored: Document, weights: Sequence[Mapping[str, Any]]) -> Document:
    count, classes = len(stored["members"]), stored["classes"]
    first = {"task": "classification" if classes else "regression", "weights": [1 / count] * count}
    model: Document = _MODEL | first | stored
    model["members"] = list(map(_member, stored["members"]))
    labels = [classes[model["positive"]]] if len(classes) == 2 else classes
    if "formula" in model:  # 0.2.0
        formula = model.pop("formula")
        model["equation"] = formula | {"labels": labels} if formula else None
    elif "equation" not in model:  # 0.1.0
        model["equation"] = _coefficients_alone(weights, model["layout"]) if weights else None
    return model


def _member(stored: Document) -> Document:
    member = _MEMBER | stored | {"encoder": _ENCODER | stored["encoder"]}
    member["model"] = _SUCCESSORS.get(member["model"], member["model"])
    if "training_rows" in member:  # 0.2.0 counted them
        member["keeps_rows"] = bool(member.pop("training_rows"))
    elif "keeps_rows" not in member:  # of 0.1.0's, Naive Bayes and linear models keep none
        learned = member["estimator"].get("json")
        learned = learned if isinstance(learned, dict) else {}
        basis = learned.get("basis", {"landmarks": True}) or {}
        member["keeps_rows"] = "log_prior" not in learned and bool(basis.get("landmarks"))
    return member


def _coefficients_alone(weights: Sequence[Mapping[str, Any]], layout: Document) -> Document:
    """An equation with no intercepts and no link, in which no level is the reference."""
    labels = list(dict.fromkeys(row["label"] for row in weights))
    lines: dict[tuple[str, str | None], dict[str | None, float]] = defaultdict(dict)
    strengths: dict[str, float] = defaultdict(float)
    sds, numbers = {}, {*layout["numeric"], *layout["sparse"]}
    for row in weights:
        name = row["feature"]
        lines[name, row["level"]][row["label"]] = row["value"]
        strengths[name] = max(strengths[name], abs(row["standardised"]))
        if name in numbers and row["value"]:
            sds[name] = row["standardised"] / row["value"]
    terms = (
        Term(
            name,
            "number" if name in numbers else "word" if level is None else "level",
            tuple(lines[name, level].get(label, 0.0) for label in labels),
            level,
            sd=sds.get(name),
        )
        for name, level in sorted(lines, key=lambda line: (-strengths[line[0]], line[0]))
    )
    meanings = ["prediction" if label is None else f"log odds of {label}" for label in labels]
    summary = (
        f"A coefficient adds to the "
        f"{meanings[0] if len(labels) == 1 else 'log odds of its class'}. "
        "An earlier release stored this run without its intercept: for that, search again."
    )
    link = Link({f"score_{k}": meaning for k, meaning in enumerate(meanings, 1)}, {}, {}, summary)
    return Equation((), tuple(terms), link, tuple(filter(None, labels))).dump()
