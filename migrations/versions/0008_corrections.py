"""Record where each redshift and positional match came from, and each band's wavelength."""

import sqlalchemy as sa
from alembic import op

from morphology.bands import wavelength_um

revision = "0008"
down_revision = "0007"

ODD_SPACES = r"[\u00a0\u2000-\u200b\u202f\u205f\u3000]"
PRECEDENCE = "the first of the user's own sources in alphabetical order, and then the survey's."

# A redshift came from a spectrum if one has it, unless the galaxy's first images had it too. SDSS's come together.
REDSHIFT_SOURCES = """
    UPDATE galaxy g SET redshift_source = coalesce((
        SELECT source FROM spectrum s
        WHERE (s.galaxy_id, s.redshift) = (g.galaxy_id, g.redshift) AND coalesce(redshift_warning, 0) IN (0, 16) AND (
            source = 'sdss' OR g.redshift IS DISTINCT FROM (
                SELECT redshift FROM input i WHERE i.galaxy_id = g.galaxy_id ORDER BY input_id LIMIT 1
            )
        ) ORDER BY source <> 'sdss', source LIMIT 1
    ), '(images)') WHERE redshift IS NOT NULL
"""

# A negative error marks a failed fit. The numbers are kept among the spectrum's other columns.
FAILED_FITS = """
    UPDATE spectrum SET velocity_dispersion = NULL, velocity_dispersion_err = NULL, extra = coalesce(extra, '{}')
        || jsonb_build_object('failed_dispersion', velocity_dispersion, 'failed_dispersion_err', velocity_dispersion_err)
    WHERE velocity_dispersion_err < 0;
    UPDATE best_spectrum SET velocity_dispersion = NULL, velocity_dispersion_err = NULL WHERE velocity_dispersion_err < 0
"""


def upgrade() -> None:
    unknown = "Central wavelength; NULL if the name does not tell it [um]."
    bandpass = op.create_table(
        "bandpass",
        sa.Column("band", sa.Text(), nullable=False, comment="Filter name."),
        sa.Column("wavelength_um", sa.Double(), comment=unknown),
        sa.CheckConstraint("wavelength_um > 0", name=op.f("bandpass_wavelength_check")),
        sa.PrimaryKeyConstraint("band", name=op.f("bandpass_pkey")),
        comment="One row per band that has been ingested. A galaxy's main band is chosen by these wavelengths.",
    )
    bands = op.get_bind().scalars(sa.text("SELECT DISTINCT band FROM cutout"))
    op.bulk_insert(bandpass, [{"band": band, "wavelength_um": wavelength_um(band)} for band in bands])

    for table, values in (("best_label", "Both values"), ("best_spectrum", "Related values")):
        op.create_table_comment(table, f"One row per galaxy, kept up by triggers. {values} come from {PRECEDENCE}")
    repaired = "True if it holds a user's repair to the mask."
    op.add_column(
        "cutout", sa.Column("is_repaired", sa.Boolean(), server_default="false", nullable=False, comment=repaired)
    )
    main_band = "The band that galaxy_summary shows: the usable one nearest rest-frame r, or chosen."
    op.alter_column("galaxy", "main_band", comment=main_band)
    op.add_column("galaxy", sa.Column("chosen_band", sa.Text(), comment="The main band that the user named, if any."))
    source = "The source of spectra that gave the redshift, or (images); NULL if set in SQL."
    op.add_column("galaxy", sa.Column("redshift_source", sa.Text(), comment=source))
    plain_name = sa.text(f"regexp_replace(name, '{ODD_SPACES}', ' ', 'g')")
    op.create_index("galaxy_plain_name_idx", "galaxy", [plain_name], postgresql_where=sa.text(f"name ~ '{ODD_SPACES}'"))
    for table in ("spectrum", "visual_label"):
        for name, axis in (("row_ra", "Right ascension"), ("row_dec", "Declination")):
            comment = f"{axis} of the table's row, if it found the galaxy by position [deg]."
            op.add_column(table, sa.Column(name, sa.Double(), comment=comment))
    op.execute(REDSHIFT_SOURCES)
    op.execute(FAILED_FITS)
