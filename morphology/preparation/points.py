"""Fitting the PSF to point sources that lie on other light."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.images import FWHM_PER_SIGMA
from morphology.preparation.detection import Detection
from morphology.preparation.psf import shifted_psf

_REACH_FWHM, _LEAST_REACH_PIX = 1.75, 3.5  # over a wider circle the galaxy beneath would be no plane
_STEPS, _LONGEST_STEP_FWHM, _SETTLED_PIX = 12, 0.3, 0.01
_PIXELS_PER_UNKNOWN = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Point:
    x_pix: float
    y_pix: float
    flux: float
    growth: float  # of its variance over the PSF's, as a share and to first order
    growth_err: float

    def image(self, detection: Detection, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.float64]:
        """Its light on a grid of the detection's pixels."""
        light, _, _, by_growth = _shapes(detection, self.x_pix, self.y_pix, rows, columns)
        return self.flux * (light + self.growth * by_growth)


def fit_points(detection: Detection, places: Sequence[tuple[float, float]]) -> list[Point]:
    """A point near each (x, y), fitted together on a plane; none unless all have light and settle."""
    at, reach = np.array(places, np.float64), max(_REACH_FWHM * detection.fwhm_pix, _LEAST_REACH_PIX)
    columns, rows = (
        np.arange(max(int(each.min() - reach), 0), min(int(each.max() + reach) + 2, side))
        for each, side in zip(at.T, detection.pixels.shape[::-1], strict=True)
    )
    box, (x, y) = np.ix_(rows, columns), np.meshgrid(columns - at[0, 0], rows - at[0, 1])
    used = np.any([np.hypot(x - dx, y - dy) <= reach for dx, dy in at - at[0]], axis=0) & ~detection.bad[box]
    values, plane = detection.pixels[box][used].astype(np.float64), [np.ones_like(x), x, y]
    if (freedom := values.size - 4 * len(at) - len(plane)) * _PIXELS_PER_UNKNOWN < values.size:
        return []
    for _ in range(_STEPS):
        shapes = [shape for x_pix, y_pix in at for shape in _shapes(detection, x_pix, y_pix, rows, columns)]
        design = np.array(shapes + plane)[:, used]
        covariance = np.linalg.pinv(design @ design.T, hermitian=True)
        found = covariance @ (design @ values)
        amounts = found[: len(shapes)].reshape(-1, 4)
        if not amounts[:, 0].min() > 0:
            break
        steps, longest = amounts[:, 1:3] / amounts[:, :1], _LONGEST_STEP_FWHM * detection.fwhm_pix
        at += steps.clip(-longest, longest)
        if np.abs(steps).max() < _SETTLED_PIX:
            scatter = sqrt(np.sum((values - found @ design) ** 2) / freedom)
            errors = scatter * np.sqrt(np.abs(covariance.diagonal()[3 : len(shapes) : 4]))
            return [
                Point(x_pix=x_pix, y_pix=y_pix, flux=flux, growth=wider / flux, growth_err=error / flux)
                for (x_pix, y_pix), (flux, _, _, wider), error in zip(at, amounts, errors, strict=True)
            ]
    return []


def _shapes(
    detection: Detection, x_pix: float, y_pix: float, rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> list[NDArray[np.float64]]:
    """The PSF at a place, and its derivatives by x, y and growth."""
    dx, dy = (np.arange(each[0] - 1, each[-1] + 2) - at for each, at in ((columns, x_pix), (rows, y_pix)))
    psf = shifted_psf(detection.psf, dx, dy)
    middle, left, right, below, above = psf[1:-1, 1:-1], psf[1:-1, :-2], psf[1:-1, 2:], psf[:-2, 1:-1], psf[2:, 1:-1]
    variance = (detection.fwhm_pix / FWHM_PER_SIGMA) ** 2
    return [middle, (left - right) / 2, (below - above) / 2, variance / 2 * (left + right + below + above - 4 * middle)]
