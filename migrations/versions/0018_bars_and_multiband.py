"""Bars and multiband."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "multiband",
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
            comment="Quality bits, which flag_names(flags) spells out; 0 is a clean fit.",
        ),
        sa.Column(
            "flag_notes",
            sa.Text(),
            nullable=True,
            comment="What raised the flags in this band, with its number: a line for each.",
        ),
        sa.Column(
            "null_notes",
            sa.Text(),
            nullable=True,
            comment="Why values could not be measured: a line for each, after its name.",
        ),
        sa.Column(
            "bands_fitted",
            sa.Integer(),
            nullable=False,
            comment="How many bands were fitted together. One with a fault of its own is left out.",
        ),
        sa.Column(
            "rest_re_kpc",
            sa.REAL(),
            nullable=True,
            comment="Half-light semi-major axis at rest-frame 0.5 micron, from one fit to all bands. It needs a redshift that puts 0.5 micron between the bands, or within 25% of one [kpc].",
        ),
        sa.Column("rest_re_kpc_err", sa.REAL(), nullable=True, comment="Error of rest_re_kpc [kpc]."),
        sa.Column(
            "rest_n",
            sa.REAL(),
            nullable=True,
            comment="Sersic index at rest-frame 0.5 micron, from one fit to all bands. It needs a redshift that puts 0.5 micron between the bands, or within 25% of one.",
        ),
        sa.Column("rest_n_err", sa.REAL(), nullable=True, comment="Error of rest_n."),
        sa.Column(
            "sersic_re_arcsec", sa.REAL(), nullable=True, comment="Half-light semi-major axis in this band [arcsec]."
        ),
        sa.Column("sersic_re_arcsec_err", sa.REAL(), nullable=True, comment="Error of sersic_re_arcsec [arcsec]."),
        sa.Column("sersic_n", sa.REAL(), nullable=True, comment="Sersic index in this band."),
        sa.Column("sersic_n_err", sa.REAL(), nullable=True, comment="Error of sersic_n."),
        sa.Column("sersic_q", sa.REAL(), nullable=True, comment="Axis ratio, which the bands share."),
        sa.Column("sersic_q_err", sa.REAL(), nullable=True, comment="Error of sersic_q."),
        sa.Column(
            "sersic_angle_deg",
            sa.REAL(),
            nullable=True,
            comment="Direction of the major axis in this band's cutout, from +x towards +y [deg].",
        ),
        sa.Column(
            "sersic_angle_deg_err",
            sa.REAL(),
            nullable=True,
            comment="Error of sersic_angle_deg and of sersic_pa_deg [deg].",
        ),
        sa.Column(
            "sersic_pa_deg",
            sa.REAL(),
            nullable=True,
            comment="Position angle, east of north; NULL for an image with no WCS [deg].",
        ),
        sa.Column("sersic_flux", sa.REAL(), nullable=True, comment="Total light in this band, in the image's unit."),
        sa.Column("sersic_flux_err", sa.REAL(), nullable=True, comment="Error of sersic_flux."),
        sa.Column(
            "sersic_mag",
            sa.REAL(),
            nullable=True,
            comment="AB magnitude of that light, not corrected for extinction [mag].",
        ),
        sa.Column("sersic_mag_err", sa.REAL(), nullable=True, comment="Error of sersic_mag [mag]."),
        sa.Column(
            "sersic_chi2",
            sa.REAL(),
            nullable=True,
            comment="Chi-squared per pixel of this band, within twice the Petrosian radius.",
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("multiband_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("multiband_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", "band", name=op.f("multiband_pkey")),
        comment="One Sersic profile fitted to all the bands at once. One row per run, input and band, never edited. Where a value is NULL, flags says why.",
    )
    op.create_index(op.f("multiband_input_id_idx"), "multiband", ["input_id"], unique=False)
    op.add_column(
        "components",
        sa.Column(
            "bar_to_total",
            sa.REAL(),
            nullable=True,
            comment="The bar's share of the fitted light; 0 if the model has none.",
        ),
    )
    op.add_column(
        "components",
        sa.Column(
            "bar_to_total_err", sa.REAL(), nullable=True, comment="Error of bar_to_total; NULL if the model has no bar."
        ),
    )
    op.add_column(
        "components",
        sa.Column(
            "bar_re_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Half-light semi-major axis of the bar, on the sky; NULL if none [arcsec].",
        ),
    )
    op.add_column(
        "components",
        sa.Column("bar_re_arcsec_err", sa.REAL(), nullable=True, comment="Error of bar_re_arcsec [arcsec]."),
    )
    op.add_column(
        "components",
        sa.Column(
            "bar_radius_arcsec",
            sa.REAL(),
            nullable=True,
            comment="The bar's length: the semi-major axis that holds 90% of its light, on the sky [arcsec].",
        ),
    )
    op.add_column(
        "components",
        sa.Column("bar_radius_arcsec_err", sa.REAL(), nullable=True, comment="Error of bar_radius_arcsec [arcsec]."),
    )
    op.add_column("components", sa.Column("bar_n", sa.REAL(), nullable=True, comment="Sersic index of the bar."))
    op.add_column("components", sa.Column("bar_n_err", sa.REAL(), nullable=True, comment="Error of bar_n."))
    op.add_column(
        "components", sa.Column("bar_q", sa.REAL(), nullable=True, comment="Axis ratio of the bar, on the sky.")
    )
    op.add_column("components", sa.Column("bar_q_err", sa.REAL(), nullable=True, comment="Error of bar_q."))
    op.add_column(
        "components",
        sa.Column(
            "bar_angle_deg",
            sa.REAL(),
            nullable=True,
            comment="Direction of the bar in the cutout, from +x towards +y [deg].",
        ),
    )
    op.add_column(
        "components",
        sa.Column(
            "bar_angle_deg_err", sa.REAL(), nullable=True, comment="Error of bar_angle_deg and of bar_pa_deg [deg]."
        ),
    )
    op.add_column(
        "components",
        sa.Column(
            "bar_pa_deg",
            sa.REAL(),
            nullable=True,
            comment="Position angle of the bar, east of north; NULL for an image with no WCS [deg].",
        ),
    )
    op.add_column(
        "components",
        sa.Column("bar_flux", sa.REAL(), nullable=True, comment="Total light of the bar, in the image's unit."),
    )
    op.add_column("components", sa.Column("bar_flux_err", sa.REAL(), nullable=True, comment="Error of bar_flux."))
    op.add_column(
        "components",
        sa.Column(
            "bar_mag", sa.REAL(), nullable=True, comment="AB magnitude of the bar, not corrected for extinction [mag]."
        ),
    )
    op.add_column("components", sa.Column("bar_mag_err", sa.REAL(), nullable=True, comment="Error of bar_mag [mag]."))
    op.alter_column(
        "components",
        "best_model",
        existing_type=sa.TEXT(),
        comment="disc, spheroid or bulge+disc, then +bar and +nucleus if it has them.",
        existing_comment="disc, spheroid or bulge+disc, and +nucleus after it if there is one.",
        existing_nullable=True,
    )
    op.alter_column(
        "components",
        "bulge_to_total",
        existing_type=sa.REAL(),
        comment="The bulge's share of the fitted light, without the bar: 0 for a lone disc, 1 for a lone spheroid. With DISC_DOUBTFUL it is the best estimate between the split's and 1.",
        existing_comment="The bulge's share of the fitted light: 0 for a lone disc, 1 for a lone spheroid.",
        existing_nullable=True,
    )
    op.create_table_comment(
        "components",
        "Bulge, disc, bar and nucleus. One row per run, input and band, never edited. Where a value is NULL, flags says why.",
        existing_comment="Bulge, disc and nucleus. One row per run, input and band, never edited. Where a value is NULL, flags says why.",
        schema=None,
    )
