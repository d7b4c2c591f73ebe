"""The compiled linear algebra of a search: the normal equations at one point, and the step that they suggest.

The matrices have a dozen rows, so NumPy would spend its time on calls, and numba's own solvers take seconds to compile.
"""

from functools import cache
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

from morphology.compiling import kernel

Vector = NDArray[np.float64]

RIDGE = 1e-10
"""The share by which a curvature's diagonal is raised, so that rounding cannot make it singular."""

ON_BOUND = 1e-6
"""A parameter this near to a bound lies on it."""

_STIFF = 1e8  # times the curvature; holds a step to a bound


@cache
def identity(size: int) -> Vector:
    """The array is shared, and must not be changed."""
    return np.eye(size)


def solve_definite(matrix: Vector, right: Vector) -> Vector:
    """Solve positive definite equations, at a fraction of the cost of NumPy's call. Any others give NaN."""
    _, solution, failure = dposv(matrix, right)
    return np.full_like(solution, np.nan) if failure else solution


@kernel(nogil=True, error_model="numpy")
def _solve(matrix: Vector, right: Vector, held: NDArray[np.bool_], out: Vector) -> None:
    """Solve symmetric equations by Cholesky's method. Unknowns that are held, or that nothing fixes, are zero."""
    size = right.size
    factor = np.empty((size, size))
    for i in range(size):
        rest, pivot = right[i], matrix[i, i] * (1 + RIDGE)
        for j in range(i):
            total = matrix[i, j]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total * factor[j, j]
            pivot -= factor[i, j] * factor[i, j]
            rest -= factor[i, j] * out[j]
        factor[i, i] = 1 / sqrt(pivot) if pivot > 0 and not held[i] else 0.0  # the diagonal is kept inverted
        out[i] = rest * factor[i, i]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            out[i] -= factor[j, i] * out[j]
        out[i] *= factor[i, i]


@kernel(nogil=True, fastmath=True, error_model="numpy")
def multiply_rows(design: Vector, first: int | np.intp, products: Vector) -> None:
    """Fill in the products of the design's rows with one another, from row ``first`` on."""
    for a in range(first, design.shape[0]):
        for b in range(first, a + 1):
            total = 0.0
            for i in range(design.shape[1]):
                total += design[a, i] * design[b, i]
            products[a, b] = products[b, a] = total


@kernel(nogil=True, error_model="numpy")
def linearise(
    rows: NDArray[np.float32],
    chain: Vector,
    values: Vector,
    inverse_error: Vector,
    sky: float,
    amplitudes: Vector,
    held: NDArray[np.bool_],
    design: Vector,
    products: Vector,
) -> None:
    """Find the best amplitudes of the parts, none of them negative, and fill in the weighted design and its products.

    ``rows[part, 0]`` is a part's model, and ``chain[part] @ rows[part]`` its derivatives by the parameters. The design
    has a row for each parameter, for each amplitude, for the sky, and for the residuals. ``held`` comes in false, and
    is set for each amplitude that stays at zero.
    """
    parts, count, points = rows.shape[0], chain.shape[1], values.size
    last = count + parts + 1
    for part in range(parts):
        for i in range(points):
            design[count + part, i] = rows[part, 0, i] * inverse_error[i]
    for i in range(points):
        design[last - 1, i] = inverse_error[i]
    for i in range(points):
        design[last, i] = (values[i] - sky) * inverse_error[i]
    multiply_rows(design, count, products)
    normal, right = products[count : last - 1, count : last - 1].copy(), products[last, count : last - 1]
    for _ in range(parts + 1):
        _solve(normal, right, held, amplitudes)
        lowest = amplitudes.argmin()
        if not amplitudes[lowest] < 0:
            break
        held[lowest] = True

    for part in range(parts):
        amplitude, model, residuals = amplitudes[part], design[count + part], design[last]
        for i in range(points):
            residuals[i] -= amplitude * model[i]
    for parameter in range(count):
        slope = design[parameter]
        slope[:] = 0.0
        for part in range(parts):
            for row in range(rows.shape[1]):
                factor = amplitudes[part] * chain[part, parameter, row]
                if factor != 0:
                    for i in range(points):
                        slope[i] += factor * rows[part, row, i]
        for i in range(points):
            slope[i] *= inverse_error[i]
    multiply_rows(design, np.intp(0), products)  # a bare 0 would compile it a second time


@kernel(nogil=True, error_model="numpy")
def add_equations(products: Vector, spread: Vector, curvature: Vector, downhill: Vector) -> None:
    """Add one term's normal equations to the whole problem's. Most of ``spread`` is zero."""
    rows, columns = np.empty(spread.size, np.intp), np.empty(spread.size, np.intp)
    count = 0
    for row in range(spread.shape[0]):
        for column in range(spread.shape[1]):
            rows[count], columns[count] = row, column
            count += spread[row, column] != 0
    for a in range(count):
        factor = spread[rows[a], columns[a]]
        downhill[columns[a]] += factor * products[-1, rows[a]]
        for b in range(count):
            curvature[columns[a], columns[b]] += factor * spread[rows[b], columns[b]] * products[rows[a], rows[b]]


@kernel(nogil=True, error_model="numpy")
def damped_step(
    curvature: Vector,
    downhill: Vector,
    held: NDArray[np.bool_],
    damping: float,
    parameters: Vector,
    lower: Vector,
    upper: Vector,
    stride: Vector,
    radius: Vector,
    moved: Vector,
) -> tuple[float, float]:
    """Fill ``moved`` with where Newton's step leads, as far as the strides and the next bound allow (see `Bounds`).

    The step slides along any bound that it would otherwise cross. Returns the chi-squared that the whole step should
    gain, and its length in strides.
    """
    count, matrix, step, pinned = parameters.size, curvature.copy(), np.empty(downhill.size), held.copy()
    for i in range(count):
        matrix[i, i] += damping * (curvature[i, i] + 1 / (stride[i] * stride[i]))
    sliding, crossing = 0, True  # a bit for each pair that is held to its circle
    while crossing:
        _solve(matrix, downhill, pinned, step)
        crossing = False
        for i in range(count):
            if parameters[i] > upper[i] - ON_BOUND if step[i] > 0 else parameters[i] < lower[i] + ON_BOUND:
                crossing = step[i] != 0 and not pinned[i]
                pinned[i] |= crossing
            if not crossing and radius[i] > 0 and not sliding >> i & 1:
                u, v = parameters[i] / radius[i], parameters[i + 1] / radius[i]
                if u * u + v * v > 1 - ON_BOUND and u * step[i] + v * step[i + 1] > 0:
                    stiffness = _STIFF * (u * u * matrix[i, i] + v * v * matrix[i + 1, i + 1])
                    matrix[i, i] += stiffness * u * u
                    matrix[i + 1, i] += stiffness * u * v
                    matrix[i + 1, i + 1] += stiffness * v * v
                    sliding, crossing = sliding | 1 << i, True
            if crossing:
                break

    gain, length, excess = 0.0, 0.0, 1.0
    for i in range(count):
        room = upper[i] - parameters[i] if step[i] > 0 else parameters[i] - lower[i]
        gain += step[i] * downhill[i]
        length = max(length, abs(step[i]) / stride[i])
        excess = max(excess, abs(step[i]) / (room if ON_BOUND < room < stride[i] else stride[i]))
    for i in range(count):
        moved[i] = min(max(parameters[i] + step[i] / excess, lower[i]), upper[i])
    for i in range(count):
        if radius[i] > 0:
            shrink = min(1.0, radius[i] / sqrt(moved[i] * moved[i] + moved[i + 1] * moved[i + 1]))
            moved[i] *= shrink
            moved[i + 1] *= shrink
    return gain, length


@kernel(nogil=True)
def add_by_number(numbers: NDArray[np.intp], rows: Vector, sums: Vector) -> None:
    """Add each column of ``rows`` to the row of ``sums`` that has its number."""
    for i in range(numbers.size):
        number = np.uint64(numbers[i])
        for row in range(rows.shape[0]):
            sums[number, row] += rows[row, i]
