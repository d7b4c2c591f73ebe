"""Refusing numbers and arrays that cannot be measured, in words that say why. Ingest and the kernels share these."""

from math import inf, isfinite
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphology.errors import InvalidInputError
from morphology.images import MAX_SIDE_PIX, BandImage

MIN_SIDE_PIX = 8
MAX_PSF_SIDE_PIX = 1025
GAIN_RANGE = (1e-60, 1e60)  # an image may be in any unit


def require_number(name: str, value: object, low: float, high: float = inf, *, whole: bool = False) -> None:
    """Refuse a setting that is not a finite number from ``low`` to ``high``."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else inf
    if not (low <= number <= high and number < inf) or (whole and not hasattr(value, "__index__")):
        limits = f"of at least {low:g}" if high == inf else f"from {low:g} to {high:g}"
        raise InvalidInputError(f"{name} is {value!r}; give a {'whole ' if whole else ''}number {limits}.")


def require_switch(name: str, value: object) -> None:
    """Refuse a setting that is neither true nor false."""
    if not isinstance(value, bool):
        raise InvalidInputError(f"{name} is {value!r}; give true or false.")


def check_band(band: BandImage) -> None:
    """Refuse arrays and calibration that cannot be measured."""
    shape = np.shape(band.image)
    if len(shape) != 2:
        raise InvalidInputError(f"The {band.band} image has shape {shape}; give one 2-D image for each band.")
    if not (min(shape) >= MIN_SIDE_PIX and max(shape) <= MAX_SIDE_PIX):
        raise InvalidInputError(
            f"The {band.band} image has shape {shape}; give a cutout of {MIN_SIDE_PIX} to {MAX_SIDE_PIX} pixels a side."
        )
    for name in ("image", "sigma", "mask", "keep", "hide"):
        array, kinds = getattr(band, name), "fiu" if name in ("image", "sigma") else "fiub"
        if array is not None and array.dtype.kind not in kinds:
            raise InvalidInputError(f"The {band.band} band's {name} holds {array.dtype}; give real numbers.")
        if array is not None and array.shape != shape:
            raise InvalidInputError(
                f"The {band.band} band's {name} has shape {array.shape} and its image {shape}; give them one shape."
            )
    require_number(f"The {band.band} band's pixel scale in arcseconds", band.pixel_scale_arcsec, 1e-6)
    if band.gain is not None:
        require_number(f"The {band.band} band's gain in electrons per image unit", band.gain, *GAIN_RANGE)
    x, y = band.position_pix
    if not (isfinite(x) and isfinite(y)):
        raise InvalidInputError(f"The galaxy's position in {band.band} is ({x}, {y}); give finite pixel coordinates.")
    if band.to_sky is not None and not (np.shape(band.to_sky) == (2, 2) and 0 < abs(np.linalg.det(band.to_sky)) < 1e12):
        raise InvalidInputError(f"The {band.band} band's to_sky must be a finite, invertible 2 x 2 matrix.")
    stated = {"zero point": band.zeropoint_mag, "extinction": band.extinction_mag, "E(B-V)": band.ebv_mag}
    for name, magnitudes in stated.items():
        if magnitudes is not None:
            require_number(f"The {band.band} band's {name} in magnitudes", magnitudes, -100.0, 100.0)
    check_psf(band.psf)


def check_psf(psf: NDArray[Any]) -> None:
    image = np.asarray(psf)
    if image.ndim != 2 or image.size == 0 or image.dtype.kind not in "fiu":
        raise InvalidInputError(
            f"The PSF has shape {image.shape} and type {image.dtype}; give a 2-D image of numbers on the galaxy's "
            "pixel grid."
        )
    if max(image.shape) > MAX_PSF_SIDE_PIX:
        raise InvalidInputError(
            f"The PSF has shape {image.shape}; trim it to at most {MAX_PSF_SIDE_PIX} pixels a side."
        )
    total = image.sum(dtype=np.float64)
    if not (np.isfinite(total) and total > 0):
        raise InvalidInputError(f"The PSF sums to {total:g}; give one with finite pixels and a positive sum.")
    if image.size > 9 and image.min() > 0.1 * image.max():
        raise InvalidInputError(
            f"The PSF's faintest pixel is {image.min() / image.max():.0%} of its peak. Subtract its background (SDSS's "
            "read_PSF adds 1000), or give an image wide enough to hold its wings."
        )
