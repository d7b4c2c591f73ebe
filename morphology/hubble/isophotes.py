"""The size, shape and place of the part of a galaxy that is brighter than each of six levels."""

from math import hypot, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.hubble.frame import CELLS_PER_RP, MIDDLE, SIDE, Features, Frame
from morphology.preparation.ellipse import Axes

_LEVELS = np.array([0.25, 0.5, 0.9, 1.5, 2.5, 4.5])
_SHAPE = np.dtype([(name, np.float64) for name in ("radius", "elongation", "slant", "raggedness", "offset")])


def isophote_features(frame: Frame, smoothed: NDArray[np.float32], radii: NDArray[np.float32]) -> Features:
    """For each level: radius, elongation along and aslant the major axis, raggedness, and offset from the centre."""
    shapes = np.empty(_LEVELS.size, _SHAPE)
    _describe_levels(smoothed, radii, frame.ellipse.axes, shapes)
    return {f"isophote_{name}": shapes[name] for name in _SHAPE.names or ()}


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _describe_levels(
    light: NDArray[np.float32], radii: NDArray[np.float32], axes: Axes, shapes: NDArray[np.void]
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
        shapes[k]["radius"] = sqrt(area / (pi * q)) / CELLS_PER_RP
        shapes[k]["elongation"] = (uu - vv) / (uu + vv)
        shapes[k]["slant"] = 4 * abs(uv) / (uu + vv)
        shapes[k]["raggedness"] = abs(1 - area / (4 * pi * sqrt(uu * vv - uv * uv))) / 0.02
        shapes[k]["offset"] = hypot(u, v) / (0.015 * CELLS_PER_RP)
