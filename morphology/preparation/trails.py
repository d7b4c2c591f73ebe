"""Satellite trails and bright columns: straight, even streaks that cross the whole image.

On the galaxy a trail can be too faint to stand out, so it is found where it crosses the sky, and masked end to end.
"""

from math import hypot

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.ellipse import Axes
from morphology.preparation.outline import Outline

_INSET_PIX = 2  # smoothing bends a trail in the outermost pixels
_ALONG = np.linspace(0.02, 0.98, 48)
_MOST_CROSSINGS, _WELL_LIT = 60, 3  # every pair is tried, so only the brightest count, from this many edge levels
_SKY_RP, _UNBROKEN, _UNEVEN = 1.5, 0.9, 2.5  # off the galaxy a trail is lit nearly throughout, with close quartiles
_SHORTEST_FWHM, _NARROWEST_PIX, _WIDEST = 12, 1.5, 0.1  # anything shorter, or wider for its length, is a source


def mask_trails(
    mask: NDArray[np.bool_], residual: NDArray[np.float32], outline: Outline, fwhm_pix: float, edge_level: float
) -> None:
    """Move the trails from ``residual``, the smoothed image less the galaxy, into ``mask``."""
    height, width = residual.shape
    x, y, lengths = _border_crossings(residual, edge_level)
    if x.size < 2:
        return
    pairs = x.size * (x.size - 1) // 2
    found, light = np.empty((pairs, 3), np.intp), np.empty((pairs, _ALONG.size), np.float32)
    limits = float(edge_level), float(_SKY_RP * outline.rp_pix), float(_SHORTEST_FWHM * fwhm_pix)
    count = _unbroken_lines(residual, x, y, outline.ellipse.axes, limits, found, light)
    for (first, second, sky_points), along in zip(found[:count].tolist(), light, strict=False):
        dx, dy = x[second] - x[first], y[second] - y[first]
        length, ordered = hypot(dx, dy), np.sort(along[:sky_points])
        if not ordered[3 * ordered.size // 4] < _UNEVEN * ordered[ordered.size // 4]:
            continue
        normal_x, normal_y = dy / length, -dx / length
        # A crossing is longer than the trail is wide by the slant at which it meets the border.
        half_width = 1.0 + 0.5 * min(
            lengths[end] * abs(normal_y if x[end] in (_INSET_PIX, width - 1 - _INSET_PIX) else normal_x)
            for end in (first, second)
        )
        if _NARROWEST_PIX < half_width < _WIDEST * length:
            across = (np.arange(width) - x[first]) * normal_x + (np.arange(height)[:, None] - y[first]) * normal_y
            mask |= np.abs(across) <= half_width
            residual[mask] = 0.0


def _border_crossings(
    residual: NDArray[np.float32], edge_level: float
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """The x, y and length of each stretch of the image's border that is well lit."""
    inner = residual[_INSET_PIX:-_INSET_PIX, _INSET_PIX:-_INSET_PIX]
    right, top = inner.shape[1] - 1, inner.shape[0] - 1
    border = np.concatenate([inner[0, :-1], inner[:-1, -1], inner[-1, :0:-1], inner[:0:-1, 0]])
    stretches = np.empty((3, border.size // 2 + 1))
    peaks, middles, lengths = stretches[:, : _lit_stretches(border, float(edge_level), stretches)]
    if peaks.size < 2:
        return np.empty(0), np.empty(0), np.empty(0)
    kept, corners = (-peaks).argsort()[:_MOST_CROSSINGS], (0, right, right + top, 2 * right + top, border.size)
    x, y = (np.interp(middles[kept], corners, at) for at in ((0, right, right, 0, 0), (0, 0, top, top, 0)))
    return x + _INSET_PIX, y + _INSET_PIX, lengths[kept]


@kernel(nogil=True, error_model="numpy")
def _lit_stretches(border: NDArray[np.float32], edge_level: float, out: NDArray[np.float64]) -> int:
    """Fill in the peak, the middle and the length of each well-lit stretch of a closed line, and count them."""
    start = count = 0
    while start < border.size and border[start] > edge_level:  # so that no stretch wraps round the ends
        start += 1
    peak = light = moment = length = 0.0
    for at in range(start, start + border.size + 1 if start < border.size else 0):
        value = np.float64(border[at if at < border.size else at - border.size])
        if value > edge_level:
            peak, light, moment, length = max(peak, value), light + value, moment + value * at, length + 1
            continue
        if peak > _WELL_LIT * edge_level:
            out[0, count], out[1, count], out[2, count] = peak, moment / light % border.size, length
            count += 1
        peak = light = moment = length = 0.0
    return count


@kernel(nogil=True, error_model="numpy")
def _unbroken_lines(
    residual: NDArray[np.float32],
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    axes: Axes,
    limits: tuple[float, float, float],
    found: NDArray[np.intp],
    light: NDArray[np.float32],
) -> int:
    """Count the long lines between two crossings that are lit across the sky.

    A row of ``found`` is the two crossings and the number of points on the sky, whose light is in a row of ``light``.
    """
    x0, y0, c, s, q = axes
    edge_level, sky_pix, shortest_pix = limits
    count = 0
    for first in range(x.size):
        for second in range(first + 1, x.size):
            dx, dy, points, lit = x[second] - x[first], y[second] - y[first], 0, 0
            for share in _ALONG:
                column, row = x[first] + dx * share, y[first] + dy * share
                along, across = (column - x0) * c + (row - y0) * s, ((row - y0) * c - (column - x0) * s) / q
                if along * along + across * across > sky_pix * sky_pix:
                    light[count, points] = value = residual[int(np.rint(row)), int(np.rint(column))]
                    points, lit = points + 1, lit + (value > edge_level)
                if points - lit > (1 - _UNBROKEN) * _ALONG.size + 1:
                    break
            if lit >= _UNBROKEN * points and hypot(dx, dy) * points > shortest_pix * _ALONG.size:
                found[count, 0], found[count, 1], found[count, 2] = first, second, points
                count += 1
    return count
