"""Isophotes."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "isophotes",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "input_id",
            sa.BigInteger(),
            nullable=False,
            comment="The version of the galaxy's pixels, calibration and redshift.",
        ),
        sa.Column("band", sa.Text(), nullable=False, comment="Filter name."),
        sa.Column("ring", sa.Integer(), nullable=False, comment="The radius's number, from 0 at the centre."),
        sa.Column(
            "flags",
            sa.BigInteger(),
            nullable=False,
            comment="Quality bits of the band's image, which flag_names(flags) spells out.",
        ),
        sa.Column(
            "shape_held",
            sa.Boolean(),
            nullable=False,
            comment="No shape could be fitted here, so the last good one is kept.",
        ),
        sa.Column("sma_arcsec", sa.REAL(), nullable=True, comment="Semi-major axis [arcsec]."),
        sa.Column(
            "intensity",
            sa.REAL(),
            nullable=True,
            comment="Mean light of a pixel on the ellipse, less the sky, in the image's unit.",
        ),
        sa.Column(
            "intensity_err",
            sa.REAL(),
            nullable=True,
            comment="Error of intensity, with that of the sky, which all ellipses share.",
        ),
        sa.Column(
            "mu",
            sa.REAL(),
            nullable=True,
            comment="AB surface brightness, not corrected for extinction; NULL without a zero point or any light [mag / arcsec2].",
        ),
        sa.Column("mu_err", sa.REAL(), nullable=True, comment="Error of mu, with the sky's [mag / arcsec2]."),
        sa.Column("ellipticity", sa.REAL(), nullable=True, comment="1 - b/a, with the seeing in it."),
        sa.Column(
            "ellipticity_err", sa.REAL(), nullable=True, comment="Error of ellipticity; NULL where the shape is held."
        ),
        sa.Column(
            "angle_deg",
            sa.REAL(),
            nullable=True,
            comment="Direction of the major axis in the cutout, from +x towards +y [deg].",
        ),
        sa.Column(
            "angle_deg_err",
            sa.REAL(),
            nullable=True,
            comment="Error of angle_deg and of pa_deg; NULL where the shape is held [deg].",
        ),
        sa.Column(
            "pa_deg",
            sa.REAL(),
            nullable=True,
            comment="Position angle, east of north; NULL for an image with no WCS [deg].",
        ),
        sa.Column(
            "x_pix", sa.REAL(), nullable=True, comment="Column of the ellipse's centre in the cutout, from 0 [pix]."
        ),
        sa.Column(
            "y_pix", sa.REAL(), nullable=True, comment="Row of the ellipse's centre in the cutout, from 0 [pix]."
        ),
        sa.Column("cos3", sa.REAL(), nullable=True, comment="The cos 3θ term over the radius."),
        sa.Column("sin3", sa.REAL(), nullable=True, comment="The sin 3θ term over the radius."),
        sa.Column(
            "disciness",
            sa.REAL(),
            nullable=True,
            comment="The cos 4θ term over the radius; negative is boxy. NULL if held, or if the band is faint.",
        ),
        sa.Column("sin4", sa.REAL(), nullable=True, comment="The sin 4θ term over the radius."),
        sa.Column(
            "disciness_err", sa.REAL(), nullable=True, comment="Error of disciness, and of each of cos3, sin3 and sin4."
        ),
        sa.Column(
            "enclosed_flux",
            sa.REAL(),
            nullable=True,
            comment="The curve of growth: light inside the ellipse, in the image's unit.",
        ),
        sa.Column("enclosed_flux_err", sa.REAL(), nullable=True, comment="Error of enclosed_flux, with the sky's."),
        sa.Column(
            "enclosed_mag",
            sa.REAL(),
            nullable=True,
            comment="AB magnitude of enclosed_flux, not corrected for extinction [mag].",
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("isophotes_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("isophotes_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", "band", "ring", name=op.f("isophotes_pkey")),
        comment="The light along ellipses fitted to the reference band's isophotes. One row per run, input, band and ring, never edited. Where a value is NULL, flags says why.",
    )
    op.create_index(op.f("isophotes_input_id_idx"), "isophotes", ["input_id"], unique=False)
    op.create_table(
        "profiles",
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
            comment="Quality bits of the band's image, which flag_names(flags) spells out.",
        ),
        sa.Column(
            "null_notes",
            sa.Text(),
            nullable=True,
            comment="Why values could not be measured: a line for each, after its name.",
        ),
        sa.Column(
            "mu_e",
            sa.REAL(),
            nullable=True,
            comment="AB surface brightness of the isophote that holds half the light [mag / arcsec2].",
        ),
        sa.Column("mu_e_err", sa.REAL(), nullable=True, comment="Error of mu_e [mag / arcsec2]."),
        sa.Column(
            "re_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Semi-major axis of the isophote that holds half the light [arcsec].",
        ),
        sa.Column("re_arcsec_err", sa.REAL(), nullable=True, comment="Error of re_arcsec [arcsec]."),
        sa.Column(
            "r25_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Semi-major axis of the isophote of 25 AB mag a square arcsecond, in this band [arcsec].",
        ),
        sa.Column("r25_arcsec_err", sa.REAL(), nullable=True, comment="Error of r25_arcsec [arcsec]."),
        sa.Column(
            "disciness",
            sa.REAL(),
            nullable=True,
            comment="Mean cos 4θ term over the radius, from 0.3 to 1 Rp; negative is boxy.",
        ),
        sa.Column("disciness_err", sa.REAL(), nullable=True, comment="Error of disciness."),
        sa.Column(
            "twist_deg",
            sa.REAL(),
            nullable=True,
            comment="Angle between the major axes at 0.25 to 0.5 Rp and at 0.7 to 1.2 Rp [deg].",
        ),
        sa.Column("twist_deg_err", sa.REAL(), nullable=True, comment="Error of twist_deg [deg]."),
        sa.Column(
            "break_radius_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Semi-major axis at which a disc's scale length changes [arcsec].",
        ),
        sa.Column(
            "break_radius_arcsec_err", sa.REAL(), nullable=True, comment="Error of break_radius_arcsec [arcsec]."
        ),
        sa.Column(
            "break_kind",
            sa.Text(),
            nullable=True,
            comment="truncation if the light falls faster beyond the break, antitruncation if slower.",
        ),
        sa.Column(
            "inner_scale_arcsec", sa.REAL(), nullable=True, comment="The disc's scale length inside its break [arcsec]."
        ),
        sa.Column(
            "outer_scale_arcsec", sa.REAL(), nullable=True, comment="The disc's scale length beyond its break [arcsec]."
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("profiles_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("profiles_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", "band", name=op.f("profiles_pkey")),
        comment="What the isophotes say of the galaxy, with the seeing and any known Galactic extinction taken out. One row per run, input and band, never edited. Where a value is NULL, flags says why.",
    )
    op.create_index(op.f("profiles_input_id_idx"), "profiles", ["input_id"], unique=False)
