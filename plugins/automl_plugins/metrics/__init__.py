"""The built-in metrics. One that the rows cannot define is None, never NaN."""

from automl_plugins.metrics import classification, cost, regression, survival

METRICS = [*classification.METRICS, *cost.METRICS, *regression.METRICS, *survival.METRICS]
