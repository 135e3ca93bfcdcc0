"""The kinds of prediction problem. Each has a file, and the engine asks it instead of branching."""

from collections.abc import Iterable, Mapping

from automl_core.core.records import TaskName
from automl_core.core.settings import Settings
from automl_core.tasks.base import Decision, Task
from automl_core.tasks.classification import Classification
from automl_core.tasks.regression import Regression
from automl_core.tasks.survival import Survival

__all__ = ["TASKS", "Decision", "Task", "task_of"]

TASKS: Mapping[TaskName, type[Task]] = {
    task.name: task for task in (Classification, Regression, Survival)
}


def task_of(name: TaskName, classes: Iterable[str], settings: Settings) -> Task:
    """The task of a run whose settings are resolved."""
    return TASKS[name].of(tuple(classes), settings)
