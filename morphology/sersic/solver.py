"""Solving a least-squares problem whose sky is uncertain, and the errors of the solution."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from morphology.sersic.algebra import RIDGE, Vector, add_by_number
from morphology.sersic.search import Drawn, Problem, Trial, descend

_SKY_PRIOR_ERRORS = 2.0  # loose, since the sky was measured on some of the same pixels
_SKY_DOUBT_ERRORS = 2.5  # a change of the sky by this many of its errors is half believed
_SKY_ROUNDS = 4  # each is linear in the sky, so a large change needs more than one
_FEWEST_PATCHES = 8


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Patching:
    """A division of the points into patches of sky."""

    numbers: NDArray[np.intp]  # each point's patch
    first_clear: int  # patches below this number lie on the galaxy


@dataclass(frozen=True, kw_only=True, eq=False)
class Solution:
    """A minimum, and how it would answer to a change of the values. The unknowns are ordered as in `Trial`."""

    problem: Problem
    best: Trial
    freedom: int
    sky_variance: float
    sky_influence: Vector | float = 0.0  # of each weighted value on the sky

    @cached_property
    def stated(self) -> Vector:
        """The covariance of the unknowns from the stated errors, with the sky held."""
        # No parameter is less certain than its range is wide, which keeps the matrix regular for a point source.
        bounds, curvature = self.problem.bounds, self.best.curvature
        extra = curvature.diagonal() * RIDGE + 1e-200
        extra[: bounds.lower.size] += (bounds.upper - bounds.lower) ** -2.0
        units = (curvature.diagonal() + extra) ** -0.5
        units = units * units[:, None]
        return np.linalg.inv((curvature + np.diag(extra)) * units) * units

    def response(self, light: NDArray[np.floating] | float) -> Vector:
        """The change of the unknowns if the values gained this light."""
        return self.stated @ (self.best.design[:-2] @ (light * self.problem.inverse_error))

    def leftover(self, light: NDArray[np.floating] | float) -> Vector:
        """What would remain of this light in the weighted residuals, once the model had adapted to it."""
        return light * self.problem.inverse_error - self.response(light) @ self.best.design[:-2]

    def covariances(
        self, unit: float = 1.0, patchings: Iterable[Patching] = (), doubts: Iterable[Vector] = ()
    ) -> Vector:
        """Two covariances of the unknowns: from the stated variances times ``unit``, and from the residuals.

        Both include the sky's error and patchiness, and the ``doubts``: errors of the model, as one sigma of light.
        """
        # The sandwich estimate sees what the stated errors miss: the galaxy's own photon noise where there is no sigma
        # map, correlated noise, and structure that the model lacks.
        jacobian, residuals, by_sky = self.best.design[:-2], self.best.design[-1], self.response(1.0)
        influence = self.stated @ jacobian
        leverage = np.minimum(np.einsum("ij,ij->j", influence, jacobian), 0.9)
        scattered = influence * (residuals / np.sqrt(1 - leverage))
        shared = self.sky_variance * np.outer(by_sky, by_sky)
        for shift in map(self.response, doubts):
            shared += np.outer(shift, shift)
        influence -= by_sky[:, None] * self.sky_influence
        rows = np.concatenate([self.best.design[-2:], influence])
        rows *= self.problem.inverse_error
        for patching in patchings:
            shared += _patchiness(patching, rows)
        return np.array([unit * self.stated, scattered @ scattered.T]) + shared


def errors(covariances: Vector, gradients: Vector) -> list[float]:
    """Standard deviations of the quantities with these gradients: the larger of the two estimates for each."""
    variances = ((gradients @ covariances) * gradients).sum(axis=2).max(axis=0)
    return np.sqrt(np.abs(variances)).tolist()


def solve(problem: Problem, start: Vector, sky: float = 0.0, drawn: Drawn | None = None) -> Solution | None:
    """None if there are too few points, no positive amplitude fits, or the search does not settle."""
    first = Trial(problem, start.clip(problem.bounds.lower, problem.bounds.upper), sky, drawn)
    freedom = int(np.count_nonzero(problem.inverse_error)) - first.downhill.size
    if freedom < 1 or (best := descend(problem, first, freedom)) is None:
        return None
    solution = Solution(problem=problem, best=best, freedom=freedom, sky_variance=problem.sky_error**2)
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
    empty sky rules out, so the further the request lies beyond the sky's error, the less of it is granted.
    """
    best, sky_error, leftover = solution.best, solution.problem.sky_error, solution.leftover(1.0)
    prior = (_SKY_PRIOR_ERRORS * sky_error) ** -2
    precision, pulls = float(leftover @ leftover) + prior, leftover * best.design[-1]
    wanted = best.sky + (float(pulls.sum()) - prior * best.sky) / precision
    variance = max(1 / precision, (float(pulls @ pulls) + prior) / precision**2)
    belief = 1 / (1 + (wanted / (_SKY_DOUBT_ERRORS * sky_error)) ** 4)
    return belief * wanted, belief * variance + (1 - belief) * sky_error**2, belief / precision * leftover


def _patchiness(patching: Patching, rows: Vector) -> Vector | float:
    """The covariance from a sky that varies under the galaxy as much as it does between the patches round it.

    ``rows`` holds each point's weight, its weighted residual, and each unknown's derivative by its value.
    """
    sums = np.zeros((int(patching.numbers.max()) + 1, len(rows)))
    add_by_number(patching.numbers, rows, sums)
    clear = sums[patching.first_clear :, :2]
    weights, pulls = clear.compress(clear[:, 0] > 0, axis=0).T
    if weights.size < _FEWEST_PATCHES:
        return 0.0
    excess = max(float((pulls**2 / weights).sum()) - weights.size, 0.0) / float(weights.sum())
    return excess * sums[:, 2:].T @ sums[:, 2:]
