"""Choosing the cards of a header that place its image on the sky. astropy reads them."""

from __future__ import annotations

import math
import re
from itertools import filterfalse
from typing import TYPE_CHECKING

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS, Wcsprm

from morphology.errors import InvalidInputError

if TYPE_CHECKING:
    from ingest.files.cards import Card
    from ingest.files.headers import Header

# astropy takes up to twenty times as long over a whole header, and fails on faults in other cards.
_NUMBER = re.compile(r"(CRVAL|CRPIX|CDELT|CROTA)[12]|(CD|PC)([12]_[12]|00[12]00[12])|(PV[12]|[AB]P?_\d+)_\d+")
_PLAIN = re.compile(r"(CTYPE|CUNIT|CQDIS)[12]|DQ[12]\..*|L(ON|AT)POLE|EPOCH|[AB]P?_ORDER|PROJP\d|WAT[012]_\d+")
_PRIOR = re.compile(r"(CPDIS|D2IMDIS)[12]|(DP|D2IM)[12]\..*")
_PLATE = re.compile(r"PLT\w+|(AMD[XY]|PPO|CNPIX)\d+|[XY]PIXELSZ")
_DISTORTION = re.compile(r"PV|[AB]P?_|C[PQ]DIS|D2IM|WAT|PLT")
_FRAME = ("RADESYS", "RADECSYS", "EQUINOX")
_REQUIRED = ("CRVAL1", "CRVAL2", "CRPIX1", "CRPIX2")
_WIDEST_PIXEL_DEG = 0.1
_SAME_PLACE_PIX = 0.75  # programs differ by half a pixel over where a plate's pixels start


def read_wcs(header: Header) -> WCS | None:
    """The celestial WCS of the first two axes, or None if the header has none. A broken one raises."""
    is_celestial = any(re.match(r"RA--|DEC-|[GE]L(ON|AT)", header.own(key)) for key in ("CTYPE1", "CTYPE2"))
    wcs = None
    if is_celestial and header.keywords.keys() & {"CDELT1", "CD1_1", "CD1_2", "PC1_1", "CD001001"}:
        wcs = _read(header, [*_in_force(header), *_REQUIRED])
    if header.own("PLTRAH") and header.own("AMDX1"):
        # A plate solution is the more exact, but programs that cut or resample an image leave it as it was.
        plate = _read(header, list(filter(_PLATE.fullmatch, header.keywords)))
        return plate if wcs is None or _agree(wcs, plate) else wcs
    return wcs


def _in_force(header: Header) -> list[str]:
    """Its cards, less those of a distortion that resampling has taken out, or whose tables were left behind."""
    kind, is_drizzled = header.own("CTYPE1"), bool(header.text("NDRIZIM"))
    stale = ["[AB]P?_"] if is_drizzled or not kind.endswith("-SIP") else []
    if kind.endswith("-TAN") and (is_drizzled or header.own("RESAMPT1") or header.own("SOFTNAME") == "SWarp"):
        stale.append("PV")  # otherwise they are SCAMP's
    keywords = [key for key in header.keywords if _NUMBER.fullmatch(key) or _PLAIN.fullmatch(key)]
    if not is_drizzled and (header.own("CPDIS1") or header.own("D2IMDIS1")):
        has_tables = any(hdu.name in ("WCSDVARR", "D2IMARR") for hdu in header.primary.hdus or ())
        if has_tables or header.own("CPDIS1").lower() not in ("", "lookup"):
            keywords += filter(_PRIOR.fullmatch, header.keywords)
    return list(filterfalse(re.compile("|".join(stale)).match, keywords)) if stale else keywords


def _read(header: Header, keywords: list[str]) -> WCS:
    cards = list(filter(None, (_card(header, key) for key in dict.fromkeys([*keywords, *_FRAME]))))
    try:
        written = "".join(card.image for card in cards)
        if any(map(_DISTORTION.match, keywords)):
            wcs = WCS(fits.Header.fromstring(written), header.primary.hdus)
        else:  # what WCS() would do, without its search for distortions, which adds a fifth to the time of an ingest
            wcs = WCS(naxis=2, fix=False)
            wcs.wcs = Wcsprm(written.encode(errors="replace"), relax=True)
            wcs.wcs.fix()
            wcs.wcs.set()
        if cosine := header.cosine_of_lost_rotation:
            wcs.wcs.pc = wcs.wcs.get_pc() / cosine
        (a, b), (c, d) = (wcs.wcs.get_cdelt()[:, None] * wcs.wcs.get_pc()).tolist()
        area = abs(a * d - b * c)
    except (ValueError, MemoryError, KeyError) as error:  # wcslib reports a bad distortion as a MemoryError
        raise InvalidInputError(str(error).strip().splitlines()[-1].rstrip(".")) from error
    if min(wcs.wcs.lng, wcs.wcs.lat) < 0 or not 0 < area < _WIDEST_PIXEL_DEG**2:
        raise InvalidInputError(f"its pixels would be {math.sqrt(area):g} degrees wide")
    return wcs


def _card(header: Header, keyword: str) -> Card | None:
    """The card as it is, but for what wcslib would misread: numbers in quotes, 'J2000', 'DEGREE' and a bare '-'."""
    card, number = header.card(keyword), header.number(keyword, prefixes="JB")
    if number is None and _NUMBER.fullmatch(keyword):
        raise InvalidInputError(f"its {keyword} is missing or not a number")
    if card and number is not None and isinstance(card.value, str):
        return fits.Card(keyword, number)
    if keyword in ("CUNIT1", "CUNIT2", "PLTDECSN") and (text := header.text(keyword)) != "deg":
        return fits.Card(keyword, text.lower())
    return card


def _agree(wcs: WCS, other: WCS) -> bool:
    pixels = wcs.wcs.crpix[:, None] + [[0, 100, 0], [0, 0, 100]]
    return np.allclose(other.world_to_pixel(wcs.pixel_to_world(*pixels)), pixels, rtol=0, atol=_SAME_PLACE_PIX)
