"""What raised each galaxy's flags. With this revision galaxy_summary withholds the values that flags void."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    comment = "What raised the flags in this band, with its number: a line for each."
    for table in ("morphometry", "components"):
        op.add_column(table, sa.Column("flag_notes", sa.Text(), nullable=True, comment=comment))
