"""Kelly & McKay's section 4, step by step.

Each band has its own scales, from moments that still hold the seeing, so the result depends on distance. The paper
rotates, rebins and smooths pixels; here the basis is turned, and the rest is done exactly in shapelet space.
"""

from math import atan2, hypot, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.cosmology import kpc_per_arcsec
from morphology.images import CatalogMoments
from morphology.shapelets import operators
from morphology.shapelets.bands import BandFit, SkyBand
from morphology.shapelets.coefficients import centroid, flux, order_of
from morphology.shapelets.flags import ShapeletFlag
from morphology.shapelets.frames import Frame, Plane
from morphology.shapelets.matching import oversample
from morphology.shapelets.moments import adaptive_frame

COMMON_REDSHIFT = 0.07

_DAMPING = 0.01  # eq. 8 is not inverted for modes that the PSF passes less than this share of
_RECENTRINGS = 2
_MAX_SHIFT = 1.0  # in scales; a centroid further off than this is the noise of a faint band
_LEAST_SIGMA_PIX = 0.5
_PIXEL_NODES, _PIXEL_WEIGHTS = np.polynomial.legendre.leggauss(4)


def fit_paper(bands: list[SkyBand], reference: SkyBand, n_max: int, redshift: float | None) -> list[BandFit]:
    """Every band along the reference band's major axis. Without a ``redshift``, no galaxy is moved in distance."""
    reference_moments = _observed_moments(reference)
    flags = ShapeletFlag.TOO_DISTANT if redshift is not None and redshift > COMMON_REDSHIFT else 0
    if reference_moments is None:
        reference_moments = reference.first_guess(reference.psf_sigma_arcsec)
        flags |= ShapeletFlag.POOR_FIT
    fits = []
    for band in bands:
        moments = reference_moments if band is reference else _observed_moments(band) or reference_moments
        psf, psf_frame = _psf_shapelets(band, reference_moments.angle_rad, n_max)
        frame = reference_moments.with_scales(np.maximum(moments.scales, psf_frame.scales))
        observed = _projected(band.plane, band.window(frame, n_max), frame, n_max)
        vector = deconvolved(observed, operators.psf_matrix(psf, psf_frame.scales, frame.scales, n_max))
        vector, frame = _smoothed(vector, frame, band.sigma_arcsec)
        if redshift is not None:
            vector = _redshifted(vector, frame, band.plane.pixel_scale_arcsec, redshift)
        vector, frame = _recentred(vector, frame)
        fits.append(BandFit(band=band, frame=frame, vector=vector, image=band.matched(frame, n_max), flags=flags))
    return fits


def catalog_frame(moments: CatalogMoments, to_sky: NDArray[np.float64]) -> Frame | None:
    """The ellipse of eqs. 6 and 7, with b/a = sqrt((1 - e) / (1 + e)); None if the moments describe no ellipse."""
    e = hypot(moments.e1, moments.e2)
    if not (0 < moments.size_pix2 < np.inf and e < 1):
        return None
    major, minor = (sqrt(moments.size_pix2 * (1 + sign * e) / 2) for sign in (1, -1))
    axes = to_sky @ Frame.from_scales(major, minor, 0.5 * atan2(moments.e2, moments.e1)).axes
    return Frame.from_covariance(axes @ axes.T)


def deconvolved(observed: NDArray[np.float64], psf_matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Eq. 8 with Tikhonov damping: the matrix is close to singular when the galaxy is little larger than the PSF."""
    normal = psf_matrix.T @ psf_matrix + _DAMPING**2 * np.eye(observed.size)
    return np.asarray(np.linalg.solve(normal, psf_matrix.T @ observed), dtype=np.float64)


def _observed_moments(band: SkyBand) -> Frame | None:
    """The survey's moments where it gives usable ones, and otherwise our own."""
    sigma, given = band.psf_sigma_arcsec, band.prepared.source.moments
    frame = None if given is None else catalog_frame(given, band.plane.to_sky)
    if frame is not None and frame.scales[0] <= band.largest_scale(sigma):
        return frame
    least = _LEAST_SIGMA_PIX * band.plane.pixel_scale_arcsec
    return adaptive_frame(band.plane, band.first_guess(sigma), least, band.largest_scale(sigma))


def _psf_shapelets(band: SkyBand, angle_rad: float, n_max: int) -> tuple[NDArray[np.float64], Frame]:
    """The PSF's unit-flux vector on a basis along the galaxy's axes, with the PSF's own widths along them."""
    psf, least = band.prepared.psf, _LEAST_SIGMA_PIX * band.plane.pixel_scale_arcsec
    plane = Plane(pixels=psf.astype(np.float32), origin_pix=np.array(psf.shape[::-1]) // 2.0, to_sky=band.plane.to_sky)
    sigma = max(band.psf_sigma_arcsec, least)
    guess = Frame.from_scales(sigma, sigma, angle_rad)
    moments = adaptive_frame(plane, guess, least, 4 * sigma) or guess
    frame = guess.with_scales(np.hypot(*(moments.axes.T @ guess.axes)) / sigma)
    return _projected(plane, (slice(0, psf.shape[0]), slice(0, psf.shape[1])), frame, n_max), frame


def _projected(plane: Plane, window: tuple[slice, slice], frame: Frame, n_max: int) -> NDArray[np.float64]:
    return oversample(plane, window, frame.scales.min(), n_max).project(frame, n_max)


def _smoothed(vector: NDArray[np.float64], frame: Frame, sigma_arcsec: float) -> tuple[NDArray[np.float64], Frame]:
    first, second = (operators.smoothing_matrix(order_of(vector.size), scale, sigma_arcsec) for scale in frame.scales)
    return operators.along_axes(vector, first, second), frame.blurred(sigma_arcsec)


def _redshifted(vector: NDArray[np.float64], frame: Frame, pixel_arcsec: float, redshift: float) -> NDArray[np.float64]:
    """Rebin to the pixels that the galaxy would cover at the common redshift.

    Shrinking a galaxy with its basis leaves the vector alone, so what remains is the average over one such pixel.
    That is a convolution, and so may follow the smoothing instead of preceding it.
    """
    pixel = pixel_arcsec * kpc_per_arcsec(COMMON_REDSHIFT) / kpc_per_arcsec(redshift)
    n_max = order_of(vector.size)
    first, second = (
        np.average([operators.recentring_matrix(n_max, at * half) for at in _PIXEL_NODES], 0, _PIXEL_WEIGHTS)
        for half in pixel / 2 / frame.scales
    )
    return operators.along_axes(vector, first, second)


def _recentred(vector: NDArray[np.float64], frame: Frame) -> tuple[NDArray[np.float64], Frame]:
    """Decompose the smoothed galaxy again about its centroid, twice."""
    n_max, current, offset = order_of(vector.size), vector, np.zeros(2)
    for _ in range(_RECENTRINGS):
        if flux(current) <= 0 or np.hypot(*(offset + centroid(current))) > _MAX_SHIFT:
            break
        offset = offset + centroid(current)
        current = operators.along_axes(vector, *(operators.recentring_matrix(n_max, step) for step in offset))
    return current, frame.moved(offset)
