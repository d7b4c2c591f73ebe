"""What others measured or judged: photometry, spectra and visual labels."""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, Identity, Integer, Numeric, SmallInteger, Text
from sqlalchemy.dialects.postgresql import JSONB

from catalog.schema.base import galaxy_key, key, optional, real, required, table, timestamp
from morphology.columns import (
    CLASS,
    CODE,
    COLOUR,
    DEC,
    EXTINCTION,
    FILTER,
    IDENTIFIER,
    MAGNITUDE,
    NOTE,
    RA,
    REDDENING,
    REDSHIFT,
    SEEING,
    SIZE,
    SNR,
    SOURCE,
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

photometry = table(
    "photometry",
    "The survey's own photometry, one row per galaxy and band.",
    galaxy_key(primary_key=True),
    key("band", Text, "Filter name.", FILTER),
    real("model_mag", "Model magnitude, not corrected for extinction.", MAGNITUDE),
    real("model_mag_err", "Error of model_mag.", MAGNITUDE.error),
    real("petro_mag", "Petrosian magnitude, not corrected for extinction.", MAGNITUDE),
    real("petro_mag_err", "Error of petro_mag.", MAGNITUDE.error),
    real("extinction_mag", "Galactic extinction.", EXTINCTION),
    real("petro_radius_arcsec", "Circular Petrosian radius.", SIZE),
    real("petro_r50_arcsec", "Circular radius holding half the Petrosian flux.", SIZE),
    real("petro_r90_arcsec", "Circular radius holding 90% of the Petrosian flux.", SIZE),
    real("psf_fwhm_arcsec", "Seeing.", SEEING),
    real(
        "moment_size_pix2",
        "Adaptive moment <x^2> + <y^2> in CCD axes, seeing included.",
        Nature("stat.variance", "pix2"),
    ),
    real("moment_e1", "Adaptive ellipticity (<x^2> - <y^2>) / size in CCD axes.", Nature("src.ellipticity")),
    real("moment_e2", "Adaptive ellipticity 2 <xy> / size in CCD axes.", Nature("src.ellipticity")),
)

_COLOUR = "from the survey's model magnitudes, or else the images; less any known Galactic reddening."

colour = table(
    "colour",
    "One row per galaxy with a magnitude, a colour or an E(B-V), kept up by triggers.",
    galaxy_key(primary_key=True),
    real(
        "r_mag",
        "The survey's model magnitude in r, or else petro_mag; less any known Galactic extinction.",
        MAGNITUDE,
        "r",
    ),
    real("u_r", f"u - r {_COLOUR}", COLOUR, "u − r"),
    real("g_r", f"g - r {_COLOUR}", COLOUR, "g − r"),
    real("ebv", "Galactic E(B-V): that given with the images, or else the survey's.", REDDENING, "E(B − V)"),
    optional(
        "colour_source",
        Text,
        "Where r_mag, u_r and g_r come from: survey, images (measured here), or both.",
        SOURCE,
        "Source of the colours",
    ),
)


def _spectral_quantities() -> list[Column[Any]]:
    lines = {"h_alpha": "H-alpha", "h_beta": "H-beta", "oiii_5007": "[O III] 5007", "nii_6584": "[N II] 6584"}
    width = "Equivalent width of {}, negative in emission."
    return [
        optional("specobjid", Numeric(20, 0), "SDSS specObjID.", IDENTIFIER),
        real("spectrum_snr", "Median S/N of a pixel of the spectrum.", SNR),
        real("velocity_dispersion", "Stellar velocity dispersion in the fibre.", _DISPERSION, "Fibre σ"),
        real("velocity_dispersion_err", "Error of velocity_dispersion.", _DISPERSION.error),
        real("log_mass", "log10 of the stellar mass in solar masses.", Nature("phys.mass"), "log₁₀(M★ / M☉)"),
        real("log_sfr", "log10 of the star formation rate in solar masses a year.", _SFR),
        real("log_ssfr", "log10 of the specific star formation rate, per year.", _SFR, "log₁₀(sSFR / yr⁻¹)"),
        optional(
            "bpt_class",
            SmallInteger,
            "BPT class: -1 unclassifiable, 1 star-forming, 2 the same at low S/N, 3 composite, 4 AGN, 5 low-S/N LINER.",
            CLASS,
            "BPT class",
        ),
        real("d4000", "Narrow 4000 Angstrom break, Dn4000.", _BREAK, "Dₙ4000"),
        real("d4000_err", "Error of d4000.", _BREAK.error),
        real("h_delta_a", "Lick H-delta A index.", Nature("spect.index", "Angstrom"), "Lick Hδ A"),
        real("h_alpha_ew", width.format(lines["h_alpha"]), _WIDTH, "Hα EW"),
        *(real(f"{line}_ew", width.format(title), _WIDTH) for line, title in lines.items() if line != "h_alpha"),
        *(real(f"{line}_flux", f"Flux of {title}.", _FLUX) for line, title in lines.items()),
        real(
            "age_gyr",
            "Age of the stellar population; SDSS's is fitted to photometry.",
            Nature("time.age", "Gyr"),
            "Age",
        ),
        real("metallicity", "Stellar metallicity, as its source defines it.", Nature("phys.abund.Z"), "Metallicity"),
        real("eclass", "Spectral type eClass, negative for early types.", Nature("src.spType"), "Spectral eClass"),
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
        real("t_type", "Hubble stage T.", TYPE, "Visual stage T"),
    ]


def _matched_position() -> list[Column[Any]]:
    meaning = "of the table's row, if it found the galaxy by position."
    return [
        optional("row_ra", Double, f"Right ascension {meaning}", RA),
        optional("row_dec", Double, f"Declination {meaning}", DEC),
    ]


spectrum = table(
    "spectrum",
    "One row per spectrum and source.",
    galaxy_key(primary_key=True),
    key("source", Text, "Who measured it: sdss, or the name given to `ingest spectra`.", SOURCE),
    key("rank", SmallInteger, "1 for the source's highest-S/N spectrum of the galaxy, then 2.", IDENTIFIER),
    optional("redshift", Double, "Redshift from this spectrum.", REDSHIFT),
    real("redshift_err", "Error of redshift.", REDSHIFT.error),
    optional("redshift_warning", Integer, "SDSS zWarning bits; 0 is a sound redshift.", CODE),
    optional("spectral_class", Text, "The pipeline's class, such as GALAXY or QSO.", CLASS),
    optional("spectral_subclass", Text, "The pipeline's subclass, such as STARFORMING.", CLASS),
    *_spectral_quantities(),
    optional("extra", JSONB(none_as_null=True), "The source's other columns, by name.", NOTE),
    *_matched_position(),
)

best_spectrum = table(
    "best_spectrum",
    f"One row per galaxy, kept up by triggers. Related values come from the first of {_PRECEDENCE}.",
    galaxy_key(primary_key=True),
    required(
        "spectrum_sources",
        Text,
        "The sources of the galaxy's spectral quantities, in order of precedence.",
        SOURCE,
    ),
    *_spectral_quantities(),
)

visual_label = table(
    "visual_label",
    "One row per galaxy and source of visual classes.",
    galaxy_key(primary_key=True),
    key("source", Text, "Who judged it, such as gz1.", SOURCE),
    *_judgements(),
    optional("original", Text, "The class as the source wrote it.", TYPE),
    *_matched_position(),
)

label_edit = table(
    "label_edit",
    "One row per label that was given or removed in the explorer, and not undone.",
    key("edit_id", BigInteger, "The edit's number, which rises with time.", IDENTIFIER, Identity()),
    galaxy_key(index=True),
    required("source", Text, "Whose label it is.", SOURCE),
    required("tab", Text, "The browser tab that made the edit, and can undo it.", IDENTIFIER),
    timestamp("created_at", "When it was made."),
    *(
        optional(prefix + name, visual_label.c[name].type, f"The {name} of visual_label {when} the edit.", TYPE)
        for prefix, when in (("", "after"), ("former_", "before"))
        for name in ("label", "t_type", "original")
    ),
)

best_label = table(
    "best_label",
    f"One row per galaxy, kept up by triggers. Both values come from the first of {_PRECEDENCE}.",
    galaxy_key(primary_key=True),
    required("label_sources", Text, "The sources of the galaxy's visual classes, in order of precedence.", SOURCE),
    *_judgements(),
)
