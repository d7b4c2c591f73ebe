"""Weighted least squares for ``amplitude * model(parameters) + sky``, within bounds.

Levenberg-Marquardt moves the parameters, and amplitude and sky are solved exactly at each trial. That straightens the
curved valley along which a Sersic profile's flux, size and index trade against each other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import hypot, inf, isfinite

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

AMPLITUDE, SKY = -2, -1
"""Where these two follow the parameters in a solution's errors."""

_MAX_TRIALS = 60
_TOLERANCE = 2e-3  # of chi-squared, so the fit stops within 0.05 standard deviations of the minimum
_SMALLEST_STEP = 2e-5  # in units of `Bounds.stride`; the model's single precision resolves no less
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
    sky_prior: float  # standard deviation of a Gaussian prior about zero; zero holds the sky there
    sky_error: float  # the least uncertainty of the sky that the errors allow for


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Solution:
    parameters: Vector
    amplitude: float
    sky: float
    chi2: float
    at_bound: bool
    covariances: Vector  # of (parameters, ln amplitude, sky): from the stated errors, and from the residuals

    def errors(self, gradients: Vector) -> list[float]:
        """Standard deviations of the quantities with these gradients: the larger of the two estimates for each."""
        variances = ((gradients @ self.covariances) * gradients).sum(axis=2).max(axis=0)
        return np.sqrt(np.abs(variances)).tolist()


class _Trial:
    """The best amplitude and sky at one set of parameters, and the normal equations there."""

    def __init__(self, problem: Problem, parameters: Vector, sky_precision: float) -> None:
        self.parameters = parameters
        self.design = np.empty((parameters.size + 3, problem.values.size))
        np.multiply(problem.model(parameters), problem.inverse_error, out=self.design[:-2])
        self.design[-2] = problem.inverse_error
        np.multiply(problem.values, problem.inverse_error, out=self.design[-1])
        products = self.design @ self.design.T
        products[-2, -2] += sky_precision
        (mm, ms, md), (_, ss, sd), (_, _, dd) = products[-3:, -3:].tolist()
        determinant = mm * ss - ms * ms
        self.amplitude = (md * ss - sd * ms) / determinant if determinant > 0 else 0.0
        self.sky = (sd - self.amplitude * ms) / ss
        self.chi2 = dd - self.amplitude * md - self.sky * sd
        if not (self.amplitude > 0 and isfinite(self.chi2)):
            self.chi2 = inf
            return
        self.scales = np.full(parameters.size + 2, self.amplitude)
        self.scales[SKY] = 1.0
        self.curvature = products[:-1, :-1] * self.scales * self.scales[:, None]
        self.downhill = (products[:-1, -3:] @ (-self.amplitude, -self.sky, 1.0)) * self.scales


def solve(problem: Problem, start: Vector) -> Solution | None:
    """None if there are too few points, no positive amplitude fits, or the search does not settle."""
    freedom = np.count_nonzero(problem.inverse_error) - start.size - 1
    if freedom < 1:
        return None
    held = 1e12 * float(problem.inverse_error @ problem.inverse_error)
    sky_precision = min(problem.sky_prior**-2, held) if problem.sky_prior > 0 else held
    best = _Trial(problem, problem.bounds.advance(start, np.zeros(start.size)), sky_precision)
    if best.chi2 == inf:
        return None
    damping = 1e-4
    for _ in range(_MAX_TRIALS):
        step = _step(best, problem.bounds, damping)
        gain = float(step @ best.downhill[:AMPLITUDE])
        if gain < _TOLERANCE * best.chi2 / freedom or (np.abs(step) < _SMALLEST_STEP * problem.bounds.stride).all():
            return _solution(problem, best, sky_precision)
        trial = _Trial(problem, problem.bounds.advance(best.parameters, step), sky_precision)
        if trial.chi2 < best.chi2:
            best, damping = trial, damping / 5
        else:
            damping = max(10 * damping, 1e-2)
    return None


def _step(trial: _Trial, bounds: Bounds, damping: float) -> Vector:
    """The damped Gauss-Newton step, sliding along any bound that it would otherwise cross."""
    count = trial.parameters.size
    diagonal = trial.curvature.diagonal()
    extra = diagonal * _RIDGE
    extra[:count] += damping * (diagonal[:count] + bounds.stride**-2)
    matrix = trial.curvature + np.diag(extra)
    normals = bounds.touched(trial.parameters)
    while True:
        step = np.linalg.solve(matrix, trial.downhill)[:count]
        crossed = [index for index, normal in enumerate(normals) if normal @ step > 0]
        if not crossed:
            return step
        normal = normals.pop(crossed[0])
        matrix[:count, :count] += 1e8 * (normal**2 @ matrix.diagonal()[:count]) * np.outer(normal, normal)


def _solution(problem: Problem, best: _Trial, sky_precision: float) -> Solution:
    # No parameter is less certain than its range is wide, which keeps the matrix regular for a point source.
    extra = best.curvature.diagonal() * _RIDGE
    extra[:AMPLITUDE] += (problem.bounds.upper - problem.bounds.lower) ** -2.0
    matrix = best.curvature + np.diag(extra)
    units = matrix.diagonal() ** -0.5
    stated = np.linalg.inv(matrix * units * units[:, None]) * units * units[:, None]

    # The sandwich estimate sees what the stated errors miss: the galaxy's own photon noise where there is no sigma
    # map, correlated noise, and structure that the model lacks.
    jacobian = best.design[:-1] * best.scales[:, None]
    influence = stated @ jacobian
    leverage = np.minimum((influence * jacobian).sum(axis=0), 0.9)
    residuals = (-best.amplitude, -best.sky, 1.0) @ best.design[-3:]
    empirical = (influence * (residuals**2 / (1 - leverage))) @ influence.T
    empirical += sky_precision * np.outer(stated[SKY], stated[SKY])

    covariances = np.array([stated, empirical])
    by_sky = stated[SKY] / stated[SKY, SKY]
    unseen = np.maximum(problem.sky_error**2 - covariances[:, SKY, SKY], 0.0)
    return Solution(
        parameters=best.parameters,
        amplitude=best.amplitude,
        sky=best.sky,
        chi2=float(residuals @ residuals),
        at_bound=bool(problem.bounds.touched(best.parameters)),
        covariances=covariances + unseen[:, None, None] * np.outer(by_sky, by_sky),
    )
