"""Coefficient vectors: their order, and what can be read from them without drawing.

Every coefficient here is dimensionless in the scales: a(n1, n2) = f(n1, n2) sqrt(g1 g2), the sum over pixels of
the image times phi_n1(u1) phi_n2(u2). A *vector* lists them by rising n = n1 + n2 and then rising n2; a *square* holds
them at ``[n1, n2]``, with zeros past the highest order.
"""

from functools import cache
from math import comb, isqrt, pi, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphology.errors import InvalidInputError

SIGN_ORDER = 4
"""The order that :func:`axis_signs` reads up to."""


def coefficient_count(n_max: int) -> int:
    """The length of a vector of order ``n_max``."""
    return (n_max + 1) * (n_max + 2) // 2


def order_of(count: int) -> int:
    """The order of a vector of this length."""
    n_max = max((isqrt(8 * count + 1) - 3) // 2, 0)
    if coefficient_count(n_max) != count:
        raise InvalidInputError(
            f"{count} coefficients are not one band's full set: order {n_max} has {coefficient_count(n_max)} and "
            f"order {n_max + 1} has {coefficient_count(n_max + 1)}. Give one band's vector at a time."
        )
    return n_max


@cache
def orders(n_max: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The n1 and the n2 of each place in a vector."""
    total, n2 = np.tril_indices(n_max + 1)
    return _read_only(total - n2), _read_only(n2)


def to_square(vector: NDArray[Any]) -> NDArray[np.float64]:
    n_max = order_of(vector.size)
    square = np.zeros((n_max + 1, n_max + 1))
    square[orders(n_max)] = vector
    return square


def to_vector(square: NDArray[np.float64]) -> NDArray[np.float64]:
    return square[orders(len(square) - 1)]


@cache
def flux_weights(n_max: int) -> NDArray[np.float64]:
    """Weights whose dot product with a vector is its flux."""
    n1, n2 = orders(n_max)
    integrals = _integrals(n_max)
    return _read_only(integrals[n1] * integrals[n2])


def flux(vectors: NDArray[Any]) -> Any:
    """The flux of each vector along the last axis."""
    return vectors @ flux_weights(order_of(vectors.shape[-1]))


def energy(vectors: NDArray[Any]) -> Any:
    """The integral of the squared image over (u1, u2), for each vector along the last axis (Kelly & McKay, eq. 9)."""
    return np.square(vectors, dtype=np.float64).sum(axis=-1)


def centroid(vector: NDArray[Any]) -> NDArray[np.float64]:
    """The first moment (u1, u2), in units of the two scales, of a vector whose flux is not zero."""
    n_max = order_of(vector.size)
    n1, n2 = orders(n_max)
    integrals = _integrals(n_max + 1)
    moments = np.sqrt(2 * np.arange(1, n_max + 2)) * integrals[1:]
    return np.array([vector @ (moments[n1] * integrals[n2]), vector @ (integrals[n1] * moments[n2])]) / flux(vector)


def axis_signs(vector: NDArray[np.float64]) -> tuple[int, int]:
    """The signs for the two axes that give a galaxy, its mirror image and its half-turn the same vector.

    The terms of orders 3 and 4 that a flip changes fall into three parities. The largest term of each of the two
    strongest parities is made positive. A two-armed spiral has no odd terms, and is settled by (3, 1) or (1, 3).
    """
    a = to_square(vector[: coefficient_count(SIGN_ORDER)])
    first, second, both = (max(pair, key=abs) for pair in ((a[3, 0], a[1, 2]), (a[0, 3], a[2, 1]), (a[3, 1], a[1, 3])))
    sign1, sign2, product = (-1 if term < 0 else 1 for term in (first, second, both))
    if abs(both) <= min(abs(first), abs(second)):
        return sign1, sign2
    return (sign1, sign1 * product) if abs(first) >= abs(second) else (sign2 * product, sign2)


def flipped(vector: NDArray[np.float64], signs: tuple[int, int]) -> NDArray[np.float64]:
    """The vector of the same image after each axis is multiplied by its sign."""
    n1, n2 = orders(order_of(vector.size))
    return vector * signs[0] ** n1 * signs[1] ** n2


@cache
def _integrals(n_max: int) -> NDArray[np.float64]:
    """The integral of each phi_n (Refregier 2003)."""
    return np.array([0.0 if n % 2 else sqrt(2.0 ** (1 - n) * sqrt(pi) * comb(n, n // 2)) for n in range(n_max + 1)])


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
