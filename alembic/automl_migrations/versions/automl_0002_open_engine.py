"""Metrics and splits from plugins, the origins of trials, weighted blends and the simple model."""

from dataclasses import asdict
from typing import Any

import sqlalchemy as sa
from alembic import op

from automl_migrations.columns import create_list, optional, owner, required, serial

revision = "automl_0002"
down_revision = "automl_0001"

COLUMNS: dict[str, dict[str, Any]] = {
    "runs": {"metrics": sa.JSON},
    "searches": {"unused_rows": sa.JSON, "simple_threshold": sa.Double, "simple_features": sa.JSON},
    "trials": {"origin": sa.Text, "weight": sa.Double},
    "models": {"simple_document": sa.JSON},
    "permutations": {"simple_frequencies": sa.JSON},
}

EQUAL_WEIGHTS = """
UPDATE trials
SET weight = 1.0 / (SELECT count(t.winner) FROM trials t WHERE t.search_id = trials.search_id)
WHERE winner IS NOT NULL
"""


def upgrade() -> None:
    for table, columns in COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    for table in ("trials", "weights"):
        simple = sa.Column("simple", sa.Boolean, nullable=False, server_default=sa.false())
        op.add_column(table, simple)
    op.create_table(
        "other_predictions",
        serial(),
        owner("search_id", "searches", index=True),
        *required(sa.Text, "model"),
        *required(sa.LargeBinary, "arrays"),
    )
    create_list(
        "simple_estimates",
        *required(sa.Text, "metric"),
        *required(sa.Double, "value", "low", "high"),
        *optional(sa.Double, "difference", "difference_low", "difference_high"),
    )
    op.execute(EQUAL_WEIGHTS)
    describe_metrics()


def describe_metrics() -> None:
    """Earlier runs could use only the built-in metrics."""
    runs = sa.table("runs", sa.column("task"), sa.column("metrics", sa.JSON))
    for task in op.get_bind().scalars(sa.select(runs.c.task).distinct()).all():
        from automl_plugins.metrics import METRICS  # slow, and a new database has no need of it

        described = {m.name: asdict(m.info) for m in METRICS if task in m.tasks}
        op.get_bind().execute(runs.update().where(runs.c.task == task), {"metrics": described})
