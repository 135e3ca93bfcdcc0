"""What a run stores of its table and its plugins, so that its report needs neither."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from automl_core.core.outcome import Description, PluginInfo
from automl_core.core.recipe import Recipe
from automl_core.core.table import Dataset
from automl_core.plugin.contracts import FeatureScorer, Model, Sampler, SearchStrategy, Transformer
from automl_core.tasks import Task

_SCALED = ("standardised", "splines")
Described: TypeAlias = Model | Transformer | FeatureScorer | SearchStrategy | Sampler


def describe(
    dataset: Dataset,
    recipe: Recipe,
    task: Task,
    *plugins: Mapping[str, Described],
) -> Description:
    """The counts and names that a methods section needs."""
    missing, groups = np.isnan(dataset.table.dense), dataset.info.groups
    return Description(
        events=task.cases(dataset.y),
        groups=None if groups is None else len(np.unique(groups)),
        missing_cells=int(missing.sum()),
        incomplete_rows=int(missing.any(axis=1).sum()),
        target_unit=recipe.units.get(dataset.target, ""),
        plugins={name: _plugin_info(record) for kind in plugins for name, record in kind.items()},
    )


def _plugin_info(record: Described) -> PluginInfo:
    if isinstance(record, Model | Transformer):
        return PluginInfo(record.prose, record.missing_cells, record.input in _SCALED)
    return PluginInfo(record.prose)
