"""Widen the flags to 64 bits, and note which runs the views have shown."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table in ("morphometry", "shapelets"):
        op.alter_column(table, "flags", type_=sa.BigInteger())
    op.alter_column("run", "kind", comment="The kind of measurement or model that it makes.")
    shown = "True once the views have shown it."
    op.add_column("run", sa.Column("was_shown", sa.Boolean(), server_default="false", nullable=False, comment=shown))
    op.execute("UPDATE run SET was_shown = is_current")
