"""Positions, and the angles between them."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

NAMESAKES_APART_ARCSEC = 60.0
"""Names such as "12" or "A0" mean different galaxies in different tables. Further apart than this, they are two."""


def separation_arcsec(ra: Any, dec: Any, other_ra: Any, other_dec: Any) -> Any:
    return arcsec_of_chord(np.linalg.norm(unit_vectors(ra, dec) - unit_vectors(other_ra, other_dec), axis=-1))


def arcsec_of_chord(chord: Any) -> Any:
    return 3600 * np.degrees(2 * np.arcsin(np.minimum(chord / 2, 1)))


def unit_vectors(ra_deg: Any, dec_deg: Any) -> NDArray[np.float64]:
    ra, dec = np.radians(ra_deg), np.radians(dec_deg)
    return np.stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)], axis=-1)


def as_text(target: Any) -> Any:
    """A position that Python holds as a pair of numbers or one SkyCoord, in words. Anything else is left as it is."""
    if getattr(target, "isscalar", False) and hasattr(target, "icrs"):
        target = target.icrs.ra.deg, target.icrs.dec.deg
    is_pair = isinstance(target, tuple | list) and len(target) == 2 and all(isinstance(x, Real) for x in target)
    return "{:.7f} {:+.7f}".format(*target) if is_pair else target
