"""A stored model of any release, in today's form. No other module knows an earlier form."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from automl_core.core.equation import Equation, Link, Term
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document

# By part, the keys that each release added, with what earlier ones meant by leaving them out.
_ADDED: dict[str, Document] = {
    "0.2.0": {
        "file": {"intervals": None, "validation": {}},
        "recipe": {"transposed": False, "units": {}, "ranges": {}, "profile": {}}
        | {"numbers": [], "events": [], "labels": []},
        "model": {"positive": 1, "times": []}
        | dict.fromkeys(["threshold_rule", "calibration", "floor", "typical"]),
        "member": {"equation": None},
    },
    "0.3.0": {
        "file": {"account": None},
        "recipe": {"value_labels": {}, "codes": {}, "recode": []},
        "model": {"rare": False},
        "member": {"preprocessor": None},
        "encoder": {"flagged": [], "splines": []},
        "linear": {"ceiling": None},
        "equation": dict.fromkeys(["low", "high", "level", "inference"]),
    },
}
_LATER = {"0.1.0": ("0.2.0", "0.3.0"), "0.2.0": ("0.3.0",)}

# Models that are gone, and those that predict alike from the same stored form.
_SUCCESSORS = {
    f"{old}_{basis}": f"{new}_{basis}"
    for old, new in (("l1_logistic", "l2_logistic"), ("lasso", "ridge"), ("l1_cox", "l2_cox"))
    for basis in ("poly", "rbf", "laplace")
}


def upgrade(document: Document) -> Document:
    """The document as this release would have written it. Today's form is returned as it is.

    Only what the run's release left out is supplied, so a damaged document stays damaged.

    Parameters
    ----------
    document : dict
        A model.json, or its `versions` with its `model` or its `recipe`. From a database, `weights`
        holds the model's rows of that table, which are all that 0.1.0 kept of an equation.

    Returns
    -------
    dict
    """
    if (release := _release(document)) not in _LATER:
        return document
    absent: dict[str, Document] = defaultdict(dict)
    for later in _LATER[release]:
        for part, values in _ADDED[later].items():
            absent[part] |= values
    document = absent["file"] | document
    if (intervals := document.get("intervals")) and not isinstance(intervals["cuts"][0], list):
        document["intervals"] = intervals | {"cuts": [intervals["cuts"]]}  # one for all classes
    if "recipe" in document:
        document["recipe"] = absent["recipe"] | document["recipe"]
    if "members" in (model := document.get("model", {})):  # and not why it could not be stored
        if release == "0.1.0":
            model = _implied(model, document.get("weights", ())) | model
        document["model"] = _model(model, absent)
    return document


def _release(document: Document) -> str | None:
    """The release whose form the document has.

    Its stored version came from the installation, and may be a local build's. Unless that names an
    old release, a part is older than a release if it has none of the keys that the release added.
    """
    if "members" in (model := document.get("model", {})):
        keys = {key for member in model["members"] for key in member}
        marks = {"0.2.0": {"training_rows"}, "0.3.0": {"keeps_rows", "preprocessor"}}
    else:
        keys = set(document.get("recipe", ()))
        marks = {release: set(parts["recipe"]) for release, parts in _ADDED.items()}
    stated: str | None = document["versions"].get("automl-core")
    if stated in _LATER or not keys or keys & marks["0.3.0"]:
        return stated
    return "0.2.0" if keys & marks["0.2.0"] else "0.1.0"


def rare_values(model: Document, recipe: Recipe, rows: int) -> set[tuple[str, str | None]]:
    """The (feature, level) of each level and term of a `pruned` model that one or two rows had.

    Only the models of 0.1.0 and 0.2.0 know any. They cannot predict alike without them, so they
    are not removed, and whoever shares such a model must ask first. 0.1.0 stored no shares of
    levels, so any of its levels may be one.
    """
    layout, shares = model["layout"], recipe.profile.get("levels", {})
    rare: set[tuple[str, str | None]] = {
        (name, level)
        for name, levels in layout["categorical"].items()
        for at, level in enumerate(levels)
        if name not in shares or round(shares[name][at] * rows) <= 2
    }
    terms = [f"{name}:{term}" for name, terms in layout["text"].items() for term in terms]
    for encoder in (member["encoder"] for member in model["members"]):
        for at, idf in zip(encoder["known"], encoder["weights"], strict=True):
            term = at - len(layout["sparse"])
            if term >= 0 and round((1 + rows) / math.exp(idf - 1) - 1) <= 2:  # rows that had it
                rare.add((terms[term], None))
    return rare


def _implied(model: Document, weights: Sequence[Mapping[str, Any]]) -> Document:
    """What follows from the rest of a model of 0.1.0, and from its rows of `weights`."""
    count = len(model["members"])
    return {
        "task": "classification" if model["classes"] else "regression",
        "weights": [1 / count] * count,
        "equation": _coefficients_alone(weights, model["layout"]) if weights else None,
    }


def _model(stored: Document, absent: Mapping[str, Document]) -> Document:
    model: Document = absent["model"] | stored
    model["members"] = [_member(member, absent) for member in stored["members"]]
    if formula := model.pop("formula", None):  # 0.2.0's name
        classes = model["classes"]
        labels = [classes[model["positive"]]] if len(classes) == 2 else classes
        model["equation"] = formula | {"labels": labels}
    equation = model.get("equation")
    return model | {"equation": absent["equation"] | equation if equation else None}


def _member(stored: Document, absent: Mapping[str, Document]) -> Document:
    member = absent["member"] | stored | {"encoder": absent["encoder"] | stored["encoder"]}
    if member["equation"]:
        member["equation"] = absent["linear"] | member["equation"]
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
