"""Weighted least squares for ``amplitude * model(parameters) + sky``, within bounds.

Levenberg-Marquardt moves the parameters, and the amplitude is solved exactly at each trial. That straightens the
curved valley along which a Sersic profile's flux, size and index trade against each other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import hypot, inf, isfinite, log

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

AMPLITUDE = -1
"""Where ln(amplitude) follows the parameters in a solution's covariances."""

_MAX_TRIALS = 60
_TOLERANCE = 2e-3  # of chi-squared, so the fit stops within 0.05 standard deviations of the minimum
_NEARBY = 1.0  # a step that gains less chi-squared than this is short enough to learn the curvature from
_SMALLEST_STEP = 2e-5  # in units of `Bounds.stride`; the model's single precision resolves no less
_SKY_PRIOR_ERRORS = 2.0  # loose, since the sky was measured on some of the same pixels
_SKY_DOUBT_ERRORS = 2.5  # a change of the sky by this many of its errors is half believed
_SKY_ROUNDS = 4  # each is linear in the sky, so a large change needs more than one
_ON_BOUND = 1e-6
_RIDGE = 1e-10


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Bounds:
    lower: Vector
    upper: Vector
    stride: Vector  # the longest step
    disc: tuple[int, int, float] | None = None  # two parameters, and the radius that their pair stays within

    def touched(self, parameters: Vector) -> list[Vector]:
        """The outward normal of each bound that the parameters lie on."""
        side = (parameters > self.upper - _ON_BOUND) * 1.0 - (parameters < self.lower + _ON_BOUND)
        normals = [side * (np.arange(side.size) == index) for index in side.nonzero()[0]]
        if self.disc and hypot(parameters[self.disc[0]], parameters[self.disc[1]]) > self.disc[2] - _ON_BOUND:
            pair = list(self.disc[:2])
            normals.append(np.zeros(side.size))
            normals[-1][pair] = parameters[pair] / self.disc[2]
        return normals

    def advance(self, parameters: Vector, step: Vector) -> Vector:
        """Go along ``step`` as far as the stride and the next bound allow."""
        room = np.where(step > 0, self.upper - parameters, parameters - self.lower)
        room = np.where(room > _ON_BOUND, np.minimum(room, self.stride), self.stride)
        moved = (parameters + step / max(1.0, (np.abs(step) / room).max())).clip(self.lower, self.upper)
        if self.disc and (radius := hypot(moved[self.disc[0]], moved[self.disc[1]])) > self.disc[2]:
            moved[list(self.disc[:2])] *= self.disc[2] / radius
        return moved


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Problem:
    model: Callable[[Vector], Vector]  # rows: the derivative by each parameter, then the model itself
    values: Vector
    inverse_error: Vector  # zero for a point that does not count
    bounds: Bounds
    sky_error: float  # of the sky that was taken off the values
    refine_sky: bool = False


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


class _Trial:
    """The normal equations at one set of parameters. The design's last rows are the model, the sky and the values."""

    def __init__(self, problem: Problem, parameters: Vector, sky: float) -> None:
        self.parameters = parameters
        self.design = np.empty((parameters.size + 3, problem.values.size))
        np.multiply(problem.model(parameters), problem.inverse_error, out=self.design[:-2])
        self.design[-2] = problem.inverse_error
        np.multiply(problem.values, problem.inverse_error, out=self.design[-1])
        self.products = self.design @ self.design.T
        self.set_sky(sky)

    def set_sky(self, sky: float) -> None:
        (mm, ms, mv), (_, ss, sv), (_, _, vv) = self.products[-3:, -3:].tolist()
        self.sky, self.amplitude = sky, (mv - sky * ms) / mm if mm > 0 else 0.0
        self.chi2 = vv - 2 * sky * sv + sky * sky * ss - self.amplitude * self.amplitude * mm
        if not (self.amplitude > 0 and isfinite(self.chi2)):
            self.chi2 = inf
            return
        self.curvature = self.products[:-2, :-2] * self.amplitude**2
        self.downhill = self.products[:-2, -3:] @ (-self.amplitude, -sky, 1.0) * self.amplitude


def solve(problem: Problem, start: Vector) -> Solution | None:
    """None if there are too few points, no positive amplitude fits, or the search does not settle."""
    freedom = int(np.count_nonzero(problem.inverse_error)) - start.size - 1
    if freedom < 1:
        return None
    best = _descend(problem, _Trial(problem, problem.bounds.advance(start, np.zeros(start.size)), 0.0), freedom)
    sky_variance = problem.sky_error**2
    for _ in range(_SKY_ROUNDS if problem.refine_sky and problem.sky_error > 0 else 0):
        if best is None:
            break
        sky, sky_variance = _refined_sky(problem, best)
        settled = (sky - best.sky) ** 2 < sky_variance
        best.set_sky(sky)
        best = _descend(problem, best, freedom)
        if settled:
            break
    return None if best is None else _solution(problem, best, sky_variance)


def _descend(problem: Problem, best: _Trial, freedom: int) -> _Trial | None:
    if best.chi2 == inf:
        return None
    damping, curvature = 1e-4, best.curvature
    for _ in range(_MAX_TRIALS):
        step = _step(best, curvature, problem.bounds, damping)
        gain = float(step @ best.downhill[:AMPLITUDE]) * freedom
        if gain <= _TOLERANCE * best.chi2 or (np.abs(step) < _SMALLEST_STEP * problem.bounds.stride).all():
            return best
        trial = _Trial(problem, problem.bounds.advance(best.parameters, step), best.sky)
        if trial.chi2 < best.chi2:
            curvature = _secant_update(curvature, best, trial) if gain < _NEARBY * best.chi2 else trial.curvature
            best, damping = trial, damping / 5
        else:
            damping, curvature = max(10 * damping, 1e-2), best.curvature
    return None


def _secant_update(curvature: Vector, old: _Trial, new: _Trial) -> Vector:
    """BFGS. Gauss-Newton's curvature ignores the residuals, and alone it creeps or zigzags on a faint galaxy."""
    step = np.append(new.parameters - old.parameters, log(new.amplitude / old.amplitude))
    expected, found = curvature @ step, old.downhill - new.downhill
    along_expected, along_found = float(step @ expected), float(step @ found)
    if not along_found > 0.05 * along_expected > 0:
        return new.curvature
    return curvature + found[:, None] * (found / along_found) - expected[:, None] * (expected / along_expected)


def _step(trial: _Trial, curvature: Vector, bounds: Bounds, damping: float) -> Vector:
    """The damped Newton step, sliding along any bound that it would otherwise cross."""
    diagonal = curvature.diagonal()
    extra = diagonal * _RIDGE
    extra[:AMPLITUDE] += damping * (diagonal[:AMPLITUDE] + bounds.stride**-2)
    matrix = curvature + np.diag(extra)
    normals = bounds.touched(trial.parameters)
    while True:
        step = np.linalg.solve(matrix, trial.downhill)[:AMPLITUDE]
        crossed = [index for index, normal in enumerate(normals) if normal @ step > 0]
        if not crossed:
            return step
        normal = normals.pop(crossed[0])
        stiffness = 1e8 * (normal**2 @ matrix.diagonal()[:AMPLITUDE])
        matrix[:AMPLITUDE, :AMPLITUDE] += stiffness * np.outer(normal, normal)


def _sensitivity(problem: Problem, best: _Trial) -> tuple[Vector, Vector, Vector]:
    """The covariance with the sky held, the parameters' change per unit of sky, and the weighted residuals."""
    # No parameter is less certain than its range is wide, which keeps the matrix regular for a point source.
    extra = best.curvature.diagonal() * _RIDGE
    extra[:AMPLITUDE] += (problem.bounds.upper - problem.bounds.lower) ** -2.0
    covariance = np.linalg.inv(best.curvature + np.diag(extra))
    by_sky = -best.amplitude * (covariance @ best.products[:-2, -2])
    return covariance, by_sky, (-best.amplitude, -best.sky, 1.0) @ best.design[-3:]


def _refined_sky(problem: Problem, best: _Trial) -> tuple[float, float]:
    """The sky's level and variance, given the model's wings as well as the sky's own measurement.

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
    return belief * wanted, belief * variance + (1 - belief) * problem.sky_error**2


def _solution(problem: Problem, best: _Trial, sky_variance: float) -> Solution:
    stated, by_sky, residuals = _sensitivity(problem, best)
    # The sandwich estimate sees what the stated errors miss: the galaxy's own photon noise where there is no sigma
    # map, correlated noise, and structure that the model lacks.
    jacobian = best.amplitude * best.design[:-2]
    influence = stated @ jacobian
    leverage = np.minimum((influence * jacobian).sum(axis=0), 0.9)
    empirical = (influence * (residuals**2 / (1 - leverage))) @ influence.T
    return Solution(
        parameters=best.parameters,
        amplitude=best.amplitude,
        sky=best.sky,
        chi2=float(residuals @ residuals),
        at_bound=bool(problem.bounds.touched(best.parameters)),
        covariances=np.array([stated, empirical]) + sky_variance * np.outer(by_sky, by_sky),
    )
