"""Solving a least-squares problem whose sky is uncertain, and the errors of the solution."""

from dataclasses import dataclass

import numpy as np

from morphology.sersic.search import AMPLITUDE, RIDGE, Patching, Problem, Trial, Vector, descend

_SKY_PRIOR_ERRORS = 2.0  # loose, since the sky was measured on some of the same pixels
_SKY_DOUBT_ERRORS = 2.5  # a change of the sky by this many of its errors is half believed
_SKY_ROUNDS = 4  # each is linear in the sky, so a large change needs more than one
_FEWEST_PATCHES = 8


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Solution:
    parameters: Vector
    amplitude: float
    sky: float
    chi2: float
    at_bound: bool
    covariances: Vector  # of (parameters, ln amplitude): from the stated errors, and from the residuals

    def errors(self, gradients: Vector) -> list[float]:
        """Standard deviations of the quantities with these gradients: the larger of the two estimates for each."""
        variances = ((gradients @ self.covariances) * gradients).sum(axis=2).max(axis=0)
        return np.sqrt(np.abs(variances)).tolist()


def solve(problem: Problem, start: Vector) -> Solution | None:
    """None if there are too few points, no positive amplitude fits, or the search does not settle."""
    freedom = int(np.count_nonzero(problem.inverse_error)) - start.size - 1
    if freedom < 1:
        return None
    best = descend(problem, Trial(problem, problem.bounds.advance(start, np.zeros(start.size)), 0.0), freedom)
    sky_variance, sky_influence = problem.sky_error**2, np.zeros(problem.values.size)
    for _ in range(_SKY_ROUNDS if problem.refine_sky and problem.sky_error > 0 else 0):
        if best is None:
            break
        sky, sky_variance, sky_influence = _refined_sky(problem, best)
        settled = (sky - best.sky) ** 2 < sky_variance
        best.set_sky(sky)
        best = descend(problem, best, freedom)
        if settled:
            break
    return None if best is None else _solution(problem, best, sky_variance, sky_influence)


def _sensitivity(problem: Problem, best: Trial) -> tuple[Vector, Vector, Vector]:
    """The covariance with the sky held, the parameters' change per unit of sky, and the weighted residuals."""
    # No parameter is less certain than its range is wide, which keeps the matrix regular for a point source.
    extra = best.curvature.diagonal() * RIDGE
    extra[:AMPLITUDE] += (problem.bounds.upper - problem.bounds.lower) ** -2.0
    covariance = np.linalg.inv(best.curvature + np.diag(extra))
    by_sky = -best.amplitude * (covariance @ best.products[:-2, -2])
    return covariance, by_sky, (-best.amplitude, -best.sky, 1.0) @ best.design[-3:]


def _refined_sky(problem: Problem, best: Trial) -> tuple[float, float, Vector]:
    """The sky's level, its variance and each point's influence on it, given the model's wings too.

    For a true Sersic profile the wings sharpen the sky. For a galaxy that is not one they ask for a level that the
    empty sky rules out, so the further the request lies beyond the sky's error, the less of it is granted.
    """
    _, by_sky, residuals = _sensitivity(problem, best)
    leftover = best.design[-2] + best.amplitude * by_sky @ best.design[:-2]  # of a flat level, once the model adapts
    prior = (_SKY_PRIOR_ERRORS * problem.sky_error) ** -2
    precision, pulls = float(leftover @ leftover) + prior, leftover * residuals
    wanted = best.sky + (float(pulls.sum()) - prior * best.sky) / precision
    variance = max(1 / precision, (float(pulls @ pulls) + prior) / precision**2)
    belief = 1 / (1 + (wanted / (_SKY_DOUBT_ERRORS * problem.sky_error)) ** 4)
    return belief * wanted, belief * variance + (1 - belief) * problem.sky_error**2, belief / precision * leftover


def _patchiness(patching: Patching, rows: Vector) -> Vector | float:
    """The covariance from a sky that varies under the galaxy as much as it does between the patches round it.

    ``rows`` holds each point's weight, its weighted residual, and each parameter's derivative by its value.
    """
    sums = np.array([np.bincount(patching.numbers, row) for row in rows])
    clear = sums[:2, patching.first_clear :]
    weights, pulls = clear.compress(clear[0] > 0, axis=1)
    if weights.size < _FEWEST_PATCHES:
        return 0.0
    excess = max(float((pulls**2 / weights).sum()) - weights.size, 0.0) / float(weights.sum())
    return excess * sums[2:] @ sums[2:].T


def _solution(problem: Problem, best: Trial, sky_variance: float, sky_influence: Vector) -> Solution:
    stated, by_sky, residuals = _sensitivity(problem, best)
    # The sandwich estimate sees what the stated errors miss: the galaxy's own photon noise where there is no sigma
    # map, correlated noise, and structure that the model lacks.
    jacobian = best.amplitude * best.design[:-2]
    influence = stated @ jacobian
    leverage = np.minimum((influence * jacobian).sum(axis=0), 0.9)
    empirical = (influence * (residuals**2 / (1 - leverage))) @ influence.T
    rows = np.vstack([problem.inverse_error, residuals, influence + np.outer(by_sky, sky_influence)])
    patchy = sum(_patchiness(patching, rows * problem.inverse_error) for patching in problem.patchings)
    return Solution(
        parameters=best.parameters,
        amplitude=best.amplitude,
        sky=best.sky,
        chi2=float(residuals @ residuals),
        at_bound=bool(problem.bounds.touched(best.parameters)),
        covariances=np.array([stated, empirical]) + patchy + sky_variance * np.outer(by_sky, by_sky),
    )
