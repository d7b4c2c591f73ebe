"""What people call the columns that morphcat reads."""

import re
import unicodedata
from collections.abc import Sequence

_FRAMES = ("deg", "j2000", "2000", "icrs")
_CENTRES = ("", "win", "model", "psf", "peak")  # Source Extractor's
HEADINGS: dict[str, tuple[str, ...]] = {
    "name": ("galaxy", "galaxy name", "gal name", "object", "object name", "obj name", "target", "pgc name", "id"),
    "objid": ("objid8", "dr8 objid", "objid dr8", "dr17 objid", "best objid", "sdss objid", "sdss id"),
    "dr7_objid": ("objid dr7", "objid7"),
    "ra": (
        *(f"ra {frame}" for frame in _FRAMES),
        *("right ascension", *(f"alpha{centre} j2000" for centre in _CENTRES), "ra mean", "x world"),
    ),
    "dec": (
        *(f"{de} {end}" for end in _FRAMES for de in ("dec", "de")),
        *("de", "decl", "declination", *(f"delta{centre} j2000" for centre in _CENTRES), "dec mean", "y world"),
    ),
    "equinox": (),
    "x": (*(f"x{centre} image" for centre in _CENTRES), "x image dbl", "x centroid", "x pix", "x pixel"),
    "y": (*(f"y{centre} image" for centre in _CENTRES), "y image dbl", "y centroid", "y pix", "y pixel"),
    "number": (),
    "redshift": ("z spec", "spec z", "z"),
    "image": ("file", "file name", "image file", "image path", "path", "fits"),
    "band": ("filter",),
    "psf": ("psf file",),
    "psf_fwhm": ("psf fwhm arcsec", "seeing", "seeing arcsec"),
    "psf_beta": (),
    "sigma": ("sigma file",),
    "variance": ("variance file",),
    "weight": ("weight file", "weight map"),
    "gain": (),
    "segmentation": ("segmentation file", "segmap"),
    "segment": ("segment id", "seg id"),
    "psf_oversampling": ("oversampling",),
    "mask": ("mask file",),
    "pixel_scale": ("pixel scale arcsec", "pix scale", "plate scale"),
    "zeropoint": ("zeropoint mag", "zp", "mag zero", "mag zp"),
    "extinction": ("extinction mag",),
    "ebv": ("ebv sfd", "sfd ebv", "ebv mag", "ebv gal", "mw ebv", "ebv mw", "ebmv"),
    "cutout_size": ("cutout size arcsec",),
    "label": ("morphology", "morph", "hubble type", "hubble", "morph type", "class", "classification", "type"),
    "t_type": ("t", "tt", "hubble t", "efigi t"),
    "redshift_err": ("z err",),
    "redshift_warning": ("z warning",),
    "spectral_class": ("class",),
    "spectral_subclass": ("subclass",),
    "spectrum_snr": ("sn median", "snr"),
    "velocity_dispersion": ("vel disp", "v disp"),
    "velocity_dispersion_err": ("vel disp err", "v disp err"),
    "log_mass": ("lgm tot p50", "log mstar"),
    "log_sfr": ("sfr tot p50",),
    "log_ssfr": ("specsfr tot p50",),
    "d4000": ("d4000 n", "dn4000"),
    "d4000_err": ("d4000 n err", "dn4000 err"),
    "h_alpha_ew": ("h alpha eqw",),
    "h_beta_ew": ("h beta eqw",),
    "age_gyr": ("age",),
    "eclass": (),
}
"""Other headings for each column, in order of preference. Case, spaces and punctuation do not count."""

_BRACKETED = re.compile(r"(.+?)\s*[(\[](.*)[)\]]")
_COLOUR_EXCESS = re.compile(r"(?i)(?<![a-z])E ?\(B\W*V\)")  # its brackets hold no unit


def key_of(heading: str) -> str:
    """A heading without its unit, its table prefix (``p.objID``), its case and its punctuation."""
    bare = split_unit(heading)[0]
    return re.sub(r"[\W_]+", "", re.sub(r"^[A-Za-z_]\w*\.(?=[A-Za-z]{2})", "", bare).casefold())


def keys_for(column: str) -> list[str]:
    return [key_of(heading) for heading in (column, *HEADINGS.get(column, ()))]


def listed_headings(headings: Sequence[str], most: int = 50) -> str:
    more = f" and {len(headings) - most:,} more" if len(headings) > most else ""
    return ", ".join(repr(heading[:40]) for heading in headings[:most]) + more


def split_unit(heading: str) -> tuple[str, str]:
    """``RA (deg)`` as ("RA", "deg")."""
    heading = _COLOUR_EXCESS.sub("EBV", unicodedata.normalize("NFKC", heading).strip())
    match = _BRACKETED.fullmatch(heading)
    return (match[1], match[2]) if match else (heading, "")
