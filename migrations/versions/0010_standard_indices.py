"""Standard indices."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "standard_indices",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "input_id",
            sa.BigInteger(),
            nullable=False,
            comment="The version of the galaxy's pixels, calibration and redshift.",
        ),
        sa.Column("band", sa.Text(), nullable=False, comment="Filter name."),
        sa.Column(
            "flags",
            sa.BigInteger(),
            nullable=False,
            comment="Quality bits of the preparation, which flag_names(flags) spells out.",
        ),
        sa.Column(
            "c1_std",
            sa.REAL(),
            nullable=True,
            comment="c1 as it would be measured in the reference depth, seeing and sampling.",
        ),
        sa.Column(
            "a3_std",
            sa.REAL(),
            nullable=True,
            comment="a3 as it would be measured in the reference depth, seeing and sampling.",
        ),
        sa.Column(
            "s3_std",
            sa.REAL(),
            nullable=True,
            comment="s3 as it would be measured in the reference depth, seeing and sampling.",
        ),
        sa.Column(
            "entropy_std",
            sa.REAL(),
            nullable=True,
            comment="entropy as it would be measured in the reference depth, seeing and sampling.",
        ),
        sa.Column(
            "sigma_psi_std",
            sa.REAL(),
            nullable=True,
            comment="sigma_psi as it would be measured in the reference depth, seeing and sampling [rad].",
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("standard_indices_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["run.run_id"], name=op.f("standard_indices_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "input_id", "band", name=op.f("standard_indices_pkey")),
        comment="Five indices in the reference conditions. Morphometry shows those of the current run. One row per run, input and band, never edited. Where a value is NULL, flags says why.",
    )
    op.create_index(op.f("standard_indices_input_id_idx"), "standard_indices", ["input_id"], unique=False)
