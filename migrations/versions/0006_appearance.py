"""Appearance."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "appearance",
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
            "resolution", sa.REAL(), nullable=True, comment="Rp over the PSF's FWHM; a sharper image is blurred to 14."
        ),
        sa.Column(
            "depth",
            sa.REAL(),
            nullable=True,
            comment="Mean S/N inside Rp of a square Rp / 22 wide; a deeper image counts as 45.",
        ),
        sa.Column(
            "features",
            sa.ARRAY(sa.REAL()),
            nullable=True,
            comment="The profile, isophotes, Fourier modes and texture, free of size and brightness, for the Hubble model.",
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("appearance_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("appearance_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", "band", name=op.f("appearance_pkey")),
        comment="Shape features that the Hubble model reads. One row per run, input and band, never edited. Where a value is NULL, flags says why.",
    )
    op.create_index(op.f("appearance_input_id_idx"), "appearance", ["input_id"], unique=False)
