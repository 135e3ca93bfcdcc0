"""A warning's remedies, a trial's preprocessing, and each search's Optuna study."""

import sqlalchemy as sa
from alembic import op

revision = "automl_0007"
down_revision = "automl_0006"

TRIAL_RESULTS = """
CREATE VIEW trial_results AS
SELECT s.run_id, s.outer_repeat, s.outer_fold, t.model, t.scorer, t.strategy, t.k, t.params,
       t.metric, t.inner_score, t.inner_low, t.inner_high,
       t.trial, t.size, t.winner, t.failure, t.seconds,
       t.origin, t.weight, CASE WHEN t.simple THEN 1 ELSE 0 END AS simple,
       t.transformer, t.transformer_params
FROM searches s JOIN trials t ON t.search_id = s.id
"""


def upgrade() -> None:
    op.add_column("warnings", sa.Column("details", sa.JSON))
    op.add_column("searches", sa.Column("study", sa.JSON))
    op.add_column("trials", sa.Column("transformer", sa.Text))
    op.add_column("trials", sa.Column("transformer_params", sa.JSON))
    op.execute("DROP VIEW IF EXISTS trial_results")
    op.execute(TRIAL_RESULTS)
