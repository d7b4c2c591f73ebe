"""The record by which the explorer undoes labels."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.create_table(
        "label_edit",
        sa.Column(
            "edit_id",
            sa.BigInteger(),
            sa.Identity(always=False),
            nullable=False,
            comment="The edit's number, which rises with time.",
        ),
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column("source", sa.Text(), nullable=False, comment="Whose label it is."),
        sa.Column("tab", sa.Text(), nullable=False, comment="The browser tab that made the edit, and can undo it."),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it was made.",
        ),
        sa.Column("label", sa.Text(), nullable=True, comment="The label of visual_label after the edit."),
        sa.Column("t_type", sa.REAL(), nullable=True, comment="The t_type of visual_label after the edit."),
        sa.Column("original", sa.Text(), nullable=True, comment="The original of visual_label after the edit."),
        sa.Column("former_label", sa.Text(), nullable=True, comment="The label of visual_label before the edit."),
        sa.Column("former_t_type", sa.REAL(), nullable=True, comment="The t_type of visual_label before the edit."),
        sa.Column("former_original", sa.Text(), nullable=True, comment="The original of visual_label before the edit."),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("label_edit_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("edit_id", name=op.f("label_edit_pkey")),
        comment="One row per label that was given or removed in the explorer, and not undone.",
    )
    op.create_index(op.f("label_edit_galaxy_id_idx"), "label_edit", ["galaxy_id"], unique=False)
