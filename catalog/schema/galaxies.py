"""Galaxies, the versions of their input, and their cutouts."""

from sqlalchemy import REAL, BigInteger, Boolean, CheckConstraint, Double, Identity, Index, Integer, Text, text

from catalog.schema.base import galaxy_key, key, optional, real, required, table, timestamp
from morphology.columns import (
    CHECKSUM,
    COUNT,
    DEC,
    EXTINCTION,
    FILTER,
    FLAGS,
    IDENTIFIER,
    NOTE,
    PIXELS,
    RA,
    REDDENING,
    REDSHIFT,
    SOURCE,
    Nature,
)

WITH_IMAGES = "(images)"
"""The source of a redshift that came with the galaxy's images."""

ODD_SPACES = r"[\u00a0\u2000-\u200b\u202f\u205f\u3000]"
"""Typeset spaces, which in a name count as the plain one."""
PLAIN_NAME, HAS_ODD_SPACE = f"regexp_replace(name, '{ODD_SPACES}', ' ', 'g')", f"name ~ '{ODD_SPACES}'"
ID_AS_NAME = "(survey || ':'::text) || identifier"

galaxy = table(
    "galaxy",
    "One row per galaxy. The same name or survey's ID is the same galaxy; position never merges two.",
    key("galaxy_id", BigInteger, "The galaxy's number in this catalog.", IDENTIFIER, "Catalog order", Identity()),
    required(
        "name",
        Text,
        "The galaxy's name; by default its objID or its image's file name.",
        IDENTIFIER.main,
        "Name",
        unique=True,
    ),
    optional("objid", BigInteger, "SDSS objID, from DR8 onwards.", IDENTIFIER, unique=True),
    optional("dr7_objid", BigInteger, "SDSS objID in DR7.", IDENTIFIER, unique=True),
    optional("ra", Double, "Right ascension, ICRS.", RA.main, "RA"),
    optional("dec", Double, "Declination, ICRS.", DEC.main, "Dec"),
    optional("redshift", Double, "Redshift.", REDSHIFT, "Redshift"),
    required("simulated", Boolean, "True if the galaxy was simulated, not observed.", FLAGS, server_default="false"),
    optional(
        "input_id", BigInteger, "The newest version of its input; NULL until it has a cutout.", IDENTIFIER, unique=True
    ),
    optional(
        "main_band", Text, "The band that galaxy_summary shows: the usable one nearest rest-frame r, or chosen.", FILTER
    ),
    optional("chosen_band", Text, "The main band that the user named, if any.", FILTER),
    optional(
        "redshift_source",
        Text,
        f"The source of spectra that gave the redshift, or {WITH_IMAGES}; NULL if set in SQL.",
        SOURCE,
    ),
    CheckConstraint("ra >= 0 AND ra < 360 AND dec BETWEEN -90 AND 90", name="position"),
    Index("galaxy_position_idx", text('point(ra, "dec")'), postgresql_using="gist"),
    Index("galaxy_plain_name_idx", text(PLAIN_NAME), postgresql_where=text(HAS_ODD_SPACE)),
)

survey_id = table(
    "survey_id",
    "One row per galaxy and survey that has an ID for it. SDSS's are objid and dr7_objid in galaxy.",
    galaxy_key(primary_key=True),
    key("survey", Text, "The survey's name, as in `morphcat ingest NAME`.", SOURCE),
    required(
        "identifier", Text, "The galaxy's ID there. Written as survey:identifier, it serves as a name.", IDENTIFIER
    ),
    Index("survey_id_as_name_idx", text(f"({ID_AS_NAME})"), unique=True),
)

input_version = table(
    "input",
    "One row per version of all that a measurement reads: pixels, PSFs, calibration, extinction, redshift.",
    key("input_id", BigInteger, "The version's number in this catalog.", IDENTIFIER, Identity()),
    galaxy_key(index=True),
    required("checksum", Text, "SHA-256 of the cutout file, which is named by it.", CHECKSUM),
    optional("redshift", Double, "The redshift that measurements of this version use.", REDSHIFT),
    timestamp("created_at", "When the version was stored."),
)

cutout = table(
    "cutout",
    "One row per band of a cutout file.",
    key("checksum", Text, "SHA-256 of the cutout file, as in input.", CHECKSUM),
    key("band", Text, "Filter name.", FILTER),
    required("width_pix", Integer, "Width of the image.", PIXELS),
    required("height_pix", Integer, "Height of the image.", PIXELS),
    required("pixel_scale_arcsec", REAL, "Side of a pixel.", Nature("instr.scale", "arcsec")),
    real("zeropoint_mag", "AB magnitude of one image unit.", Nature("phot.mag;arith.zp", "mag")),
    real("extinction_mag", "Galactic extinction.", EXTINCTION),
    real("ebv_mag", "The E(B-V) that was given with the galaxy's images.", REDDENING),
    optional("origin", Text, "The file or survey field that the pixels came from.", SOURCE),
    optional("psf_origin", Text, "Where the PSF came from.", SOURCE),
    required("is_repaired", Boolean, "True if it holds a user's repair to the mask.", server_default="false"),
)

bandpass = table(
    "bandpass",
    "One row per band that has been ingested. A galaxy's main band is chosen by these wavelengths.",
    key("band", Text, "Filter name.", FILTER),
    optional(
        "wavelength_um", Double, "Central wavelength; NULL if the name does not tell it.", Nature("em.wl.central", "um")
    ),
    CheckConstraint("wavelength_um > 0", name="wavelength"),
)

ingest_failure = table(
    "ingest_failure",
    "What ingest could not use. A row goes once the item is ingested.",
    key("origin", Text, "The table, folder or survey that was being read.", SOURCE),
    key("item", Text, "The galaxy or row that was refused.", IDENTIFIER),
    required("reason", Text, "Why it was refused.", NOTE),
    required("attempts", Integer, "How many times it has been refused.", COUNT, server_default="1"),
    timestamp("failed_at", "When it was last refused."),
)
