"""Compiled sums of elliptical Gaussians. A covariance is (xx, xy, yy)."""

from math import cos, hypot, pi, sin, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel

ROWS = 7
"""A model's rows: its value, then its derivatives by ln n, the shape's xx, xy and yy, and the centre's x and y."""

_F = np.float32
_REACH_SQUARED = 32.0  # in sigmas; a Gaussian is 1e-7 of its peak there
_BLOCK = 32  # points that are drawn together: two of the widest vectors
_UNRESOLVED = 0.25  # of the PSF's variance; Gaussians below this are merged
_CUSP = 0.03  # the variance, in Rn squared, below which the shares never cancel
_MIN_PSF_VARIANCE = 0.25  # a narrower Gaussian would fall between pixels


@kernel(fastmath=True, inline="always")
def _half_exp(distance_squared: np.float32) -> np.float32:
    """exp(-d^2 / 2) to single precision. Unlike the C library's exp, this compiles to vector instructions."""
    power = np.maximum(distance_squared * _F(-0.7213475204), _F(-80.0))  # of two
    whole = np.floor(power + _F(0.5))
    rest = power - whole
    series = _F(0.0096181291) + rest * (_F(0.0013400432) + rest * _F(0.0001546145))
    series = _F(1.0) + rest * (_F(0.6931471880) + rest * (_F(0.2402265070) + rest * (_F(0.0555032721) + rest * series)))
    return series * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)


@kernel(nogil=True, fastmath=True, error_model="numpy")
def _blur(
    table: NDArray[np.float32],
    expansion: NDArray[np.float64],
    shape: NDArray[np.float64],
    psf: NDArray[np.float64],
    blur: float,
) -> int:
    """List the galaxy's Gaussians as seen through the PSF's, and count them.

    A row is the inverse covariance, the centre, the height and its derivative by ln n, half the galaxy's variance,
    and the squared distance beyond which there is no light. The cusp's Gaussians, where much narrower than the PSF's,
    become one with the same light and mean variance.
    """
    count, last = 0, expansion.shape[1] - 1
    for p in range(psf.shape[0]):
        unresolved = min(_UNRESOLVED * (min(psf[p, 1], psf[p, 3]) + blur) / (shape[0] + shape[2] + 1e-30), _CUSP)
        share = slope = moment = 0.0
        for k in range(last + 1):
            share, slope, moment = (
                share + expansion[1, k],
                slope + expansion[2, k],
                moment + expansion[1, k] * expansion[0, k],
            )
            if k < last and expansion[0, k + 1] < unresolved:
                continue
            variance = min(max(moment / share, 0.0), expansion[0, k]) if share != expansion[1, k] else expansion[0, k]
            xx = variance * shape[0] + psf[p, 1] + blur
            xy = variance * shape[1] + psf[p, 2]
            yy = variance * shape[2] + psf[p, 3] + blur
            determinant, row = xx * yy - xy * xy, table[count]
            inverse = 1 / determinant
            peak = psf[p, 0] * sqrt(inverse) / (2 * pi)
            reach = sqrt(_REACH_SQUARED * (xx + yy - determinant / (xx + yy))) + abs(psf[p, 4]) + abs(psf[p, 5])
            row[0], row[1], row[2], row[3], row[4] = yy * inverse, -xy * inverse, xx * inverse, psf[p, 4], psf[p, 5]
            row[5], row[6], row[7], row[8] = peak * share, peak * slope, variance / 2, reach * reach
            count, share, slope, moment = count + 1, 0.0, 0.0, 0.0
    return count


@kernel(nogil=True, fastmath=True, error_model="numpy")
def add_blurred_galaxy(
    rows: NDArray[np.float32],
    dx: NDArray[np.float32],
    dy: NDArray[np.float32],
    starts: NDArray[np.int64],
    blurs: NDArray[np.float64],
    expansion: NDArray[np.float64],
    shape: NDArray[np.float64],
    psf: NDArray[np.float64],
) -> None:
    """Add a galaxy of unit flux, seen through a PSF, to ``rows`` at offsets (dx, dy) from its centre.

    ``rows`` has `ROWS` rows, or one for the value alone. Points ``starts[i]`` to ``starts[i + 1]`` are blurred
    further by the variance ``blurs[i]``. ``expansion`` is from `gaussian_expansion`, ``shape`` the covariance of the
    half-light ellipse, and each row of ``psf`` a Gaussian's weight, covariance and centre.
    """
    table = np.empty((psf.shape[0] * expansion.shape[1], 9), np.float32)
    block = np.empty((ROWS + 2) * _BLOCK, np.float32)  # the rows, then x and y; flat, so the compiler sees no overlap
    for run in range(blurs.size):
        count = _blur(table, expansion, shape, psf, blurs[run])
        for start in range(starts[run], starts[run + 1], _BLOCK):
            points, nearest_squared = min(_BLOCK, starts[run + 1] - start), _F(1e30)
            for i in range(block.size):
                block[i] = 0
            for i in range(points):
                x, y = dx[start + i], dy[start + i]
                block[7 * _BLOCK + i], block[8 * _BLOCK + i] = x, y
                nearest_squared = min(nearest_squared, x * x + y * y)
            for k in range(count):
                if nearest_squared > table[k, 8]:
                    continue
                a, b, c, x0, y0 = table[k, 0], table[k, 1], table[k, 2], table[k, 3], table[k, 4]
                height, slope, half = table[k, 5], table[k, 6], table[k, 7]
                if rows.shape[0] == 1:
                    for i in range(_BLOCK):
                        s, t = block[7 * _BLOCK + i] - x0, block[8 * _BLOCK + i] - y0
                        block[i] += height * _half_exp(s * (a * s + b * t) + t * (b * s + c * t))
                    continue
                for i in range(_BLOCK):
                    s, t = block[7 * _BLOCK + i] - x0, block[8 * _BLOCK + i] - y0
                    u, v = a * s + b * t, b * s + c * t
                    falloff = _half_exp(s * u + t * v)
                    light = height * falloff
                    spread = half * light
                    block[i] += light
                    block[_BLOCK + i] += slope * falloff
                    block[2 * _BLOCK + i] += spread * (u * u - a)
                    block[3 * _BLOCK + i] += (spread + spread) * (u * v - b)
                    block[4 * _BLOCK + i] += spread * (v * v - c)
                    block[5 * _BLOCK + i] += light * u
                    block[6 * _BLOCK + i] += light * v
            for row in range(rows.shape[0]):
                for i in range(points):
                    rows[row, np.uint64(start + i)] += block[row * _BLOCK + i]


@kernel(nogil=True, fastmath=True, error_model="numpy")
def galaxy_spectrum(
    rows: NDArray[np.complex64],
    kx: NDArray[np.float32],
    ky: NDArray[np.float32],
    across: int,
    expansion: NDArray[np.float64],
    shape: NDArray[np.float64],
    x_pix: float,
    y_pix: float,
    flux: float,
    transfer: NDArray[np.complex64],
) -> None:
    """Fill ``rows`` with the Fourier transforms of a galaxy's rows, times ``transfer``, the transform of a kernel.

    The frequencies are an even grid, in rows of ``across`` that share one ky.
    """
    work = np.zeros((4, kx.size), np.float32)
    value, by_n, by_size, size = work[0], work[1], work[2], work[3]
    xx, xy, yy = _F(shape[0]), _F(2 * shape[1]), _F(shape[2])
    for i in range(kx.size):
        size[i] = xx * kx[i] * kx[i] + xy * kx[i] * ky[i] + yy * ky[i] * ky[i]
    for k in range(expansion.shape[1]):
        variance, share, slope = _F(expansion[0, k]), _F(expansion[1, k]), _F(expansion[2, k])
        for i in range(kx.size):
            falloff = _half_exp(variance * size[i])
            value[i] += share * falloff
            by_n[i] += slope * falloff
            by_size[i] -= share * variance * falloff
    angle = x_pix * (kx[across - 1] - kx[0]) / (across - 1)
    turn = complex(cos(angle), -sin(angle))
    for first in range(0, kx.size, across):
        angle = x_pix * kx[first] + y_pix * ky[first]
        phase = complex(flux * cos(angle), -flux * sin(angle))
        for i in range(first, first + across):
            wave = phase * transfer[i]
            spread, shifted = by_size[i] * wave, value[i] * complex(wave.imag, -wave.real)
            rows[0, i], rows[1, i] = value[i] * wave, by_n[i] * wave
            rows[2, i], rows[3, i] = 0.5 * kx[i] * kx[i] * spread, kx[i] * ky[i] * spread
            rows[4, i], rows[5, i], rows[6, i] = 0.5 * ky[i] * ky[i] * spread, kx[i] * shifted, ky[i] * shifted
            phase *= turn


@kernel(nogil=True, fastmath=True, error_model="numpy")
def refine_mixture(
    mixture: NDArray[np.float64], x: NDArray[np.float32], y: NDArray[np.float32], light: NDArray[np.float32], steps: int
) -> None:
    """Fit Gaussians (rows of weight, covariance and centre) to the light at (x, y) by expectation-maximisation.

    Negative light, the noise of a measured PSF, is left out.
    """
    densities = np.empty((mixture.shape[0], x.size), np.float32)
    total = np.empty(x.size, np.float32)
    for _ in range(steps):
        total[:] = 1e-30
        for p in range(mixture.shape[0]):
            determinant = mixture[p, 1] * mixture[p, 3] - mixture[p, 2] ** 2
            a, b, c = _F(mixture[p, 3] / determinant), _F(-mixture[p, 2] / determinant), _F(mixture[p, 1] / determinant)
            peak, x0, y0 = _F(mixture[p, 0] / sqrt(determinant)), _F(mixture[p, 4]), _F(mixture[p, 5])
            density = densities[p]
            for i in range(x.size):
                s, t = x[i] - x0, y[i] - y0
                density[i] = peak * _half_exp(s * (a * s + b * t) + t * (b * s + c * t))
                total[i] += density[i]
        for i in range(x.size):
            total[i] = np.maximum(light[i], _F(0.0)) / total[i]
        for p in range(mixture.shape[0]):
            weight, density = _F(1e-20), densities[p]
            sum_x = sum_y = sum_xx = sum_xy = sum_yy = _F(0.0)
            for i in range(x.size):
                share = density[i] * total[i]
                weight += share
                sum_x += share * x[i]
                sum_y += share * y[i]
                sum_xx += share * x[i] * x[i]
                sum_xy += share * x[i] * y[i]
                sum_yy += share * y[i] * y[i]
            x0, y0 = sum_x / weight, sum_y / weight
            xx, xy, yy = sum_xx / weight - x0 * x0, sum_xy / weight - x0 * y0, sum_yy / weight - y0 * y0
            narrowest = 0.5 * float(xx + yy - hypot(xx - yy, 2 * xy))
            widening = max(0.0, _MIN_PSF_VARIANCE - narrowest)
            mixture[p, 0], mixture[p, 4], mixture[p, 5] = weight, x0, y0
            mixture[p, 1], mixture[p, 2], mixture[p, 3] = xx + widening, xy, yy + widening
