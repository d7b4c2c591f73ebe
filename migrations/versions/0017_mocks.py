"""Mocks."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "mock_design",
        sa.Column("option", sa.Text(), nullable=False, comment="The option's name in Python."),
        sa.Column("value", postgresql.JSONB(), nullable=False, comment="Its value."),
        sa.PrimaryKeyConstraint("option", name=op.f("mock_design_pkey")),
        comment="In a catalog of mocks, one row per option of `morphcat mock` that made it.",
    )
    op.create_table(
        "mock_truth",
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column(
            "mock_number",
            sa.Integer(),
            nullable=False,
            comment="The mock's number, from 0. With the seed, it fixes the galaxy.",
        ),
        sa.Column(
            "true_band",
            sa.Text(),
            nullable=False,
            comment="The band of true_mag, which is the one that galaxy_summary shows.",
        ),
        sa.Column("true_mag", sa.REAL(), nullable=True, comment="Total AB magnitude [mag]."),
        sa.Column(
            "true_re_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Half-light semi-major axis; the disc's, if a bulge and a disc were drawn [arcsec].",
        ),
        sa.Column(
            "true_n", sa.REAL(), nullable=True, comment="Sersic index; the bulge's, if a bulge and a disc were drawn."
        ),
        sa.Column(
            "true_q", sa.REAL(), nullable=True, comment="Axis ratio; the disc's, if a bulge and a disc were drawn."
        ),
        sa.Column(
            "true_angle_deg",
            sa.REAL(),
            nullable=True,
            comment="Direction of the major axis in the cutout, from +x towards +y [deg].",
        ),
        sa.Column(
            "true_bulge_to_total",
            sa.REAL(),
            nullable=True,
            comment="The bulge's share of the light; NULL if one profile was drawn.",
        ),
        sa.Column(
            "true_hubble_t", sa.REAL(), nullable=True, comment="The original's Hubble stage; NULL for a drawn galaxy."
        ),
        sa.Column(
            "sky_origin",
            sa.Text(),
            nullable=False,
            comment="The mosaic that it was put into, or the galaxy whose PSFs and noise it has.",
        ),
        sa.Column("mosaic_x_pix", sa.REAL(), nullable=True, comment="Its column on that mosaic, from 0 [pix]."),
        sa.Column("mosaic_y_pix", sa.REAL(), nullable=True, comment="Its row on that mosaic, from 0 [pix]."),
        sa.Column(
            "real_light_ratio",
            sa.REAL(),
            nullable=True,
            comment="The real light within two of its half-light radii before it was put in, over its own there.",
        ),
        sa.Column(
            "outshone",
            sa.Boolean(),
            nullable=False,
            comment="Whether that real light exceeds its own, and is not noise. It is then lost: the values are the real source's.",
        ),
        sa.Column("original_name", sa.Text(), nullable=True, comment="The real galaxy that was moved."),
        sa.Column("original_redshift", sa.REAL(), nullable=True, comment="The redshift that it was moved from."),
        sa.Column(
            "original",
            postgresql.JSONB(),
            nullable=True,
            comment="Its whole row of galaxy_summary, as in (original ->> 'c1')::real.",
        ),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("mock_truth_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("galaxy_id", name=op.f("mock_truth_pkey")),
        sa.UniqueConstraint("mock_number", name=op.f("mock_truth_mock_number_key")),
        comment="In a catalog of mocks, one row per galaxy. A moved galaxy's truth is what was measured of it where it really is.",
    )
