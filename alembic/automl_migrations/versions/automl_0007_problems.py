"""A warning's treatment, facts and remedies."""

import sqlalchemy as sa
from alembic import op

revision = "automl_0007"
down_revision = "automl_0006"


def upgrade() -> None:
    op.add_column("warnings", sa.Column("details", sa.JSON))
