"""A band's PSF: from an image of it, from the stars on the band's own image, or from a width."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ingest.conventions import first
from ingest.cutting import Placement, place_pixel
from ingest.files.headers import Header
from ingest.files.planes import Plane
from ingest.files.stars import StarStack, stack_stars
from ingest.surveys import SURVEYS
from morphology.checks import MAX_PSF_SIDE_PIX, check_psf
from morphology.errors import InvalidInputError
from morphology.images import FWHM_PER_SIGMA
from morphology.resampling import psf_on_image_pixels, turned

FWHM_RANGE_PIX = (0.5, 100.0)
OVERSAMPLING_RANGE = (0.2, 20.0)

# The share of the light and the index of each of some Moffat profiles of one width. Turbulence alone is near 80% of
# index 7 and 20% of index 2 (Racine 1996), and telescopes scatter more. Diffraction puts more again into its rings.
_SEEING, _DIFFRACTION = ((0.7, 7.0), (0.3, 2.0)), ((1.0, 1.8),)
_SHARPEST_SEEING_ARCSEC = 0.3
_SAME_SAMPLING = 0.02
_SAME_DIRECTION_RAD = 0.02
TILE_PIX, _MARGINS_PIX = 2048, (0, 1024)  # a tile shares one PSF, and borrows stars from round about if it must
_LEAST_SIDE_FWHMS = 60  # a smaller image seldom has three bright stars, and is not searched if the width is known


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


@lru_cache(maxsize=16)
def assumed_psf(fwhm_arcsec: float, pixel_scale_arcsec: float) -> NDArray[np.float32]:
    """A PSF of this width with the wings of a telescope on the ground, or if it is too sharp for that, in space."""
    parts = _DIFFRACTION if fwhm_arcsec < _SHARPEST_SEEING_ARCSEC else _SEEING
    shares, betas = zip(*parts, strict=True)
    profiles = [psf_of_width(fwhm_arcsec, pixel_scale_arcsec, beta) for beta in betas]
    return np.tensordot(shares, profiles, 1).astype(np.float32)


def psf_from_stars(image: Plane, placement: Placement, stated_fwhm_pix: float | None) -> StarStack | None:
    """The stack of the stars on the tile of the image that holds a point, if it has enough."""
    if stated_fwhm_pix and math.prod(image.shape) < (_LEAST_SIDE_FWHMS * stated_fwhm_pix) ** 2:
        return None
    for margin in _MARGINS_PIX:
        box = []
        for at, side in zip((placement.y_pix, placement.x_pix), image.shape, strict=True):
            step = math.ceil(side / math.ceil(side / TILE_PIX))
            start = int(max(at, 0) // step) * step
            box += [max(start - margin, 0), min(start + step + margin, side)]
        if (key := ("stars", *box)) not in image.derived:
            image.derived[key] = stack_stars(image[box[0] : box[1], box[2] : box[3]])
        if (stack := image.derived[key]) and stack.is_credible(stated_fwhm_pix):
            return stack
    return None


def psf_from_image(
    plane: Plane, image: Header, scale_arcsec: float, oversampling: float | None
) -> tuple[NDArray[Any], list[str]]:
    """The PSF in an HDU, on the pixels of an image with this header and scale, and what was done to bring it there."""
    fitted_step = plane.header.positive("PSF_SAMP")  # PSFEx fits a finer grid to the image's own pixels
    factor = oversampling or (1 / fitted_step if fitted_step else _stated_oversampling(plane, image, scale_arcsec))
    factor = 1.0 if abs(factor - 1) < _SAME_SAMPLING else float(f"{factor:.4g}")
    turn = _turn(plane.header, image)
    if (key := ("psf", factor, turn)) in plane.derived:
        return plane.derived[key]
    low, high = OVERSAMPLING_RANGE
    if not low <= factor <= high:
        raise InvalidInputError(
            f"By its header, the pixels of the PSF {plane.title} are {factor:.3g} times finer than the image's, "
            f"outside {low:g} to {high:g}. If that is wrong, give the factor (psf_oversampling, --psf-oversampling)."
        )
    if max(plane.shape) > (most := MAX_PSF_SIDE_PIX * min(factor, 4)):
        raise InvalidInputError(f"The PSF {plane.title} is over the limit of {most:.0f} pixels a side.")
    psf = plane[:, :]
    if not np.isfinite(psf).all():
        raise InvalidInputError(f"The PSF {plane.title} has pixels that are NaN or infinite.")
    if min(psf.shape) >= 15 and float(psf.min()) * psf.size > 0.5 * psf.sum(dtype=float) > 0:
        raise InvalidInputError(
            f"The PSF {plane.title} never falls below {psf.min():g}, so most of its light is a pedestal. "
            "Subtract the sky or bias from it (1000 for SDSS's read_PSF)."
        )
    changes = []
    if turn:
        psf = turned(psf, np.reshape(turn, (2, 2)))
        changes.append("turned from its own WCS to the image's")
    if factor != 1:
        changes.append(f"resampled from pixels {factor:g} times finer")
        blurred = bool(fitted_step) or factor < 1 or _is_effective_psf(plane)
        psf = psf_on_image_pixels(psf, factor, has_pixel_response=blurred)
    check_psf(psf)
    return plane.derived.setdefault(key, (psf, changes))


def _turn(psf: Header, image: Header) -> tuple[float, ...] | None:
    """The rotation or mirroring that takes a step on the image to one on the PSF, if both WCSs say there is one."""
    if not all(each.scale_of_wcs_arcsec and not each.cosine_of_lost_rotation for each in (psf, image)):
        return None
    own, wanted = (place_pixel(wcs, *wcs.wcs.crpix - 1).to_sky for wcs in (psf.wcs, image.wcs) if wcs)
    left, _, right = np.linalg.svd(np.linalg.solve(own, wanted))
    turn = (left @ right).round(4)
    return None if np.allclose(turn, np.eye(2), atol=_SAME_DIRECTION_RAD) else tuple(turn.flat)


def _stated_oversampling(plane: Plane, image: Header, scale_arcsec: float) -> float:
    header, in_own_file = plane.header, plane.header.primary is not image.primary
    if (own := header.scale_of_wcs_arcsec) and (stated := image.scale_of_wcs_arcsec or scale_arcsec):
        factor = stated / own  # a WCS that the PSF shares with its image may be wrong for both
        if abs(factor - 1) > _SAME_SAMPLING and abs(scale_arcsec / own - 1) > _SAME_SAMPLING:
            return scale_arcsec / own
    own = (header if in_own_file else header.alone).pixel_scale_arcsec
    if own and (abs(scale_arcsec / own - 1) > _SAME_SAMPLING or header.own("PIXELSCL")):
        return scale_arcsec / own  # STPSF keeps PIXELSCL true, and not OVERSAMP
    if native := first(survey.psf_scale_arcsec(header, image) for survey in SURVEYS):
        return scale_arcsec / native
    return next(filter(None, map(header.own_number, ("OVERSAMP", "OVERSAMPLING", "OSAMP"))), 1.0)


def _is_effective_psf(plane: Plane) -> bool:
    return "EPSF" in f"{plane.hdu.name} {plane.path.name}".upper()
