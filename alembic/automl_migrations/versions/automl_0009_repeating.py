"""What it takes to repeat a run, rows' weights, and views of options and predictions."""

import sqlalchemy as sa
from alembic import op

revision = "automl_0009"
down_revision = "automl_0008"

RUN_RESULTS = """
CREATE VIEW run_results AS
SELECT e.run_id, e.metric, e.value, e.low, e.high, b.value AS baseline
FROM estimates e
LEFT JOIN reference_scores b ON b.run_id = e.run_id AND b.metric = e.metric AND b.kind = 'baseline'
"""

RUN_OPTIONS = """
CREATE VIEW run_options AS
SELECT r.id AS run_id, o.key AS option, {text} AS value
FROM runs r, {pairs}(r.settings) o
WHERE o.value IS NOT NULL
UNION ALL
SELECT r.id, o.key, {text}
FROM runs r, {pairs}(r.read_options) o
WHERE o.value IS NOT NULL AND o.key NOT IN ('keep', 'positive')
"""

PREDICTION_RESULTS = """
CREATE VIEW prediction_results AS
SELECT s.run_id, s.outer_repeat, s.outer_fold, p.data_row, p.actual_label, p.predicted_label,
       p.actual_value, p.predicted_value, p.actual_event, p.weight
FROM searches s JOIN held_out p ON p.search_id = s.id AND p.family IS NULL
"""

DIALECTS = {
    "sqlite": {
        "pairs": "json_each",
        "text": "CASE WHEN o.type IN ('true', 'false') THEN o.type ELSE CAST(o.value AS text) END",
    },
    "postgresql": {"pairs": "json_each_text", "text": "o.value"},
}


def upgrade() -> None:
    for name, kind in (("asked", sa.JSON), ("labels_hash", sa.Text), ("plugin_files", sa.JSON)):
        op.add_column("runs", sa.Column(name, kind))
    for table in ("held_out", "evaluation_predictions"):
        op.add_column(table, sa.Column("weight", sa.Double))
    for end in ("low", "high"):
        op.add_column("weights", sa.Column(end, sa.Double))
    op.execute("DROP VIEW IF EXISTS run_results")
    for view in (RUN_RESULTS, RUN_OPTIONS, PREDICTION_RESULTS):
        op.execute(view.format(**DIALECTS[op.get_bind().dialect.name]))
