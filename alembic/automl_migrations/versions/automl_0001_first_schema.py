"""The first schema. Its views are made by the migrations that gave them their present form."""

import sqlalchemy as sa
from alembic import op

from automl_migrations.columns import create_list, optional, owner, required, serial

revision = "automl_0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        *required(sa.Text, "started_at"),
        *optional(sa.Text, "finished_at", "metric", "verdict", "data_path"),
        sa.Column("data_hash", sa.Text, nullable=False, index=True),
        *optional(sa.Text, "test_path", "test_hash"),
        *required(sa.Text, "task", "target"),
        *required(sa.Integer, "rows", "features"),
        *required(sa.JSON, "classes"),
        *required(sa.Integer, "planned_searches"),
        *required(sa.JSON, "settings", "read_options", "versions", "recipe"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "searches",
        sa.Column("id", sa.Integer, primary_key=True),
        owner("run_id", "runs"),
        *optional(sa.Integer, "outer_repeat", "outer_fold"),
        *required(sa.Integer, "training_rows"),
        *optional(sa.Double, "threshold"),
        *required(sa.Double, "seconds"),
        *required(sa.JSON, "warnings", "features"),
        sa.UniqueConstraint("run_id", "outer_repeat", "outer_fold"),
    )
    op.create_table(
        "trials",
        owner("search_id", "searches", primary_key=True),
        sa.Column("trial", sa.Integer, primary_key=True),
        *required(sa.Text, "model"),
        *optional(sa.Text, "scorer", "strategy"),
        *optional(sa.Integer, "k"),
        *required(sa.JSON, "params"),
        *required(sa.Integer, "size"),
        *required(sa.Text, "metric"),
        *optional(sa.Double, "inner_score", "inner_low", "inner_high", "inner_loss"),
        *optional(sa.Integer, "winner"),
        *optional(sa.Text, "failure"),
        *required(sa.Double, "seconds"),
    )
    op.create_table(
        "held_out",
        serial(),
        owner("search_id", "searches", index=True),
        *optional(sa.Text, "family"),
        *required(sa.Integer, "data_row"),
        *optional(sa.BigInteger, "data_group"),
        *optional(sa.Text, "actual_label", "predicted_label"),
        *optional(sa.JSON, "probabilities"),
        *optional(sa.Double, "actual_value", "predicted_value"),
    )
    op.create_table(
        "models", owner("run_id", "runs", primary_key=True), *required(sa.JSON, "document")
    )
    op.create_table(
        "permutations",
        owner("run_id", "runs", primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        *required(sa.Double, "score"),
        *required(sa.JSON, "frequencies"),
    )
    for name in ("estimates", "test_estimates"):
        create_list(
            name, *required(sa.Text, "metric"), *required(sa.Double, "value", "low", "high")
        )
    create_list(
        "reference_scores", *required(sa.Text, "kind", "metric"), *required(sa.Double, "value")
    )
    create_list(
        "standings",
        *required(sa.Text, "model"),
        *required(sa.Double, "value", "low", "high"),
        *required(sa.Double, "difference", "difference_low", "difference_high"),
        *required(sa.Boolean, "tied"),
    )
    create_list(
        "confusion",
        *required(sa.Text, "actual_label", "predicted_label"),
        *required(sa.Double, "rows"),
    )
    create_list("warnings", *required(sa.Text, "code", "message"))
    create_list(
        "weights",
        *required(sa.Text, "feature"),
        *optional(sa.Text, "level", "label"),
        *required(sa.Double, "value", "standardised"),
    )
    create_list(
        "curve_points",
        *required(sa.Text, "curve", "model", "axis"),
        *required(sa.Double, "x"),
        *required(sa.Text, "series", "metric"),
        *required(sa.Double, "value"),
        *optional(sa.Double, "low", "high"),
    )
