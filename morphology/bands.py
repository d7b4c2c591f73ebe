"""What a band's name says of its wavelength."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

REST_R_UM = 0.62

# Rounded central wavelengths. One letter's filters differ between surveys by far less than neighbouring letters do.
_LETTERS_UM = {"u": 0.36, "b": 0.44, "g": 0.475, "v": 0.55, "r": REST_R_UM, "i": 0.76, "z": 0.90, "y": 1.0}
_LETTERS_UM |= {"j": 1.25, "h": 1.65, "k": 2.2}
_NAMES_UM = {
    **{"fuv": 0.153, "nuv": 0.231, "rc": 0.65, "ic": 0.80, "ks": 2.15, "halpha": 0.656},
    **{"vis": 0.72, "ie": 0.72, "niry": 1.08, "ye": 1.08, "nirj": 1.37, "je": 1.37, "nirh": 1.77, "he": 1.77},  # Euclid
    **{"w1": 3.4, "w2": 4.6, "w3": 12.0, "w4": 22.0},  # WISE
    **{f"{word}{n}": um for word in ("irac", "ch") for n, um in enumerate((3.6, 4.5, 5.8, 8.0), 1)},  # Spitzer
}

NUMBERED_FILTER = r"f(\d{3,4})(?:w2?|m|n|lp|x)"
"""HST's and JWST's names, in lower case. The number counts nanometres or tens of them."""

_FIRST_IN_NANOMETRES = 218  # WFC3's F218W; lower numbers are infrared, as are MIRI's from 1000 and these
_IN_TENS = re.compile(
    r"f((222|237|250|300|335|360|380|410|430|460|480)m|(277|322|356|444|560|770)w2?|(323|405|466|470)n)"
)


@lru_cache(maxsize=1024)
def wavelength_um(band: str) -> float | None:
    """The central wavelength of a filter such as r, Ks, F814W, HSC-I2 or NIR_J; None if the name is not known."""
    name = band.casefold()
    if numbered := re.search(rf"(?<![a-z\d]){NUMBERED_FILTER}", name):
        number = int(numbered[1])
        in_tens = not _FIRST_IN_NANOMETRES <= number < 1000 or _IN_TENS.fullmatch(numbered[0])
        return number / (100 if in_tens else 1000) or None
    if roman := re.fullmatch(r"f(062|087|106|129|146|158|184|213)", name):
        return int(roman[1]) / 100
    if narrow := re.search(r"(?<![a-z])(?:nb|ia|ib|[jnm])0?([3-9]\d\d|1\d\d\d)$", name):
        return int(narrow[1]) / 1000
    words = re.findall(r"[a-z\d]+", name)
    for word in ("".join(words[-2:]), *reversed(words)):
        if um := _NAMES_UM.get(word) or _LETTERS_UM.get(re.sub(r"^(sdss|sloan)|(2|p1|sdss)$", "", word)):
            return um
    return None


def by_nearness_to_r(bands: Iterable[str]) -> list[str]:
    """The bands, from the one nearest r as observed. Unknown ones come last, as they were."""

    def distance(band: str) -> tuple[float, bool]:
        um = wavelength_um(band)
        return (abs(math.log(um / REST_R_UM)) if um else math.inf), band != "r"

    return sorted(bands, key=distance)
