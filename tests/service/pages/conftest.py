"""Complete runs that several pages show."""

import numpy as np
import pytest

from service.pages.samples import MARKUP, write_rows


@pytest.fixture(scope="session")
def priced(shared_server, tmp_path_factory):
    """A complete regression: y is three times the size, and four more for one kind."""
    size, noise = np.random.default_rng(0).normal(size=(2, 60))
    rows = [
        [size[i], "b" if i % 3 else MARKUP, 3 * size[i] + 4 * bool(i % 3) + noise[i]]
        for i in range(60)
    ]
    table = write_rows(tmp_path_factory.mktemp("priced") / "t.csv", ["size", "kind", "y"], rows)
    return shared_server.finish(shared_server.start(table, models="ridge", strategies="all"))["run"]


@pytest.fixture(scope="session")
def rare(shared_server, tmp_path_factory):
    """A run that aims at 90% of a rare outcome. Only its final model keeps rows."""
    age, sugar, luck = np.random.default_rng(0).normal(size=(3, 300))
    risk = age + sugar**2 + luck / 2
    stroke = np.where(risk > np.quantile(risk, 0.88), "stroke", "none")
    rows = zip((60 + 9 * age).round(), (6 + sugar).round(1), stroke, strict=True)
    table = write_rows(tmp_path_factory.mktemp("rare") / "t.csv", ["age", "sugar", "y"], rows)
    models = ["l2_logistic", "l2_logistic_rbf"]
    run = shared_server.start(table, models=models, strategies="all", threshold="sensitivity:0.9")
    return shared_server.finish(run)["run"]
