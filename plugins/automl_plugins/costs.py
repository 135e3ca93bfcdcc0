"""About the milliseconds that one fit with its path takes, measured on one thread."""

from automl_core.plugin import Shape

LANDMARKS = 300  # of a kernel basis
KERNEL_ROWS = 3000  # the most that the learned kernel fits
ROUNDS = 400  # of boosting, that a search typically reads
EPOCHS = 40  # the same, of the network


def _outputs(shape: Shape) -> int:
    return shape.classes if shape.classes > 2 else 1


def naive_bayes(shape: Shape) -> float:
    return 0.5 + 1e-5 * shape.cells + 3e-5 * shape.rows * shape.classes


def l2(shape: Shape) -> float:
    start = 0.5 if _outputs(shape) == 1 and shape.task != "survival" else 3
    return start + (1.2e-4 if shape.classes else 7e-5) * shape.cells * _outputs(shape)


def l1(shape: Shape) -> float:
    return 1.7 * l2(shape)


def polynomial(shape: Shape) -> float:
    return 3 + 1.2e-4 * shape.rows * min(shape.features**2 / 2, 500) * _outputs(shape)


def kernel(shape: Shape) -> float:
    landmarks = min(shape.rows, LANDMARKS)
    return 2 + landmarks * (2e-4 * shape.rows * (0.8 + 0.2 * _outputs(shape)) + 1e-6 * shape.cells)


def learned_kernel(shape: Shape) -> float:
    rows, width = min(shape.rows, KERNEL_ROWS), shape.cells / shape.rows
    return 2 + rows**2 * (4e-5 + 2e-8 * rows + 1e-7 * width) + 2e-4 * width**2


def network(shape: Shape) -> float:
    inputs = shape.cells / shape.rows + 4 * shape.numeric
    return EPOCHS * (1 + shape.rows * (2e-3 + 8e-6 * inputs))


def boosting(shape: Shape) -> float:
    columns = min(_outputs(shape), 3) * min(0.4 * shape.features, 24)
    histograms = columns * (0.005 + 8e-6 * min(shape.rows, 50_000))
    return ROUNDS * (0.06 + 5e-5 * shape.rows * _outputs(shape) + histograms)


def extra_trees(shape: Shape) -> float:
    return forest(shape) if shape.sparse else 10 + 0.04 * shape.rows + 5e-4 * shape.cells


def forest(shape: Shape) -> float:
    return float(300 + 0.01 * shape.rows * min(shape.features, shape.cells / shape.rows) ** 0.5)


def histogram_boosting(shape: Shape) -> float:
    return (200 + 20 * shape.features) * _outputs(shape) * (1 + shape.rows / 20_000)
