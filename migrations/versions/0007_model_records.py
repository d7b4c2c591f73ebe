"""Hubble types, noise in mixtures, reasons for withheld classes, and training rows that outlast their galaxies."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "description",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "digest",
            sa.Text(),
            nullable=False,
            comment="A digest of the visual labels, and the number of galaxies classified.",
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("description_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", name=op.f("description_pkey")),
        comment="What each model run's classes were last set against, so that `runs show` and reports can tell when that is stale.",
    )
    op.create_table(
        "hubble_parameter",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("parameter", sa.Text(), nullable=False, comment="The array's name."),
        sa.Column(
            "shape",
            sa.ARRAY(sa.Integer()),
            nullable=False,
            comment="Its length along each axis; empty for a single number.",
        ),
        sa.Column(
            "numbers",
            sa.ARRAY(sa.Double()),
            nullable=False,
            comment="Its elements, with the last axis running fastest.",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["run.run_id"], name=op.f("hubble_parameter_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "parameter", name=op.f("hubble_parameter_pkey")),
        comment="The fitted numbers of a hubble run, an array to a row.",
    )
    op.create_table(
        "mixture_noise",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "covariance",
            sa.ARRAY(sa.Double(), dimensions=2),
            nullable=False,
            comment="Their covariance, to be multiplied by noise_level squared.",
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("mixture_noise_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", name=op.f("mixture_noise_pkey")),
        comment="The noise of a mixture run's leading scores. A galaxy's is added to each class's covariance.",
    )
    op.create_table(
        "hubble_type",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "input_id",
            sa.BigInteger(),
            nullable=False,
            comment="The version of the galaxy's pixels, calibration and redshift.",
        ),
        sa.Column("hubble_band", sa.Text(), nullable=False, comment="The band that the type was read from."),
        sa.Column(
            "hubble_t",
            sa.REAL(),
            nullable=True,
            comment="Hubble stage T from the galaxy's shape: -5 for E, 3 for Sb, 10 for Im.",
        ),
        sa.Column(
            "hubble_t_err", sa.REAL(), nullable=True, comment="Standard error of hubble_t, against an expert's stage."
        ),
        sa.Column("hubble_type", sa.Text(), nullable=True, comment="hubble_t in words, such as Sbc."),
        sa.Column(
            "prob_late",
            sa.REAL(),
            nullable=True,
            comment="Probability that an expert would call it a late type, of T above 0.",
        ),
        sa.Column("prob_edge_on", sa.REAL(), nullable=True, comment="Probability that it is a disc seen edge-on."),
        sa.Column("prob_barred", sa.REAL(), nullable=True, comment="Probability that it has a strong bar."),
        sa.Column("prob_disturbed", sa.REAL(), nullable=True, comment="Probability that it is disturbed."),
        sa.Column(
            "hubble_flags",
            sa.BigInteger(),
            nullable=False,
            comment="Doubts about the type, which flag_names(hubble_flags) spells out.",
        ),
        sa.Column(
            "likeness_1", sa.REAL(), nullable=True, comment="A coordinate in which galaxies that look alike lie close."
        ),
        sa.Column(
            "likeness_2", sa.REAL(), nullable=True, comment="A coordinate in which galaxies that look alike lie close."
        ),
        sa.Column(
            "likeness_3", sa.REAL(), nullable=True, comment="A coordinate in which galaxies that look alike lie close."
        ),
        sa.Column(
            "likeness_4", sa.REAL(), nullable=True, comment="A coordinate in which galaxies that look alike lie close."
        ),
        sa.Column(
            "likeness_5", sa.REAL(), nullable=True, comment="A coordinate in which galaxies that look alike lie close."
        ),
        sa.Column(
            "likeness_6", sa.REAL(), nullable=True, comment="A coordinate in which galaxies that look alike lie close."
        ),
        sa.Column(
            "likeness_7", sa.REAL(), nullable=True, comment="A coordinate in which galaxies that look alike lie close."
        ),
        sa.Column(
            "likeness_8", sa.REAL(), nullable=True, comment="A coordinate in which galaxies that look alike lie close."
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("hubble_type_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("hubble_type_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", name=op.f("hubble_type_pkey")),
        comment="One row per hubble run and measured input. Where the values are NULL, hubble_flags says why.",
    )
    op.create_index(op.f("hubble_type_input_id_idx"), "hubble_type", ["input_id"], unique=False)
    op.create_table(
        "withheld",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column(
            "input_id",
            sa.BigInteger(),
            nullable=False,
            comment="The version of the galaxy's pixels, calibration and redshift.",
        ),
        sa.Column(
            "reason",
            sa.Text(),
            nullable=False,
            comment="Why: a flag, a missing band or value, or conditions that the model cannot speak for.",
        ),
        sa.ForeignKeyConstraint(
            ["input_id"], ["input.input_id"], name=op.f("withheld_input_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("withheld_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "input_id", name=op.f("withheld_pkey")),
        comment="The measured inputs that a model run was asked about and gave no class. Each `classify` tries them again.",
    )
    op.create_index(op.f("withheld_input_id_idx"), "withheld", ["input_id"], unique=False)
    op.add_column(
        "assignment",
        sa.Column(
            "stand_ins",
            sa.Text(),
            nullable=True,
            comment="The bands that `classify --band` read in place of the model's own, such as r=F814W.",
        ),
    )
    op.alter_column(
        "assignment",
        "m_index",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="Morphometric index M_i, negative for early types; NULL unless by a discriminant.",
        existing_comment="Morphometric index M_i, negative for early types; NULL for a mixture.",
        existing_nullable=True,
    )
    op.alter_column(
        "assignment",
        "out_of_fold_class",
        existing_type=sa.TEXT(),
        comment="For a galaxy whose label was taught, its class by the fold that left it out.",
        existing_comment="For a discriminant's training galaxy, its class by the fold that left it out.",
        existing_nullable=True,
    )
    op.add_column(
        "mixture_score",
        sa.Column(
            "noise_level",
            sa.Double(),
            nullable=True,
            comment="The noise of one of its normalised coefficients; NULL if the run ignores noise.",
        ),
    )
    op.add_column(
        "model",
        sa.Column(
            "trained_names",
            sa.ARRAY(sa.BigInteger()),
            nullable=True,
            comment="name_digest() of each galaxy that it learnt from in another place.",
        ),
    )
    op.alter_column(
        "run_score",
        "topic",
        existing_type=sa.TEXT(),
        comment="fit, conditions, validation, labels, colour, t_type or correlation.",
        existing_comment="fit, validation, labels, colour, t_type or correlation.",
        existing_nullable=False,
    )
    op.add_column(
        "training_row",
        sa.Column("trained_galaxy_id", sa.BigInteger(), nullable=True, comment="The galaxy's number at the time."),
    )
    op.add_column("training_row", sa.Column("trained_name", sa.Text(), nullable=True, comment="Its name at the time."))
    op.add_column(
        "training_row",
        sa.Column(
            "trained_checksum", sa.Text(), nullable=True, comment="SHA-256 of the cutout file that was measured."
        ),
    )
    op.add_column(
        "training_row",
        sa.Column("taught_t", sa.REAL(), nullable=True, comment="The Hubble stage that a hubble run was taught."),
    )
    op.add_column(
        "training_row",
        sa.Column("out_of_fold_t", sa.REAL(), nullable=True, comment="Its stage by the fold that left it out."),
    )
    op.execute("""
        UPDATE training_row SET trained_galaxy_id = galaxy.galaxy_id, trained_name = name, trained_checksum = checksum
        FROM input JOIN galaxy USING (galaxy_id) WHERE input.input_id = training_row.input_id
    """)
    for column in ("trained_galaxy_id", "trained_name", "trained_checksum"):
        op.alter_column("training_row", column, nullable=False)
    # The first release marked a training galaxy as held out once it had new pixels.
    op.execute("""
        UPDATE assignment SET held_out = false FROM input JOIN training_row ON trained_galaxy_id = galaxy_id
        WHERE held_out AND (assignment.run_id, assignment.input_id) = (training_row.run_id, input.input_id)
    """)
    op.drop_index(op.f("training_row_input_id_idx"), table_name="training_row")
    op.drop_constraint(op.f("training_row_input_id_fkey"), "training_row", type_="foreignkey")
    op.create_table_comment(
        "training_row",
        "The inputs that each model was fitted on, kept even if they are removed. Another kind's column is NULL.",
        existing_comment="The inputs that each model was fitted on. A column that concerns the other kind of model is NULL.",
        schema=None,
    )
