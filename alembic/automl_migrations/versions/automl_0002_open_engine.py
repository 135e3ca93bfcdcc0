"""Metrics that plugins supply, and splits that leave rows unused."""

from dataclasses import asdict

import sqlalchemy as sa
from alembic import op

revision = "automl_0002"
down_revision = "automl_0001"


def upgrade() -> None:
    op.add_column("runs", sa.Column("metrics", sa.JSON))
    op.add_column("searches", sa.Column("unused_rows", sa.JSON))
    describe_metrics()


def describe_metrics() -> None:
    """Earlier runs could use only the built-in metrics."""
    runs = sa.table("runs", sa.column("task"), sa.column("metrics", sa.JSON))
    for task in op.get_bind().scalars(sa.select(runs.c.task).distinct()).all():
        from automl_plugins.metrics import METRICS  # slow, and a new database has no need of it

        described = {m.name: asdict(m.info) for m in METRICS if task in m.tasks}
        op.get_bind().execute(runs.update().where(runs.c.task == task), {"metrics": described})
