"""A small neural network: two layers of rectified units, trained by AdamW with dropout.

It minimises the mean log loss, or half the squared error, plus a group lasso on each input's
weights, which lets it ignore useless columns as trees do. What predicts is a running mean of the
weights. That does the work of a falling learning rate, so one run serves every number of epochs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, pairwise
from typing import Any, Self, TypeAlias

import numpy as np

from automl_core.plugin import Document, Floats, Targets
from automl_plugins.compiling import compiled
from automl_plugins.linear.score_model import BATCH
from automl_plugins.numerics import Singles, or_ones
from automl_plugins.smooth.base import Smooth

FEW_NUMBERS = 15  # with fewer numeric columns, each gets the first of the next two
MANY_RAMPS, FEW_RAMPS = 12, 4
STEPS_PER_EPOCH = 8  # where that gives batches within the next two sizes
SMALLEST_BATCH, LARGEST_BATCH = 32, 256
MEMORY = 5  # the running mean holds about the last fifth of the steps
FIRST_DECAY, SECOND_DECAY = 0.9, 0.99  # of Adam's moments
SPARE_DRAWS = 20_000  # drawing is slow, so dropout reads one array of draws from a random place
DECIMALS = 5  # of a weight that predicts, since more digits would only swell the stored model

Layers: TypeAlias = list[np.ndarray]  # each is (1 + inputs, outputs), with the biases first


@dataclass(frozen=True, eq=False)
class Ramps:
    """Gives each number also as ramps from 0 to 1 between its quantiles (Gorishniy et al. 2022).

    A threshold then takes one weight to learn. The numbers themselves have their tails squashed.
    """

    table: Floats  # (ramps, 3) each one's column, start and end

    @classmethod
    def fit(cls, X: Floats) -> Self:
        numbers = np.flatnonzero(((X != 0) & (X != 1)).any(axis=0))
        shares = np.linspace(0, 1, 1 + (MANY_RAMPS if len(numbers) < FEW_NUMBERS else FEW_RAMPS))
        ranks = (shares * (len(X) - 1)).astype(np.intp)
        edges = {j: np.unique(np.sort(X[:, j])[ranks]) for j in numbers}
        ramps = [(j, *ends) for j in numbers if len(edges[j]) > 2 for ends in pairwise(edges[j])]
        return cls(np.array(ramps))

    def transform(self, X: Floats) -> Floats:
        columns, starts, ends = self.table.reshape(-1, 3).T.copy()
        ramps = (X[:, columns.astype(np.intp)].clip(starts, ends) - starts) / (ends - starts)
        return np.hstack([np.arcsinh(X), ramps])

    def transform_singly(self, X: Floats) -> Singles:
        """Return the same in single precision, without ever holding it all in double."""
        inputs = np.empty((len(X), X.shape[1] + len(self.table)), dtype=np.float32)
        for start in range(0, len(X), BATCH):
            inputs[start : start + BATCH] = self.transform(X[start : start + BATCH])
        return inputs


class Network(Smooth):
    PATH = "epochs"
    STATE = ("scale",)

    def dump(self) -> Document:
        layers = [layer.tolist() for layer in self.layers]
        return {**super().dump(), "ramps": self.ramps.table.tolist(), "layers": layers}

    def load(self, document: Document) -> None:
        super().load(document)
        self.ramps = Ramps(np.array(document["ramps"]))
        self.layers = [np.array(layer) for layer in document["layers"]]

    def _scores(self, X: Floats) -> Floats:
        return forward(self.ramps.transform(X), self.layers)

    def _learn(
        self, X: Floats, y: Targets, weights: Floats | None, values: Sequence[float], X_new: Floats
    ) -> Iterator[Floats]:
        self.ramps, weights = Ramps.fit(X), or_ones(weights, len(y))
        inputs, new_inputs = self.ramps.transform_singly(X), self.ramps.transform_singly(X_new)
        centre = inputs.mean(axis=0, dtype=float)
        inputs -= centre
        epochs = self._epochs(inputs, self._targets(y, weights).astype(np.float32), weights)
        for done, wanted in pairwise([0, *(max(int(value), 1) for value in values)]):
            averaged = next(islice(epochs, wanted - done - 1, None))
            layers = [layer.astype(float) for layer in averaged]
            layers[0][0] -= centre @ layers[0][1:]
            self.layers = [layer.round(DECIMALS) for layer in layers]
            singles = [layer.astype(np.float32) for layer in self.layers]
            yield forward(new_inputs, singles).astype(float)

    def _epochs(self, inputs: Singles, targets: Singles, row_weights: Floats) -> Iterator[Layers]:
        """Yield the running mean of the weights after each epoch, without end."""
        params, rows, units = self.params, len(inputs), int(self.params["units"])
        rng = np.random.default_rng(params["random_state"])
        sizes = [inputs.shape[1], units, units, targets.shape[1]]
        # Flat arrays let one loop update every layer.
        state = np.zeros((5, sum((1 + a) * b for a, b in pairwise(sizes))), dtype=np.float32)
        layers, gradients, averaged = (_layers(flat, sizes) for flat in state[:3])
        for layer in layers:
            layer[1:] = rng.uniform(-1, 1, layer[1:].shape) / np.sqrt(len(layer) - 1)
        if self.classifying:
            shares = np.average(targets, axis=0, weights=row_weights)
            layers[-1][0] = np.log(shares / (1 - shares) if len(shares) == 1 else shares)

        size = min(max(rows // STEPS_PER_EPOCH, SMALLEST_BATCH), LARGEST_BATCH, rows)
        kept = 1 - params["dropout"]
        draws = ((rng.random(size * units + SPARE_DRAWS) < kept) / kept).astype(np.float32)
        shares = (row_weights / (size * row_weights.mean())).astype(np.float32)[:, None]
        rate, steps = float(params["learning_rate"]), count(1)
        penalties = rate * params["weight_decay"], rate * params["sparsity"]
        while True:
            batches = rng.permutation(rows)[: rows - rows % size].reshape(-1, size)
            offsets = rng.integers(SPARE_DRAWS, size=(len(batches), 2))
            for batch, places in zip(batches, offsets, strict=True):
                masks = [draws[at : at + size * units].reshape(size, units) for at in places]
                examples = inputs.take(batch, axis=0), targets[batch], shares[batch]
                backpropagate(*examples, self.classifying, masks, layers, gradients)
                _step(state, layers[0], next(steps), rate, *penalties)
            yield averaged


def forward(inputs: np.ndarray, layers: Layers) -> Floats:
    """Return the (rows, outputs) scores, with no dropout."""
    for layer in layers[:-1]:
        inputs = np.maximum(inputs @ layer[1:] + layer[0], 0)
    return np.asarray(inputs @ layers[-1][1:] + layers[-1][0])


def backpropagate(
    inputs: Singles,
    targets: Singles,
    shares: Singles,
    classifying: bool,
    masks: list[Singles],
    layers: Layers,
    gradients: Layers,
) -> None:
    """Fill `gradients` with those of Σ share × loss, where `masks` multiply the hidden units."""
    outputs, gates = [inputs], []
    for layer, mask in zip(layers[:-1], masks, strict=True):
        hidden = outputs[-1] @ layer[1:]
        hidden += layer[0]
        gates.append((hidden > 0) * mask)
        hidden *= gates[-1]
        outputs.append(hidden)
    scores = outputs[-1] @ layers[-1][1:] + layers[-1][0]
    slopes = ((_risks(scores) if classifying else scores) - targets) * shares
    for at in reversed(range(len(layers))):
        np.dot(outputs[at].T, slopes, out=gradients[at][1:])
        slopes.sum(axis=0, out=gradients[at][0])
        if at:
            slopes = np.dot(slopes, layers[at][1:].T)
            slopes *= gates[at - 1]


def _risks(scores: Singles) -> Any:
    """Return probabilities in the scores' shape and precision, clear of slow subnormal numbers."""
    if scores.shape[1] == 1:
        return (1 + np.tanh(scores / 2)) / 2
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    return odds / odds.sum(axis=1, keepdims=True)


def _layers(flat: Singles, sizes: list[int]) -> Layers:
    """Return views of a flat array."""
    parts = np.split(flat, np.cumsum([(1 + a) * b for a, b in pairwise(sizes)])[:-1])
    return [part.reshape(-1, width) for part, width in zip(parts, sizes[1:], strict=True)]


@compiled
def _step(
    state: Singles, first_layer: Singles, step: int, rate: float, decay: float, shrinkage: float
) -> None:
    """Take one step of AdamW, then shorten each input's vector of weights by `shrinkage`.

    The rows of `state` are the weights, their gradients, their running mean and Adam's moments.
    """
    weights, gradients, averaged, first, second = state[0], state[1], state[2], state[3], state[4]
    single = np.float32
    length = single(rate * np.sqrt(1 - SECOND_DECAY**step) / (1 - FIRST_DECAY**step))
    kept, pace = single(1 - decay), single(min(MEMORY / step, 1.0))
    tiny = single(1e-20)  # keeps the moments of a dead unit clear of slow subnormal numbers
    for i in range(len(weights)):
        first[i] += single(1 - FIRST_DECAY) * (gradients[i] - first[i]) + tiny
        second[i] += single(1 - SECOND_DECAY) * (gradients[i] * gradients[i] - second[i]) + tiny
        weights[i] = kept * weights[i] - length * first[i] / (np.sqrt(second[i]) + single(1e-8))
    for row in range(1, len(first_layer)):
        square = tiny
        for unit in range(first_layer.shape[1]):
            square += first_layer[row, unit] * first_layer[row, unit]
        factor = single(max(1 - shrinkage / np.sqrt(square), 0.0))
        for unit in range(first_layer.shape[1]):
            first_layer[row, unit] *= factor
    for i in range(len(weights)):
        averaged[i] += pace * (weights[i] - averaged[i]) + tiny
