"""What SDSS ingest keeps beyond the shared tables: selections, fields and Galaxy Zoo's votes."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Identity, Integer, SmallInteger, Text

from catalog.schema.base import galaxy_key, key, optional, real, required, table, timestamp
from morphology.columns import (
    AXIS_RATIO,
    CHECKSUM,
    COUNT,
    FILTER,
    IDENTIFIER,
    INDEX,
    NOTE,
    PARAMETER,
    SEEING,
    SETTING,
    VERSION,
    Nature,
)

_VOTE_SHARE = Nature("meta.number;arith.ratio")

ZOO1_VOTES = {
    "p_el": "elliptical",
    "p_cw": "clockwise spiral",
    "p_acw": "anticlockwise spiral",
    "p_edge": "edge-on disc",
    "p_dk": "star, or don't know",
    "p_mg": "merger",
    "p_cs": "spiral of any kind",
    "p_el_debiased": "elliptical, corrected for redshift bias",
    "p_cs_debiased": "spiral of any kind, corrected for redshift bias",
}

_ZOO2_TASKS = {  # Galaxy Zoo 2's questions and answers, each with the column it has here
    "t01_smooth_or_features": {
        "a01_smooth": "smooth",
        "a02_features_or_disk": "features",
        "a03_star_or_artifact": "artifact",
    },
    "t02_edgeon": {"a04_yes": "edge_on", "a05_no": "not_edge_on"},
    "t03_bar": {"a06_bar": "bar", "a07_no_bar": "no_bar"},
    "t04_spiral": {"a08_spiral": "spiral", "a09_no_spiral": "no_spiral"},
    "t05_bulge_prominence": {
        "a10_no_bulge": "bulge_none",
        "a11_just_noticeable": "bulge_noticeable",
        "a12_obvious": "bulge_obvious",
        "a13_dominant": "bulge_dominant",
    },
    "t06_odd": {"a14_yes": "odd", "a15_no": "not_odd"},
    "t07_rounded": {"a16_completely_round": "round", "a17_in_between": "oval", "a18_cigar_shaped": "cigar"},
    "t08_odd_feature": {
        "a19_ring": "ring",
        "a20_lens_or_arc": "lens_or_arc",
        "a21_disturbed": "disturbed",
        "a22_irregular": "irregular",
        "a23_other": "other_oddity",
        "a24_merger": "merger",
        "a38_dust_lane": "dust_lane",
    },
    "t09_bulge_shape": {"a25_rounded": "rounded_bulge", "a26_boxy": "boxy_bulge", "a27_no_bulge": "bulgeless"},
    "t10_arms_winding": {"a28_tight": "arms_tight", "a29_medium": "arms_medium", "a30_loose": "arms_loose"},
    "t11_arms_number": {
        "a31_1": "arms_1",
        "a32_2": "arms_2",
        "a33_3": "arms_3",
        "a34_4": "arms_4",
        "a36_more_than_4": "arms_more",
        "a37_cant_tell": "arms_unclear",
    },
}
ZOO2_VOTES = {
    f"p_{name}": f"{task}_{answer}_debiased"
    for task, answers in _ZOO2_TASKS.items()
    for answer, name in answers.items()
}
"""SkyServer's name for each column of galaxy_zoo2."""


def _selection_key() -> Column[Any]:
    reference = ForeignKey("sdss_selection.selection_id", ondelete="CASCADE")
    return key("selection_id", Integer, "The selection.", IDENTIFIER, reference)


def _field_key(**options: Any) -> list[Column[Any]]:
    return [
        required("run", SmallInteger, "Imaging run.", IDENTIFIER, **options),
        required("camcol", SmallInteger, "Camera column, 1 to 6.", IDENTIFIER, **options),
        required("field", SmallInteger, "Field number within the run.", IDENTIFIER, **options),
    ]


sdss_selection = table(
    "sdss_selection",
    "One row per selection that has been asked of SDSS.",
    key("selection_id", Integer, "The selection's number in this catalog.", IDENTIFIER, Identity()),
    required("name", Text, "A sample's name, or the options that made the selection.", IDENTIFIER, unique=True),
    required("query", Text, "The SkyServer query that lists it.", SETTING),
    required("release", SmallInteger, "SDSS data release.", VERSION),
    optional("sample_limit", Integer, "The --limit of the latest listing.", COUNT),
    required("listing", Integer, "How many times it has been listed.", IDENTIFIER),
    timestamp("listed_at", "When the latest listing began."),
)

sdss_cut = table(
    "sdss_cut",
    "One row per cut of a selection.",
    _selection_key(),
    key("step", SmallInteger, "0 for the starting set, then each cut in order.", IDENTIFIER),
    required("cut", Text, "What a galaxy must satisfy.", NOTE),
    required("remaining", BigInteger, "Galaxies left after this cut.", COUNT),
    required("lost", BigInteger, "Galaxies that passed the earlier cuts and failed this one.", COUNT),
)

sdss_member = table(
    "sdss_member",
    "One row per selection and galaxy taken from it.",
    _selection_key(),
    galaxy_key(primary_key=True, index=True),
    required("listing", Integer, "The latest listing of the selection that held the galaxy.", IDENTIFIER),
)

sdss_galaxy = table(
    "sdss_galaxy",
    "One row per galaxy from SDSS: its field, and how its cutouts were made.",
    galaxy_key(primary_key=True),
    *_field_key(),
    real("axis_ratio", "b/a of the better of SDSS's exponential and de Vaucouleurs fits in r.", AXIS_RATIO),
    real("frac_dev", "Weight of the de Vaucouleurs fit in r, 0 to 1.", INDEX),
    required("listed_digest", BigInteger, "Checksum of the catalog values that its cutouts are made from.", CHECKSUM),
    optional("cut_digest", BigInteger, "listed_digest when the cutouts were made; NULL until then.", CHECKSUM),
    optional("cut_bands", Text, "The bands that have been cut, such as ugriz.", FILTER),
    optional("psf_fallback", Boolean, "True if the field's mean PSF stands in for a missing or unusable psField."),
    optional("mask_missing", Boolean, "True if the archive had no bad-pixel mask for some band."),
    optional("edge_completed", Boolean, "True if the cutout was completed from the next field along the scan."),
    optional("edge_truncated", Boolean, "True if the frame ends within two Petrosian radii of the galaxy."),
)

sdss_field = table(
    "sdss_field",
    "One row per band of each SDSS field that holds a galaxy.",
    *_field_key(primary_key=True),
    key("band", Text, "Filter name.", FILTER),
    real("gain", "Electrons per count.", Nature("instr.param")),
    real(
        "dark_variance",
        "Variance from read noise and dark current, in counts squared.",
        Nature("stat.variance;instr.det"),
    ),
    real("psf_width_arcsec", "FWHM of the Gaussian that has the PSF's noise-equivalent area.", SEEING),
    real("psf_sigma1", "Inner sigma of a double Gaussian fitted to the PSF, in SkyServer's unit.", PARAMETER),
    real("psf_sigma2", "Its outer sigma, in the same unit.", PARAMETER),
    real("psf_outer_peak", "The outer Gaussian's peak over the inner one's.", PARAMETER),
)

galaxy_zoo1 = table(
    "galaxy_zoo1",
    "The votes of Galaxy Zoo 1's volunteers. The classes drawn from them are in visual_label, as source gz1.",
    galaxy_key(primary_key=True),
    required("votes", Integer, "How many volunteers voted.", COUNT),
    *(real(name, f"Share of the vote for {meaning}.", _VOTE_SHARE) for name, meaning in ZOO1_VOTES.items()),
)

galaxy_zoo2 = table(
    "galaxy_zoo2",
    "The votes of Galaxy Zoo 2's volunteers. The classes drawn from them are in visual_label, as source gz2.",
    galaxy_key(primary_key=True),
    required("votes", Integer, "How many volunteers voted.", COUNT),
    *(
        real(name, f"Debiased share of those who were asked: {source}.", _VOTE_SHARE)
        for name, source in ZOO2_VOTES.items()
    ),
)
