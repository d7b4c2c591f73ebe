"""The units that people give their columns in, and the factors to morphcat's."""

import math
import re
import unicodedata
import warnings
from contextlib import suppress
from typing import Any

REDSHIFT = "z"
"""The unit of a redshift, which may be given as the velocity cz."""

_LIGHT_KM_S = 299_792.458
_ARCSEC_PER = {
    **dict.fromkeys(("deg", "degree", "degrees", "d", "°"), 3600.0),
    **dict.fromkeys(("arcmin", "'"), 60.0),
    **dict.fromkeys(("arcsec", "arcsecs", "arcsecond", "arcseconds", "asec", '"', "''"), 1.0),
    **dict.fromkeys(("h", "hr", "hour", "hours", "hourangle"), 54000.0),
    **dict.fromkeys(("rad", "radian", "radians"), 648000 / math.pi),
    "mas": 1e-3,
}
# The commonest spellings, many of which astropy lacks. It takes longer to load than most tables take to read.
_SPELT = {
    "arcsec": _ARCSEC_PER,
    "deg": {unit: arcsec / 3600 for unit, arcsec in _ARCSEC_PER.items()},
    "Gyr": {"gyr": 1.0, "myr": 1e-3, "yr": 1e-9},
    "km/s": {"km/s": 1.0, "kms-1": 1.0, "km.s**-1": 1.0, "km.s-1": 1.0, "m/s": 1e-3, "ms-1": 1e-3},
    "Angstrom": dict.fromkeys(("angstrom", "angstroms", "ang", "aa", "a", "å", "0.1nm"), 1.0) | {"nm": 10.0},
    "mag": dict.fromkeys(("mag", "mags", "magnitudes", "ab", "abmag", "magab", "mag(ab)"), 1.0),
    "pix": dict.fromkeys(("pix", "pixel", "pixels", "px"), 1.0),
}
_PER_PIXEL = re.compile(r"(?<=.)(/pix(el)?|/px|\.?pix(el)?(\*\*)?-1)$")
_LOGARITHM = re.compile(r"(?:dex|log(?:10)?)(?:\s*[(\[](.*)[)\]]|\s+(.*))?|\[(.*)\]", re.IGNORECASE)
_FRAME = r"(?<![a-z\d])(?:icrs|fk[45]|[bj] ?(?:1[89]|20)\d\d(?:\.\d*)?|(?:1[89]\d|200)[05](?:\.0*)?)(?![\d.])"
FRAME_WORD = re.compile(_FRAME, re.IGNORECASE)
_REMARK = re.compile(rf"{_FRAME}|\b(?:rest|observed|obs)(?:[- ]?frame)?\b", re.IGNORECASE)
_OTHER_CELLS = re.compile(r"[-=:+ ]*|\"?[hd][: ]*m[: ]*s\"?|hh:mm:ss|dd:mm:ss|dex|(log\(?)?(solmass|msun)\)?", re.I)


def conversion(given: str, wanted: str) -> float | None:
    """The factor from a column's unit, or from each pixel's, to the one wanted; None if there is none."""
    given = _REMARK.sub("", given).strip(" ,;")
    if not given.strip("-"):
        return 1.0
    spelling = _PER_PIXEL.sub("", given.casefold().replace(" ", ""))
    if spelling in _SPELT.get(wanted, ()):
        return _SPELT[wanted][spelling]
    if wanted == REDSHIFT:
        return km_s / _LIGHT_KM_S if (km_s := conversion(given, "km/s")) else conversion(given, "")
    if not wanted:
        # Brackets after a pure number's heading mostly hold a remark, as in "T (RC3)".
        return None if _is_spelt(given) else _factor(given, "") or 1.0
    return 1.0 if wanted == "mag" and len(given) == 1 else _factor(given, wanted)  # one letter names the band


def inside_logarithm(given: str) -> str | None:
    """``Msun`` of ``log(Msun)``, ``dex(Msun)`` or CDS's ``[Msun]``; None if the unit is no logarithm."""
    found = _LOGARITHM.fullmatch(given.strip())
    return "".join(found.groups("")) if found else None


def is_unit(cell: str) -> bool:
    """Whether a cell could belong to a row of units, or to a rule drawn under the headings."""
    unit = _REMARK.sub("", cell.strip("()[]")).strip(" ,;") if re.search("[a-zA-Z]", cell) else cell
    is_compound = re.search(r"(?i)(erg|solmass|msun|yr|\bW).*[/-]|/ ?[MG]?yr|^(log|dex)\(", unit) and len(unit) < 40
    return bool(_OTHER_CELLS.fullmatch(unit) or _is_spelt(unit) or (is_compound and _parsed(unit) is not None))


def _is_spelt(unit: str) -> bool:
    spelling = _PER_PIXEL.sub("", unit.casefold().replace(" ", ""))
    return len(spelling) > 1 and spelling not in ("aa", "ab") and any(spelling in each for each in _SPELT.values())


def _factor(given: str, wanted: str) -> float | None:
    with suppress(ValueError, TypeError):
        if (unit := _parsed(given)) is not None and inside_logarithm(given) is None:
            return float(unit.to(wanted))
    return None


def _parsed(given: str) -> Any:
    from astropy import units

    text = unicodedata.normalize("NFKC", inside_logarithm(given) or given).replace("\N{MINUS SIGN}", "-")
    for spelling, standard in (
        (r"(?i)\bM_?(sun|sol|solar|odot|☉|⊙)(?![a-z])", "solMass"),
        (r"(?i)\bergs\b", "erg"),
        (r"(?i)\bcgs\b", "erg/(s cm2)"),
        (r"^/", "1/"),
        (r"[{}$]", ""),
    ):
        text = re.sub(spelling, standard, text)
    for style in ("generic", "cds", "vounit"):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            return units.Unit(text, format=style)
    return None
