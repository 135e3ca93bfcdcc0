"""About the milliseconds that one fit with its path takes. Only their proportions matter much."""

from automl_core.plugin import Shape

LANDMARKS = 300
ROUNDS = 350  # of boosting, that a search typically reads


def _outputs(shape: Shape) -> int:
    return shape.classes if shape.classes > 2 else 1


def naive_bayes(shape: Shape) -> float:
    return 1.5 + 2e-5 * shape.cells + 3e-5 * shape.rows * shape.classes


def l2(shape: Shape) -> float:
    return 3 + (1.2e-4 if shape.classes else 7e-5) * shape.cells * _outputs(shape)


def l1(shape: Shape) -> float:
    return 1.7 * l2(shape)


def polynomial(shape: Shape) -> float:
    return 3 + 1.2e-4 * shape.rows * min(shape.features**2 / 2, 500) * _outputs(shape)


def kernel(shape: Shape) -> float:
    landmarks = min(shape.rows, LANDMARKS)
    return 6 + landmarks * (2e-4 * shape.rows * (0.8 + 0.2 * _outputs(shape)) + 1e-6 * shape.cells)


def boosting(shape: Shape) -> float:
    columns = min(_outputs(shape), 3) * min(0.4 * shape.features, 24)
    histograms = columns * (0.012 + 6e-6 * min(shape.rows, 75_000))
    return ROUNDS * (0.5 + 7e-5 * shape.rows * _outputs(shape) + histograms)


def forest(shape: Shape) -> float:
    return float(300 + 0.01 * shape.rows * min(shape.features, shape.cells / shape.rows) ** 0.5)


def histogram_boosting(shape: Shape) -> float:
    return (200 + 20 * shape.features) * _outputs(shape) * (1 + shape.rows / 20_000)
