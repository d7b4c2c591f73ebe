"""The light round one ellipse, as sectors and their harmonics, and the light inside it."""

from math import ceil, cos, floor, isfinite, pi, sin, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.result import PreparedBand

Array = NDArray[np.float64]

SECTORS = 32
MEAN, COS_1, SIN_1, COS_2, SIN_2, COS_3, SIN_3, COS_4, SIN_4 = range(9)  # in the eccentric anomaly
_ORDERS = (np.arange(9) + 1) // 2
_WAVES = np.cos(np.outer(_ORDERS, np.arange(SECTORS)) * (2 * pi / SECTORS) - (np.arange(9) % 2 == 0)[:, None] * pi / 2)
_WAVES[MEAN] = 1.0
_SAMPLE_PIX = 1.4  # bilinear samples so far apart still read every pixel
_RIDGE = 0.3  # sectors' worth; it keeps harmonics small across a wide gap


class Frame(NamedTuple):
    """A band, as kernels take it."""

    pixels: NDArray[np.float32]
    mask: NDArray[np.bool_]
    sigma: NDArray[np.float32]  # empty if there is no map
    least_noise: float  # of a pixel, as sums over many see it
    sky_error: float


class Ring(NamedTuple):
    """An ellipse with a width, in pixels."""

    x: float
    y: float
    sma: float
    q: float
    angle: float  # of the major axis, from +x towards +y
    width: float  # along the major axis


class Reading(NamedTuple):
    mean: float
    seen: int  # sectors
    pixel_variance: float
    noise: float  # the variance of a sector's mean that this gives
    scatter: float  # that of the sectors about the harmonics, with arms and knots; never under ``noise``


def frame_of(band: PreparedBand) -> Frame:
    sigma = np.empty((0, 0)) if band.source.sigma is None else np.ma.getdata(band.source.sigma)
    return Frame(
        np.require(band.pixels, np.float32, ("C", "W")),
        np.require(band.mask, np.bool_, ("C", "W")),
        np.require(sigma, np.float32, ("C", "W")),
        float(band.sky_sigma * band.broad_noise),
        float(band.sky_error),
    )


@kernel(nogil=True, error_model="numpy", inline="always")
def _samples(ring: Ring) -> tuple[int, int]:
    """How many go along a sector, and across it."""
    spacing = _SAMPLE_PIX / sqrt(0.5 + 0.5 * ring.q)
    return ceil(2 * pi * ring.sma / SECTORS / spacing), ceil(ring.width / spacing)


@kernel(nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
def _sample(frame: Frame, ring: Ring, sma: float, sectors: Array) -> float:
    """Fill in each sector's mean at this radius, or NaN, and return the mean variance of the pixels.

    A sector is made of radial spokes. One that touches a mask is left out whole, so the slope biases nothing.
    """
    (height, width), (along, across) = frame.pixels.shape, _samples(ring)
    pixels, mask, below, one = frame.pixels.ravel(), frame.mask.ravel(), np.uint64(width), np.uint64(1)
    c, s, turn, gap = cos(ring.angle), sin(ring.angle), 2 * pi / (SECTORS * along), ring.width / across
    u, v, turn_u, turn_v = cos(turn * (1 - along) / 2), sin(turn * (1 - along) / 2), cos(turn), sin(turn)
    first, last = sma - gap * (across - 1) / 2, sma + gap * (across - 1) / 2
    variance, seen = 0.0, 0
    for sector in range(SECTORS):
        total, spokes, good = 0.0, 0, np.uint64(0)
        for _ in range(along):
            dx, dy = u * c - ring.q * v * s, u * s + ring.q * v * c
            u, v = u * turn_u - v * turn_v, v * turn_u + u * turn_v
            x, y, end_x, end_y = ring.x + first * dx, ring.y + first * dy, ring.x + last * dx, ring.y + last * dy
            if min(x, y, end_x, end_y) < 0 or max(x, end_x) > width - 1.001 or max(y, end_y) > height - 1.001:
                continue
            light, hidden, nearest = 0.0, False, good
            for _ in range(across):
                column, row = int(x), int(y)
                at, fx, fy = np.uint64(row * width + column), x - column, y - row
                lower = pixels[at] + fx * (pixels[at + one] - pixels[at])
                upper = pixels[at + below] + fx * (pixels[at + below + one] - pixels[at + below])
                nearest = np.uint64(int(y + 0.5) * width + int(x + 0.5))
                light, hidden = light + lower + fy * (upper - lower), hidden | mask[nearest]
                x, y = x + gap * dx, y + gap * dy
            if not hidden:
                total, spokes, good = total + light, spokes + 1, nearest
        sectors[sector] = total / (spokes * across) if 2 * spokes >= along else np.nan
        if 2 * spokes >= along:
            stated = np.float64(frame.sigma.flat[np.int64(good)]) if frame.sigma.size else 0.0
            variance, seen = variance + max(frame.least_noise, stated) ** 2, seen + 1
    return variance / seen


@kernel(nogil=True, error_model="numpy")
def read_ring(frame: Frame, ring: Ring, terms: Array) -> Reading:
    """Fill ``terms`` with the harmonics, and in its second row their variances over that of a sector."""
    sectors = np.empty(SECTORS)
    variance = _sample(frame, ring, ring.sma, sectors)
    mean, seen = _finite_mean(sectors)
    left = _fit_waves(sectors, mean, seen < SECTORS, terms)
    along, _ = _samples(ring)
    for k in range(COS_1, len(_WAVES)):  # a sector's mean flattens a wave
        half = _ORDERS[k] * pi / SECTORS
        terms[0, k] *= along * sin(half / along) / sin(half)
    length = 2 * pi * ring.sma * sqrt(0.5 + 0.5 * ring.q**2)
    area = max(1.5 * length, 2 * pi * ring.q * ring.sma * ring.width + 0.5 * length)  # interpolation widens a ring
    noise = variance * SECTORS / area
    scatter = max(noise, left / (seen - len(_WAVES))) if seen >= SECTORS // 2 else noise
    return Reading(mean, seen, variance, noise, scatter)


@kernel(nogil=True, error_model="numpy")
def _finite_mean(values: Array) -> tuple[float, int]:
    total, count = 0.0, 0
    for value in values:
        if isfinite(value):
            total, count = total + value, count + 1
    return total / count, count


@kernel(nogil=True, error_model="numpy")
def _fit_waves(sectors: Array, mean: float, has_gaps: bool, terms: Array) -> float:
    """Fill in the ``terms`` of `read_ring` by least squares, and return the sum of squares that is left."""
    count, left = len(_WAVES), 0.0
    sums, normal = np.zeros(count), np.zeros((count, count))
    for i in range(SECTORS):
        if isfinite(sectors[i]):
            value = sectors[i] - mean
            left += value * value
            for k in range(count):
                sums[k] += _WAVES[k, i] * value
                for j in range(count if has_gaps else 0):
                    normal[k, j] += _WAVES[k, i] * _WAVES[j, i]
    for k in range(count):  # on a whole ring the waves are orthogonal
        normal[k, k] += _RIDGE if has_gaps else 2 / SECTORS
    inverse = _inverse(normal) if has_gaps else normal
    for k in range(count):
        terms[0, k], terms[1, k] = 0.0, inverse[k, k]
        for j in range(count):
            terms[0, k] += inverse[k, j] * sums[j]
        left -= terms[0, k] * sums[k]
    return left


@kernel(nogil=True, error_model="numpy")
def _inverse(matrix: Array) -> Array:
    """Of a positive definite matrix, in its place, by Gauss and Jordan's method."""
    for k in range(len(matrix)):
        pivot, matrix[k, k] = 1 / matrix[k, k], 1.0
        for j in range(len(matrix)):
            matrix[k, j] *= pivot
        for i in range(len(matrix)):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(len(matrix)):
                    matrix[i, j] -= factor * matrix[k, j]
    return matrix


@kernel(nogil=True, error_model="numpy")
def fall_of(frame: Frame, ring: Ring) -> float:
    """-dI / d ln a, between the like ellipses on either side. A harmonic over this is a share of the radius."""
    reach, both = min(max(ring.width, 0.1 * ring.sma), 0.5 * ring.sma), np.empty((2, SECTORS))
    for side in (0, 1):  # half the width is enough
        _sample(frame, Ring(*ring[:5], ring.width / 2), ring.sma + (2 * side - 1) * reach, both[side])
    return _finite_mean(both[0] - both[1])[0] * ring.sma / (2 * reach)


@kernel(nogil=True, error_model="numpy")
def running_sums(pixels: NDArray[np.float32]) -> Array:
    """The light in each row up to the left edge of each pixel."""
    sums = np.zeros((pixels.shape[0], pixels.shape[1] + 1))
    for y in range(pixels.shape[0]):
        total = 0.0
        for x in range(pixels.shape[1]):
            sums[y, x + 1] = total = total + pixels[y, x]
    return sums


@kernel(nogil=True, error_model="numpy")
def light_inside(sums: Array, ring: Ring) -> tuple[float, float]:
    """The light in the part of an ellipse that is on the image, and that part's area, from its `running_sums`."""
    c, s, width = cos(ring.angle), sin(ring.angle), sums.shape[1] - 1
    curvature = (ring.q * c) ** 2 + s * s
    half = ring.sma * sqrt(curvature)
    parts = ceil(12 / half)  # of a row, so that a small ellipse has enough chords too
    light = area = 0.0
    for chord in range(max(floor((ring.y + 0.5 - half) * parts), 0), ceil((ring.y + 0.5 + half) * parts)):
        row, dy = chord // parts, (chord + 0.5) / parts - 0.5 - ring.y
        if row < len(sums) and abs(dy) < half:
            middle = ring.x + 0.5 + c * s * (1 - ring.q**2) * dy / curvature
            for side in (-1, 1):
                end = min(max(middle + side * ring.q * sqrt(half * half - dy * dy) / curvature, 0.0), width - 1e-9)
                x = int(end)
                light += side * (sums[row, x] + (end - x) * (sums[row, x + 1] - sums[row, x]))
                area += side * end
    return light / parts, area / parts
