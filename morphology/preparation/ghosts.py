"""Ghosts: the out-of-focus rings and discs that a bright star's reflections leave, on the galaxy or beside it.

A ghost's edges all face one point, and it is as bright all the way round that point. Arms and tails are neither.
"""

from math import pi

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from morphology.compiling import kernel
from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.inputs import SAMPLE_SIDE, even_indices
from morphology.preparation.outline import Outline

_LIT_SIGMA, _CLEAR_RP, _LEAST_LIT_FWHM2 = 5.0, 0.9, 12.0  # so much unmasked light off the galaxy starts a search
_EDGE_SIGMA = 1.2  # the change of the smoothed image from one pixel to the next
_SMALLEST_FWHM = 4.0  # of a ghost's radius, and of its centre's distance from the galaxy's
_ANGLES, _LEAST_SEEN = 128, 0.3  # of the circle must lie on the image
_SURE_SIGMA, _EVEN = 3.0, 0.55  # the lower quartile round its brightest circle, in noises and over the median
_SHARP = 0.35  # of its brightness, which it loses within a FWHM at its rim, as no galaxy or star's halo does
_OUTSHONE = 2.0
_DOUBT = 0.02  # of its brightness

Image = NDArray[np.float32]


def without_ghost(detection: Detection, residual: Image, mask: NDArray[np.bool_], outline: Outline) -> Detection | None:
    """The detection less a ghost, or None if it has none. ``residual`` is its smoothed image less the galaxy."""
    noise, fwhm_pix, galaxy = detection.smoothed_noise, max(detection.fwhm_pix, 2.0), outline.ellipse
    rows, columns = (even_indices(side, SAMPLE_SIDE) for side in residual.shape)
    y, x = ((residual[rows].take(columns, 1) > _LIT_SIGMA * noise) & ~mask[rows].take(columns, 1)).nonzero()
    lit = np.count_nonzero(galaxy.radius_at(columns[x], rows[y]) > _CLEAR_RP * outline.rp_pix)
    if lit * residual.size / (rows.size * columns.size) < _LEAST_LIT_FWHM2 * fwhm_pix**2:
        return None

    votes = np.zeros_like(residual)
    _vote(residual, np.float32(_EDGE_SIGMA * noise), _SMALLEST_FWHM * fwhm_pix, votes)
    votes = ndimage.uniform_filter(votes, 3) - ndimage.uniform_filter(votes, 9)
    votes[Ellipse(galaxy.x_pix, galaxy.y_pix).radii(votes.shape) < 2 * fwhm_pix] = 0
    centre = Ellipse(*map(float, np.unravel_index(votes.argmax(), votes.shape)[::-1]))
    radii = np.arange(0.0, min(votes.shape))
    # What lies across the galaxy's centre stands for the galaxy, and holds the ghost at few places.
    opposite = Ellipse(2 * galaxy.x_pix - centre.x_pix, 2 * galaxy.y_pix - centre.y_pix, 1.0, pi)
    here, there = (each.sample(detection.smoothed, radii, _ANGLES) for each in (centre, opposite))
    rings = np.sort(here - np.nan_to_num(there))
    counts = np.isfinite(rings).sum(axis=1)
    low, level = (rings[np.arange(radii.size), counts // part] * (counts > _LEAST_SEEN * _ANGLES) for part in (4, 2))
    low, level = np.nan_to_num([low, level])
    step = round(fwhm_pix)
    falls = level[:-step] - level[step:]
    rim = int(np.argmax(falls * (radii[:-step] > _SMALLEST_FWHM * fwhm_pix)))
    top = max(rim - step, 0) + int(level[max(rim - step, 0) : rim + 1].argmax())
    if not (low[top] > max(_SURE_SIGMA * noise, _EVEN * level[top]) and falls[rim] > _SHARP * level[top]):
        return None
    if np.mean(there[top] > _OUTSHONE * level[top]) > 0.5:  # so slight a step on the galaxy's light may be its own
        return None
    profile = np.where(radii < rim + 3 * step, level.clip(0, 1.2 * level[top]), 0.0)
    ghost = np.interp(centre.radii(votes.shape), radii, profile).astype(np.float32)
    note = f"A ghost of radius {rim} pixels, {level[top] / detection.noise:.1f} times the sky's noise, was taken off."
    return detection.less(ghost, 0.0, _DOUBT * float(level[top]), note)


@kernel(nogil=True, error_model="numpy")
def _vote(image: Image, least: np.float32, nearest: float, votes: Image) -> None:
    """Each edge votes for the points that it faces, uphill or downhill."""
    height, width = image.shape
    stride, reach = max(min(height, width) // 100, 1), min(height, width) // 2
    for y in range(1, height - 1, stride):
        for x in range(1, width - 1, stride):
            dx, dy = image[y, x + 1] - image[y, x - 1], image[y + 1, x] - image[y - 1, x]
            slope = np.sqrt(dx * dx + dy * dy)
            for step in range(-reach, reach + 1 if slope > 2 * least else -reach):
                column, row = round(x + step * dx / slope), round(y + step * dy / slope)
                if (abs(step) > nearest) & (column >= 0) & (column < width) & (row >= 0) & (row < height):
                    votes[row, column] += 1
