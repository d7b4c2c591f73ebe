"""The conventions of particular archives, each from its own documentation and known by its own cards."""

import math
import re
from functools import lru_cache
from typing import Any

import numpy as np
from astropy import units
from numpy.typing import NDArray

from ingest.files.headers import Header
from morphology.units import zeropoint_of_unit

PARENT_FRAME_FAULT = "Its WCS is still that of the SDSS frame it was cut from."
PREFERRED_EXTENSIONS = ("OVERDIST", "OVERSAMP", "WGT")
"""Among several: STPSF's finer images, with the detector's effects or else without, and DES's weights over WGT_ME."""

_AB_OF_NANOMAGGY = 22.5
_AB_OF_FLAM = -2.408  # of 1 erg/s/cm2/A at a pivot wavelength of 1 A
_AB_MINUS_VEGA = {"j": 0.91, "h": 1.39, "k": 1.85, "1": 2.699, "2": 3.339, "3": 5.174, "4": 6.620}  # 2MASS and WISE
_VIEWER_SCALES_ARCSEC = {"decals": 0.262, "legacysurvey": 0.262, "des": 0.263, "sdss": 0.396}
_SDSS_FRAME_SHAPE, _SDSS_FRAME_CENTRES = (1489, 2048), ((1025.0, 745.0), (1024.5, 744.5))
_LARGEST_ASINH = 25.0  # ten thousand million times the softening

_RUBIN_BAD_PLANES = ("BAD", "SAT", "NO_DATA", "UNMASKEDNAN")
_LEGACY_BAD_BITS = {"g": (2, 5), "r": (3, 6), "z": (4, 7), "i": (14, 15)}  # SATUR and ALLMASK
_PANSTARRS_BAD_BITS = 0x217F  # the others only mark a pixel as suspect
_DES_BAD_BITS = 0x7FF  # SUSPECT, FIXED, NEAREDGE and TAPEBUMP mark usable pixels
_ANY_BIT = -1


def zeropoint_mag(header: Header, pixel_scale_arcsec: float) -> float | None:
    """The AB magnitude of one unit in one pixel, where the header leaves no doubt of it."""
    if native := viewer_scale_arcsec(header):
        return _AB_OF_NANOMAGGY - 5 * math.log10(round(pixel_scale_arcsec / native, 4))
    unit = header.text("BUNIT").replace(" ", "")
    if (of_unit := _zeropoint_of_unit(unit, float(f"{pixel_scale_arcsec:.12g}"))) is not None:
        return of_unit
    if flux := header.positive("FLUXMAG0"):  # HSC and Rubin
        return 2.5 * math.log10(flux)
    for keyword in ("MAGZERO", "PHOTZP", "ZPAB", "ABMAGZP", "ZP_AB"):
        if stated := header.number(keyword):
            return stated
    seconds = header.positive("EXPTIME")
    if (per_second := header.number("FPA.ZP")) and seconds:  # Pan-STARRS
        return per_second + 2.5 * math.log10(seconds)
    if (flam := header.positive("PHOTFLAM")) and (pivot := header.positive("PHOTPLAM")):  # HST
        per_second = _AB_OF_FLAM - 2.5 * math.log10(flam) - 5 * math.log10(pivot)
        if re.fullmatch(r"((electron|count|dn|adu|e)s?-?(/s(ec(ond)?)?|s-1)|cps)?", unit.lower()):
            return per_second
        if re.fullmatch(r"(electron|count|dn|adu|e)s?-?", unit.lower()) and seconds:
            return per_second + 2.5 * math.log10(seconds)
    if (vega := header.number("MAGZP")) and re.search("2MASS|WISE", header.text("ORIGIN") + header.text("TELESCOP")):
        offset = _AB_MINUS_VEGA.get((header.text("FILTER") or header.text("BAND"))[:1].lower())
        return offset and vega + offset
    for keyword in ("MAGZP", "MAGZPT", "ZEROPT", "ZEROPNT", "ZP", "ZPT"):
        comment = header.card(keyword)[1]
        if re.search(r"\bAB", comment) and not re.search(r"/s\b|sec", comment):
            return header.number(keyword)
    return None


@lru_cache(maxsize=256)
def _zeropoint_of_unit(written: str, pixel_scale_arcsec: float) -> float | None:
    written = re.sub(r"(?i)/pix(el)?$", "", written)
    if re.fullmatch(r"(?i)nano-?magg(y|ies)|nmgy", written):
        return _AB_OF_NANOMAGGY
    if not re.search("(?i)jy|jansky", written):
        return None
    # FITS files often have their units in capitals.
    for spelt, standard in (
        ("jansk(y|ies)|jy", "Jy"),
        ("^mJy/sr$", "MJy/sr"),
        ("(nano|n)Jy", "nJy"),
        ("(micro|u)Jy", "uJy"),
    ):
        written = re.sub(spelt, standard, written, flags=re.IGNORECASE)
    unit = units.Unit(written, parse_strict="silent")
    return None if isinstance(unit, units.UnrecognizedUnit) else zeropoint_of_unit(unit, pixel_scale_arcsec)


def viewer_scale_arcsec(header: Header) -> float | None:
    """For a cutout from the Legacy Surveys' viewer, the survey's own pixel.

    At whatever scale the cutout was asked for, its values are nanomaggies in a pixel of that size, and so is its PSF.
    """
    is_cutout = header.text("BANDS") or header.text("VERSION").startswith("DR")
    return _VIEWER_SCALES_ARCSEC.get(header.text("SURVEY").lower()) if is_cutout else None


def is_asinh(header: Header, sample: NDArray[Any]) -> bool:
    """Whether these are pixels of a Pan-STARRS stack. Scripts that make them linear often leave the cards behind."""
    return header.positive("BSOFTEN") is not None and not (np.abs(sample) > _LARGEST_ASINH).any()


def from_asinh(header: Header, pixels: NDArray[Any]) -> NDArray[Any]:
    offset, softening = header.number("BOFFSET") or 0.0, header.number("BSOFTEN") or 0.0
    return offset + 2 * softening * np.sinh(pixels * (math.log(10) / 2.5))


def is_panstarrs(header: Header) -> bool:
    """Its "weight" images are variances, and its masks are blank where a pixel is good."""
    return bool(header.text("PSCAMERA") or header.text("FPA.TELESCOPE"))


def bad_bits(header: Header, name: str, image: Header, band: str) -> int | None:
    """The bits of a pipeline's flags that mean a bad pixel, and not a detection or the like; None for unknown flags.

    ``name`` is the extension's and the file's, and ``image`` the header of the image that they go with.
    """
    planes = [header.number(f"MP_{plane}") for plane in _RUBIN_BAD_PLANES]
    if any(plane is not None for plane in planes):  # HSC and Rubin number their planes in the header
        return sum({1 << int(plane) for plane in planes if plane is not None and 0 <= plane < 63})
    if "MASKBITS" in f"{name} {header.text('IMAGETYP')} {header.text('IMTYPE')}".upper():
        return sum(1 << bit for bit in _LEGACY_BAD_BITS.get(band, ()))
    telescope = header.text("TELESCOP").upper()
    is_euclids = "EUCLID" in f"{telescope} {header.text('SOFTINST').upper()}"
    if ("DQ" in name and telescope in ("JWST", "ROMAN")) or ("FLAG" in name and is_euclids):
        return 1  # DO_NOT_USE, or INVALID
    if re.search(r"\bDQ\b", name):
        return int(image.number("SDQFLAGS") or _ANY_BIT)  # HST lists its serious flags with SCI
    if is_panstarrs(header):
        return _PANSTARRS_BAD_BITS
    if header.text("DES_EXT"):
        return _DES_BAD_BITS
    return _ANY_BIT if re.search(r"\bBPM\b", name) else None


def has_parent_frames_wcs(header: Header, shape: tuple[int, ...]) -> bool:
    """Whether this is a stamp with an SDSS frame's WCS copied unchanged: right in direction, wrong in position."""
    return shape != _SDSS_FRAME_SHAPE and (header.number("CRPIX1"), header.number("CRPIX2")) in _SDSS_FRAME_CENTRES
