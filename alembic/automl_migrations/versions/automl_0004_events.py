"""Whether a held-out row of a survival run ended in the event."""

import sqlalchemy as sa
from alembic import op

revision = "automl_0004"
down_revision = "automl_0003"


def upgrade() -> None:
    op.add_column("held_out", sa.Column("actual_event", sa.Integer))
