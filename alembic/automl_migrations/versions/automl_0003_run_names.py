"""A name for a run, by which people tell it from the others."""

import sqlalchemy as sa
from alembic import op

revision = "automl_0003"
down_revision = "automl_0002"


def upgrade() -> None:
    op.add_column("runs", sa.Column("name", sa.Text))
