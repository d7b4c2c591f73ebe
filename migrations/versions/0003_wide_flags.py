"""Widen the flags to 64 bits, note which runs the views have shown, and give the catalog an ID."""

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
    op.create_table(
        "catalog_identity",
        sa.Column(
            "catalog_id", sa.Uuid(), server_default=sa.text("gen_random_uuid()"), comment="This catalog's own ID."
        ),
        sa.Column(
            "restored_from", sa.Text(), comment="SHA-256 of the manifest of the backup that it was restored from."
        ),
        sa.PrimaryKeyConstraint("catalog_id", name=op.f("catalog_identity_pkey")),
        comment="One row, by which a backup knows its catalog. A restored copy gets an ID of its own.",
    )
    op.execute("INSERT INTO catalog_identity DEFAULT VALUES")
