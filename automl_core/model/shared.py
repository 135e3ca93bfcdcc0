"""A stored model cut down to what it needs to predict, so that it can be handed over.

A run's layout and recipe name every level and term of every column. What is left of them here is
the columns that the model uses, with the levels and terms that it knows. Its answers are the same.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from automl_core.core.arrays import Ints
from automl_core.core.documents import from_whole_document, to_document
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document
from automl_core.core.table import Layout
from automl_core.model.linear import LinearScores
from automl_core.plugin.encoding import Encoder

UNUSED = "(unused)"
"""A first column that stands for every one whose coefficients are 0, which estimators expect."""


def pruned(model: Document, recipe: Recipe) -> tuple[Document, Recipe]:
    """The model and its recipe, without what unused columns held or unknown levels and terms."""
    layout = Layout.load(model["layout"])
    encoders = [Encoder.load(member["encoder"], layout) for member in model["members"]]
    kept = np.zeros(len(layout.features), bool)
    for member, encoder in zip(model["members"], encoders, strict=True):
        kept[_features_read(member, encoder)] = True
    codes = {  # of the levels that are kept, by the position of their column's feature
        len(layout.numeric) + j: np.unique(np.concatenate([each.levels[j] for each in encoders]))
        for j in range(len(layout.categorical))
        if kept[len(layout.numeric) + j]
    }
    narrow = _layout(layout, kept, codes)
    members = [
        _member(member, encoder, kept, codes, narrow)
        for member, encoder in zip(model["members"], encoders, strict=True)
    ]
    if typical := model["typical"]:
        typical = list(typical)
        for at, known in codes.items():
            places = {code: place for place, code in enumerate(known.tolist())}
            typical[at] = places.get(typical[at])
        typical = [None, *compress(typical, kept)]
    model = model | {"layout": to_document(narrow), "members": members, "typical": typical}
    return model, _recipe(recipe, narrow)


def without_unused_names(recipe: Recipe, model: Document) -> Recipe:
    """The recipe with a number for each unused column's name, which keeps the others in place."""
    if not recipe.header:  # its names are numbers already
        return recipe
    used = {*Layout.load(model["layout"]).columns, *recipe.roles}
    kinds = {
        name if name in used else f"(unused {at})": kind
        for at, (name, kind) in enumerate(recipe.kinds.items(), 1)
    }
    return replace(recipe, kinds=kinds)


def _features_read(member: Document, encoder: Encoder) -> Ints:
    """Those that a member's output depends on. TF-IDF divides by all the known terms of a text."""
    columns, origins = np.array(member["columns"], np.intp), encoder.layout.origins
    if member["equation"]:
        columns = columns[from_whole_document(LinearScores, member["equation"]).used]
    used = encoder.features[encoder.owners[columns]]
    if encoder.input != "standardised":
        return used
    return encoder.features[np.isin(origins[encoder.features], origins[used])]


def _layout(layout: Layout, kept: np.ndarray, codes: Mapping[int, Ints]) -> Layout:
    kinds = [layout.numeric, layout.categorical, layout.sparse, *layout.text.values()]
    masks = np.split(kept, np.cumsum([len(names) for names in kinds]))
    numeric, categories, sparse, *terms = map(tuple, map(compress, kinds, masks))
    categorical = {
        name: tuple(layout.categorical[name][code] for code in known)
        for name, known in zip(categories, codes.values(), strict=True)
    }
    text = {name: known for name, known in zip(layout.text, terms, strict=True) if known}
    if (layout.sparse or layout.text) and not (sparse or text):
        text = {"(no text)": ()}  # so that the estimators still get the sparse matrix of training
    return Layout((UNUSED, *numeric), categorical, sparse, text)


def _member(
    member: Document, encoder: Encoder, kept: np.ndarray, codes: Mapping[int, Ints], narrow: Layout
) -> Document:
    numeric = len(encoder.layout.numeric)
    dense = numeric + len(encoder.levels)
    known = kept[dense + encoder.known]
    narrowed = replace(
        encoder,
        layout=narrow,
        numeric=np.pad(encoder.numeric[:, kept[:numeric]], ((0, 0), (1, 0))),
        levels=tuple(np.searchsorted(c, encoder.levels[at - numeric]) for at, c in codes.items()),
        known=np.cumsum(kept[dense:])[encoder.known[known]] - 1,
        scales=encoder.scales[known],
        flagged=np.cumsum(kept)[encoder.flagged[kept[encoder.flagged]]],
        splines={int(kept[: at + 1].sum()): s for at, s in encoder.splines.items() if kept[at]},
    )
    stays = kept[encoder.features[encoder.owners]]
    columns = (np.cumsum(stays) * stays)[np.array(member["columns"], np.intp)]
    return member | {"encoder": narrowed.dump(), "columns": columns.tolist()}


def _recipe(recipe: Recipe, narrow: Layout) -> Recipe:
    """In the profile, a level that is left out counts as missing, as it does in new rows."""
    unused = set(recipe.kinds) - {*narrow.columns, *recipe.roles}
    profile = _without(recipe.profile, unused)
    for name, known in narrow.categorical.items():
        if name in profile.get("levels", {}):
            shares = dict(zip(recipe.levels[name], profile["levels"][name], strict=False))
            remaining = [shares.pop(level) for level in known]
            missing = profile["levels"][name][-1] + sum(shares.values())
            profile["levels"][name] = [*remaining, missing]
    labels = {
        name: {code: level for code, level in by_code.items() if level in narrow.categorical[name]}
        for name, by_code in recipe.value_labels.items()
        if name in narrow.categorical
    }
    fields: Document = _without(vars(recipe), unused) | {"kinds": recipe.kinds, "profile": profile}
    return replace(Recipe(**fields), levels=narrow.categorical, value_labels=labels)


def _without(fields: Mapping[str, Any], columns: Collection[str]) -> Document:
    """A copy in which the fields that are keyed by column lack these."""
    return {
        name: {key: value for key, value in field.items() if key not in columns}
        if isinstance(field, Mapping)
        else field
        for name, field in fields.items()
    }
