"""Galactic extinction in a band, from the E(B-V) of Schlegel, Finkbeiner & Davis's map."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ingest.files.names import standard_band
from morphology.bands import NUMBERED_FILTER, wavelength_um
from morphology.images import BandImage

# Schlafly & Finkbeiner (2011), Table 6, for R_V = 3.1. The filters that ACS and WFC3 share have ACS's values.
_LETTERS = {
    "": {"u": 4.239, "g": 3.303, "r": 2.285, "i": 1.698, "z": 1.263},  # SDSS's
    "ps1|p1|pan.?starrs": {"g": 3.172, "r": 2.271, "i": 1.682, "z": 1.322, "y": 1.087},
    "des|decam": {"g": 3.237, "r": 2.176, "i": 1.595, "z": 1.217, "y": 1.058},
    "lsst": {"u": 4.145, "g": 3.237, "r": 2.273, "i": 1.684, "z": 1.323, "y": 1.088},
}
_NAMES = {
    **{"U": 4.334, "B": 3.626, "V": 2.742, "R": 2.169, "I": 1.505, "J": 0.709, "H": 0.449, "K": 0.302},
    **{"F218W": 7.760, "F225W": 6.989, "F275W": 5.487, "F300W": 4.902, "F300X": 5.228, "F336W": 4.453, "F390W": 3.896},
    **{"F435W": 3.610, "F438W": 3.623, "F450W": 3.410, "F475W": 3.268, "F475X": 3.116, "F550M": 2.620, "F555W": 2.792},
    **{"F606W": 2.471, "F625W": 2.219, "F702W": 1.948, "F775W": 1.629, "F814W": 1.526, "F105W": 0.969, "F110W": 0.881},
    **{"F125W": 0.726, "F140W": 0.613, "F160W": 0.512},
    **{"F200LP": 2.958, "F350LP": 2.624, "F600LP": 1.781, "F850LP": 1.243},
}
# By wavelength in microns: Fitzpatrick's (1999) law for R_V = 3.1, on that table's scale.
_LAW = {
    **{np.inf: 0.0, 3.4: 0.172, 2.2: 0.298, 1.65: 0.451, 1.25: 0.701, 1.0: 1.029, 0.9: 1.236, 0.75: 1.681, 0.62: 2.259},
    **{0.55: 2.669, 0.47: 3.325, 0.41: 3.807, 0.36: 4.218, 0.32: 4.629, 0.27: 5.517, 0.235: 7.203, 0.2175: 8.397},
    **{0.2: 7.541, 0.185: 6.873, 0.17: 6.740, 0.153: 7.008, 0.135: 7.864, 0.12: 9.318, 0.11: 10.96},
}


@lru_cache(maxsize=1024)
def extinction_per_ebv(band: str) -> float | None:
    """A / E(B-V); None if the band's name does not tell its wavelength."""
    name, um = band.casefold(), wavelength_um(band)
    numbered = re.search(NUMBERED_FILTER, name)
    if tabled := _NAMES.get(numbered[0].upper() if numbered else standard_band(band)):
        return tabled
    for system, letters in _LETTERS.items():
        letter, is_named = re.subn(system or "sdss|sloan", "", name)
        if (is_named or not system) and (tabled := letters.get(letter.strip(" ._-'"))):
            return tabled
    return float(np.interp(1 / um, [1 / each for each in _LAW], list(_LAW.values()))) if um else None


def reddened(bands: Sequence[BandImage], ebv_mag: float | None) -> list[BandImage]:
    """The bands of a galaxy with this E(B-V), and the extinction that it gives to each that was not told its own."""

    def extinction_mag(band: BandImage, ebv_mag: float | None) -> float | None:
        factor = extinction_per_ebv(band.band)
        return None if ebv_mag is None or factor is None else factor * ebv_mag

    def changed(band: BandImage) -> BandImage:
        is_own = band.extinction_mag not in (None, extinction_mag(band, band.ebv_mag))
        extinction = band.extinction_mag if is_own else extinction_mag(band, ebv_mag)
        return replace(band, ebv_mag=ebv_mag, extinction_mag=extinction)

    return list(map(changed, bands))
