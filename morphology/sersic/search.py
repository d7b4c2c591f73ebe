"""The search for the least chi-squared of ``amplitude * model(parameters) + sky``, within bounds and at a given sky.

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
"""Where ln(amplitude) follows the parameters in a curvature or covariance."""

RIDGE = 1e-10
"""The share by which a curvature's diagonal is raised, so that rounding cannot make it singular."""

_MAX_TRIALS = 60
_TOLERANCE = 2e-3  # of chi-squared, so the fit stops within 0.05 standard deviations of the minimum
_NEARBY = 1.0  # a step that gains less chi-squared than this is short enough to learn the curvature from
_SMALLEST_STEP = 2e-5  # in units of `Bounds.stride`; the model's single precision resolves no less
_ON_BOUND = 1e-6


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
class Patching:
    """A division of the points into patches of sky."""

    numbers: NDArray[np.intp]  # each point's patch
    first_clear: int  # patches below this number lie on the galaxy


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Problem:
    model: Callable[[Vector], Vector]  # rows: the derivative by each parameter, then the model itself
    values: Vector
    inverse_error: Vector  # zero for a point that does not count
    bounds: Bounds
    sky_error: float  # of the sky that was taken off the values
    refine_sky: bool = False
    patchings: tuple[Patching, ...] = ()


class Trial:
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


def descend(problem: Problem, best: Trial, freedom: int) -> Trial | None:
    """The minimum below this trial, or None if it has no positive amplitude or is not reached."""
    if best.chi2 == inf:
        return None
    damping, curvature = 1e-4, best.curvature
    for _ in range(_MAX_TRIALS):
        step = _step(best, curvature, problem.bounds, damping)
        gain = float(step @ best.downhill[:AMPLITUDE]) * freedom
        if gain <= _TOLERANCE * best.chi2 or (np.abs(step) < _SMALLEST_STEP * problem.bounds.stride).all():
            return best
        trial = Trial(problem, problem.bounds.advance(best.parameters, step), best.sky)
        if trial.chi2 < best.chi2:
            curvature = _secant_update(curvature, best, trial) if gain < _NEARBY * best.chi2 else trial.curvature
            best, damping = trial, damping / 5
        else:
            damping, curvature = max(10 * damping, 1e-2), best.curvature
    return None


def _secant_update(curvature: Vector, old: Trial, new: Trial) -> Vector:
    """BFGS. Gauss-Newton's curvature ignores the residuals, and alone it creeps or zigzags on a faint galaxy."""
    step = np.append(new.parameters - old.parameters, log(new.amplitude / old.amplitude))
    expected, found = curvature @ step, old.downhill - new.downhill
    along_expected, along_found = float(step @ expected), float(step @ found)
    if not along_found > 0.05 * along_expected > 0:
        return new.curvature
    return curvature + found[:, None] * (found / along_found) - expected[:, None] * (expected / along_expected)


def _step(trial: Trial, curvature: Vector, bounds: Bounds, damping: float) -> Vector:
    """The damped Newton step, sliding along any bound that it would otherwise cross."""
    diagonal = curvature.diagonal()
    extra = diagonal * RIDGE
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
