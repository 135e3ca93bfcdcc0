"""The built-in metrics. One that the rows cannot define is None, never NaN."""

from dataclasses import replace

from automl_plugins.metrics import classification, regression, survival

METRICS = [
    replace(metric, weighted=True)
    for task in (classification, regression, survival)
    for metric in task.METRICS
]
