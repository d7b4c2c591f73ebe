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
from ingest.surveys import AB_OF_NANOMAGGY, SURVEYS
from morphology.bands import AB_MINUS_VEGA, is_often_in_vega
from morphology.units import zeropoint_of_unit

_FOR_THE_PIXELS = ("MAGZERO", "PHOTZP", "ZPAB", "ABMAGZP", "ZP_AB", "ZPVEGA", "ZP_VEGA", "VEGAZP")
_OF_ANY_MEANING = ("MAGZP", "MAGZPT", "ZEROPT", "ZEROPNT", "ZP", "ZPT")  # these count only if their system is stated
_SYSTEM_CARDS = ("MAGSYS", "PHOTSYS", "MAG_SYS", "MAGTYPE", "ZPSYS")
_SYSTEM = re.compile(r"(?i:vega)|(?<![A-Z])(?:AB|ST)(?=MAG|[^A-Z]|$)|AB$")


def zeropoint_mag(header: Header, band: str, pixel_scale_arcsec: float) -> Zeropoint:
    """The most credible one, or else why there is none."""
    doubts = []
    for answer in _most_credible_first(header, band, pixel_scale_arcsec):
        if answer is not None and not isinstance(answer, str):
            return answer
        doubts.append(answer)
    return first(doubts) or "its header has no zero point"


def is_in_magnitudes(header: Header) -> bool:
    return bool(re.search(r"(?i)mag(?!g).*(arc ?s|asec)", header.text("BUNIT")))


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

    unit, usual = header.text("BUNIT").replace(" ", ""), None if is_often_in_vega(band) else "AB"
    if is_in_magnitudes(header):
        yield in_ab(AB_OF_NANOMAGGY, "BUNIT", usual)
        return
    yield from (survey.zeropoint_mag(header, band, scale) for survey in SURVEYS if survey.outranks_standard_cards)
    if maggies := re.fullmatch(r"(?i)(?:vega|ab)?(n|nano-?)?(magg(y|ies)|mgy)(/pix(el)?)?(\((vega|ab)\))?", unit):
        yield in_ab(AB_OF_NANOMAGGY if maggies[1] else 0.0, "BUNIT", "AB")
    yield _zeropoint_of_janskys(unit, float(f"{scale:.12g}"))
    if flux := header.positive("FLUXMAG0"):
        yield in_ab(2.5 * math.log10(flux), "FLUXMAG0", "AB")
    yield from (in_ab(header.number(keyword), keyword, usual) for keyword in _FOR_THE_PIXELS)
    yield from (survey.zeropoint_mag(header, band, scale) for survey in SURVEYS)
    for keyword in filter(header.text, _OF_ANY_MEANING):
        is_for_rates = re.search(r"/s\b|sec|extinction", header.comment(keyword))
        yield f"its {keyword} may lack the exposure time" if is_for_rates else in_ab(header.number(keyword), keyword)


def _stated_system(header: Header, keyword: str) -> str | None:
    """As the card's own name, value or comment says, or else a card for the purpose, or the survey."""
    stated = (header.text(card).upper() for card in _SYSTEM_CARDS)
    for words in (keyword, header.text(keyword), header.comment(keyword), *stated):
        if named := {word.upper() for word in _SYSTEM.findall(words)}:
            return " or ".join(sorted(named))
    return first(survey.magnitude_system(header) for survey in SURVEYS)


@lru_cache(maxsize=256)
def _zeropoint_of_janskys(written: str, pixel_scale_arcsec: float) -> Zeropoint | None:
    if not re.search("(?i)jy|jansky", written):
        return None
    # FITS files often have their units in capitals.
    standard = written
    for spelt, right in (
        ("/pix(el)?$", ""),
        ("jansk(y|ies)|jy", "Jy"),
        ("^mJy/sr$", "MJy/sr"),
        ("(nano|n)Jy", "nJy"),
        ("(micro|u)Jy", "uJy"),
    ):
        standard = re.sub(spelt, right, standard, flags=re.IGNORECASE)
    unit = units.Unit(standard, parse_strict="silent")
    found = None if isinstance(unit, units.UnrecognizedUnit) else zeropoint_of_unit(unit, pixel_scale_arcsec)
    return f"its BUNIT, {written}, does not give the flux in a pixel" if found is None else found
