"""A galaxy's ID in each survey."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "survey_id",
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column("survey", sa.Text(), nullable=False, comment="The survey's name, as in `morphcat ingest NAME`."),
        sa.Column(
            "identifier",
            sa.Text(),
            nullable=False,
            comment="The galaxy's ID there. Written as survey:identifier, it serves as a name.",
        ),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("survey_id_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("galaxy_id", "survey", name=op.f("survey_id_pkey")),
        comment="One row per galaxy and survey that has an ID for it. SDSS's are objid and dr7_objid in galaxy.",
    )
    op.create_index(
        "survey_id_as_name_idx", "survey_id", [sa.literal_column("((survey || ':'::text) || identifier)")], unique=True
    )
    op.create_table_comment(
        "galaxy",
        "One row per galaxy. The same name or survey's ID is the same galaxy; position never merges two.",
        existing_comment="One row per galaxy. The same name or SDSS ID is the same galaxy; position never merges two.",
        schema=None,
    )
