"""The first catalog, as Alembic wrote it from the tables. It is released, and must never change."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "cutout",
        sa.Column("checksum", sa.Text(), nullable=False, comment="SHA-256 of the cutout file, as in input."),
        sa.Column("band", sa.Text(), nullable=False, comment="Filter name."),
        sa.Column("width_pix", sa.Integer(), nullable=False, comment="Width of the image [pix]."),
        sa.Column("height_pix", sa.Integer(), nullable=False, comment="Height of the image [pix]."),
        sa.Column("pixel_scale_arcsec", sa.REAL(), nullable=False, comment="Side of a pixel [arcsec]."),
        sa.Column("zeropoint_mag", sa.REAL(), nullable=True, comment="AB magnitude of one image unit [mag]."),
        sa.Column("extinction_mag", sa.REAL(), nullable=True, comment="Galactic extinction [mag]."),
        sa.Column("origin", sa.Text(), nullable=True, comment="The file or survey field that the pixels came from."),
        sa.Column("psf_origin", sa.Text(), nullable=True, comment="Where the PSF came from."),
        sa.PrimaryKeyConstraint("checksum", "band", name=op.f("cutout_pkey")),
        comment="One row per band of a cutout file.",
    )
    op.create_table(
        "galaxy",
        sa.Column(
            "galaxy_id",
            sa.BigInteger(),
            sa.Identity(always=False),
            nullable=False,
            comment="The galaxy's number in this catalog.",
        ),
        sa.Column(
            "name",
            sa.Text(),
            nullable=False,
            comment="The galaxy's name; by default its objID or its image's file name.",
        ),
        sa.Column("objid", sa.BigInteger(), nullable=True, comment="SDSS objID, from DR8 onwards."),
        sa.Column("dr7_objid", sa.BigInteger(), nullable=True, comment="SDSS objID in DR7."),
        sa.Column("ra", sa.Double(), nullable=True, comment="Right ascension, ICRS [deg]."),
        sa.Column("dec", sa.Double(), nullable=True, comment="Declination, ICRS [deg]."),
        sa.Column("redshift", sa.Double(), nullable=True, comment="Redshift."),
        sa.Column(
            "simulated",
            sa.Boolean(),
            server_default="false",
            nullable=False,
            comment="True if the galaxy was simulated, not observed.",
        ),
        sa.Column(
            "input_id",
            sa.BigInteger(),
            nullable=True,
            comment="The newest version of its input; NULL until it has a cutout.",
        ),
        sa.Column(
            "main_band",
            sa.Text(),
            nullable=True,
            comment="The band that galaxy_summary shows: r, or the first band of a galaxy without r.",
        ),
        sa.CheckConstraint("ra >= 0 AND ra < 360 AND dec BETWEEN -90 AND 90", name=op.f("galaxy_position_check")),
        sa.PrimaryKeyConstraint("galaxy_id", name=op.f("galaxy_pkey")),
        sa.UniqueConstraint("dr7_objid", name=op.f("galaxy_dr7_objid_key")),
        sa.UniqueConstraint("input_id", name=op.f("galaxy_input_id_key")),
        sa.UniqueConstraint("name", name=op.f("galaxy_name_key")),
        sa.UniqueConstraint("objid", name=op.f("galaxy_objid_key")),
        comment="One row per galaxy. The same name or SDSS ID is the same galaxy; position never merges two.",
    )
    op.create_index(
        "galaxy_position_idx", "galaxy", [sa.literal_column('point(ra, "dec")')], unique=False, postgresql_using="gist"
    )
    op.create_table(
        "ingest_failure",
        sa.Column("origin", sa.Text(), nullable=False, comment="The table, folder or survey that was being read."),
        sa.Column("item", sa.Text(), nullable=False, comment="The galaxy or row that was refused."),
        sa.Column("reason", sa.Text(), nullable=False, comment="Why it was refused."),
        sa.Column(
            "attempts", sa.Integer(), server_default="1", nullable=False, comment="How many times it has been refused."
        ),
        sa.Column(
            "failed_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it was last refused.",
        ),
        sa.PrimaryKeyConstraint("origin", "item", name=op.f("ingest_failure_pkey")),
        comment="What ingest could not use. A row goes once the item is ingested.",
    )
    op.create_table(
        "run",
        sa.Column(
            "run_id",
            sa.Integer(),
            sa.Identity(always=False),
            nullable=False,
            comment="The run's number in this catalog.",
        ),
        sa.Column("name", sa.Text(), nullable=False, comment="The run's name."),
        sa.Column("kind", sa.Text(), nullable=False, comment="What it makes: morphometry, shapelets, gmm or lda."),
        sa.Column(
            "settings",
            postgresql.JSONB(astext_type=sa.Text()),
            nullable=False,
            comment="Every setting, defaults included.",
        ),
        sa.Column(
            "algorithm_version",
            sa.Text(),
            nullable=False,
            comment="Changes whenever a release would give other numbers.",
        ),
        sa.Column(
            "libraries",
            postgresql.JSONB(astext_type=sa.Text()),
            nullable=False,
            comment="Versions of morphcat, Python and the numerical libraries when the run began.",
        ),
        sa.Column(
            "seed", sa.BigInteger(), nullable=True, comment="Seed of the random numbers; NULL for a measurement run."
        ),
        sa.Column(
            "is_current",
            sa.Boolean(),
            server_default="false",
            nullable=False,
            comment="True for the run of its kind that the views show.",
        ),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When the run began.",
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("run_pkey")),
        sa.UniqueConstraint("name", name=op.f("run_name_key")),
        comment="One row per measurement run or model run.",
    )
    op.create_index("run_current_idx", "run", ["kind"], unique=True, postgresql_where=sa.text("is_current"))
    op.create_table(
        "schedule",
        sa.Column("name", sa.Text(), nullable=False, comment="The schedule's name."),
        sa.Column("cron", sa.Text(), nullable=False, comment="When it runs, as cron's five fields."),
        sa.Column("time_zone", sa.Text(), nullable=False, comment="The zone in which cron is read."),
        sa.Column("command", sa.ARRAY(sa.Text()), nullable=False, comment="The arguments given to morphcat."),
        sa.Column(
            "folder", sa.Text(), nullable=False, comment="The folder that relative paths in the command start from."
        ),
        sa.Column("next_due_at", sa.DateTime(timezone=True), nullable=False, comment="When it next falls due."),
        sa.PrimaryKeyConstraint("name", name=op.f("schedule_pkey")),
        comment="One row per scheduled job.",
    )
    op.create_table(
        "schedule_execution",
        sa.Column(
            "execution_id",
            sa.BigInteger(),
            sa.Identity(always=False),
            nullable=False,
            comment="The execution's number.",
        ),
        sa.Column("name", sa.Text(), nullable=False, comment="The schedule's name; its history outlives it."),
        sa.Column("command", sa.ARRAY(sa.Text()), nullable=False, comment="The arguments given to morphcat."),
        sa.Column(
            "due_at",
            sa.DateTime(timezone=True),
            nullable=False,
            comment="When it fell due; the earliest, if several times were missed.",
        ),
        sa.Column(
            "started_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it started.",
        ),
        sa.Column(
            "finished_at",
            sa.DateTime(timezone=True),
            nullable=True,
            comment="When it ended; NULL while it runs, or if its runner died.",
        ),
        sa.Column("outcome", sa.Text(), nullable=False, comment="running, succeeded, failed or interrupted."),
        sa.Column("exit_status", sa.Integer(), nullable=True, comment="The command's exit status."),
        sa.Column("output", sa.Text(), nullable=True, comment="The end of what the command printed."),
        sa.PrimaryKeyConstraint("execution_id", name=op.f("schedule_execution_pkey")),
        sa.UniqueConstraint("name", "started_at", name=op.f("schedule_execution_name_started_at_key")),
        comment="One row per execution of a scheduled job.",
    )
    op.create_table(
        "sdss_field",
        sa.Column("run", sa.SmallInteger(), nullable=False, comment="Imaging run."),
        sa.Column("camcol", sa.SmallInteger(), nullable=False, comment="Camera column, 1 to 6."),
        sa.Column("field", sa.SmallInteger(), nullable=False, comment="Field number within the run."),
        sa.Column("band", sa.Text(), nullable=False, comment="Filter name."),
        sa.Column("gain", sa.REAL(), nullable=True, comment="Electrons per count."),
        sa.Column(
            "dark_variance",
            sa.REAL(),
            nullable=True,
            comment="Variance from read noise and dark current, in counts squared.",
        ),
        sa.Column(
            "psf_width_arcsec",
            sa.REAL(),
            nullable=True,
            comment="FWHM of the Gaussian that has the PSF's noise-equivalent area [arcsec].",
        ),
        sa.Column(
            "psf_sigma1",
            sa.REAL(),
            nullable=True,
            comment="Inner sigma of a double Gaussian fitted to the PSF, in SkyServer's unit.",
        ),
        sa.Column("psf_sigma2", sa.REAL(), nullable=True, comment="Its outer sigma, in the same unit."),
        sa.Column(
            "psf_outer_peak", sa.REAL(), nullable=True, comment="The outer Gaussian's peak over the inner one's."
        ),
        sa.PrimaryKeyConstraint("run", "camcol", "field", "band", name=op.f("sdss_field_pkey")),
        comment="One row per band of each SDSS field that holds a galaxy.",
    )
    op.create_table(
        "sdss_selection",
        sa.Column(
            "selection_id",
            sa.Integer(),
            sa.Identity(always=False),
            nullable=False,
            comment="The selection's number in this catalog.",
        ),
        sa.Column(
            "name", sa.Text(), nullable=False, comment="A sample's name, or the options that made the selection."
        ),
        sa.Column("query", sa.Text(), nullable=False, comment="The SkyServer query that lists it."),
        sa.Column("release", sa.SmallInteger(), nullable=False, comment="SDSS data release."),
        sa.Column("sample_limit", sa.Integer(), nullable=True, comment="The --limit of the latest listing."),
        sa.Column("listing", sa.Integer(), nullable=False, comment="How many times it has been listed."),
        sa.Column(
            "listed_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When the latest listing began.",
        ),
        sa.PrimaryKeyConstraint("selection_id", name=op.f("sdss_selection_pkey")),
        sa.UniqueConstraint("name", name=op.f("sdss_selection_name_key")),
        comment="One row per selection that has been asked of SDSS.",
    )
    op.create_table(
        "best_label",
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column(
            "label_sources",
            sa.Text(),
            nullable=False,
            comment="The sources of the galaxy's visual classes, in order of precedence.",
        ),
        sa.Column(
            "label",
            sa.Text(),
            nullable=True,
            comment="Visual class: elliptical, spiral or uncertain, or else the source's own word.",
        ),
        sa.Column("t_type", sa.REAL(), nullable=True, comment="Hubble stage T."),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("best_label_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("galaxy_id", name=op.f("best_label_pkey")),
        comment="One row per galaxy, kept up by triggers. Each value is the first known among the user's own sources in alphabetical order, and then the survey's.",
    )
    op.create_table(
        "best_spectrum",
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column(
            "spectrum_sources",
            sa.Text(),
            nullable=False,
            comment="The sources of the galaxy's spectral quantities, in order of precedence.",
        ),
        sa.Column("specobjid", sa.Numeric(precision=20, scale=0), nullable=True, comment="SDSS specObjID."),
        sa.Column("spectrum_snr", sa.REAL(), nullable=True, comment="Median S/N of a pixel of the spectrum."),
        sa.Column(
            "velocity_dispersion", sa.REAL(), nullable=True, comment="Stellar velocity dispersion in the fibre [km/s]."
        ),
        sa.Column("velocity_dispersion_err", sa.REAL(), nullable=True, comment="Error of velocity_dispersion [km/s]."),
        sa.Column("log_mass", sa.REAL(), nullable=True, comment="log10 of the stellar mass in solar masses."),
        sa.Column(
            "log_sfr", sa.REAL(), nullable=True, comment="log10 of the star formation rate in solar masses a year."
        ),
        sa.Column("log_ssfr", sa.REAL(), nullable=True, comment="log10 of the specific star formation rate, per year."),
        sa.Column(
            "bpt_class",
            sa.SmallInteger(),
            nullable=True,
            comment="BPT class: -1 unclassifiable, 1 star-forming, 2 the same at low S/N, 3 composite, 4 AGN, 5 low-S/N LINER.",
        ),
        sa.Column("d4000", sa.REAL(), nullable=True, comment="Narrow 4000 Angstrom break, Dn4000."),
        sa.Column("d4000_err", sa.REAL(), nullable=True, comment="Error of d4000."),
        sa.Column("h_delta_a", sa.REAL(), nullable=True, comment="Lick H-delta A index [Angstrom]."),
        sa.Column(
            "h_alpha_ew",
            sa.REAL(),
            nullable=True,
            comment="Equivalent width of H-alpha, negative in emission [Angstrom].",
        ),
        sa.Column(
            "h_beta_ew",
            sa.REAL(),
            nullable=True,
            comment="Equivalent width of H-beta, negative in emission [Angstrom].",
        ),
        sa.Column(
            "oiii_5007_ew",
            sa.REAL(),
            nullable=True,
            comment="Equivalent width of [O III] 5007, negative in emission [Angstrom].",
        ),
        sa.Column(
            "nii_6584_ew",
            sa.REAL(),
            nullable=True,
            comment="Equivalent width of [N II] 6584, negative in emission [Angstrom].",
        ),
        sa.Column("h_alpha_flux", sa.REAL(), nullable=True, comment="Flux of H-alpha [1e-17 erg/(s cm2)]."),
        sa.Column("h_beta_flux", sa.REAL(), nullable=True, comment="Flux of H-beta [1e-17 erg/(s cm2)]."),
        sa.Column("oiii_5007_flux", sa.REAL(), nullable=True, comment="Flux of [O III] 5007 [1e-17 erg/(s cm2)]."),
        sa.Column("nii_6584_flux", sa.REAL(), nullable=True, comment="Flux of [N II] 6584 [1e-17 erg/(s cm2)]."),
        sa.Column(
            "age_gyr",
            sa.REAL(),
            nullable=True,
            comment="Age of the stellar population; SDSS's is fitted to photometry [Gyr].",
        ),
        sa.Column("metallicity", sa.REAL(), nullable=True, comment="Stellar metallicity, as its source defines it."),
        sa.Column("eclass", sa.REAL(), nullable=True, comment="Spectral type eClass, negative for early types."),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("best_spectrum_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("galaxy_id", name=op.f("best_spectrum_pkey")),
        comment="One row per galaxy, kept up by triggers. Each quantity is the first known among the user's own sources in alphabetical order, and then the survey's.",
    )
    op.create_table(
        "class_label",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("class_name", sa.Text(), nullable=False, comment="The class."),
        sa.Column("source", sa.Text(), nullable=False, comment="Who judged the galaxies."),
        sa.Column("label", sa.Text(), nullable=False, comment="The visual class."),
        sa.Column("galaxies", sa.Integer(), nullable=False, comment="How many."),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("class_label_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "class_name", "source", "label", name=op.f("class_label_pkey")),
        comment="Most probable classes against each source's visual labels.",
    )
    op.create_table(
        "class_morphology",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("class_name", sa.Text(), nullable=False, comment="The class."),
        sa.Column("band", sa.Text(), nullable=False, comment="Filter name."),
        sa.Column(
            "coefficients",
            sa.ARRAY(sa.Double()),
            nullable=False,
            comment="Mean normalised shapelet coefficients, ordered as in shapelets.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["run.run_id"], name=op.f("class_morphology_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "class_name", "band", name=op.f("class_morphology_pkey")),
        comment="Each class's mean image, with galaxies weighted by their probability of the class.",
    )
    op.create_table(
        "class_property",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("class_name", sa.Text(), nullable=False, comment="The class."),
        sa.Column("property", sa.Text(), nullable=False, comment="A column of galaxy_summary, or a score such as pc1."),
        sa.Column(
            "galaxies", sa.Double(), nullable=False, comment="Summed probability of the galaxies that have a value."
        ),
        sa.Column("mean", sa.Double(), nullable=False, comment="Weighted mean, in the property's unit."),
        sa.Column(
            "stddev", sa.Double(), nullable=False, comment="Weighted standard deviation, in the property's unit."
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["run.run_id"], name=op.f("class_property_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "class_name", "property", name=op.f("class_property_pkey")),
        comment="Each class's mean properties, with galaxies weighted by their probability of the class.",
    )
    op.create_table(
        "class_stage",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("class_name", sa.Text(), nullable=False, comment="The class."),
        sa.Column("t_type", sa.Integer(), nullable=False, comment="Hubble stage T, rounded."),
        sa.Column("galaxies", sa.Integer(), nullable=False, comment="How many."),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("class_stage_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "class_name", "t_type", name=op.f("class_stage_pkey")),
        comment="Most probable classes against Hubble stage.",
    )
    op.create_table(
        "colour",
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column(
            "r_mag",
            sa.REAL(),
            nullable=True,
            comment="r from the survey's model magnitudes, corrected for Galactic extinction [mag].",
        ),
        sa.Column(
            "u_r",
            sa.REAL(),
            nullable=True,
            comment="u - r from the survey's model magnitudes, corrected for Galactic extinction [mag].",
        ),
        sa.Column(
            "g_r",
            sa.REAL(),
            nullable=True,
            comment="g - r from the survey's model magnitudes, corrected for Galactic extinction [mag].",
        ),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("colour_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("galaxy_id", name=op.f("colour_pkey")),
        comment="One row per galaxy with photometry, kept up by triggers.",
    )
    op.create_table(
        "colour_class",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "colour",
            sa.Text(),
            nullable=False,
            comment="blue or red; the boundary lies where their weighted densities are equal.",
        ),
        sa.Column("weight", sa.Double(), nullable=False, comment="The class's share of the sample."),
        sa.Column("mean", sa.ARRAY(sa.Double()), nullable=False, comment="Mean of the leading scores."),
        sa.Column(
            "covariance",
            sa.ARRAY(sa.Double(), dimensions=2),
            nullable=False,
            comment="Covariance of the leading scores.",
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("colour_class_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "colour", name=op.f("colour_class_pkey")),
        comment="Quadratic discriminant of red and blue galaxies (u - r = 2.22) on a mixture's leading scores.",
    )
    op.create_table(
        "component",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("component", sa.SmallInteger(), nullable=False, comment="The component's number, from 1."),
        sa.Column(
            "mean_square",
            sa.Double(),
            nullable=False,
            comment="Mean squared score; the eigenvalue of a principal component.",
        ),
        sa.Column(
            "energy_share",
            sa.Double(),
            nullable=True,
            comment="mean_square over the galaxies' mean squared length; NULL for ICA.",
        ),
        sa.Column("variance", sa.Double(), nullable=False, comment="Variance of the score about its mean."),
        sa.Column(
            "variance_share", sa.Double(), nullable=False, comment="variance over that of all coefficients together."
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("component_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "component", name=op.f("component_pkey")),
        comment="The principal or independent components of a mixture run, over the galaxies that were not clipped.",
    )
    op.create_table(
        "component_band",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("component", sa.SmallInteger(), nullable=False, comment="The component's number, from 1."),
        sa.Column("band", sa.Text(), nullable=False, comment="Filter name."),
        sa.Column(
            "flux_ratio",
            sa.Double(),
            nullable=False,
            comment="The band's flux; a component's absolute values sum to one.",
        ),
        sa.Column(
            "energy_ratio",
            sa.Double(),
            nullable=False,
            comment="The band's sum of squared coefficients; a component's values sum to one.",
        ),
        sa.Column(
            "coefficients",
            sa.ARRAY(sa.Double()),
            nullable=False,
            comment="The component's shapelet coefficients, ordered as in shapelets.",
        ),
        sa.Column(
            "projection",
            sa.ARRAY(sa.Double()),
            nullable=False,
            comment="Weights on normalised coefficients that give the score; for PCA, the same.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["run.run_id"], name=op.f("component_band_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "component", "band", name=op.f("component_band_pkey")),
        comment="Each band's part of each component, with the ratios of Kelly & McKay's Table 1.",
    )
    op.create_table(
        "galaxy_zoo1",
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column("votes", sa.Integer(), nullable=False, comment="How many volunteers voted."),
        sa.Column("p_el", sa.REAL(), nullable=True, comment="Share of the vote for elliptical."),
        sa.Column("p_cw", sa.REAL(), nullable=True, comment="Share of the vote for clockwise spiral."),
        sa.Column("p_acw", sa.REAL(), nullable=True, comment="Share of the vote for anticlockwise spiral."),
        sa.Column("p_edge", sa.REAL(), nullable=True, comment="Share of the vote for edge-on disc."),
        sa.Column("p_dk", sa.REAL(), nullable=True, comment="Share of the vote for star, or don't know."),
        sa.Column("p_mg", sa.REAL(), nullable=True, comment="Share of the vote for merger."),
        sa.Column("p_cs", sa.REAL(), nullable=True, comment="Share of the vote for spiral of any kind."),
        sa.Column(
            "p_el_debiased",
            sa.REAL(),
            nullable=True,
            comment="Share of the vote for elliptical, corrected for redshift bias.",
        ),
        sa.Column(
            "p_cs_debiased",
            sa.REAL(),
            nullable=True,
            comment="Share of the vote for spiral of any kind, corrected for redshift bias.",
        ),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("galaxy_zoo1_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("galaxy_id", name=op.f("galaxy_zoo1_pkey")),
        comment="The votes of Galaxy Zoo 1's volunteers. The classes drawn from them are in visual_label, as source gz1.",
    )
    op.create_table(
        "galaxy_zoo2",
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column("votes", sa.Integer(), nullable=False, comment="How many volunteers voted."),
        sa.Column(
            "p_smooth",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t01_smooth_or_features_a01_smooth_debiased.",
        ),
        sa.Column(
            "p_features",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t01_smooth_or_features_a02_features_or_disk_debiased.",
        ),
        sa.Column(
            "p_artifact",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t01_smooth_or_features_a03_star_or_artifact_debiased.",
        ),
        sa.Column(
            "p_edge_on",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t02_edgeon_a04_yes_debiased.",
        ),
        sa.Column(
            "p_not_edge_on",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t02_edgeon_a05_no_debiased.",
        ),
        sa.Column(
            "p_bar",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t03_bar_a06_bar_debiased.",
        ),
        sa.Column(
            "p_no_bar",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t03_bar_a07_no_bar_debiased.",
        ),
        sa.Column(
            "p_spiral",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t04_spiral_a08_spiral_debiased.",
        ),
        sa.Column(
            "p_no_spiral",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t04_spiral_a09_no_spiral_debiased.",
        ),
        sa.Column(
            "p_bulge_none",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t05_bulge_prominence_a10_no_bulge_debiased.",
        ),
        sa.Column(
            "p_bulge_noticeable",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t05_bulge_prominence_a11_just_noticeable_debiased.",
        ),
        sa.Column(
            "p_bulge_obvious",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t05_bulge_prominence_a12_obvious_debiased.",
        ),
        sa.Column(
            "p_bulge_dominant",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t05_bulge_prominence_a13_dominant_debiased.",
        ),
        sa.Column(
            "p_odd",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t06_odd_a14_yes_debiased.",
        ),
        sa.Column(
            "p_not_odd",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t06_odd_a15_no_debiased.",
        ),
        sa.Column(
            "p_round",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t07_rounded_a16_completely_round_debiased.",
        ),
        sa.Column(
            "p_oval",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t07_rounded_a17_in_between_debiased.",
        ),
        sa.Column(
            "p_cigar",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t07_rounded_a18_cigar_shaped_debiased.",
        ),
        sa.Column(
            "p_ring",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t08_odd_feature_a19_ring_debiased.",
        ),
        sa.Column(
            "p_lens_or_arc",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t08_odd_feature_a20_lens_or_arc_debiased.",
        ),
        sa.Column(
            "p_disturbed",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t08_odd_feature_a21_disturbed_debiased.",
        ),
        sa.Column(
            "p_irregular",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t08_odd_feature_a22_irregular_debiased.",
        ),
        sa.Column(
            "p_other_oddity",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t08_odd_feature_a23_other_debiased.",
        ),
        sa.Column(
            "p_merger",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t08_odd_feature_a24_merger_debiased.",
        ),
        sa.Column(
            "p_dust_lane",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t08_odd_feature_a38_dust_lane_debiased.",
        ),
        sa.Column(
            "p_rounded_bulge",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t09_bulge_shape_a25_rounded_debiased.",
        ),
        sa.Column(
            "p_boxy_bulge",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t09_bulge_shape_a26_boxy_debiased.",
        ),
        sa.Column(
            "p_bulgeless",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t09_bulge_shape_a27_no_bulge_debiased.",
        ),
        sa.Column(
            "p_arms_tight",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t10_arms_winding_a28_tight_debiased.",
        ),
        sa.Column(
            "p_arms_medium",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t10_arms_winding_a29_medium_debiased.",
        ),
        sa.Column(
            "p_arms_loose",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t10_arms_winding_a30_loose_debiased.",
        ),
        sa.Column(
            "p_arms_1",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t11_arms_number_a31_1_debiased.",
        ),
        sa.Column(
            "p_arms_2",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t11_arms_number_a32_2_debiased.",
        ),
        sa.Column(
            "p_arms_3",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t11_arms_number_a33_3_debiased.",
        ),
        sa.Column(
            "p_arms_4",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t11_arms_number_a34_4_debiased.",
        ),
        sa.Column(
            "p_arms_more",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t11_arms_number_a36_more_than_4_debiased.",
        ),
        sa.Column(
            "p_arms_unclear",
            sa.REAL(),
            nullable=True,
            comment="Debiased share of those who were asked: t11_arms_number_a37_cant_tell_debiased.",
        ),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("galaxy_zoo2_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("galaxy_id", name=op.f("galaxy_zoo2_pkey")),
        comment="The votes of Galaxy Zoo 2's volunteers. The classes drawn from them are in visual_label, as source gz2.",
    )
    op.create_table(
        "index_trend",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("x", sa.Text(), nullable=False, comment="snr or m_index."),
        sa.Column(
            "y",
            sa.Text(),
            nullable=False,
            comment="m_index, a column of galaxy_summary, or sigma_re8: the velocity dispersion within Re/8.",
        ),
        sa.Column("bin", sa.SmallInteger(), nullable=False, comment="The bin's number, from 1, by rising x."),
        sa.Column("galaxies", sa.Integer(), nullable=False, comment="Galaxies in the bin."),
        sa.Column("x_median", sa.Double(), nullable=False, comment="Median of x."),
        sa.Column("lower_quartile", sa.Double(), nullable=False, comment="Lower quartile of y."),
        sa.Column("median", sa.Double(), nullable=False, comment="Median of y."),
        sa.Column("upper_quartile", sa.Double(), nullable=False, comment="Upper quartile of y."),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("index_trend_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "x", "y", "bin", name=op.f("index_trend_pkey")),
        comment="M_i against other quantities: quartiles of y in bins of x that hold equal numbers.",
    )
    op.create_table(
        "input",
        sa.Column(
            "input_id",
            sa.BigInteger(),
            sa.Identity(always=False),
            nullable=False,
            comment="The version's number in this catalog.",
        ),
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column("checksum", sa.Text(), nullable=False, comment="SHA-256 of the cutout file, which is named by it."),
        sa.Column(
            "redshift", sa.Double(), nullable=True, comment="The redshift that measurements of this version use."
        ),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When the version was stored.",
        ),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("input_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("input_id", name=op.f("input_pkey")),
        comment="One row per version of all that a measurement reads: pixels, PSFs, calibration, extinction, redshift.",
    )
    op.create_index(op.f("input_galaxy_id_idx"), "input", ["galaxy_id"], unique=False)
    op.create_table(
        "lda_confusion",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("visual_type", sa.Text(), nullable=False, comment="early or late, by the label."),
        sa.Column("class_name", sa.Text(), nullable=False, comment="early or late, as predicted."),
        sa.Column("galaxies", sa.Integer(), nullable=False, comment="How many."),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("lda_confusion_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "visual_type", "class_name", name=op.f("lda_confusion_pkey")),
        comment="Out-of-fold confusion matrix of the first split of the cross-validation.",
    )
    op.create_table(
        "lda_feature",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("position", sa.SmallInteger(), nullable=False, comment="The feature's place, from 1."),
        sa.Column(
            "feature",
            sa.Text(),
            nullable=False,
            comment="A column of morphometry or galaxy_summary, or a score such as pc1.",
        ),
        sa.Column("band", sa.Text(), nullable=True, comment="Filter name, for a column of morphometry."),
        sa.Column(
            "weight",
            sa.Double(),
            nullable=False,
            comment="Weight on the feature in its own unit; 0 if selection left it out.",
        ),
        sa.Column("mic", sa.Double(), nullable=False, comment="Maximal information coefficient with the visual type."),
        sa.Column("mean_early", sa.Double(), nullable=False, comment="Mean among the early types trained on."),
        sa.Column("mean_late", sa.Double(), nullable=False, comment="Mean among the late types trained on."),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("lda_feature_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "position", name=op.f("lda_feature_pkey")),
        comment="The features of a discriminant.",
    )
    op.create_table(
        "lda_model",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("intercept", sa.Double(), nullable=False, comment="w0, the priors included."),
        sa.Column("norm", sa.Double(), nullable=False, comment="Length of the vector of weights."),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("lda_model_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", name=op.f("lda_model_pkey")),
        comment="A discriminant. M_i = (sum of weight x feature + intercept) / norm, and P(late) = 1 / (1 + exp(-norm M_i)).",
    )
    op.create_table(
        "measuring_session",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "updated_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it last stored results.",
        ),
        sa.Column("galaxies", sa.Integer(), nullable=False, comment="Galaxies measured so far."),
        sa.Column("seconds", sa.REAL(), nullable=False, comment="Time on the clock so far [s]."),
        sa.ForeignKeyConstraint(
            ["run_id"], ["run.run_id"], name=op.f("measuring_session_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("measuring_session_pkey")),
        comment="Each run's latest `measure` that had work to do, from which `status` gives a rate.",
    )
    op.create_table(
        "mixture_candidate",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("classes", sa.SmallInteger(), nullable=False, comment="Number of Gaussians."),
        sa.Column(
            "log_likelihood",
            sa.Double(),
            nullable=False,
            comment="ln L of the galaxies that the Gaussians were fitted to.",
        ),
        sa.Column("parameters", sa.Integer(), nullable=False, comment="Free parameters."),
        sa.Column("bic", sa.Double(), nullable=False, comment="-2 ln L + parameters ln N; the lowest is chosen."),
        sa.Column(
            "posterior", sa.Double(), nullable=False, comment="Probability of this number of classes among those tried."
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["run.run_id"], name=op.f("mixture_candidate_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "classes", name=op.f("mixture_candidate_pkey")),
        comment="The best mixture found for each number of classes tried.",
    )
    op.create_table(
        "mixture_class",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("class_name", sa.Text(), nullable=False, comment="The class."),
        sa.Column(
            "position",
            sa.SmallInteger(),
            nullable=False,
            comment="The class's number, from 1, by rising mean of the first score.",
        ),
        sa.Column("weight", sa.Double(), nullable=False, comment="The class's share of the sample."),
        sa.Column("mean", sa.ARRAY(sa.Double()), nullable=False, comment="Mean of the leading scores."),
        sa.Column(
            "covariance",
            sa.ARRAY(sa.Double(), dimensions=2),
            nullable=False,
            comment="Covariance of the leading scores.",
        ),
        sa.Column(
            "broad_type",
            sa.Text(),
            nullable=True,
            comment="early or late; NULL if there are neither labels nor Sersic fits to tell.",
        ),
        sa.Column(
            "typed_by",
            sa.Text(),
            nullable=True,
            comment="What broad_type rests on: labels (their majority) or sersic_n (its median).",
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("mixture_class_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "class_name", name=op.f("mixture_class_pkey")),
        comment="The Gaussians of a mixture run.",
    )
    op.create_table(
        "model",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "fingerprint",
            sa.Text(),
            nullable=False,
            comment="SHA-256 of the settings and training rows; an identical fit has the same.",
        ),
        sa.Column(
            "imported",
            sa.Boolean(),
            nullable=False,
            comment="True if it was fitted in another catalog, where its training rows remain.",
        ),
        sa.Column(
            "measurement",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=True,
            comment="Kind, settings and algorithm version of the measurements that it reads; NULL if it reads none itself.",
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("model_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", name=op.f("model_pkey")),
        comment="One row per model run.",
    )
    op.create_table(
        "null_score",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("target", sa.Text(), nullable=False, comment="A mixture class against the rest, or early/late."),
        sa.Column("predictors", sa.Text(), nullable=False, comment="redshift, seeing, snr, or several joined by +."),
        sa.Column("galaxies", sa.Integer(), nullable=False, comment="Galaxies tested."),
        sa.Column(
            "auc",
            sa.Double(),
            nullable=False,
            comment="Out-of-fold area under the ROC curve: 0.5 is no skill, and 1 a perfect prediction.",
        ),
        sa.Column(
            "auc_error", sa.Double(), nullable=False, comment="Standard deviation of auc for predictors without skill."
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("null_score_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "target", "predictors", name=op.f("null_score_pkey")),
        comment="The null test: how well redshift, seeing and S/N alone predict a run's classes.",
    )
    op.create_table(
        "photometry",
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column("band", sa.Text(), nullable=False, comment="Filter name."),
        sa.Column(
            "model_mag", sa.REAL(), nullable=True, comment="Model magnitude, not corrected for extinction [mag]."
        ),
        sa.Column("model_mag_err", sa.REAL(), nullable=True, comment="Error of model_mag [mag]."),
        sa.Column(
            "petro_mag", sa.REAL(), nullable=True, comment="Petrosian magnitude, not corrected for extinction [mag]."
        ),
        sa.Column("petro_mag_err", sa.REAL(), nullable=True, comment="Error of petro_mag [mag]."),
        sa.Column("extinction_mag", sa.REAL(), nullable=True, comment="Galactic extinction [mag]."),
        sa.Column("petro_radius_arcsec", sa.REAL(), nullable=True, comment="Circular Petrosian radius [arcsec]."),
        sa.Column(
            "petro_r50_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Circular radius holding half the Petrosian flux [arcsec].",
        ),
        sa.Column(
            "petro_r90_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Circular radius holding 90% of the Petrosian flux [arcsec].",
        ),
        sa.Column("psf_fwhm_arcsec", sa.REAL(), nullable=True, comment="Seeing [arcsec]."),
        sa.Column(
            "moment_size_pix2",
            sa.REAL(),
            nullable=True,
            comment="Adaptive moment <x^2> + <y^2> in CCD axes, seeing included [pix2].",
        ),
        sa.Column(
            "moment_e1", sa.REAL(), nullable=True, comment="Adaptive ellipticity (<x^2> - <y^2>) / size in CCD axes."
        ),
        sa.Column("moment_e2", sa.REAL(), nullable=True, comment="Adaptive ellipticity 2 <xy> / size in CCD axes."),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("photometry_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("galaxy_id", "band", name=op.f("photometry_pkey")),
        comment="The survey's own photometry, one row per galaxy and band.",
    )
    op.create_table(
        "run_dependency",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("needs_run_id", sa.Integer(), nullable=False, comment="The run whose rows it read."),
        sa.ForeignKeyConstraint(["needs_run_id"], ["run.run_id"], name=op.f("run_dependency_needs_run_id_fkey")),
        sa.ForeignKeyConstraint(
            ["run_id"], ["run.run_id"], name=op.f("run_dependency_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "needs_run_id", name=op.f("run_dependency_pkey")),
        comment="Which runs each run was made from. A run that another needs cannot be deleted.",
    )
    op.create_table(
        "run_score",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "topic", sa.Text(), nullable=False, comment="fit, validation, labels, colour, t_type or correlation."
        ),
        sa.Column("name", sa.Text(), nullable=False, comment="What was counted or scored."),
        sa.Column(
            "value", sa.Double(), nullable=False, comment="The number; for validation, the mean over the splits."
        ),
        sa.Column(
            "spread", sa.Double(), nullable=True, comment="For validation, the standard deviation over the splits."
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("run_score_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "topic", "name", name=op.f("run_score_pkey")),
        comment="Single numbers that sum up a model run.",
    )
    op.create_table(
        "sdss_cut",
        sa.Column("selection_id", sa.Integer(), nullable=False, comment="The selection."),
        sa.Column("step", sa.SmallInteger(), nullable=False, comment="0 for the starting set, then each cut in order."),
        sa.Column("cut", sa.Text(), nullable=False, comment="What a galaxy must satisfy."),
        sa.Column("remaining", sa.BigInteger(), nullable=False, comment="Galaxies left after this cut."),
        sa.Column(
            "lost",
            sa.BigInteger(),
            nullable=False,
            comment="Galaxies that passed the earlier cuts and failed this one.",
        ),
        sa.ForeignKeyConstraint(
            ["selection_id"],
            ["sdss_selection.selection_id"],
            name=op.f("sdss_cut_selection_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("selection_id", "step", name=op.f("sdss_cut_pkey")),
        comment="One row per cut of a selection.",
    )
    op.create_table(
        "sdss_galaxy",
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column("run", sa.SmallInteger(), nullable=False, comment="Imaging run."),
        sa.Column("camcol", sa.SmallInteger(), nullable=False, comment="Camera column, 1 to 6."),
        sa.Column("field", sa.SmallInteger(), nullable=False, comment="Field number within the run."),
        sa.Column(
            "axis_ratio",
            sa.REAL(),
            nullable=True,
            comment="b/a of the better of SDSS's exponential and de Vaucouleurs fits in r.",
        ),
        sa.Column("frac_dev", sa.REAL(), nullable=True, comment="Weight of the de Vaucouleurs fit in r, 0 to 1."),
        sa.Column(
            "listed_digest",
            sa.BigInteger(),
            nullable=False,
            comment="Checksum of the catalog values that its cutouts are made from.",
        ),
        sa.Column(
            "cut_digest",
            sa.BigInteger(),
            nullable=True,
            comment="listed_digest when the cutouts were made; NULL until then.",
        ),
        sa.Column("cut_bands", sa.Text(), nullable=True, comment="The bands that have been cut, such as ugriz."),
        sa.Column(
            "psf_fallback",
            sa.Boolean(),
            nullable=True,
            comment="True if the field's mean PSF stands in for a missing or unusable psField.",
        ),
        sa.Column(
            "mask_missing",
            sa.Boolean(),
            nullable=True,
            comment="True if the archive had no bad-pixel mask for some band.",
        ),
        sa.Column(
            "edge_completed",
            sa.Boolean(),
            nullable=True,
            comment="True if the cutout was completed from the next field along the scan.",
        ),
        sa.Column(
            "edge_truncated",
            sa.Boolean(),
            nullable=True,
            comment="True if the frame ends within two Petrosian radii of the galaxy.",
        ),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("sdss_galaxy_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("galaxy_id", name=op.f("sdss_galaxy_pkey")),
        comment="One row per galaxy from SDSS: its field, and how its cutouts were made.",
    )
    op.create_table(
        "sdss_member",
        sa.Column("selection_id", sa.Integer(), nullable=False, comment="The selection."),
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column(
            "listing", sa.Integer(), nullable=False, comment="The latest listing of the selection that held the galaxy."
        ),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("sdss_member_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["selection_id"],
            ["sdss_selection.selection_id"],
            name=op.f("sdss_member_selection_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("selection_id", "galaxy_id", name=op.f("sdss_member_pkey")),
        comment="One row per selection and galaxy taken from it.",
    )
    op.create_index(op.f("sdss_member_galaxy_id_idx"), "sdss_member", ["galaxy_id"], unique=False)
    op.create_table(
        "spectrum",
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column(
            "source", sa.Text(), nullable=False, comment="Who measured it: sdss, or the name given to `ingest spectra`."
        ),
        sa.Column(
            "rank",
            sa.SmallInteger(),
            nullable=False,
            comment="1 for the source's highest-S/N spectrum of the galaxy, then 2.",
        ),
        sa.Column("redshift", sa.Double(), nullable=True, comment="Redshift from this spectrum."),
        sa.Column("redshift_err", sa.REAL(), nullable=True, comment="Error of redshift."),
        sa.Column(
            "redshift_warning", sa.Integer(), nullable=True, comment="SDSS zWarning bits; 0 is a sound redshift."
        ),
        sa.Column("spectral_class", sa.Text(), nullable=True, comment="The pipeline's class, such as GALAXY or QSO."),
        sa.Column(
            "spectral_subclass", sa.Text(), nullable=True, comment="The pipeline's subclass, such as STARFORMING."
        ),
        sa.Column("specobjid", sa.Numeric(precision=20, scale=0), nullable=True, comment="SDSS specObjID."),
        sa.Column("spectrum_snr", sa.REAL(), nullable=True, comment="Median S/N of a pixel of the spectrum."),
        sa.Column(
            "velocity_dispersion", sa.REAL(), nullable=True, comment="Stellar velocity dispersion in the fibre [km/s]."
        ),
        sa.Column("velocity_dispersion_err", sa.REAL(), nullable=True, comment="Error of velocity_dispersion [km/s]."),
        sa.Column("log_mass", sa.REAL(), nullable=True, comment="log10 of the stellar mass in solar masses."),
        sa.Column(
            "log_sfr", sa.REAL(), nullable=True, comment="log10 of the star formation rate in solar masses a year."
        ),
        sa.Column("log_ssfr", sa.REAL(), nullable=True, comment="log10 of the specific star formation rate, per year."),
        sa.Column(
            "bpt_class",
            sa.SmallInteger(),
            nullable=True,
            comment="BPT class: -1 unclassifiable, 1 star-forming, 2 the same at low S/N, 3 composite, 4 AGN, 5 low-S/N LINER.",
        ),
        sa.Column("d4000", sa.REAL(), nullable=True, comment="Narrow 4000 Angstrom break, Dn4000."),
        sa.Column("d4000_err", sa.REAL(), nullable=True, comment="Error of d4000."),
        sa.Column("h_delta_a", sa.REAL(), nullable=True, comment="Lick H-delta A index [Angstrom]."),
        sa.Column(
            "h_alpha_ew",
            sa.REAL(),
            nullable=True,
            comment="Equivalent width of H-alpha, negative in emission [Angstrom].",
        ),
        sa.Column(
            "h_beta_ew",
            sa.REAL(),
            nullable=True,
            comment="Equivalent width of H-beta, negative in emission [Angstrom].",
        ),
        sa.Column(
            "oiii_5007_ew",
            sa.REAL(),
            nullable=True,
            comment="Equivalent width of [O III] 5007, negative in emission [Angstrom].",
        ),
        sa.Column(
            "nii_6584_ew",
            sa.REAL(),
            nullable=True,
            comment="Equivalent width of [N II] 6584, negative in emission [Angstrom].",
        ),
        sa.Column("h_alpha_flux", sa.REAL(), nullable=True, comment="Flux of H-alpha [1e-17 erg/(s cm2)]."),
        sa.Column("h_beta_flux", sa.REAL(), nullable=True, comment="Flux of H-beta [1e-17 erg/(s cm2)]."),
        sa.Column("oiii_5007_flux", sa.REAL(), nullable=True, comment="Flux of [O III] 5007 [1e-17 erg/(s cm2)]."),
        sa.Column("nii_6584_flux", sa.REAL(), nullable=True, comment="Flux of [N II] 6584 [1e-17 erg/(s cm2)]."),
        sa.Column(
            "age_gyr",
            sa.REAL(),
            nullable=True,
            comment="Age of the stellar population; SDSS's is fitted to photometry [Gyr].",
        ),
        sa.Column("metallicity", sa.REAL(), nullable=True, comment="Stellar metallicity, as its source defines it."),
        sa.Column("eclass", sa.REAL(), nullable=True, comment="Spectral type eClass, negative for early types."),
        sa.Column(
            "extra",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=True,
            comment="The source's other columns, by name.",
        ),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("spectrum_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("galaxy_id", "source", "rank", name=op.f("spectrum_pkey")),
        comment="One row per spectrum and source.",
    )
    op.create_table(
        "visual_label",
        sa.Column("galaxy_id", sa.BigInteger(), nullable=False, comment="The galaxy."),
        sa.Column("source", sa.Text(), nullable=False, comment="Who judged it, such as gz1."),
        sa.Column(
            "label",
            sa.Text(),
            nullable=True,
            comment="Visual class: elliptical, spiral or uncertain, or else the source's own word.",
        ),
        sa.Column("t_type", sa.REAL(), nullable=True, comment="Hubble stage T."),
        sa.Column("original", sa.Text(), nullable=True, comment="The class as the source wrote it."),
        sa.ForeignKeyConstraint(
            ["galaxy_id"], ["galaxy.galaxy_id"], name=op.f("visual_label_galaxy_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("galaxy_id", "source", name=op.f("visual_label_pkey")),
        comment="One row per galaxy and source of visual classes.",
    )
    op.create_table(
        "assignment",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "input_id",
            sa.BigInteger(),
            nullable=False,
            comment="The version of the galaxy's pixels, calibration and redshift.",
        ),
        sa.Column(
            "class_name",
            sa.Text(),
            nullable=False,
            comment="The most probable class: M1, M2... of a mixture, or early or late.",
        ),
        sa.Column("probability", sa.Double(), nullable=False, comment="Probability of that class."),
        sa.Column(
            "m_index",
            sa.Double(),
            nullable=True,
            comment="Morphometric index M_i, negative for early types; NULL for a mixture.",
        ),
        sa.Column(
            "held_out", sa.Boolean(), nullable=False, comment="True if the model was not trained on this galaxy."
        ),
        sa.Column(
            "out_of_fold_class",
            sa.Text(),
            nullable=True,
            comment="For a discriminant's training galaxy, its class by the fold that left it out.",
        ),
        sa.Column("out_of_fold_probability", sa.Double(), nullable=True, comment="Probability of out_of_fold_class."),
        sa.Column(
            "out_of_fold_m_index", sa.Double(), nullable=True, comment="M_i by the fold that left the galaxy out."
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("assignment_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("assignment_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", name=op.f("assignment_pkey")),
        comment="One row per model run and input.",
    )
    op.create_table(
        "failure",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "input_id",
            sa.BigInteger(),
            nullable=False,
            comment="The version of the galaxy's pixels, calibration and redshift.",
        ),
        sa.Column("cause", sa.Text(), nullable=False, comment="cutout (missing or altered), error, crash or timeout."),
        sa.Column("reason", sa.Text(), nullable=False, comment="What went wrong."),
        sa.Column(
            "attempts", sa.Integer(), server_default="1", nullable=False, comment="How many times it has failed."
        ),
        sa.Column(
            "failed_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it last failed.",
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("failure_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("failure_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", name=op.f("failure_pkey")),
        comment="Inputs that a run could not measure. A row goes once a retry succeeds.",
    )
    op.create_table(
        "mixture_score",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "input_id",
            sa.BigInteger(),
            nullable=False,
            comment="The version of the galaxy's pixels, calibration and redshift.",
        ),
        sa.Column(
            "scores",
            sa.ARRAY(sa.Double()),
            nullable=False,
            comment="Its score on each component: Kelly & McKay's a1, a2 and so on.",
        ),
        sa.Column(
            "probabilities",
            sa.ARRAY(sa.Double()),
            nullable=False,
            comment="Its probability of each class, by mixture_class.position.",
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("mixture_score_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("mixture_score_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", name=op.f("mixture_score_pkey")),
        comment="One row per mixture run and classified input.",
    )
    op.create_table(
        "morphometry",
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
            sa.Integer(),
            nullable=False,
            comment="Quality bits, which flag_names(flags) spells out; 0 is a clean measurement.",
        ),
        sa.Column("psf_fwhm_arcsec", sa.REAL(), nullable=True, comment="FWHM of the PSF [arcsec]."),
        sa.Column("sky", sa.REAL(), nullable=True, comment="Sky level of one pixel, in the image's unit."),
        sa.Column(
            "sky_err", sa.REAL(), nullable=True, comment="Uncertainty of the sky under the galaxy, in the image's unit."
        ),
        sa.Column("sky_sigma", sa.REAL(), nullable=True, comment="Noise of one sky pixel, in the image's unit."),
        sa.Column(
            "snr",
            sa.REAL(),
            nullable=True,
            comment="S/N as in Ferrari et al.: the 2D fit's intensity at Re over the sky's sigma.",
        ),
        sa.Column("snr_per_pixel", sa.REAL(), nullable=True, comment="Mean S/N of a pixel in the region."),
        sa.Column("snr_within_rp", sa.REAL(), nullable=True, comment="Mean S/N of a pixel inside Rp."),
        sa.Column(
            "masked_share", sa.REAL(), nullable=True, comment="Share of the region that is masked or was not observed."
        ),
        sa.Column(
            "x_pix", sa.REAL(), nullable=True, comment="Column of the ellipses' centre in the cutout, from 0 [pix]."
        ),
        sa.Column(
            "y_pix", sa.REAL(), nullable=True, comment="Row of the ellipses' centre in the cutout, from 0 [pix]."
        ),
        sa.Column("x_peak_pix", sa.REAL(), nullable=True, comment="Column of the brightest point inside Rp [pix]."),
        sa.Column("y_peak_pix", sa.REAL(), nullable=True, comment="Row of the brightest point inside Rp [pix]."),
        sa.Column("x_light_pix", sa.REAL(), nullable=True, comment="Column of the region's centre of light [pix]."),
        sa.Column("y_light_pix", sa.REAL(), nullable=True, comment="Row of the region's centre of light [pix]."),
        sa.Column("q", sa.REAL(), nullable=True, comment="Axis ratio from the moments, with the seeing in it."),
        sa.Column(
            "angle_deg",
            sa.REAL(),
            nullable=True,
            comment="Direction of the major axis in the cutout, from +x towards +y [deg].",
        ),
        sa.Column(
            "pa_deg",
            sa.REAL(),
            nullable=True,
            comment="Position angle of the major axis, east of north; NULL for an image with no WCS [deg].",
        ),
        sa.Column("rp_arcsec", sa.REAL(), nullable=True, comment="Petrosian radius, as a semi-major axis [arcsec]."),
        sa.Column(
            "rp_arcsec_err", sa.REAL(), nullable=True, comment="Error of rp_arcsec, the sky's share included [arcsec]."
        ),
        sa.Column(
            "region_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Semi-major axis of the region: twice the reference band's Rp [arcsec].",
        ),
        sa.Column(
            "r20_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Semi-major axis holding 20% of the region's light [arcsec].",
        ),
        sa.Column(
            "r50_arcsec", sa.REAL(), nullable=True, comment="Semi-major axis holding half the region's light [arcsec]."
        ),
        sa.Column(
            "r50_arcsec_err",
            sa.REAL(),
            nullable=True,
            comment="Error of r50_arcsec, the sky's share included [arcsec].",
        ),
        sa.Column(
            "r80_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Semi-major axis holding 80% of the region's light [arcsec].",
        ),
        sa.Column(
            "r90_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Semi-major axis holding 90% of the region's light [arcsec].",
        ),
        sa.Column("petro_flux", sa.REAL(), nullable=True, comment="Light in the region, in the image's unit."),
        sa.Column("petro_flux_err", sa.REAL(), nullable=True, comment="Error of petro_flux, the sky's share included."),
        sa.Column(
            "petro_mag",
            sa.REAL(),
            nullable=True,
            comment="AB magnitude of the region, not corrected for extinction; NULL without a zero point [mag].",
        ),
        sa.Column(
            "petro_mag_err", sa.REAL(), nullable=True, comment="Error of petro_mag, the sky's share included [mag]."
        ),
        sa.Column("c1", sa.REAL(), nullable=True, comment="Concentration log10(R80/R20)."),
        sa.Column("c1_err", sa.REAL(), nullable=True, comment="Error of c1, the sky's share included."),
        sa.Column("c2", sa.REAL(), nullable=True, comment="Concentration log10(R90/R50)."),
        sa.Column("c2_err", sa.REAL(), nullable=True, comment="Error of c2, the sky's share included."),
        sa.Column("a1", sa.REAL(), nullable=True, comment="Asymmetry, as a sum of absolute differences."),
        sa.Column("a2", sa.REAL(), nullable=True, comment="Asymmetry, as 1 - Pearson's correlation."),
        sa.Column("a3", sa.REAL(), nullable=True, comment="Asymmetry, as 1 - Spearman's correlation."),
        sa.Column(
            "x_a1_pix",
            sa.REAL(),
            nullable=True,
            comment="Column of the centre that minimises a1, also used for a2 [pix].",
        ),
        sa.Column(
            "y_a1_pix", sa.REAL(), nullable=True, comment="Row of the centre that minimises a1, also used for a2 [pix]."
        ),
        sa.Column("x_a3_pix", sa.REAL(), nullable=True, comment="Column of the centre that minimises a3 [pix]."),
        sa.Column("y_a3_pix", sa.REAL(), nullable=True, comment="Row of the centre that minimises a3 [pix]."),
        sa.Column("s1", sa.REAL(), nullable=True, comment="Smoothness, as a sum of absolute differences."),
        sa.Column("s2", sa.REAL(), nullable=True, comment="Smoothness, as 1 - Pearson's correlation."),
        sa.Column("s3", sa.REAL(), nullable=True, comment="Smoothness, as 1 - Spearman's correlation."),
        sa.Column("gini", sa.REAL(), nullable=True, comment="Gini coefficient of the region."),
        sa.Column("m20", sa.REAL(), nullable=True, comment="Second moment of the brightest 20% of the region's light."),
        sa.Column("entropy", sa.REAL(), nullable=True, comment="Entropy H of the region's pixel values."),
        sa.Column(
            "psi",
            sa.REAL(),
            nullable=True,
            comment="Mean direction of the gradient in the polar image; pi/2 is radial [rad].",
        ),
        sa.Column(
            "sigma_psi",
            sa.REAL(),
            nullable=True,
            comment="Spirality: the spread of the gradient's direction in the polar image [rad].",
        ),
        sa.Column(
            "rp_circular_arcsec", sa.REAL(), nullable=True, comment="Petrosian radius in circular apertures [arcsec]."
        ),
        sa.Column(
            "cas_c",
            sa.REAL(),
            nullable=True,
            comment="Conselice's concentration 5 log10(r80/r20), in circles out to 1.5 circular Rp.",
        ),
        sa.Column("cas_a", sa.REAL(), nullable=True, comment="Conselice's asymmetry, corrected for noise."),
        sa.Column(
            "cas_s",
            sa.REAL(),
            nullable=True,
            comment="Conselice's smoothness as in Lotz et al., with no factor 10, corrected for noise.",
        ),
        sa.Column("lotz_gini", sa.REAL(), nullable=True, comment="Gini coefficient on the segmentation of Lotz et al."),
        sa.Column("lotz_m20", sa.REAL(), nullable=True, comment="M20 on the segmentation of Lotz et al."),
        sa.Column("a1_err", sa.REAL(), nullable=True, comment="Error of a1; NULL unless morphometry.resamples is set."),
        sa.Column("a2_err", sa.REAL(), nullable=True, comment="Error of a2; NULL unless morphometry.resamples is set."),
        sa.Column("a3_err", sa.REAL(), nullable=True, comment="Error of a3; NULL unless morphometry.resamples is set."),
        sa.Column("s1_err", sa.REAL(), nullable=True, comment="Error of s1; NULL unless morphometry.resamples is set."),
        sa.Column("s2_err", sa.REAL(), nullable=True, comment="Error of s2; NULL unless morphometry.resamples is set."),
        sa.Column("s3_err", sa.REAL(), nullable=True, comment="Error of s3; NULL unless morphometry.resamples is set."),
        sa.Column(
            "gini_err", sa.REAL(), nullable=True, comment="Error of gini; NULL unless morphometry.resamples is set."
        ),
        sa.Column(
            "m20_err", sa.REAL(), nullable=True, comment="Error of m20; NULL unless morphometry.resamples is set."
        ),
        sa.Column(
            "entropy_err",
            sa.REAL(),
            nullable=True,
            comment="Error of entropy; NULL unless morphometry.resamples is set.",
        ),
        sa.Column(
            "sigma_psi_err",
            sa.REAL(),
            nullable=True,
            comment="Error of sigma_psi; NULL unless morphometry.resamples is set [rad].",
        ),
        sa.Column(
            "cas_a_err", sa.REAL(), nullable=True, comment="Error of cas_a; NULL unless morphometry.resamples is set."
        ),
        sa.Column(
            "cas_s_err", sa.REAL(), nullable=True, comment="Error of cas_s; NULL unless morphometry.resamples is set."
        ),
        sa.Column(
            "lotz_gini_err",
            sa.REAL(),
            nullable=True,
            comment="Error of lotz_gini; NULL unless morphometry.resamples is set.",
        ),
        sa.Column(
            "lotz_m20_err",
            sa.REAL(),
            nullable=True,
            comment="Error of lotz_m20; NULL unless morphometry.resamples is set.",
        ),
        sa.Column("sersic_n", sa.REAL(), nullable=True, comment="Index of the 2D Sersic fit."),
        sa.Column("sersic_n_err", sa.REAL(), nullable=True, comment="Error of sersic_n, the sky's share included."),
        sa.Column(
            "sersic_re_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Half-light semi-major axis of the 2D Sersic fit [arcsec].",
        ),
        sa.Column(
            "sersic_re_arcsec_err",
            sa.REAL(),
            nullable=True,
            comment="Error of sersic_re_arcsec, the sky's share included [arcsec].",
        ),
        sa.Column(
            "sersic_intensity",
            sa.REAL(),
            nullable=True,
            comment="The 2D fit's light in one pixel at Re, in the image's unit.",
        ),
        sa.Column(
            "sersic_intensity_err",
            sa.REAL(),
            nullable=True,
            comment="Error of sersic_intensity, the sky's share included.",
        ),
        sa.Column("sersic_flux", sa.REAL(), nullable=True, comment="Total light of the 2D fit, in the image's unit."),
        sa.Column(
            "sersic_flux_err", sa.REAL(), nullable=True, comment="Error of sersic_flux, the sky's share included."
        ),
        sa.Column(
            "sersic_mag",
            sa.REAL(),
            nullable=True,
            comment="Total AB magnitude of the 2D fit, not corrected for extinction [mag].",
        ),
        sa.Column(
            "sersic_mag_err", sa.REAL(), nullable=True, comment="Error of sersic_mag, the sky's share included [mag]."
        ),
        sa.Column("sersic_q", sa.REAL(), nullable=True, comment="Axis ratio of the 2D Sersic fit."),
        sa.Column("sersic_q_err", sa.REAL(), nullable=True, comment="Error of sersic_q."),
        sa.Column(
            "sersic_angle_deg",
            sa.REAL(),
            nullable=True,
            comment="Direction of the 2D fit's major axis in the cutout, from +x towards +y [deg].",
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
            comment="Position angle of the 2D fit, east of north; NULL for an image with no WCS [deg].",
        ),
        sa.Column("sersic_x_pix", sa.REAL(), nullable=True, comment="Column of the 2D fit's centre [pix]."),
        sa.Column("sersic_x_pix_err", sa.REAL(), nullable=True, comment="Error of sersic_x_pix [pix]."),
        sa.Column("sersic_y_pix", sa.REAL(), nullable=True, comment="Row of the 2D fit's centre [pix]."),
        sa.Column("sersic_y_pix_err", sa.REAL(), nullable=True, comment="Error of sersic_y_pix [pix]."),
        sa.Column(
            "sersic_chi2", sa.REAL(), nullable=True, comment="Chi-squared per pixel of the 2D fit, in the region."
        ),
        sa.Column(
            "sersic_1d_n",
            sa.REAL(),
            nullable=True,
            comment="Index of the Sersic fit to the profile, with the seeing in it.",
        ),
        sa.Column(
            "sersic_1d_n_err", sa.REAL(), nullable=True, comment="Error of sersic_1d_n, the sky's share included."
        ),
        sa.Column(
            "sersic_1d_re_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Half-light semi-major axis of the fit to the profile [arcsec].",
        ),
        sa.Column(
            "sersic_1d_re_arcsec_err",
            sa.REAL(),
            nullable=True,
            comment="Error of sersic_1d_re_arcsec, the sky's share included [arcsec].",
        ),
        sa.Column(
            "sersic_1d_intensity",
            sa.REAL(),
            nullable=True,
            comment="The profile fit's light in one pixel at Re, in the image's unit.",
        ),
        sa.Column(
            "sersic_1d_intensity_err",
            sa.REAL(),
            nullable=True,
            comment="Error of sersic_1d_intensity, the sky's share included.",
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("morphometry_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("morphometry_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", "band", name=op.f("morphometry_pkey")),
        comment="Morfometryka's parameters. One row per run, input and band, never edited. Where a value is NULL, flags says why.",
    )
    op.create_table(
        "shapelets",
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
            sa.Integer(),
            nullable=False,
            comment="Quality bits, which flag_names(flags) spells out; 0 is a clean decomposition.",
        ),
        sa.Column("n_max", sa.Integer(), nullable=False, comment="Highest order n1 + n2."),
        sa.Column(
            "coefficients",
            sa.ARRAY(sa.REAL()),
            nullable=True,
            comment="f(n1, n2) sqrt(g1 g2) over the flux summed over all bands, by rising n1 + n2 and then rising n2.",
        ),
        sa.Column(
            "flux_share", sa.REAL(), nullable=True, comment="This band's share of the flux summed over all bands."
        ),
        sa.Column(
            "flux_jy",
            sa.REAL(),
            nullable=True,
            comment="Flux held by the coefficients, corrected for Galactic extinction where known [Jy].",
        ),
        sa.Column(
            "flux_err_jy", sa.REAL(), nullable=True, comment="Error of flux_jy from the sky's noise and level [Jy]."
        ),
        sa.Column(
            "normalisation",
            sa.REAL(),
            nullable=True,
            comment="Multiplies the coefficients back into the unit of this band's pixels.",
        ),
        sa.Column(
            "x_pix",
            sa.REAL(),
            nullable=True,
            comment="Column of the basis's centre on this band's cutout, from 0 [pix].",
        ),
        sa.Column(
            "y_pix", sa.REAL(), nullable=True, comment="Row of the basis's centre on this band's cutout, from 0 [pix]."
        ),
        sa.Column(
            "angle_deg",
            sa.REAL(),
            nullable=True,
            comment="Direction of the major axis on this band's cutout, from +x towards +y, 0 to 180 [deg].",
        ),
        sa.Column(
            "position_angle_deg",
            sa.REAL(),
            nullable=True,
            comment="Direction of the major axis east of north, 0 to 180; needs a WCS [deg].",
        ),
        sa.Column(
            "scale1_arcsec", sa.REAL(), nullable=True, comment="Scale g1 of the basis along the major axis [arcsec]."
        ),
        sa.Column(
            "scale2_arcsec", sa.REAL(), nullable=True, comment="Scale g2 of the basis along the minor axis [arcsec]."
        ),
        sa.Column("scale1_kpc", sa.REAL(), nullable=True, comment="g1 at the galaxy's distance [kpc]."),
        sa.Column("scale2_kpc", sa.REAL(), nullable=True, comment="g2 at the galaxy's distance [kpc]."),
        sa.Column(
            "axis1_x_pix",
            sa.REAL(),
            nullable=True,
            comment="Step in x on the cutout from the centre to g1 along the first axis [pix].",
        ),
        sa.Column(
            "axis1_y_pix",
            sa.REAL(),
            nullable=True,
            comment="Step in y on the cutout from the centre to g1 along the first axis [pix].",
        ),
        sa.Column(
            "axis2_x_pix",
            sa.REAL(),
            nullable=True,
            comment="Step in x on the cutout from the centre to g2 along the second axis [pix].",
        ),
        sa.Column(
            "axis2_y_pix",
            sa.REAL(),
            nullable=True,
            comment="Step in y on the cutout from the centre to g2 along the second axis [pix].",
        ),
        sa.Column("psf_fwhm_arcsec", sa.REAL(), nullable=True, comment="FWHM of the observed PSF [arcsec]."),
        sa.Column(
            "resolution_arcsec",
            sa.REAL(),
            nullable=True,
            comment="FWHM of the Gaussian PSF that the coefficients describe: the target, unless the seeing was far wider [arcsec].",
        ),
        sa.Column("snr", sa.REAL(), nullable=True, comment="The order-zero coefficient over its sky noise."),
        sa.Column(
            "captured_share",
            sa.REAL(),
            nullable=True,
            comment="Flux of the coefficients over the light within three Petrosian radii.",
        ),
        sa.Column(
            "residual",
            sa.REAL(),
            nullable=True,
            comment="Root mean square of the image less the reconstruction over that of the image, noise included, at the coefficients' resolution and within the reach of the basis.",
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("shapelets_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("shapelets_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", "band", name=op.f("shapelets_pkey")),
        comment="Shapelet coefficients. One row per run, input and band, never edited. Where a value is NULL, flags says why.",
    )
    op.create_table(
        "training_row",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "input_id",
            sa.BigInteger(),
            nullable=False,
            comment="The version of the galaxy's pixels, calibration and redshift.",
        ),
        sa.Column(
            "clipped",
            sa.Boolean(),
            nullable=True,
            comment="True if an outlying coefficient kept the galaxy from shaping the basis.",
        ),
        sa.Column(
            "in_mixture",
            sa.Boolean(),
            nullable=True,
            comment="True if it is among the galaxies that the Gaussians were fitted to.",
        ),
        sa.Column(
            "visual_type", sa.Text(), nullable=True, comment="The type that the discriminant was taught: early or late."
        ),
        sa.Column(
            "fold",
            sa.SmallInteger(),
            nullable=True,
            comment="Its fold, from 1, in the first split of the cross-validation.",
        ),
        sa.Column(
            "features",
            sa.ARRAY(sa.Double()),
            nullable=True,
            comment="Its features, in the order of lda_feature.position.",
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("training_row_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("training_row_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", name=op.f("training_row_pkey")),
        comment="The inputs that each model was fitted on. A column that concerns the other kind of model is NULL.",
    )
