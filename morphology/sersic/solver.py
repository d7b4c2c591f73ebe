"""Solving a least-squares problem whose sky is uncertain, and the errors of the solution."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.sersic.algebra import RIDGE, Vector, add_by_number, identity, multiply_rows, solve_definite
from morphology.sersic.search import Drawn, Problem, Trial, descend

_SKY_PRIOR_ERRORS = 2.0  # loose, since the sky was measured on some of the same pixels
_SKY_DOUBT_ERRORS = 2.5  # a change of the sky by this many of its errors is half believed
_SKY_ROUNDS = 4  # each is linear in the sky, so a large change needs more than one
_STRUCTURES = 5.0  # chi-squared beyond the noise's is taken to come from this many independent features
_WINGS_DISTRUST = 0.9  # the power of `structure_unit` by which the wings are discounted
_FEWEST_PATCHES = 8
_MOST_LEVERAGE = 0.9


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Patching:
    """A division of the points into patches of sky."""

    numbers: NDArray[np.intp]  # each point's patch
    count: int
    first_clear: int  # patches below this number lie on the galaxy


@dataclass(frozen=True, kw_only=True, eq=False)
class Solution:
    """A minimum, and how it would answer to a change of the values. The unknowns are ordered as in `Trial`."""

    problem: Problem
    best: Trial
    freedom: int
    sky_variance: float
    sky_influence: Vector  # of each weighted value on the sky

    @cached_property
    def stated(self) -> Vector:
        """The covariance of the unknowns from the stated errors, with the sky held."""
        # No parameter is less certain than its range is wide, which keeps the matrix regular for a point source.
        bounds, curvature = self.problem.bounds, self.best.curvature.copy()
        diagonal = curvature.ravel()[:: len(curvature) + 1]
        diagonal += diagonal * RIDGE + 1e-200
        diagonal[: bounds.lower.size] += (bounds.upper - bounds.lower) ** -2.0
        return solve_definite(curvature, identity(len(curvature)))

    def structure(self, chi2: float) -> float:
        """The part of a chi-squared that noise cannot explain, in the noise's unit."""
        return max(chi2 / self.problem.noise_unit - self.freedom - 3 * sqrt(2 * self.freedom), 0.0)

    def structure_unit(self, chi2: float) -> float:
        """How many times less the pixels say than chi-squared claims, where arms, bars and dust leave residuals."""
        return 1 + self.structure(chi2) / _STRUCTURES

    def response(self, light: NDArray[np.floating] | float) -> Vector:
        """The change of the unknowns if the values gained this light."""
        return self.stated @ (self.best.design[:-2] @ (light * self.problem.inverse_error))

    def leftover(self, light: NDArray[np.floating] | float) -> Vector:
        """What would remain of this light in the weighted residuals, once the model had adapted to it."""
        weighted, jacobian = light * self.problem.inverse_error, self.best.design[:-2]
        return weighted - (self.stated @ (jacobian @ weighted)) @ jacobian

    def covariances(
        self,
        unit: float = 1.0,
        patchings: Iterable[Patching] = (),
        doubts: Iterable[Vector] = (),
        sides: Vector | None = None,
    ) -> Vector:
        """Three covariances of the unknowns: from the stated variances times ``unit``, from the residuals one by
        one, and from how far the residuals on opposite ``sides`` pull apart.

        The first two include the sky's error and patchiness, and the model's ``doubts``, each as one sigma of light.
        """
        # The sandwich estimate sees what the stated errors miss: correlated noise, and structure that the model lacks.
        design, by_sky = self.best.design, self.stated @ self.best.products[-2, :-2]
        influence, rows = self.stated @ design[:-2], np.empty_like(design)
        _weigh(design, by_sky, self.sky_influence, influence, rows)
        scattered = np.empty(self.stated.shape)
        multiply_rows(influence, 0, scattered)
        shifts = np.array([sqrt(self.sky_variance) * by_sky, *map(self.response, doubts)])
        shared = shifts.T @ shifts
        for patching in patchings:
            _add_patchiness(patching.numbers, patching.first_clear, rows, np.zeros((patching.count, len(rows))), shared)
        apart = influence @ (np.zeros((influence.shape[1], 1)) if sides is None else sides)
        return np.array([unit * self.stated + shared, scattered + shared, apart @ apart.T - scattered])


def errors(covariances: Vector, gradients: Vector) -> list[float]:
    """Standard deviations of the quantities with these gradients: the largest of the estimates for each."""
    return np.sqrt(np.abs(np.add.reduce((gradients @ covariances) * gradients, axis=2).max(axis=0))).tolist()


def solve(problem: Problem, start: Vector, sky: float = 0.0, drawn: Drawn | None = None) -> Solution | None:
    """None if there are too few points, no positive amplitude fits, or the search does not settle."""
    first = Trial(problem, np.minimum(np.maximum(start, problem.bounds.lower), problem.bounds.upper), sky, drawn)
    freedom = int(np.count_nonzero(problem.inverse_error)) - first.downhill.size
    if freedom < 1 or (best := descend(problem, first, freedom)) is None:
        return None
    variance, influence = problem.sky_error**2, np.zeros(problem.values.size)
    solution = Solution(problem=problem, best=best, freedom=freedom, sky_variance=variance, sky_influence=influence)
    for _ in range(_SKY_ROUNDS if problem.refine_sky and problem.sky_error > 0 else 0):
        sky, variance, influence = _refined_sky(solution)
        settled = (sky - best.sky) ** 2 < variance
        if (best := descend(problem, Trial(problem, best.parameters, sky, best.drawn), freedom)) is None:
            return None
        solution = Solution(problem=problem, best=best, freedom=freedom, sky_variance=variance, sky_influence=influence)
        if settled:
            break
    return solution


def _refined_sky(solution: Solution) -> tuple[float, float, Vector]:
    """The sky's level, its variance and each point's influence on it, given the model's wings too.

    For a true Sersic profile the wings sharpen the sky. For a galaxy that is not one they ask for a level that the
    empty sky rules out. So they count for less as its structure grows, and the further the request lies beyond the
    sky's error, the less of it is granted.
    """
    best, sky_error, leftover = solution.best, solution.problem.sky_error, solution.leftover(1.0)
    prior = (_SKY_PRIOR_ERRORS * sky_error) ** -2

    def request(trust: float) -> tuple[float, float, Vector]:
        precision, pulls = trust * float(leftover @ leftover) + prior, trust * leftover * best.design[-1]
        return best.sky + (float(pulls.sum()) - prior * best.sky) / precision, precision, pulls

    belief = 1 / (1 + (request(1.0)[0] / (_SKY_DOUBT_ERRORS * sky_error)) ** 4)
    wanted, precision, pulls = request(trust := solution.structure_unit(best.chi2) ** -_WINGS_DISTRUST)
    variance = max(1 / precision, (float(pulls @ pulls) + prior) / precision**2)
    return belief * wanted, belief * variance + (1 - belief) * sky_error**2, belief * trust / precision * leftover


@kernel(nogil=True, error_model="numpy")
def _weigh(design: Vector, by_sky: Vector, sky_influence: Vector, influence: Vector, rows: Vector) -> None:
    """Fill in ``rows`` for `_add_patchiness`, then scale each point's ``influence`` on the unknowns by its residual."""
    unknowns, points = influence.shape
    inverse_error, residuals, scale = design[unknowns], design[unknowns + 1], np.zeros(points)
    for k in range(unknowns):
        for i in range(points):
            scale[i] += influence[k, i] * design[k, i]  # the leverage, for now
        for i in range(points):
            rows[k + 2, i] = (influence[k, i] - by_sky[k] * sky_influence[i]) * inverse_error[i]
    for i in range(points):
        rows[0, i], rows[1, i] = inverse_error[i] * inverse_error[i], residuals[i] * inverse_error[i]
        scale[i] = residuals[i] / sqrt(1 - min(scale[i], _MOST_LEVERAGE))
    for k in range(unknowns):
        for i in range(points):
            influence[k, i] *= scale[i]


@kernel(nogil=True, error_model="numpy")
def _add_patchiness(
    numbers: NDArray[np.intp], first_clear: int, rows: Vector, sums: Vector, covariance: Vector
) -> None:
    """Add the covariance from a sky that varies under the galaxy as much as it does between the patches round it.

    ``rows`` holds each point's weight, its weighted residual, and each unknown's derivative by its value.
    """
    add_by_number(numbers, rows, sums)
    count, weight, chi2 = 0, 0.0, 0.0
    for patch in range(first_clear, len(sums)):
        if sums[patch, 0] > 0:
            count, weight, chi2 = count + 1, weight + sums[patch, 0], chi2 + sums[patch, 1] ** 2 / sums[patch, 0]
    if count >= _FEWEST_PATCHES and chi2 > count:
        excess = (chi2 - count) / weight
        for patch in range(len(sums)):
            for a in range(len(covariance)):
                for b in range(len(covariance)):
                    covariance[a, b] += excess * sums[patch, a + 2] * sums[patch, b + 2]
