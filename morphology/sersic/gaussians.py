"""Compiled sums of elliptical Gaussians. A covariance is (xx, xy, yy)."""

from math import cos, hypot, pi, sin, sqrt

import numpy as np
from numba import njit
from numpy.typing import NDArray

ROWS = 7
"""A model's rows: its value, then its derivatives by ln n, the shape's xx, xy and yy, and the centre's x and y."""

_F = np.float32
_REACH_SQUARED = 32.0  # in sigmas; a Gaussian is 1e-7 of its peak there
_MIN_PSF_VARIANCE = 0.25  # a narrower Gaussian would fall between pixels


@njit(cache=True, fastmath=True, inline="always")
def _half_exp(distance_squared: np.float32) -> np.float32:
    """exp(-d^2 / 2) to single precision. Unlike the C library's exp, this compiles to vector instructions."""
    power = np.maximum(distance_squared * _F(-0.7213475204), _F(-80.0))  # of two
    whole = np.floor(power + _F(0.5))
    rest = power - whole
    series = _F(0.0096181291) + rest * (_F(0.0013400432) + rest * _F(0.0001546145))
    series = _F(1.0) + rest * (_F(0.6931471880) + rest * (_F(0.2402265070) + rest * (_F(0.0555032721) + rest * series)))
    return series * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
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
    for run in range(blurs.size):
        start, stop = starts[run], starts[run + 1]
        x, y = dx[start:stop], dy[start:stop]
        nearest_squared = np.inf
        for i in range(x.size):
            nearest_squared = min(nearest_squared, x[i] * x[i] + y[i] * y[i])
        for p in range(psf.shape[0]):
            x0, y0 = _F(psf[p, 4]), _F(psf[p, 5])
            gap = max(sqrt(nearest_squared) - hypot(x0, y0), 0.0)
            for k in range(expansion.shape[1]):
                variance = expansion[0, k]
                xx = variance * shape[0] + psf[p, 1] + blurs[run]
                xy = variance * shape[1] + psf[p, 2]
                yy = variance * shape[2] + psf[p, 3] + blurs[run]
                determinant = xx * yy - xy * xy
                if gap * gap > _REACH_SQUARED * (xx + yy - determinant / (xx + yy)):
                    continue
                a, b, c = _F(yy / determinant), _F(-xy / determinant), _F(xx / determinant)
                peak = psf[p, 0] / (2 * pi * sqrt(determinant))
                height, slope, half = _F(peak * expansion[1, k]), _F(peak * expansion[2, k]), _F(variance / 2)
                value = rows[0, start:stop]
                if rows.shape[0] == 1:
                    for i in range(x.size):
                        s, t = x[i] - x0, y[i] - y0
                        value[i] += height * _half_exp(s * (a * s + b * t) + t * (b * s + c * t))
                    continue
                by_n, by_xx, by_xy = rows[1, start:stop], rows[2, start:stop], rows[3, start:stop]
                by_yy, by_x, by_y = rows[4, start:stop], rows[5, start:stop], rows[6, start:stop]
                for i in range(x.size):
                    s, t = x[i] - x0, y[i] - y0
                    u, v = a * s + b * t, b * s + c * t
                    falloff = _half_exp(s * u + t * v)
                    light = height * falloff
                    spread = half * light
                    value[i] += light
                    by_n[i] += slope * falloff
                    by_xx[i] += spread * (u * u - a)
                    by_xy[i] += (spread + spread) * (u * v - b)
                    by_yy[i] += spread * (v * v - c)
                    by_x[i] += light * u
                    by_y[i] += light * v


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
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
    kernel: NDArray[np.complex64],
) -> None:
    """Fill ``rows`` with the Fourier transforms of a galaxy's rows, times the transform of a kernel.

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
            wave = phase * kernel[i]
            spread, shifted = by_size[i] * wave, value[i] * complex(wave.imag, -wave.real)
            rows[0, i], rows[1, i] = value[i] * wave, by_n[i] * wave
            rows[2, i], rows[3, i] = 0.5 * kx[i] * kx[i] * spread, kx[i] * ky[i] * spread
            rows[4, i], rows[5, i], rows[6, i] = 0.5 * ky[i] * ky[i] * spread, kx[i] * shifted, ky[i] * shifted
            phase *= turn


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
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
