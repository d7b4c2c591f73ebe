"""Celestial frames other than ICRS, as tables name them."""

import re
from collections.abc import Iterable
from typing import Any

from ingest.tables.units import FRAME_WORD

ICRS = "ICRS"
"""It stands for J2000 too, which is within 0.03 arcsec of it."""

_FIRST_JULIAN_YEAR = 1984  # FITS's rule for an equinox without a letter
_OF_POSITIONS = re.compile(r"(?i)\b(coord|position|equinox|epoch|ascension|declination|r\.?a\b|dec?\b|fk[45])")
_NO_FRAME = re.compile(r"(?i)\b[bj]?\d{4}[-+]\d+|\bfrom (\w+ )?(b?19\d\d(\.0)?|fk4)(?= to\b|\W*$)")
_CITED_YEAR = re.compile(r"\b(?!Equinox|Epoch|Dec|Coord|Position|Ascension)([A-Z][a-z]+|al\.),? \(?\d{4}\b(?!\.\d)")


def frame_named(words: str, *, is_prose: bool = False) -> str | None:
    """The first equatorial frame that a heading or a remark names: ICRS, or an equinox such as B1950."""
    if is_prose:  # where a bare year may be a paper's
        words = re.sub(r"(?i)(?<!equinox )(?<!fk[45] )\b(?!1950|2000)\d{4}\b", "", words)
    spaced = re.sub(r"(?i)(ra|dec?|alpha|delta)(?=[bj]?\d{4}|fk|icrs)", r"\1 ", words).replace("_", " ")
    found = [word.upper().replace(" ", "") for word in FRAME_WORD.findall(spaced)]
    if not found:
        return None
    equinox = next((word for word in found[:2] if word not in (ICRS, "FK4", "FK5")), None)
    if found[0] == ICRS or not equinox:
        return "B1950" if found[0] == "FK4" else ICRS
    year = float(equinox.lstrip("BJ"))
    letter = equinox[0] if equinox[0] in "BJ" else "B" if year < _FIRST_JULIAN_YEAR and found[0] != "FK5" else "J"
    # Gaia's J2016 is when the position was measured, not an equinox.
    return ICRS if letter == "J" and (year == 2000 or (year > 2000 and found[0] != "FK5")) else f"{letter}{year:g}"


def frames_in_comments(lines: Iterable[str]) -> dict[str, str]:
    """The frames that titles and comments name, each with its line.

    A source's name, a cited paper and a frame converted from name none, nor does a bare year apart from positions.
    """
    found: dict[str, str] = {}
    for line in lines:
        words = _CITED_YEAR.sub("", _NO_FRAME.sub("", re.sub(r"(?i)(equinox)\W+", r"\1 ", line)))
        if not _OF_POSITIONS.search(words):
            words = re.sub(r"\b\d{4}\b(?!\.0\b)", "", words)
        for clause in re.split(r"(?i)[,;]|\b(?:and|or|to|not)\b", re.sub(r"(?i)\bnot (in )?\w+", "", words)):
            if frame := frame_named(re.sub(r"\.(?!\d)", " ", clause), is_prose=True):
                found.setdefault(frame, line.strip("#\\ \t,;"))
    return found


def to_icrs(longitude_deg: Any, latitude_deg: Any, frame: str) -> tuple[Any, Any]:
    """``frame`` is an equinox, or astropy's name for a frame."""
    from astropy.coordinates import SkyCoord

    named = {"frame": {"B": "fk4", "J": "fk5"}[frame[0]], "equinox": frame} if frame[0] in "BJ" else {"frame": frame}
    position = SkyCoord(longitude_deg, latitude_deg, unit="deg", **named).icrs
    return position.ra.deg, position.dec.deg
