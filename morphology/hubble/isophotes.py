"""The size, shape and place of the part of a galaxy that is brighter than each of six levels."""

from math import hypot, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.hubble.frame import CELLS_PER_RP, MIDDLE, SIDE, Frame

_LEVELS = np.array([0.25, 0.5, 0.9, 1.5, 2.5, 4.5])


def isophote_features(frame: Frame, smoothed: NDArray[np.float32], radii: NDArray[np.float32]) -> NDArray[np.float64]:
    """For each level: radius, elongation along and aslant the major axis, raggedness, and offset from the centre."""
    features = np.empty((5, _LEVELS.size))
    _describe_levels(smoothed, radii, frame.ellipse.axes, features)
    return features.ravel()


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _describe_levels(
    light: NDArray[np.float32],
    radii: NDArray[np.float32],
    axes: tuple[float, float, float, float, float],
    features: NDArray[np.float64],
) -> None:
    """A cell counts in part when near the level, and less and less from 1.1 to 1.6 Rp, so that nothing jumps."""
    _, _, c, s, q = axes
    for k in range(_LEVELS.size):
        area = 2.0  # a level that nothing reaches gives a small round spot
        along = across = along_squared = across_squared = product = 0.0
        for y in range(SIDE):
            for x in range(SIDE):
                above = min(max(light[y, x] * (2 / _LEVELS[k]) - 1.5, 0.0), 1.0)
                weight = above * min(max(3.2 - radii[y, x] * (2 / CELLS_PER_RP), 0.0), 1.0)
                u, v = (x - MIDDLE) * c + (y - MIDDLE) * s, (y - MIDDLE) * c - (x - MIDDLE) * s
                area += weight
                along += weight * u
                across += weight * v
                along_squared += weight * u * u
                across_squared += weight * v * v
                product += weight * u * v
        u, v = along / area, across / area
        uu, vv, uv = along_squared / area - u * u + 0.5, across_squared / area - v * v + 0.5, product / area - u * v
        features[0, k] = sqrt(area / (pi * q)) / CELLS_PER_RP
        features[1, k] = (uu - vv) / (uu + vv)
        features[2, k] = 4 * abs(uv) / (uu + vv)
        features[3, k] = abs(1 - area / (4 * pi * sqrt(uu * vv - uv * uv))) / 0.02
        features[4, k] = hypot(u, v) / (0.015 * CELLS_PER_RP)
