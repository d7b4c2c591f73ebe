"""A band's PSF, from an image or from a width."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ingest.files.fits_files import Plane
from morphology.checks import MAX_PSF_SIDE_PIX
from morphology.errors import InvalidInputError
from morphology.images import FWHM_PER_SIGMA

FWHM_RANGE_PIX = (0.5, 100.0)


@lru_cache(maxsize=16)
def psf_of_width(fwhm_arcsec: float, pixel_scale_arcsec: float, beta: float | None) -> NDArray[np.float32]:
    """A Gaussian, or a Moffat profile of index ``beta``.

    A width measured on stars has the pixel's response in it already, so the profile is sampled and not integrated.
    """
    fwhm_pix = fwhm_arcsec / pixel_scale_arcsec
    low, high = FWHM_RANGE_PIX
    if not low <= fwhm_pix <= high:
        raise InvalidInputError(
            f"A PSF {fwhm_arcsec:g} arcsec wide is {fwhm_pix:.3g} pixels at {pixel_scale_arcsec:g} arcsec a pixel, "
            f"outside {low:g} to {high:g}. Both psf_fwhm and pixel_scale must be in arcseconds."
        )
    half = max(math.ceil((2.5 if beta is None else 5) * fwhm_pix), 5)
    offsets = np.arange(-half, half + 1) / fwhm_pix
    squared = offsets**2 + offsets[:, None] ** 2
    if beta is None:
        psf = np.exp(-0.5 * FWHM_PER_SIGMA**2 * squared)
    else:
        psf = (1 + 4 * (2 ** (1 / beta) - 1) * squared) ** -beta
    return (psf / psf.sum()).astype(np.float32)


def psf_from_image(plane: Plane, pixel_scale_arcsec: float) -> NDArray[Any]:
    """The PSF in an HDU, unless it is plainly not on the image's pixels or not a PSF."""
    if max(plane.shape) > MAX_PSF_SIDE_PIX:
        raise InvalidInputError(f"The PSF {plane.title} is over the limit of {MAX_PSF_SIDE_PIX} pixels a side.")
    stated = plane.header.own_number("PIXELSCL") or plane.header.own_number("PIXSCALE") or pixel_scale_arcsec
    finer = max(plane.header.own_number("OVERSAMP") or 1, pixel_scale_arcsec / stated, stated / pixel_scale_arcsec)
    if finer > 1.05:
        raise InvalidInputError(
            f"By its header, the pixels of the PSF {plane.title} differ from the image's by a factor of {finer:.3g}. "
            "Resample it to the image's pixels."
        )
    psf = plane[:, :]
    if min(psf.shape) >= 15 and float(psf.min()) * psf.size > 0.5 * psf.sum(dtype=float) > 0:
        raise InvalidInputError(
            f"The PSF {plane.title} never falls below {psf.min():g}, so most of its light is a pedestal. "
            "Subtract the sky or bias from it (1000 for SDSS's read_PSF)."
        )
    return psf
