"""The AB magnitude of one unit in one pixel, where a header leaves no doubt of it."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache

from astropy import units

from ingest.conventions import first
from ingest.files.headers import Header
from ingest.surveys import AB_OF_NANOMAGGY, SURVEYS
from morphology.units import zeropoint_of_unit


def zeropoint_mag(header: Header, pixel_scale_arcsec: float) -> float | None:
    return first(_most_credible_first(header, pixel_scale_arcsec))


def _most_credible_first(header: Header, scale: float) -> Iterator[float | None]:
    yield from (survey.zeropoint_mag(header, scale) for survey in SURVEYS if survey.outranks_standard_cards)
    yield _zeropoint_of_unit(header.text("BUNIT").replace(" ", ""), float(f"{scale:.12g}"))
    if flux := header.positive("FLUXMAG0"):
        yield 2.5 * math.log10(flux)
    yield from filter(None, map(header.number, ("MAGZERO", "PHOTZP", "ZPAB", "ABMAGZP", "ZP_AB")))
    yield from (survey.zeropoint_mag(header, scale) for survey in SURVEYS)
    for keyword in ("MAGZP", "MAGZPT", "ZEROPT", "ZEROPNT", "ZP", "ZPT"):
        comment = header.comment(keyword)
        if re.search(r"\bAB", comment) and not re.search(r"/s\b|sec", comment):
            yield header.number(keyword)


@lru_cache(maxsize=256)
def _zeropoint_of_unit(written: str, pixel_scale_arcsec: float) -> float | None:
    written = re.sub(r"(?i)/pix(el)?$", "", written)
    if re.fullmatch(r"(?i)nano-?magg(y|ies)|nmgy", written):
        return AB_OF_NANOMAGGY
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
