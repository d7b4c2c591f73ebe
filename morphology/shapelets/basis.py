"""Projecting pixels on an elliptical shapelet basis, and drawing one, without resampling the image.

A turned ellipse is not separable along pixel rows, but a sheared one is: the map from pixels to (u1, u2) is a shear
followed by a rotation or reflection, and those only mix shapelets of the same total order. So the pixels are summed
row by row in the sheared basis, and the sums are then turned exactly.
"""

from math import ceil, exp, floor, hypot, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.shapelets.coefficients import order_of, to_square, to_vector

_PHI_0 = pi**-0.25


def reach(n_max: int) -> float:
    """The radius, in scales, of the outermost turning point of a basis; its functions die away beyond that."""
    return sqrt(2 * n_max + 1)


def hermite_functions(n_max: int, u: NDArray[np.float64]) -> NDArray[np.float64]:
    """phi_n(u) = (2^n sqrt(pi) n!)^(-1/2) H_n(u) exp(-u^2 / 2), with a row for each n."""
    table = np.empty((n_max + 1, u.size))
    table[0] = _PHI_0 * np.exp(-0.5 * u * u)
    _raise_orders(table, np.array(u, dtype=np.float64), u.size)
    return table


def project(
    pixels: NDArray[np.float32], centre_pix: NDArray[np.float64], axes_pix: NDArray[np.float64], n_max: int
) -> NDArray[np.float64]:
    """The coefficient vector of an image. The columns of ``axes_pix`` are the (x, y) steps of u1 = 1 and u2 = 1."""
    turn, along, shear, across = _shear_and_turn(axes_pix)
    rows, v2 = _rows_in_reach(len(pixels), centre_pix[1], across, n_max)
    starts = shear / across * v2 - along * centre_pix[0]
    sums = np.zeros((v2.size, n_max + 1))
    _project_rows(np.ascontiguousarray(pixels[rows]), starts, along, _half_chords(v2, n_max), sums)
    return _turned(to_vector(sums.T @ hermite_functions(n_max, v2).T), turn, n_max)


def draw(
    vector: NDArray[np.float64], centre_pix: NDArray[np.float64], axes_pix: NDArray[np.float64], shape: tuple[int, ...]
) -> NDArray[np.float64]:
    """The flux per pixel of a coefficient vector, sampled at pixel centres: the inverse of :func:`project`."""
    n_max = order_of(vector.size)
    turn, along, shear, across = _shear_and_turn(axes_pix)
    rows, v2 = _rows_in_reach(shape[0], centre_pix[1], across, n_max)
    starts = shear / across * v2 - along * centre_pix[0]
    square = to_square(_turned(vector * (along * across), turn.T.copy(), n_max))
    image = np.zeros(shape)
    _draw_rows(image[rows], starts, along, _half_chords(v2, n_max), hermite_functions(n_max, v2).T @ square.T)
    return image


def _shear_and_turn(axes_pix: NDArray[np.float64]) -> tuple[NDArray[np.float64], float, float, float]:
    """Factor u = turn @ v, where v1 = along dx + shear dy, v2 = across dy, and ``turn`` is orthogonal."""
    (x1, x2), (y1, y2) = axes_pix.tolist()
    determinant, height = x1 * y2 - x2 * y1, hypot(y1, y2)
    hand = 1.0 if determinant > 0 else -1.0
    turn = np.array([[hand * y2, y1], [-hand * y1, y2]]) / height
    return turn, height / abs(determinant), -(x1 * y1 + x2 * y2) / (abs(determinant) * height), 1 / height


def _cutoff(n_max: int) -> float:
    """The radius past which every function of the basis is below 1e-9."""
    return reach(n_max) + 4 + 2 / (n_max + 1) ** 0.5


def _rows_in_reach(height: int, y_pix: float, across: float, n_max: int) -> tuple[slice, NDArray[np.float64]]:
    half = _cutoff(n_max) / across
    first = max(ceil(y_pix - half), 0)
    stop = max(min(floor(y_pix + half) + 1, height), first)
    return slice(first, stop), (np.arange(first, stop) - y_pix) * across


def _half_chords(v2: NDArray[np.float64], n_max: int) -> NDArray[np.float64]:
    return np.sqrt(np.maximum(_cutoff(n_max) ** 2 - v2 * v2, 0.0))


@kernel(nogil=True, fastmath=True)
def _raise_orders(table: NDArray[np.float64], u: NDArray[np.float64], count: int) -> None:
    """Fill the first ``count`` columns of every row from row 0, by the three-term recurrence."""
    for n in range(1, len(table)):
        up, down = sqrt(2 / n), sqrt((n - 1) / n)
        new, last, before = table[n], table[n - 1], table[max(n - 2, 0)]
        for i in range(count):
            new[i] = up * u[i] * last[i] - down * before[i]


@kernel(nogil=True, fastmath=True)
def _tabulate_row(
    table: NDArray[np.float64], u: NDArray[np.float64], start: float, step: float, half_chord: float
) -> tuple[int, int]:
    """Tabulate phi_n(start + step x) over the pixels x within the chord. Returns the first pixel and their number."""
    first = ceil(min(max((-half_chord - start) / step, 0.0), u.size))
    count = floor(max(min((half_chord - start) / step, u.size - 1.0), -1.0)) + 1 - first
    if count <= 0:
        return 0, 0
    # Along a row, the ratio of neighbouring values of a Gaussian is itself geometric.
    u0 = start + step * first
    value, ratio, change = _PHI_0 * exp(-0.5 * u0 * u0), exp(-step * (u0 + 0.5 * step)), exp(-step * step)
    for i in range(count):
        u[i] = u0 + step * i
        table[0, i] = value
        value *= ratio
        ratio *= change
    _raise_orders(table, u, count)
    return first, count


@kernel(nogil=True, fastmath=True)
def _project_rows(
    pixels: NDArray[np.float32],
    starts: NDArray[np.float64],
    step: float,
    half_chords: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    table, u = np.empty((sums.shape[1], pixels.shape[1])), np.empty(pixels.shape[1])
    for y in range(len(pixels)):
        first, count = _tabulate_row(table, u, starts[y], step, half_chords[y])
        row = pixels[y, first:]
        for n in range(len(table)):
            phi, total = table[n], 0.0
            for i in range(count):
                total += row[i] * phi[i]
            sums[y, n] = total


@kernel(nogil=True, fastmath=True)
def _draw_rows(
    image: NDArray[np.float64],
    starts: NDArray[np.float64],
    step: float,
    half_chords: NDArray[np.float64],
    amplitudes: NDArray[np.float64],
) -> None:
    table, u = np.empty((amplitudes.shape[1], image.shape[1])), np.empty(image.shape[1])
    for y in range(len(image)):
        first, count = _tabulate_row(table, u, starts[y], step, half_chords[y])
        row = image[y, first:]
        for n in range(len(table)):
            phi, amplitude = table[n], amplitudes[y, n]
            for i in range(count):
                row[i] += amplitude * phi[i]


@kernel(nogil=True)
def _turned(vector: NDArray[np.float64], turn: NDArray[np.float64], n_max: int) -> NDArray[np.float64]:
    """The coefficients in u = turn @ v, from those in v.

    ``mix[i + 1, j + 1]`` is the overlap of (n - i, i) in u with (n - j, j) in v. Each order's follows from the last's
    through the raising operators; using both of them, weighted, keeps the recurrence stable at any order.
    """
    root = np.sqrt(np.arange(n_max + 1))
    mix, last, result = np.zeros((n_max + 2, n_max + 2)), np.zeros((n_max + 2, n_max + 2)), np.zeros(vector.size)
    mix[1, 1], result[0] = 1.0, vector[0]
    for n in range(1, n_max + 1):
        mix, last = last, mix
        offset = n * (n + 1) // 2
        for i in range(n + 1):
            for j in range(n + 1):
                by_first = turn[0, 0] * root[n - j] * last[i + 1, j + 1] + turn[0, 1] * root[j] * last[i + 1, j]
                by_second = turn[1, 0] * root[n - j] * last[i, j + 1] + turn[1, 1] * root[j] * last[i, j]
                mix[i + 1, j + 1] = (root[n - i] * by_first + root[i] * by_second) / n
                result[offset + i] += mix[i + 1, j + 1] * vector[offset + j]
    return result
