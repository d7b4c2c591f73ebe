"""What others measured or judged: photometry, spectra and visual labels."""

from typing import Any

from sqlalchemy import REAL, Column, Double, Integer, Numeric, SmallInteger, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

from catalog.schema.base import galaxy_key, metadata, optional, required
from morphology.columns import (
    CLASS,
    COLOUR,
    DEC,
    EXTINCTION,
    IDENTIFIER,
    MAGNITUDE,
    RA,
    REDSHIFT,
    SEEING,
    SIZE,
    SNR,
    TYPE,
    Nature,
)

SURVEY_SOURCES = ("sdss", "gz1", "gz2")
"""Where sources disagree about a galaxy, these yield to the user's own."""

RELATED = (
    ("label", "t_type"),
    ("specobjid", "spectrum_snr"),
    ("log_mass", "log_sfr", "log_ssfr"),
    ("bpt_class", "h_alpha_flux", "h_beta_flux", "oiii_5007_flux", "nii_6584_flux"),
    ("age_gyr", "metallicity"),
)
"""Values that could contradict each other, and so are shown from one source."""

QUALIFIES = {
    "redshift_err": "redshift",
    "redshift_warning": "redshift",
    "velocity_dispersion_err": "velocity_dispersion",
    "d4000_err": "d4000",
}
"""Columns that say how good another's value is, and go where it goes."""

# zWarning 16, MANY_OUTLIERS, marks a high S/N or broad lines, not a wrong redshift.
SOUND_REDSHIFT = """abs(redshift) < 'infinity' AND coalesce(redshift_warning, 0) IN (0, 16)
    AND upper(spectral_class) IS DISTINCT FROM 'STAR'"""

_DISPERSION, _SFR, _BREAK = Nature("phys.veloc.dispersion", "km/s"), Nature("phys.SFR"), Nature("spect.index")
_WIDTH, _FLUX = Nature("spect.line.eqWidth", "Angstrom"), Nature("phot.flux;spect.line", "1e-17 erg/(s cm2)")
_PRECEDENCE = "the user's own sources in alphabetical order, and then the survey's"

photometry = Table(
    "photometry",
    metadata,
    galaxy_key(primary_key=True),
    required("band", Text, "Filter name.", primary_key=True),
    optional("model_mag", REAL, "Model magnitude, not corrected for extinction.", MAGNITUDE),
    optional("model_mag_err", REAL, "Error of model_mag.", MAGNITUDE.error),
    optional("petro_mag", REAL, "Petrosian magnitude, not corrected for extinction.", MAGNITUDE),
    optional("petro_mag_err", REAL, "Error of petro_mag.", MAGNITUDE.error),
    optional("extinction_mag", REAL, "Galactic extinction.", EXTINCTION),
    optional("petro_radius_arcsec", REAL, "Circular Petrosian radius.", SIZE),
    optional("petro_r50_arcsec", REAL, "Circular radius holding half the Petrosian flux.", SIZE),
    optional("petro_r90_arcsec", REAL, "Circular radius holding 90% of the Petrosian flux.", SIZE),
    optional("psf_fwhm_arcsec", REAL, "Seeing.", SEEING),
    optional(
        "moment_size_pix2",
        REAL,
        "Adaptive moment <x^2> + <y^2> in CCD axes, seeing included.",
        Nature("stat.variance", "pix2"),
    ),
    optional("moment_e1", REAL, "Adaptive ellipticity (<x^2> - <y^2>) / size in CCD axes."),
    optional("moment_e2", REAL, "Adaptive ellipticity 2 <xy> / size in CCD axes."),
    comment="The survey's own photometry, one row per galaxy and band.",
)

_CORRECTED = "from the survey's model magnitudes, corrected for Galactic extinction."

colour = Table(
    "colour",
    metadata,
    galaxy_key(primary_key=True),
    optional("r_mag", REAL, f"r {_CORRECTED}", MAGNITUDE, "r"),
    optional("u_r", REAL, f"u - r {_CORRECTED}", COLOUR, "u − r"),
    optional("g_r", REAL, f"g - r {_CORRECTED}", COLOUR, "g − r"),
    comment="One row per galaxy with photometry, kept up by triggers.",
)


def _spectral_quantities() -> list[Column[Any]]:
    lines = {"h_alpha": "H-alpha", "h_beta": "H-beta", "oiii_5007": "[O III] 5007", "nii_6584": "[N II] 6584"}
    return [
        optional("specobjid", Numeric(20, 0), "SDSS specObjID.", IDENTIFIER),
        optional("spectrum_snr", REAL, "Median S/N of a pixel of the spectrum.", SNR),
        optional("velocity_dispersion", REAL, "Stellar velocity dispersion in the fibre.", _DISPERSION, "Fibre σ"),
        optional("velocity_dispersion_err", REAL, "Error of velocity_dispersion.", _DISPERSION.error),
        optional("log_mass", REAL, "log10 of the stellar mass in solar masses.", Nature("phys.mass"), "log₁₀(M★ / M☉)"),
        optional("log_sfr", REAL, "log10 of the star formation rate in solar masses a year.", _SFR),
        optional("log_ssfr", REAL, "log10 of the specific star formation rate, per year.", _SFR, "log₁₀(sSFR / yr⁻¹)"),
        optional(
            "bpt_class",
            SmallInteger,
            "BPT class: -1 unclassifiable, 1 star-forming, 2 the same at low S/N, 3 composite, 4 AGN, 5 low-S/N LINER.",
            CLASS,
            "BPT class",
        ),
        optional("d4000", REAL, "Narrow 4000 Angstrom break, Dn4000.", _BREAK, "Dₙ4000"),
        optional("d4000_err", REAL, "Error of d4000.", _BREAK.error),
        optional("h_delta_a", REAL, "Lick H-delta A index.", Nature("spect.index", "Angstrom"), "Lick Hδ A"),
        *(
            optional(f"{line}_ew", REAL, f"Equivalent width of {title}, negative in emission.", _WIDTH, label)
            for (line, title), label in zip(lines.items(), ("Hα EW", "", "", ""), strict=True)
        ),
        *(optional(f"{line}_flux", REAL, f"Flux of {title}.", _FLUX) for line, title in lines.items()),
        optional(
            "age_gyr",
            REAL,
            "Age of the stellar population; SDSS's is fitted to photometry.",
            Nature("time.age", "Gyr"),
            "Age",
        ),
        optional(
            "metallicity", REAL, "Stellar metallicity, as its source defines it.", Nature("phys.abund.Z"), "Metallicity"
        ),
        optional(
            "eclass", REAL, "Spectral type eClass, negative for early types.", Nature("src.spType"), "Spectral eClass"
        ),
    ]


def _judgements() -> list[Column[Any]]:
    return [
        optional(
            "label",
            Text,
            "Visual class: elliptical, spiral or uncertain, or else the source's own word.",
            TYPE,
            "Visual label",
        ),
        optional("t_type", REAL, "Hubble stage T.", TYPE, "Visual stage T"),
    ]


def _matched_position() -> list[Column[Any]]:
    meaning = "of the table's row, if it found the galaxy by position."
    return [
        optional("row_ra", Double, f"Right ascension {meaning}", RA),
        optional("row_dec", Double, f"Declination {meaning}", DEC),
    ]


spectrum = Table(
    "spectrum",
    metadata,
    galaxy_key(primary_key=True),
    required("source", Text, "Who measured it: sdss, or the name given to `ingest spectra`.", primary_key=True),
    required("rank", SmallInteger, "1 for the source's highest-S/N spectrum of the galaxy, then 2.", primary_key=True),
    optional("redshift", Double, "Redshift from this spectrum.", REDSHIFT),
    optional("redshift_err", REAL, "Error of redshift.", REDSHIFT.error),
    optional("redshift_warning", Integer, "SDSS zWarning bits; 0 is a sound redshift."),
    optional("spectral_class", Text, "The pipeline's class, such as GALAXY or QSO."),
    optional("spectral_subclass", Text, "The pipeline's subclass, such as STARFORMING."),
    *_spectral_quantities(),
    optional("extra", JSONB(none_as_null=True), "The source's other columns, by name."),
    *_matched_position(),
    comment="One row per spectrum and source.",
)

best_spectrum = Table(
    "best_spectrum",
    metadata,
    galaxy_key(primary_key=True),
    required(
        "spectrum_sources",
        Text,
        "The sources of the galaxy's spectral quantities, in order of precedence.",
        Nature("meta.ref"),
    ),
    *_spectral_quantities(),
    comment=f"One row per galaxy, kept up by triggers. Related values come from the first of {_PRECEDENCE}.",
)

visual_label = Table(
    "visual_label",
    metadata,
    galaxy_key(primary_key=True),
    required("source", Text, "Who judged it, such as gz1.", primary_key=True),
    *_judgements(),
    optional("original", Text, "The class as the source wrote it."),
    *_matched_position(),
    comment="One row per galaxy and source of visual classes.",
)

best_label = Table(
    "best_label",
    metadata,
    galaxy_key(primary_key=True),
    required(
        "label_sources", Text, "The sources of the galaxy's visual classes, in order of precedence.", Nature("meta.ref")
    ),
    *_judgements(),
    comment=f"One row per galaxy, kept up by triggers. Both values come from the first of {_PRECEDENCE}.",
)
