"""Components and tallies."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "run_tally",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "inputs", sa.BigInteger(), nullable=False, comment="How many inputs the run gained or, if negative, lost."
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("run_tally_run_id_fkey"), ondelete="CASCADE"),
        comment="Changes in the number of inputs that each run has results for, kept by triggers. Their sum is the number.",
    )
    op.create_index(op.f("run_tally_run_id_idx"), "run_tally", ["run_id"], unique=False)
    op.create_table(
        "components",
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
            "best_model",
            sa.Text(),
            nullable=True,
            comment="disc, spheroid or bulge+disc, and +nucleus after it if there is one.",
        ),
        sa.Column(
            "neighbours_fitted",
            sa.Integer(),
            nullable=False,
            comment="How many overlapping neighbours were fitted together with the galaxy.",
        ),
        sa.Column(
            "bulge_to_total",
            sa.REAL(),
            nullable=True,
            comment="The bulge's share of the fitted light: 0 for a lone disc, 1 for a lone spheroid.",
        ),
        sa.Column(
            "bulge_to_total_err",
            sa.REAL(),
            nullable=True,
            comment="Error of bulge_to_total; for a lone part, how much of another could hide.",
        ),
        sa.Column(
            "nucleus_share",
            sa.REAL(),
            nullable=True,
            comment="The point source's share of the fitted light; 0 if the model has none.",
        ),
        sa.Column(
            "nucleus_share_err",
            sa.REAL(),
            nullable=True,
            comment="Error of nucleus_share; with no nucleus, that of one if it were added.",
        ),
        sa.Column(
            "bulge_re_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Half-light semi-major axis of the bulge or spheroid; NULL if none [arcsec].",
        ),
        sa.Column("bulge_re_arcsec_err", sa.REAL(), nullable=True, comment="Error of bulge_re_arcsec [arcsec]."),
        sa.Column("bulge_n", sa.REAL(), nullable=True, comment="Sersic index of the bulge or spheroid."),
        sa.Column("bulge_n_err", sa.REAL(), nullable=True, comment="Error of bulge_n."),
        sa.Column("bulge_q", sa.REAL(), nullable=True, comment="Axis ratio of the bulge or spheroid."),
        sa.Column("bulge_q_err", sa.REAL(), nullable=True, comment="Error of bulge_q."),
        sa.Column(
            "bulge_angle_deg",
            sa.REAL(),
            nullable=True,
            comment="Direction of the bulge's major axis in the cutout, from +x towards +y [deg].",
        ),
        sa.Column(
            "bulge_angle_deg_err",
            sa.REAL(),
            nullable=True,
            comment="Error of bulge_angle_deg and of bulge_pa_deg [deg].",
        ),
        sa.Column(
            "bulge_pa_deg",
            sa.REAL(),
            nullable=True,
            comment="Position angle of the bulge, east of north; NULL for an image with no WCS [deg].",
        ),
        sa.Column(
            "bulge_flux", sa.REAL(), nullable=True, comment="Total light of the bulge or spheroid, in the image's unit."
        ),
        sa.Column("bulge_flux_err", sa.REAL(), nullable=True, comment="Error of bulge_flux."),
        sa.Column(
            "bulge_mag",
            sa.REAL(),
            nullable=True,
            comment="AB magnitude of the bulge or spheroid, not corrected for extinction [mag].",
        ),
        sa.Column("bulge_mag_err", sa.REAL(), nullable=True, comment="Error of bulge_mag [mag]."),
        sa.Column(
            "disc_re_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Half-light semi-major axis of the disc; NULL if there is none [arcsec].",
        ),
        sa.Column("disc_re_arcsec_err", sa.REAL(), nullable=True, comment="Error of disc_re_arcsec [arcsec]."),
        sa.Column(
            "disc_n",
            sa.REAL(),
            nullable=True,
            comment="Sersic index of the disc: fitted if it has no bulge, and otherwise 1.",
        ),
        sa.Column("disc_n_err", sa.REAL(), nullable=True, comment="Error of disc_n; 0 where it is held."),
        sa.Column("disc_q", sa.REAL(), nullable=True, comment="Axis ratio of the disc."),
        sa.Column("disc_q_err", sa.REAL(), nullable=True, comment="Error of disc_q."),
        sa.Column(
            "disc_angle_deg",
            sa.REAL(),
            nullable=True,
            comment="Direction of the disc's major axis in the cutout, from +x towards +y [deg].",
        ),
        sa.Column(
            "disc_angle_deg_err", sa.REAL(), nullable=True, comment="Error of disc_angle_deg and of disc_pa_deg [deg]."
        ),
        sa.Column(
            "disc_pa_deg",
            sa.REAL(),
            nullable=True,
            comment="Position angle of the disc, east of north; NULL for an image with no WCS [deg].",
        ),
        sa.Column("disc_flux", sa.REAL(), nullable=True, comment="Total light of the disc, in the image's unit."),
        sa.Column("disc_flux_err", sa.REAL(), nullable=True, comment="Error of disc_flux."),
        sa.Column(
            "disc_mag",
            sa.REAL(),
            nullable=True,
            comment="AB magnitude of the disc, not corrected for extinction [mag].",
        ),
        sa.Column("disc_mag_err", sa.REAL(), nullable=True, comment="Error of disc_mag [mag]."),
        sa.Column(
            "nucleus_flux",
            sa.REAL(),
            nullable=True,
            comment="Light of the point source, in the image's unit; NULL if there is none.",
        ),
        sa.Column("nucleus_flux_err", sa.REAL(), nullable=True, comment="Error of nucleus_flux."),
        sa.Column(
            "nucleus_mag",
            sa.REAL(),
            nullable=True,
            comment="AB magnitude of the point source, not corrected for extinction [mag].",
        ),
        sa.Column("nucleus_mag_err", sa.REAL(), nullable=True, comment="Error of nucleus_mag [mag]."),
        sa.Column(
            "x_pix", sa.REAL(), nullable=True, comment="Column of the parts' common centre in the cutout, from 0 [pix]."
        ),
        sa.Column("x_pix_err", sa.REAL(), nullable=True, comment="Error of x_pix [pix]."),
        sa.Column(
            "y_pix", sa.REAL(), nullable=True, comment="Row of the parts' common centre in the cutout, from 0 [pix]."
        ),
        sa.Column("y_pix_err", sa.REAL(), nullable=True, comment="Error of y_pix [pix]."),
        sa.Column(
            "sky_offset",
            sa.REAL(),
            nullable=True,
            comment="Level fitted under the galaxy, on top of the measured sky, in the image's unit.",
        ),
        sa.Column(
            "chi2",
            sa.REAL(),
            nullable=True,
            comment="Chi-squared per pixel of the model, within twice the Petrosian radius.",
        ),
        sa.Column(
            "split_gain",
            sa.REAL(),
            nullable=True,
            comment="Fall of the scaled chi-squared from one profile to bulge and disc; a split needs 20.",
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("components_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("components_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", "band", name=op.f("components_pkey")),
        comment="Bulge, disc and nucleus. One row per run, input and band, never edited. Where a value is NULL, flags says why.",
    )
    op.create_index(op.f("components_input_id_idx"), "components", ["input_id"], unique=False)
    op.create_index(op.f("assignment_input_id_idx"), "assignment", ["input_id"], unique=False)
    op.create_index(op.f("failure_input_id_idx"), "failure", ["input_id"], unique=False)
    op.create_index(op.f("mixture_score_input_id_idx"), "mixture_score", ["input_id"], unique=False)
    op.create_index(op.f("morphometry_input_id_idx"), "morphometry", ["input_id"], unique=False)
    op.create_index(op.f("shapelets_input_id_idx"), "shapelets", ["input_id"], unique=False)
    op.create_index(op.f("training_row_input_id_idx"), "training_row", ["input_id"], unique=False)
