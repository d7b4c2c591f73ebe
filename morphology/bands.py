"""What a band's name says of its wavelength, and of its magnitudes."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

REST_R_UM = 0.62

# Rounded central wavelengths. One letter's filters differ between surveys by far less than neighbouring letters do.
_LETTERS_UM = {"u": 0.36, "b": 0.44, "g": 0.475, "v": 0.55, "r": REST_R_UM, "i": 0.76, "z": 0.90, "y": 1.0}
_LETTERS_UM |= {"j": 1.25, "h": 1.65, "k": 2.2}
_NAMES_UM = {
    **{"fuv": 0.153, "nuv": 0.231, "rc": 0.65, "ic": 0.80, "ks": 2.15, "halpha": 0.656, "ujava": 0.356},
    **{
        "bj": 0.47,
        "vr": 0.63,
        "gaiag": 0.62,
        "gaiabp": 0.51,
        "gaiarp": 0.78,
        "mips24": 24,
        "mips70": 71,
        "mips160": 156,
    },
    **{f"{word}{name}": um for word in ("uv", "uvot") for name, um in (("w2", 0.206), ("m2", 0.225), ("w1", 0.258))},
    **{"vis": 0.72, "ie": 0.72, "niry": 1.08, "ye": 1.08, "nirj": 1.37, "je": 1.37, "nirh": 1.77, "he": 1.77},  # Euclid
    **{"w1": 3.4, "w2": 4.6, "w3": 12.0, "w4": 22.0},  # WISE
    **{f"{word}{n}": um for word in ("irac", "ch") for n, um in enumerate((3.6, 4.5, 5.8, 8.0), 1)},  # Spitzer
}

NUMBERED_FILTER = r"fq?(\d{3,4})(?:w2?|m|n|lp|x)"
"""HST's and JWST's names, in lower case. The number counts nanometres or tens of them."""

# Pivot wavelengths where the number misleads: that of a long-pass filter is where it starts.
_PIVOTS_UM = {
    **{"f200lp": 0.497, "f350lp": 0.587, "f600lp": 0.747, "f785lp": 0.869, "f850lp": 0.91, "f300x": 0.281},
    **{"f115lp": 0.141, "f125lp": 0.144, "f140lp": 0.153, "f150lp": 0.161, "f165lp": 0.176},  # ACS's solar-blind camera
    **{"f122m": 0.127, "f170w": 0.183, "f185w": 0.195, "f1042m": 1.02, "f150w2": 1.67},
    **{"f225w": 0.237, "f250w": 0.272, "f475x": 0.494, "f555w": 0.531, "f110w": 1.153, "f160w": 1.537},
}
_FIRST_IN_NANOMETRES = 218  # WFC3's F218W; lower numbers are infrared, as are MIRI's from 1000 and these
_IN_TENS = re.compile(
    r"f((222|237|240|250|300|335|360|380|410|430|460|480)m|(277|322|356|444|560|770)w2?|(323|405|466|470)n)"
)

AB_OF_JANSKY = 8.9
AB_MINUS_VEGA = {
    **{"U": 0.79, "B": -0.09, "V": 0.02, "R": 0.21, "I": 0.45, "g": -0.08, "r": 0.16, "i": 0.37, "z": 0.54},
    **{"Y": 0.60, "J": 0.91, "H": 1.39, "K": 1.85, "Ks": 1.85, "W1": 2.699, "W2": 3.339, "W3": 5.174, "W4": 6.620},
    **{"FUV": 2.13, "NUV": 1.67, "IRAC1": 2.78, "IRAC2": 3.26, "IRAC3": 3.75, "IRAC4": 4.38},
    **{"F435W": -0.10, "F475W": -0.10, "F555W": -0.01, "F606W": 0.09, "F625W": 0.16, "F775W": 0.39, "F814W": 0.42},
    **{"F850LP": 0.52, "F105W": 0.65, "F110W": 0.76, "F125W": 0.90, "F140W": 1.08, "F160W": 1.25},
}
"""From Blanton & Roweis (2007), WISE's explanatory supplement, and Vega's spectrum through the other filters."""


def is_often_in_vega(band: str) -> bool:
    """Whether a magnitude in this band may as well be in Vega's system as in AB, if nothing says which."""
    return bool(re.fullmatch(r"[UBVRIJHK]|Ks|W[1-4]|IRAC[1-4]", band))


@lru_cache(maxsize=1024)
def wavelength_um(band: str) -> float | None:
    """The central wavelength of a filter such as r, Ks, F814W, HSC-I2 or NIR_J; None if the name is not known."""
    name = band.casefold()
    if re.search(r"(hst|wfc3|uvis|wfpc).*f410m", name):  # the bare name is NIRCam's
        return 0.411
    if numbered := re.search(rf"(?<![a-z\d]){NUMBERED_FILTER}", name):
        number = int(numbered[1])
        in_tens = not _FIRST_IN_NANOMETRES <= number < 1000 or _IN_TENS.fullmatch(numbered[0])
        return _PIVOTS_UM.get(numbered[0]) or number / (100 if in_tens else 1000) or None
    if roman := re.fullmatch(r"f(062|087|106|129|146|158|184|213)", name):
        return int(roman[1]) / 100
    if coronagraph := re.search(r"(?<![a-z\d])f(1065|1140|1550|2300)c$", name):  # MIRI
        return int(coronagraph[1]) / 100
    if splus := re.search(r"(?<![a-z\d])f0?(378|395|410|430|515|660|861)$", name):
        return int(splus[1]) / 1000
    if narrow := re.search(r"(?<![a-z])(?:nb|ia|ib|[jnm])0?([3-9]\d\d|1\d\d\d)$", name):
        return int(narrow[1]) / 1000
    words = re.findall(r"[a-z\d]+", name)
    for word in ("".join(words[-2:]), *reversed(words)):
        if um := _NAMES_UM.get(word) or _LETTERS_UM.get(re.sub(r"^(sdss|sloan)|(2|p1|sdss)$", "", word)):
            return um
    return None


def by_nearness_to_r(bands: Iterable[str], redshift: float | None = None) -> list[str]:
    """The bands, from the one nearest r at this redshift, or else as observed. Unknown ones come last, as they were."""

    def distance(band: str) -> tuple[float, bool]:
        um = wavelength_um(band)
        return (abs(math.log(um / REST_R_UM / (1 + max(redshift or 0, 0)))) if um else math.inf), band != "r"

    return sorted(bands, key=distance)


def by_wavelength(bands: Iterable[str]) -> list[str]:
    """The bands from blue to red. Unknown ones come last, and those that tie go by name."""
    return sorted(bands, key=lambda band: (wavelength_um(band) or math.inf, band))
