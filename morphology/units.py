"""The unit of an image's pixels: what it says of magnitudes, and keeping it within what the kernels can hold."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from morphology.bands import AB_OF_JANSKY
from morphology.images import BandImage

_ORDINARY = (1e-22, 1e18)  # the kernels work in single precision, and take values of 1e30 for a blank's filling


def zeropoint_of_unit(unit: Any, pixel_scale_arcsec: float) -> float | None:
    """The AB magnitude of one of an astropy unit in a pixel, if it is a flux density or a surface brightness."""
    from astropy import units

    for per, size in ((units.one, 1.0), (units.pix, 1.0), (units.arcsec**2, pixel_scale_arcsec**2)):
        if (unit * per).is_equivalent(units.Jy):
            return AB_OF_JANSKY - 2.5 * math.log10((unit * per).to(units.Jy) * size)
    return None


def in_linear_unit(image: Any) -> Any:
    """An astropy Quantity in magnitudes as the light that they stand for. Plain mag/arcsec2 are taken to be AB."""
    if hasattr(unit := getattr(image, "unit", None), "physical_unit"):
        return image.physical
    if unit != "mag / arcsec2":
        return image
    from astropy import units

    return 10 ** (-0.4 * image.value) * (units.AB / units.arcsec**2)


def in_ordinary_unit(band: BandImage) -> BandImage:
    """The band, divided by a power of ten if its values are huge or tiny. Magnitudes stay the same."""
    if band.image.dtype.kind != "f":
        return band
    row_step, column_step = (max(side // 16, 1) for side in band.image.shape)
    sample = band.image[::row_step, ::column_step].astype(np.float64)
    low, high = _ORDINARY
    if low < np.abs(sample).max() < high:
        return band
    with np.errstate(all="ignore"):
        steps = np.abs(np.diff(sample))  # which the filling of a blank area does not have
        steps = steps[(steps > 0) & (steps < np.inf)]
        size = np.quantile(steps, 0.75) if steps.size else 1.0
        if size <= low:  # as are the far wings of a noiseless model
            size = np.abs(band.image[np.abs(band.image) < high]).max(initial=0) or 1.0
        if low < size < high:
            return band
        power = round(math.log10(size))
        unit = np.float64(10.0**power)
        return replace(
            band,
            image=band.image / unit,
            sigma=None if band.sigma is None else band.sigma / unit,
            gain=band.gain and band.gain * float(unit),
            zeropoint_mag=None if band.zeropoint_mag is None else band.zeropoint_mag - 2.5 * power,
            divided_by=float(unit),
        )
