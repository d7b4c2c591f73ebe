"""Compiled sums of elliptical Gaussians."""

from math import cos, hypot, pi, sin, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel

Covariance = tuple[float, float, float]  # xx, xy, yy

ROWS = 7
VALUE, BY_LOG_N, BY_XX, BY_XY, BY_YY, BY_X, BY_Y = range(ROWS)
"""A model's rows: its value, then its derivatives by ln n, the shape's xx, xy and yy, and the centre's x and y."""

GAUSSIAN = np.dtype([(name, np.float64) for name in ("weight", "xx", "xy", "yy", "x", "y")])
"""One term of a PSF's mixture: its share of the light, its covariance and its centre."""

# One of the galaxy's Gaussians seen through one of the PSF's. Its light is height * exp(-(a s^2 + 2 b s t + c t^2) / 2)
# at (s, t) from (x, y). ``by_log_n`` is the height's derivative, ``half_variance`` is that of the galaxy's Gaussian,
# and there is no light beyond the squared distance ``reach``.
_BLURRED = np.dtype(
    [(name, "f4") for name in ("a", "b", "c", "x", "y", "height", "by_log_n", "half_variance", "reach")]
)

_F = np.float32
_REACH_SQUARED = 27.6  # in sigmas; a Gaussian is 1e-6 of its peak there
_BLOCK = 32  # points that are drawn together: two of the widest vectors
_XS, _YS, _FALLOFFS = range(ROWS * _BLOCK, (ROWS + 3) * _BLOCK, _BLOCK)  # what a block holds after its rows
_UNRESOLVED = 0.25  # of the PSF's variance; Gaussians below this are merged
_CUSP = 0.03  # the variance, in Rn squared, below which the shares never cancel
_MIN_PSF_VARIANCE = 0.25  # a narrower Gaussian would fall between pixels


@kernel(fastmath=True, inline="always")
def _half_exp(distance_squared: np.float32) -> np.float32:
    """exp(-d^2 / 2) to single precision. Unlike the C library's exp, this compiles to vector instructions."""
    power = np.maximum(distance_squared * _F(-0.7213475204), _F(-80.0))  # of two
    whole = np.floor(power)
    rest = power - whole
    # A polynomial for 2^rest, in three parts that need not wait for one another.
    low, middle = _F(0.999999927) + rest * _F(0.693152968), _F(0.240154530) + rest * _F(0.055823604)
    series = low + rest * rest * (middle + rest * rest * (_F(0.008992584) + rest * _F(0.001876233)))
    return np.int32(_F(series).view(np.int32) + (np.int32(whole) << np.int32(23))).view(np.float32)


@kernel(nogil=True, fastmath=True, error_model="numpy")
def _blur(
    table: NDArray[np.void],
    expansion: NDArray[np.float64],
    shape: Covariance,
    psf: NDArray[np.void],
    blur: float,
) -> int:
    """List the galaxy's Gaussians as seen through the PSF's, and count them.

    The cusp's Gaussians, where much narrower than the PSF's, become one with the same light and mean variance.
    """
    variances, shares, slopes = expansion[0], expansion[1], expansion[2]
    shape_xx, shape_xy, shape_yy = shape
    count = 0
    for term in psf:
        unresolved = min(_UNRESOLVED * (min(term["xx"], term["yy"]) + blur) / (shape_xx + shape_yy + 1e-30), _CUSP)
        share = slope = moment = 0.0
        for k in range(variances.size):
            share, slope, moment = share + shares[k], slope + slopes[k], moment + shares[k] * variances[k]
            if k + 1 < variances.size and variances[k + 1] < unresolved:
                continue
            variance = min(max(moment / share, 0.0), variances[k]) if share != shares[k] else variances[k]
            xx = variance * shape_xx + term["xx"] + blur
            xy = variance * shape_xy + term["xy"]
            yy = variance * shape_yy + term["yy"] + blur
            determinant, seen = xx * yy - xy * xy, table[count]
            inverse = 1 / determinant
            peak = term["weight"] * sqrt(inverse) / (2 * pi)
            reach = sqrt(_REACH_SQUARED * (xx + yy - determinant / (xx + yy))) + abs(term["x"]) + abs(term["y"])
            seen["a"], seen["b"], seen["c"] = yy * inverse, -xy * inverse, xx * inverse
            seen["x"], seen["y"], seen["reach"] = term["x"], term["y"], reach * reach
            seen["height"], seen["by_log_n"], seen["half_variance"] = peak * share, peak * slope, variance / 2
            count, share, slope, moment = count + 1, 0.0, 0.0, 0.0
    return count


@kernel(nogil=True, fastmath=True, error_model="numpy")
def add_blurred_galaxy(
    rows: NDArray[np.float32],
    x: NDArray[np.float32],
    y: NDArray[np.float32],
    starts: NDArray[np.int64],
    blurs: NDArray[np.float64],
    centre: tuple[float, float],
    expansion: NDArray[np.float64],
    shape: Covariance,
    psf: NDArray[np.void],
) -> None:
    """Add a galaxy of unit flux, seen through a PSF, to ``rows`` at the points (x, y).

    ``rows`` has `ROWS` rows, or one for the value alone. Points ``starts[i]`` to ``starts[i + 1]`` are blurred
    further by the variance ``blurs[i]``. ``expansion`` is from `gaussian_expansion`, ``shape`` the covariance of the
    half-light ellipse, and ``psf`` an array of `GAUSSIAN`.
    """
    table = np.empty(psf.size * expansion.shape[1], _BLURRED)
    block = np.empty((ROWS + 3) * _BLOCK, np.float32)  # flat, so the compiler sees no overlap
    for run in range(blurs.size):
        count = _blur(table, expansion, shape, psf, blurs[run])
        for start in range(starts[run], starts[run + 1], _BLOCK):
            points, nearest_squared = min(_BLOCK, starts[run + 1] - start), _F(1e30)
            block[:] = 0
            for i in range(points):
                dx, dy = x[start + i] - _F(centre[0]), y[start + i] - _F(centre[1])
                block[_XS + i], block[_YS + i] = dx, dy
                nearest_squared = min(nearest_squared, dx * dx + dy * dy)
            for seen in table[:count]:
                if nearest_squared > seen["reach"]:
                    continue
                a, b, c, x0, y0 = seen["a"], seen["b"], seen["c"], seen["x"], seen["y"]
                height, slope, half = seen["height"], seen["by_log_n"], seen["half_variance"]
                for i in range(_BLOCK):
                    s, t = block[_XS + i] - x0, block[_YS + i] - y0
                    block[_FALLOFFS + i] = falloff = _half_exp(s * (a * s + (b + b) * t) + c * t * t)
                    block[VALUE * _BLOCK + i] += height * falloff
                if rows.shape[0] == 1:
                    continue
                for i in range(_BLOCK):
                    s, t, falloff = block[_XS + i] - x0, block[_YS + i] - y0, block[_FALLOFFS + i]
                    u, v, light = a * s + b * t, b * s + c * t, height * falloff
                    spread = half * light
                    block[BY_LOG_N * _BLOCK + i] += slope * falloff
                    block[BY_XX * _BLOCK + i] += spread * (u * u - a)
                    block[BY_XY * _BLOCK + i] += (spread + spread) * (u * v - b)
                    block[BY_YY * _BLOCK + i] += spread * (v * v - c)
                    block[BY_X * _BLOCK + i] += light * u
                    block[BY_Y * _BLOCK + i] += light * v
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
    shape: Covariance,
    x_pix: float,
    y_pix: float,
    flux: float,
    transfer: NDArray[np.complex64],
) -> None:
    """Fill ``rows`` with the Fourier transforms of a galaxy's rows, times ``transfer``, the transform of a kernel.

    There are `ROWS` rows, or one. The frequencies are an even grid, in rows of ``across`` that share one ky.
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
            rows[VALUE, i], phase = value[i] * wave, phase * turn
            if len(rows) == 1:
                continue
            spread, shifted = by_size[i] * wave, value[i] * complex(wave.imag, -wave.real)
            rows[BY_LOG_N, i] = by_n[i] * wave
            rows[BY_XX, i], rows[BY_YY, i] = 0.5 * kx[i] * kx[i] * spread, 0.5 * ky[i] * ky[i] * spread
            rows[BY_XY, i], rows[BY_X, i], rows[BY_Y, i] = kx[i] * ky[i] * spread, kx[i] * shifted, ky[i] * shifted


@kernel(nogil=True, fastmath=True, error_model="numpy")
def refine_mixture(
    mixture: NDArray[np.void], x: NDArray[np.float32], y: NDArray[np.float32], light: NDArray[np.float32], steps: int
) -> None:
    """Fit an array of `GAUSSIAN` to the light at (x, y) by expectation-maximisation.

    Negative light, the noise of a measured PSF, is left out.
    """
    densities = np.empty((mixture.size, x.size), np.float32)
    total = np.empty(x.size, np.float32)
    for _ in range(steps):
        total[:] = 1e-30
        for p, term in enumerate(mixture):
            determinant, density = term["xx"] * term["yy"] - term["xy"] ** 2, densities[p]
            a, b, c = _F(term["yy"] / determinant), _F(-term["xy"] / determinant), _F(term["xx"] / determinant)
            peak, x0, y0 = _F(term["weight"] / sqrt(determinant)), _F(term["x"]), _F(term["y"])
            for i in range(x.size):
                s, t = x[i] - x0, y[i] - y0
                density[i] = peak * _half_exp(s * (a * s + b * t) + t * (b * s + c * t))
                total[i] += density[i]
        for i in range(x.size):
            total[i] = np.maximum(light[i], _F(0.0)) / total[i]
        for p, term in enumerate(mixture):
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
            term["weight"], term["x"], term["y"] = weight, x0, y0
            term["xx"], term["xy"], term["yy"] = xx + widening, xy, yy + widening
