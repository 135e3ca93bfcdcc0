"""A run's description, a subgroup's events, and which question each stored metric answers."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "automl_0008"
down_revision = "automl_0007"

QUESTIONS = {
    "ranking": ("auc", "concordance", "horizon_auc", "average_precision"),
    "risks": ("brier", "brier_skill", "log_loss", "integrated_brier", "integrated_brier_skill"),
    "answers": ("error", "balanced_accuracy", "macro_f1"),
    "values": ("rmse", "mae", "r2"),
}
ROLES = {
    "verdict": ("auc", "concordance", "brier", "integrated_brier", "error", "rmse"),
    "cut_off": ("sensitivity", "specificity", "ppv", "npv"),
    "level": ("observed_expected", "horizon_observed_expected"),
    "calibration": ("calibration_slope", "calibration_intercept", "horizon_calibration_slope"),
}
PAIRED = {"brier": "brier_skill", "integrated_brier": "integrated_brier_skill"}
OF_POSITIVE = ("sensitivity", "ppv", "average_precision", "observed_expected")


def upgrade() -> None:
    op.add_column("runs", sa.Column("description", sa.JSON))
    op.add_column("cohort_scores", sa.Column("level_events", sa.Integer))
    connection = op.get_bind()
    runs = sa.table("runs", sa.column("id"), sa.column("metrics", sa.JSON))
    for key, metrics in connection.execute(sa.select(runs)).all():
        connection.execute(runs.update().where(runs.c.id == key), {"metrics": described(metrics)})
    cohorts = sa.table("evaluations", sa.column("id"), sa.column("details", sa.JSON))
    for key, details in connection.execute(sa.select(cohorts)).all():
        if details:
            changed = {"details": details | {"metrics": described(details["metrics"])}}
            connection.execute(cohorts.update().where(cohorts.c.id == key), changed)


def described(metrics: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Adds what earlier releases knew of each metric by its name."""
    return {
        name: stored
        | {
            "question": next((key for key, names in QUESTIONS.items() if name in names), ""),
            "role": next((key for key, names in ROLES.items() if name in names), ""),
            "paired": PAIRED.get(name, ""),
            "of_positive": name in OF_POSITIVE,
        }
        for name, stored in metrics.items()
    }
