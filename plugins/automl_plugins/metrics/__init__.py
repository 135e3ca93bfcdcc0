"""The built-in metrics. One that the rows cannot define is None, never NaN."""

from dataclasses import replace

from automl_plugins.metrics import classification, cost, regression, survival

METRICS = [
    replace(metric, weighted=True)
    for module in (classification, cost, regression, survival)
    for metric in module.METRICS
]
