"""Satellite trails and bright columns: straight, even streaks that cross the whole image.

On the galaxy a trail can be too faint to stand out, so it is found where it crosses the sky, and masked end to end.
"""

import numpy as np
from numpy.typing import NDArray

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
    first, second = np.triu_indices(x.size, 1)
    dx, dy = x[second] - x[first], y[second] - y[first]
    columns, rows = x[first, None] + dx[:, None] * _ALONG, y[first, None] + dy[:, None] * _ALONG
    light = residual[np.rint(rows).astype(np.intp), np.rint(columns).astype(np.intp)]
    on_sky = outline.ellipse.radius_at(columns, rows) > _SKY_RP * outline.rp_pix
    spans, sky_points = np.hypot(dx, dy), np.add.reduce(on_sky, axis=1)
    unbroken = np.add.reduce(on_sky & (light > edge_level), axis=1) >= _UNBROKEN * sky_points
    for k in np.flatnonzero(unbroken & (spans * sky_points > _SHORTEST_FWHM * fwhm_pix * _ALONG.size)):
        length, ordered = float(spans[k]), np.sort(light[k, on_sky[k]])
        if not ordered[3 * ordered.size // 4] < _UNEVEN * ordered[ordered.size // 4]:
            continue
        normal_x, normal_y = dy[k] / length, -dx[k] / length
        # A crossing is longer than the trail is wide by the slant at which it meets the border.
        half_width = 1.0 + 0.5 * min(
            lengths[end] * abs(normal_y if x[end] in (_INSET_PIX, width - 1 - _INSET_PIX) else normal_x)
            for end in (first[k], second[k])
        )
        if _NARROWEST_PIX < half_width < _WIDEST * length:
            across = (np.arange(width) - x[first[k]]) * normal_x + (np.arange(height)[:, None] - y[first[k]]) * normal_y
            mask |= np.abs(across) <= half_width
            residual[mask] = 0.0


def _border_crossings(
    residual: NDArray[np.float32], edge_level: float
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """The x, y and length of each stretch of the image's border that is well lit."""
    inner = residual[_INSET_PIX:-_INSET_PIX, _INSET_PIX:-_INSET_PIX]
    right, top = inner.shape[1] - 1, inner.shape[0] - 1
    border = np.concatenate([inner[0, :-1], inner[:-1, -1], inner[-1, :0:-1], inner[:0:-1, 0]])
    if np.count_nonzero(border > _WELL_LIT * edge_level) < 2:
        return np.empty(0), np.empty(0), np.empty(0)
    start = int(np.argmin(border > edge_level))  # so that no stretch wraps round the ends
    border = np.concatenate([border[start:], border[:start], [0.0]])
    lit = border > edge_level
    starts, ends = (np.flatnonzero(lit[1:] != lit[:-1])[int(lit[0]) :] + 1).reshape(-1, 2).T
    light = np.where(lit, border, 0.0)
    if not starts.size:
        return np.empty(0), np.empty(0), np.empty(0)
    peaks = np.maximum.reduceat(light, starts)
    kept = np.argsort(-peaks)[: min(int(np.count_nonzero(peaks > _WELL_LIT * edge_level)), _MOST_CROSSINGS)]
    middles = (np.add.reduceat(light * np.arange(light.size), starts) / np.add.reduceat(light, starts))[kept]
    corners = np.cumsum([0, right, top, right, top])
    places = (middles + start) % corners[-1]
    x, y = np.interp(places, corners, (0, right, right, 0, 0)), np.interp(places, corners, (0, 0, top, top, 0))
    return x + _INSET_PIX, y + _INSET_PIX, (ends - starts)[kept].astype(np.float64)
