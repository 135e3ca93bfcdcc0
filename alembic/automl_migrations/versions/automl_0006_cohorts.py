"""Evaluations on other cohorts, the scores of subgroups, and each row's levels by name."""

import sqlalchemy as sa
from alembic import op

from automl_migrations.columns import create_list, optional, owner, required, serial

revision = "automl_0006"
down_revision = "automl_0005"

EVALUATION_RESULTS = """
CREATE VIEW evaluation_results AS
SELECT e.run_id, e.number AS evaluation, e.evaluated_at, e.data_path, e.data_hash,
       e.rows AS row_count, CASE WHEN e.simple THEN 1 ELSE 0 END AS simple,
       c.metric, c.value, c.low, c.high, c.baseline,
       coalesce(n.value, s.value) AS nested,
       coalesce(n.low, s.low) AS nested_low, coalesce(n.high, s.high) AS nested_high
FROM evaluations e
JOIN cohort_scores c ON c.run_id = e.run_id AND c.evaluation = e.number AND c.column_name IS NULL
LEFT JOIN estimates n ON n.run_id = e.run_id AND n.metric = c.metric AND NOT e.simple
LEFT JOIN simple_estimates s ON s.run_id = e.run_id AND s.metric = c.metric AND e.simple
WHERE c.value IS NOT NULL
"""

SUBGROUP_RESULTS = """
CREATE VIEW subgroup_results AS
SELECT run_id, evaluation, column_name, level, level_rows AS row_count,
       metric, value, low, high, baseline
FROM cohort_scores
WHERE column_name IS NOT NULL AND value IS NOT NULL
"""

ANSWERS = """p.data_row, l.column_name, l.level, p.actual_label, p.predicted_label,
       p.probabilities, p.actual_value, p.predicted_value, p.actual_event"""

SUBGROUP_PREDICTIONS = f"""
CREATE VIEW subgroup_predictions AS
SELECT s.run_id, l.evaluation, s.outer_repeat, s.outer_fold, {ANSWERS}
FROM searches s
JOIN held_out p ON p.search_id = s.id AND p.family IS NULL
JOIN row_levels l ON l.run_id = s.run_id AND l.evaluation IS NULL AND l.data_row = p.data_row
UNION ALL
SELECT e.run_id, l.evaluation, NULL, NULL, {ANSWERS}
FROM evaluations e
JOIN evaluation_predictions p ON p.evaluation_id = e.id
JOIN row_levels l ON l.run_id = e.run_id AND l.evaluation = e.number AND l.data_row = p.data_row
"""

# The first release had a table of this name.
TEST_ESTIMATES = """
CREATE VIEW test_estimates AS
SELECT c.id, c.run_id, c.metric, c.value, c.low, c.high
FROM evaluations e
JOIN cohort_scores c ON c.run_id = e.run_id AND c.evaluation = e.number AND c.column_name IS NULL
WHERE e.with_search AND c.value IS NOT NULL
"""

TESTS_AS_EVALUATIONS = """
INSERT INTO evaluations (run_id, number, evaluated_at, data_path, data_hash, simple, with_search)
SELECT id, 1, finished_at, test_path, test_hash, false, true
FROM runs WHERE id IN (SELECT run_id FROM test_estimates)
"""

THEIR_SCORES = """
INSERT INTO cohort_scores (run_id, evaluation, metric, value, low, high)
SELECT run_id, 1, metric, value, low, high FROM test_estimates ORDER BY id
"""


def upgrade() -> None:
    ordered = sa.Column("ordered", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("searches", ordered)
    op.create_table(
        "evaluations",
        sa.Column("id", sa.Integer, primary_key=True),
        owner("run_id", "runs", index=True),
        *required(sa.Integer, "number"),
        *required(sa.Text, "evaluated_at"),
        *optional(sa.Text, "data_path", "data_hash"),
        *optional(sa.Integer, "rows"),
        *required(sa.Boolean, "simple", "with_search"),
        *optional(sa.JSON, "details"),
    )
    op.create_table(
        "evaluation_predictions",
        serial(),
        owner("evaluation_id", "evaluations", index=True),
        *required(sa.Integer, "data_row"),
        *optional(sa.BigInteger, "data_group"),
        *optional(sa.Text, "actual_label", "predicted_label"),
        *optional(sa.JSON, "probabilities"),
        *optional(sa.Double, "actual_value", "predicted_value"),
        *optional(sa.Integer, "actual_event"),
    )
    create_list(
        "cohort_scores",
        *optional(sa.Integer, "evaluation"),
        *optional(sa.Text, "column_name", "level"),
        *optional(sa.Integer, "level_rows"),
        *required(sa.Text, "metric"),
        *optional(sa.Double, "value", "low", "high", "baseline"),
    )
    op.create_table(
        "row_levels",
        serial(),
        owner("run_id", "runs"),
        *optional(sa.Integer, "evaluation"),
        *required(sa.Integer, "data_row"),
        *required(sa.Text, "column_name", "level"),
    )
    op.create_index("ix_row_levels_run_id", "row_levels", ["run_id", "data_row"])
    op.execute(TESTS_AS_EVALUATIONS)
    op.execute(THEIR_SCORES)
    op.drop_table("test_estimates")
    for view in (EVALUATION_RESULTS, SUBGROUP_RESULTS, SUBGROUP_PREDICTIONS, TEST_ESTIMATES):
        op.execute(view)
