"""Colours measured on the images, which the summary shows where a survey gave none, and E(B-V)."""

import sqlalchemy as sa
from alembic import context, op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "colours",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "input_id",
            sa.BigInteger(),
            nullable=False,
            comment="The version of the galaxy's pixels, calibration and redshift.",
        ),
        sa.Column("blue_band", sa.Text(), nullable=False, comment="The bluer filter."),
        sa.Column("red_band", sa.Text(), nullable=False, comment="The redder filter."),
        sa.Column(
            "flags",
            sa.BigInteger(),
            nullable=False,
            comment="Quality bits of both bands, which flag_names(flags) spells out; 0 is clean.",
        ),
        sa.Column(
            "flag_notes",
            sa.Text(),
            nullable=True,
            comment="What raised the flags, with its band and number: a line for each.",
        ),
        sa.Column(
            "colour",
            sa.REAL(),
            nullable=True,
            comment="AB colour of the whole galaxy, less reddening; NULL without both zero points [mag].",
        ),
        sa.Column(
            "colour_err",
            sa.REAL(),
            nullable=True,
            comment="Error of colour, without that of the zero points or the reddening [mag].",
        ),
        sa.Column(
            "gradient",
            sa.REAL(),
            nullable=True,
            comment="Change of colour for a factor of ten in radius; negative if the centre is redder [mag].",
        ),
        sa.Column("gradient_err", sa.REAL(), nullable=True, comment="Error of gradient [mag]."),
        sa.Column(
            "bulge_colour",
            sa.REAL(),
            nullable=True,
            comment="Colour of the fitted bulge or spheroid, less reddening [mag].",
        ),
        sa.Column("bulge_colour_err", sa.REAL(), nullable=True, comment="Error of bulge_colour [mag]."),
        sa.Column("disc_colour", sa.REAL(), nullable=True, comment="Colour of the fitted disc, less reddening [mag]."),
        sa.Column("disc_colour_err", sa.REAL(), nullable=True, comment="Error of disc_colour [mag]."),
        sa.Column(
            "reddening",
            sa.REAL(),
            nullable=True,
            comment="Galactic reddening that was taken off; NULL if a band's extinction is not known [mag].",
        ),
        sa.Column(
            "aperture_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Semi-major axis at which the aperture's weight has fallen to half [arcsec].",
        ),
        sa.Column(
            "blue_mag",
            sa.REAL(),
            nullable=True,
            comment="AB magnitude of the blue band for colours, not corrected for extinction; NULL if it cannot be trusted [mag].",
        ),
        sa.Column("blue_mag_err", sa.REAL(), nullable=True, comment="Error of blue_mag [mag]."),
        sa.Column(
            "red_mag",
            sa.REAL(),
            nullable=True,
            comment="AB magnitude of the red band for colours, not corrected for extinction; NULL if it cannot be trusted [mag].",
        ),
        sa.Column("red_mag_err", sa.REAL(), nullable=True, comment="Error of red_mag [mag]."),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("colours_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("colours_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", "blue_band", "red_band", name=op.f("colours_pkey")),
        comment="Colours and their gradients, matched in PSF and aperture. One row per run, input, blue_band and red_band, never edited. Where a value is NULL, flags says why.",
    )
    op.create_index(op.f("colours_input_id_idx"), "colours", ["input_id"], unique=False)
    op.add_column(
        "colour",
        sa.Column(
            "ebv",
            sa.REAL(),
            nullable=True,
            comment="Galactic E(B-V): that given with the images, or else the survey's [mag].",
        ),
    )
    op.add_column(
        "colour",
        sa.Column(
            "colour_source",
            sa.Text(),
            nullable=True,
            comment="Where r_mag, u_r and g_r come from: survey, images (measured here), or both.",
        ),
    )
    op.alter_column(
        "colour",
        "r_mag",
        existing_type=sa.REAL(),
        comment="The survey's model magnitude in r, or else petro_mag; less any known Galactic extinction [mag].",
        existing_comment="r from the survey's model magnitudes, corrected for Galactic extinction [mag].",
        existing_nullable=True,
    )
    op.alter_column(
        "colour",
        "u_r",
        existing_type=sa.REAL(),
        comment="u - r from the survey's model magnitudes, or else the images; less any known Galactic reddening [mag].",
        existing_comment="u - r from the survey's model magnitudes, corrected for Galactic extinction [mag].",
        existing_nullable=True,
    )
    op.alter_column(
        "colour",
        "g_r",
        existing_type=sa.REAL(),
        comment="g - r from the survey's model magnitudes, or else the images; less any known Galactic reddening [mag].",
        existing_comment="g - r from the survey's model magnitudes, corrected for Galactic extinction [mag].",
        existing_nullable=True,
    )
    op.create_table_comment(
        "colour",
        "One row per galaxy with a magnitude, a colour or an E(B-V), kept up by triggers.",
        existing_comment="One row per galaxy with photometry, kept up by triggers.",
        schema=None,
    )
    op.add_column(
        "cutout",
        sa.Column(
            "ebv_mag", sa.REAL(), nullable=True, comment="The E(B-V) that was given with the galaxy's images [mag]."
        ),
    )
    context.config.attributes["repairs"].append("SELECT summarise_photometry(ARRAY(SELECT galaxy_id FROM galaxy))")
