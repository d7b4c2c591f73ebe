"""Adaptive moments (Bernstein & Jarvis 2002): the elliptical Gaussian that best fits an image."""

from math import atan2, ceil, cos, exp, floor, hypot, sin, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.shapelets.frames import Frame, Plane, inverse

_TOLERANCE = 1e-5  # on a step, in units of the scales
_MAX_STEP = 0.25
_MAX_ITERATIONS = 400
_FAST_ITERATIONS = 40  # full steps overshoot on a ring; past this many, they are halved
_WEIGHT_REACH = 6.0  # the weight is 1.5e-8 there


def adaptive_frame(plane: Plane, start: Frame, least_arcsec: float, most_arcsec: float) -> Frame | None:
    """The centre, axes and sigmas of the best-fitting Gaussian, with neither sigma below ``least_arcsec``.

    None if there is no positive light to fit, or if the fit does not settle, or if its size or the distance that its
    centre has moved passes ``most_arcsec``.
    """
    state = np.array([*start.centre, *start.scales, start.angle_rad])
    if not _iterate(
        plane.pixels, plane.origin_pix, inverse(plane.to_sky), state, float(least_arcsec), float(most_arcsec)
    ):
        return None
    x, y, major, minor, angle_rad = state.tolist()
    return Frame.from_scales(major, minor, angle_rad, (x, y))


@kernel(nogil=True)
def _iterate(
    pixels: NDArray[np.float32],
    origin: NDArray[np.float64],
    to_pixels: NDArray[np.float64],
    state: NDArray[np.float64],
    least: float,
    most: float,
) -> bool:
    """Refine ``state`` (x, y, major, minor, angle) until the weighted image has mean 0 and covariance 1/2 in u."""
    x, y, major, minor, angle = state[0], state[1], state[2], state[3], state[4]
    p11, p12, p21, p22 = to_pixels[0, 0], to_pixels[0, 1], to_pixels[1, 0], to_pixels[1, 1]
    for iteration in range(_MAX_ITERATIONS):
        c, s = cos(angle), sin(angle)
        total, m1, m2, m11, m12, m22 = _weighted_sums(
            pixels,
            origin[0] + p11 * x + p12 * y,
            origin[1] + p21 * x + p22 * y,
            major * (p11 * c + p12 * s),
            major * (p21 * c + p22 * s),
            minor * (p12 * c - p11 * s),
            minor * (p22 * c - p21 * s),
        )
        if not total > 0:
            return False
        # Newton's step for a Gaussian image: the shift in u, and the relative change in the covariance.
        d1, d2, d11, d12, d22 = (
            2 * m1 / total,
            2 * m2 / total,
            4 * m11 / total - 2,
            4 * m12 / total,
            4 * m22 / total - 2,
        )
        length = max(abs(d1), abs(d2), abs(d11), abs(d12), abs(d22), _MAX_STEP)
        share = _MAX_STEP / length * (1.0 if iteration < _FAST_ITERATIONS else 0.5)
        x += share * (d1 * major * c - d2 * minor * s)
        y += share * (d1 * major * s + d2 * minor * c)
        c11, c12, c22 = major**2 * (1 + share * d11), major * minor * share * d12, minor**2 * (1 + share * d22)
        mean, spread, turn = (c11 + c22) / 2, hypot((c11 - c22) / 2, c12), 0.5 * atan2(2 * c12, c11 - c22)
        new_major, new_minor = max(sqrt(mean + spread), least), max(sqrt(mean - spread), least)
        twist = sin(turn) * (new_major / new_minor - new_minor / new_major)
        change = max(abs(new_major / major - 1), abs(new_minor / minor - 1), abs(twist), share * hypot(d1, d2))
        major, minor, angle = new_major, new_minor, angle + turn
        if major > most or hypot(x - state[0], y - state[1]) > most:
            return False
        if change < _TOLERANCE:
            state[0], state[1], state[2], state[3], state[4] = x, y, major, minor, angle
            return True
    return False


@kernel(nogil=True, fastmath=True)
def _weighted_sums(
    pixels: NDArray[np.float32], x0: float, y0: float, x1: float, y1: float, x2: float, y2: float
) -> tuple[float, float, float, float, float, float]:
    """The sums of w I times 1, u1, u2, u1^2, u1 u2 and u2^2, about (x0, y0) with axes (x1, y1) and (x2, y2)."""
    area = x1 * y2 - x2 * y1
    step1, step2 = y2 / area, -y1 / area  # of u, from one pixel of a row to the next
    curvature, half_height = step1 * step1 + step2 * step2, _WEIGHT_REACH * hypot(y1, y2)
    change = exp(-curvature)
    total = m1 = m2 = m11 = m12 = m22 = 0.0
    for y in range(max(ceil(y0 - half_height), 0), min(floor(y0 + half_height) + 1, pixels.shape[0])):
        u1, u2 = -x2 / area * (y - y0), x1 / area * (y - y0)
        middle = -(u1 * step1 + u2 * step2) / curvature
        half_width = sqrt(max(middle * middle + (_WEIGHT_REACH**2 - u1 * u1 - u2 * u2) / curvature, 0.0))
        first, stop = max(ceil(x0 + middle - half_width), 0), min(floor(x0 + middle + half_width) + 1, pixels.shape[1])
        if first >= stop:
            continue
        u1, u2 = u1 + step1 * (first - x0), u2 + step2 * (first - x0)
        weight, ratio = exp(-0.5 * (u1 * u1 + u2 * u2)), exp(-(u1 * step1 + u2 * step2) - 0.5 * curvature)
        row = pixels[y, first:stop]
        s0 = s1 = s2 = 0.0
        for i in range(row.size):
            value = weight * row[i]
            s0 += value
            s1 += value * i
            s2 += value * i * i
            weight *= ratio
            ratio *= change
        total += s0
        m1 += u1 * s0 + step1 * s1
        m2 += u2 * s0 + step2 * s1
        m11 += u1 * u1 * s0 + 2 * u1 * step1 * s1 + step1 * step1 * s2
        m12 += u1 * u2 * s0 + (u1 * step2 + u2 * step1) * s1 + step1 * step2 * s2
        m22 += u2 * u2 * s0 + 2 * u2 * step2 * s1 + step2 * step2 * s2
    return total, m1, m2, m11, m12, m22
