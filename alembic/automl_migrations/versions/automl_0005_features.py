"""The features' importance and stand-ins, and views of runs, features, classes and parameters."""

import sqlalchemy as sa
from alembic import op

from automl_migrations.columns import create_list, required

revision = "automl_0005"
down_revision = "automl_0004"

RUN_DETAILS = """
CREATE VIEW run_details AS
SELECT r.id AS run_id, r.name, r.data_path, r.data_hash, r.target, r.task,
       r.rows AS row_count, r.features AS feature_count,
       r.started_at, r.finished_at, r.metric, r.verdict
FROM runs r
"""

FEATURE_RESULTS = """
CREATE VIEW feature_results AS
SELECT c.run_id, c.simple, c.feature, c.in_model, c.folds,
       CAST(c.folds AS double precision) / NULLIF(r.planned_searches - 1, 0) AS frequency,
       i.value AS importance, i.low, i.high
FROM (
    SELECT run_id, simple, feature,
           count(*) - count(outer_fold) AS in_model, count(outer_fold) AS folds
    FROM (
        SELECT s.run_id, 0 AS simple, f.value AS feature, s.outer_fold
        FROM searches s, {elements}(s.features) f
        UNION ALL
        SELECT s.run_id, 1, f.value, s.outer_fold FROM searches s, {elements}(s.simple_features) f
    ) chosen
    GROUP BY run_id, simple, feature
) c
JOIN runs r ON r.id = c.run_id AND r.finished_at IS NOT NULL
LEFT JOIN importances i
    ON i.run_id = c.run_id AND i.simple = (c.simple = 1) AND i.feature = c.feature
"""

# The keys of `classes` are in the order of the probabilities.
CLASS_RESULTS = """
CREATE VIEW class_results AS
SELECT s.run_id, s.outer_repeat, s.outer_fold, h.data_row, c.label,
       CAST(p.value AS double precision) AS probability,
       CASE WHEN h.actual_label = c.label THEN 1 ELSE 0 END AS observed
FROM searches s
JOIN held_out h ON h.search_id = s.id AND h.family IS NULL
CROSS JOIN {elements}(h.probabilities) {numbered} p
JOIN (
    SELECT r.id AS run_id, k.key AS label,
           row_number() OVER (PARTITION BY r.id ORDER BY k.{order}) AS place
    FROM runs r, {pairs}(r.classes) {numbered} k
) c ON c.run_id = s.run_id AND c.place = p.{place}
"""

PARAMETER_RESULTS = """
CREATE VIEW parameter_results AS
SELECT s.run_id, s.outer_repeat, s.outer_fold, t.trial, t.model, p.key AS parameter, p.value,
       t.metric, t.inner_score, t.inner_loss
FROM searches s
JOIN trials t ON t.search_id = s.id AND t.failure IS NULL
CROSS JOIN {pairs}(t.params) p
"""

DIALECTS = {
    "sqlite": {
        "elements": "json_each",
        "pairs": "json_each",
        "numbered": "",
        "order": "id",
        "place": "key + 1",
    },
    "postgresql": {
        "elements": "json_array_elements_text",
        "pairs": "json_each_text",
        "numbered": "WITH ORDINALITY",
        "order": "ordinality",
        "place": "ordinality",
    },
}


def upgrade() -> None:
    for name in ("shuffled", "simple_shuffled"):
        op.add_column("searches", sa.Column(name, sa.JSON))
    create_list(
        "importances",
        *required(sa.Text, "feature"),
        *required(sa.Double, "value", "low", "high"),
        sa.Column("simple", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    create_list(
        "stand_ins", *required(sa.Text, "feature", "other"), *required(sa.Double, "correlation")
    )
    for view in (RUN_DETAILS, FEATURE_RESULTS, CLASS_RESULTS, PARAMETER_RESULTS):
        op.execute(view.format(**DIALECTS[op.get_bind().dialect.name]))
