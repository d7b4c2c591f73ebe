"""The AB magnitude of one unit in one pixel, where a header leaves no doubt of it."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from astropy import units
from numpy.typing import NDArray

from ingest.conventions import Zeropoint, first
from ingest.files.headers import Header
from ingest.files.names import standard_band
from ingest.surveys import AB_OF_NANOMAGGY, SURVEYS, is_rate
from morphology.bands import AB_MINUS_VEGA, AB_OF_JANSKY, is_often_in_vega
from morphology.units import zeropoint_of_unit

_FOR_THE_PIXELS = ("MAGZERO", "PHOTZP", "ZPAB", "ABMAGZP", "ZP_AB", "ZPVEGA", "ZP_VEGA", "VEGAZP")
_OF_ANY_MEANING = ("MAGZP", "MAGZPT", "ZEROPT", "ZEROPNT", "ZP", "ZPT")  # these count only if their system is stated
_SYSTEM_CARDS = ("MAGSYS", "PHOTSYS", "MAG_SYS", "MAGTYPE", "ZPSYS")
_SYSTEM = re.compile(r"(?i:vega)|(?<![A-Z])(?:AB|ST)(?=MAG|[^A-Z]|$)|AB$")
_MAGNITUDES = re.compile(r"(?i)(ab|st|vega)? ?mag(nitude)?s?(?![a-z])|.*mag(?!g).*(arc ?s|asec)")
_MAGGIES = re.compile(r"(?i)magg(y|ies)|mgy")
_SPELLINGS = (  # in any case, and as astropy has them
    (r"\(?(vega|\bab)\)? ?", ""),
    (" ?per ", "/"),
    ("/ ?(pix(el)?|px)$| pix(el)?[*^]*-1$", ""),
    (r"ster\w*|\bsr", "sr"),
    ("arcsec", "arcsec"),
    ("jansk(y|ies)|jy|magg(y|ies)|mgy", "Jy"),
    ("^m(ega)? ?Jy ?/ ?sr$", "MJy/sr"),
    ("(nano|n)[ -]?Jy", "nJy"),
    ("(micro|u|\N{MICRO SIGN})[ -]?Jy", "uJy"),
)


def zeropoint_mag(header: Header, band: str, pixel_scale_arcsec: float) -> Zeropoint:
    """The most credible one, or else why there is none."""
    doubts = []
    for answer in _most_credible_first(header, standard_band(band), pixel_scale_arcsec):
        if answer is not None and not isinstance(answer, str):
            return answer
        doubts.append(answer)
    return first(doubts) or "its header has no zero point"


def is_in_magnitudes(header: Header) -> bool:
    return bool(_MAGNITUDES.match(header.text("BUNIT")))


def in_nanomaggies(pixel_scale_arcsec: float, surface_brightness: NDArray[Any]) -> NDArray[Any]:
    """The light in each pixel of an image in magnitudes. Zero, and a value such as -99, marks a blank."""
    magnitudes = np.where(surface_brightness > 0, surface_brightness, np.nan)
    return pixel_scale_arcsec**2 * 10 ** (0.4 * (AB_OF_NANOMAGGY - magnitudes))


def _most_credible_first(header: Header, band: str, scale: float) -> Iterator[Zeropoint | None]:
    def in_ab(zeropoint: Zeropoint | None, keyword: str, usual: str | None = None) -> Zeropoint | None:
        if not isinstance(zeropoint, float):
            return zeropoint
        system = _stated_system(header, keyword) or usual
        if system == "VEGA" and band in AB_MINUS_VEGA:
            return zeropoint + AB_MINUS_VEGA[band]
        if system in ("AB", None):
            return zeropoint if system else f"its header does not say whether {keyword} is in AB or Vega"
        return f"its {keyword} is in {system}, which cannot be converted to AB in {band or 'an unnamed band'}"

    unit, usual = header.text("BUNIT"), None if is_often_in_vega(band) else "AB"
    if is_in_magnitudes(header):
        yield in_ab(_zeropoint_of_magnitudes(unit, scale), "BUNIT", usual)
        return
    yield from (survey.zeropoint_mag(header, band, scale) for survey in SURVEYS if survey.outranks_standard_cards)
    of_unit = _zeropoint_of_flux(unit, 1.0)
    if of_unit != _zeropoint_of_flux(unit, 2.0):  # each place on a mosaic has its own scale, and would miss the cache
        of_unit = _zeropoint_of_flux(unit, float(f"{scale:.12g}"))
    of_maggies = None if re.fullmatch("W[1-4]", band) else "AB"  # unWISE's are Vega's
    yield in_ab(of_unit, "BUNIT", of_maggies) if _MAGGIES.search(unit) else of_unit
    if flux := header.positive("FLUXMAG0"):
        yield in_ab(2.5 * math.log10(flux), "FLUXMAG0", "AB")
    yield from (in_ab(header.number(keyword), keyword, usual) for keyword in _FOR_THE_PIXELS)
    yield from (survey.zeropoint_mag(header, band, scale) for survey in SURVEYS)
    for keyword in filter(header.text, _OF_ANY_MEANING):
        comment = header.comment(keyword)
        misfits = re.search("arcsec|extinction", comment) or (re.search(r"/s\b|sec", comment) and not is_rate(unit))
        yield f"its {keyword} may lack the exposure time" if misfits else in_ab(header.number(keyword), keyword)


def _stated_system(header: Header, keyword: str) -> str | None:
    """As the card's own name, value or comment says, or else a card for the purpose, or the survey."""
    stated = (header.text(card).upper() for card in _SYSTEM_CARDS)
    for words in (keyword, header.text(keyword), header.comment(keyword), *stated):
        if named := {word.upper() for word in _SYSTEM.findall(words)}:
            return " or ".join(sorted(named))
    return first(survey.magnitude_system(header) for survey in SURVEYS)


def _zeropoint_of_magnitudes(written: str, pixel_scale_arcsec: float) -> Zeropoint:
    """That of the pixels once `in_nanomaggies` has taken them for magnitudes of a square arcsecond."""
    for area, side_arcsec in ((r'arc ?s|asec|\bas(?![a-z])|"', 1), ("arc ?min", 60), ("pix", pixel_scale_arcsec)):
        if re.search(area, written.lower()):
            return AB_OF_NANOMAGGY + 5 * math.log10(side_arcsec)
    return f"its BUNIT, {written}, does not say of what area"


@lru_cache(maxsize=256)
def _zeropoint_of_flux(written: str, pixel_scale_arcsec: float) -> Zeropoint | None:
    """Of a multiple of janskys or maggies, however it is spelt."""
    in_maggies = bool(_MAGGIES.search(written))
    if not (in_maggies or re.search("(?i)jy|jansky", written)):
        return None
    standard = written
    for spelt, right in _SPELLINGS:
        standard = re.sub(spelt, right, standard, flags=re.IGNORECASE)
    if "MJY" in written and "sr" not in standard:
        return f"its BUNIT, {written}, could be mJy or MJy"
    unit = units.Unit(standard.strip(), parse_strict="silent")
    found = None if isinstance(unit, units.UnrecognizedUnit) else zeropoint_of_unit(unit, pixel_scale_arcsec)
    if found is None:
        return f"its BUNIT, {written}, does not give the flux in a pixel"
    return round(found - AB_OF_JANSKY, 12) if in_maggies else found
