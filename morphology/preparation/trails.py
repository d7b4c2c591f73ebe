"""Satellite trails, spikes and bright columns: straight, even streaks that come in from the image's border.

On the galaxy a trail can be too faint to stand out, so it is found where it crosses the sky, and followed to its end.
"""

from math import cos, hypot, pi, sin

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from morphology.compiling import kernel
from morphology.preparation.ellipse import unit_circle
from morphology.preparation.outline import Outline

_INSET_PIX = 2  # smoothing bends a trail in the outermost pixels
_MOST_CROSSINGS, _WELL_LIT = 60, 3  # only the brightest count, from this many edge levels
_DIRECTIONS, _DARK_PIX = 180, 6  # a ray has left the light after so long a gap
_SKY_RP, _UNEVEN = 1.0, 2.5  # off the galaxy a trail's quartiles are close
_SHORTEST_FWHM, _WIDEST = 8, 0.15  # anything shorter, or wider for its length, is a source
_SHIFTS_PIX, _TURNS_RAD = np.linspace(-2, 2, 5), np.linspace(-0.05, 0.05, 15)  # the ray is only a first guess
_FAINTEST_END = 0.3  # of its brightness on the sky; it goes on while it stands this far above its flanks

Image = NDArray[np.float32]


def mask_trails(mask: NDArray[np.bool_], residual: Image, outline: Outline, fwhm_pix: float, edge_level: float) -> None:
    """Move the trails from ``residual``, the smoothed image less the galaxy, into ``mask``."""
    for x, y, crossing_pix in zip(*_border_crossings(residual, edge_level), strict=True):
        angle, length = _brightest_ray(residual, x, y, float(edge_level), unit_circle(_DIRECTIONS))
        if length < _SHORTEST_FWHM * fwhm_pix:
            continue
        # A crossing is longer than the trail is wide by the slant at which it meets the border.
        on_a_side = x in (_INSET_PIX, residual.shape[1] - 1 - _INSET_PIX)
        half_width = 1.0 + 0.5 * crossing_pix * abs(cos(angle) if on_a_side else sin(angle))
        if half_width < _WIDEST * length and (trail := _followed(residual, outline, x, y, angle, length, half_width)):
            angle, shift, end_pix = trail
            dy, dx = np.arange(len(mask))[:, None] - y, np.arange(mask.shape[1]) - x
            along, across = dx * cos(angle) + dy * sin(angle), dy * cos(angle) - dx * sin(angle)
            mask |= (np.abs(across - shift) <= half_width) & (along < end_pix + 2 * half_width)
            residual[mask] = 0.0


def _followed(
    residual: Image, outline: Outline, x: float, y: float, angle: float, length: float, half_width: float
) -> tuple[float, float, float] | None:
    """The direction, sideways shift and length of the ridge along a lit ray, if it is even off the galaxy."""
    steps = np.arange(0, hypot(*residual.shape), 2.0)

    def ridges(angles: NDArray[np.float64] | float, shifts: NDArray[np.float64] | float) -> Image:
        """How far each line stands above the mean of its flanks, at each step."""
        across = np.add.outer((0, -half_width - 1, half_width + 1), np.atleast_3d(shifts))
        columns, rows = (
            x + steps * np.cos(angles) - across * np.sin(angles),
            y + steps * np.sin(angles) + across * np.cos(angles),
        )
        middle, *flanks = ndimage.map_coordinates(residual, (rows, columns), order=1)
        return np.nan_to_num(middle - np.mean(flanks, axis=0))

    radii = outline.ellipse.radius_at(x + steps * cos(angle), y + steps * sin(angle))
    on_sky = ridges(angle, 0.0).ravel()[(steps < length) & (radii > _SKY_RP * outline.rp_pix)]
    if 2 * on_sky.size * _WIDEST < half_width:
        return None
    faint, usual, bright = np.quantile(on_sky, (0.25, 0.5, 0.75))
    if not bright < _UNEVEN * faint:
        return None
    angles = angle + _TURNS_RAD[:, None, None]
    gains = (ridges(angles, _SHIFTS_PIX[None]).clip(-usual, 1.5 * usual) - _FAINTEST_END * usual).cumsum(axis=2)
    turn, shift, end = np.unravel_index(gains.argmax(), gains.shape)
    return float(angles.flat[turn]), float(_SHIFTS_PIX[shift]), float(steps[end])


def _border_crossings(
    residual: NDArray[np.float32], edge_level: float
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """The x, y and length of each stretch of the image's border that is well lit."""
    inner = residual[_INSET_PIX:-_INSET_PIX, _INSET_PIX:-_INSET_PIX]
    right, top = inner.shape[1] - 1, inner.shape[0] - 1
    border = np.concatenate([inner[0, :-1], inner[:-1, -1], inner[-1, :0:-1], inner[:0:-1, 0]])
    stretches = np.empty((3, border.size // 2 + 1))
    peaks, middles, lengths = stretches[:, : _lit_stretches(border, float(edge_level), stretches)]
    if not peaks.size:
        return peaks, peaks, peaks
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
def _brightest_ray(
    residual: Image, x: float, y: float, edge_level: float, circle: NDArray[np.float64]
) -> tuple[float, int]:
    """The direction in which unbroken light from a point holds most, and how far that light goes."""
    height, width = residual.shape
    ceiling, most, best, length = residual[round(y), round(x)], 0.0, 0, 0
    for k in range(circle.shape[1]):
        light, last_lit = 0.0, 0
        for step in range(2, height + width, 2):
            column, row = round(x + step * circle[0, k]), round(y + step * circle[1, k])
            if step - last_lit > _DARK_PIX or min(column, row, width - 1 - column, height - 1 - row) < 0:
                break
            if residual[row, column] > edge_level:
                light, last_lit = light + min(residual[row, column], ceiling), step
        if light > most:
            most, best, length = light, k, last_lit
    return 2 * pi * best / circle.shape[1], length
