"""The search for the least chi-squared of ``amplitudes @ parts(parameters) + sky``, within bounds and at a given sky.

Levenberg-Marquardt moves the parameters, and the amplitudes are solved exactly at each trial. That straightens the
curved valley along which a Sersic profile's flux, size and index trade against each other.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf, isfinite

import numpy as np
from numpy.typing import NDArray

from morphology.sersic.algebra import ON_BOUND, Vector, add_equations, damped_step, linearise

Drawn = tuple[NDArray[np.float32], Vector]
"""A model's ``rows`` and ``chain``, as `linearise` takes them."""

TOLERANCE = 2e-3
"""The gain of chi-squared, over its value per degree of freedom, at which a search stops: 0.05 standard deviations."""

_MAX_TRIALS = 60
_NEARBY = 1.0  # a step that gains less chi-squared than this is short enough to learn the curvature from
_STRAIGHT = 0.05  # one that gains less than this is the last, and is taken along the model's tangent,
_STRAIGHT_STEP = 0.01  # if it is also this short, in strides
_LEAST_BEND = 0.05  # of the curvature that was expected along a step
_SMALLEST_STEP = 2e-5  # in units of `Bounds.stride`; the model's single precision resolves no less


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Bounds:
    lower: Vector
    upper: Vector
    stride: Vector  # the longest step
    radius: Vector  # where this is not zero, the parameter and the next stay within a circle

    def touched(self, parameters: Vector) -> NDArray[np.bool_]:
        """Which parameters lie on a bound. Of a pair on its circle, the first does."""
        touching = (parameters > self.upper - ON_BOUND) | (parameters < self.lower + ON_BOUND)
        on_circle = np.hypot(parameters[:-1], parameters[1:]) > self.radius[:-1] - ON_BOUND
        touching[:-1] |= on_circle & (self.radius[:-1] > 0)
        return touching


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Prior:
    """Gaussian expectations of the parameters."""

    mean: Vector
    precision: Vector  # zero for a parameter that has none


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Term:
    """Points that have their own sky and amplitudes, such as a band's.

    Its model's derivatives are by a few parameters of its own, which keeps its design as small as if it were alone.
    """

    model: Callable[[Vector], Drawn]  # of the problem's parameters
    values: Vector
    inverse_error: Vector  # zero for a point that does not count
    sky_error: float  # of the sky that was taken off the values
    spread: Vector  # the derivatives of its own parameters and amplitudes by the problem's unknowns


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Problem:
    """The unknowns are the parameters, and then each term's amplitudes."""

    terms: Sequence[Term]
    bounds: Bounds
    noise_unit: float = 1.0  # how many times the stated variances fall short
    refine_sky: bool = False
    prior: Prior | None = None
    tolerance: float = TOLERANCE


class Trial:
    """The normal equations at one set of parameters, with a sky for each term.

    A term's design has a weighted row for each of its own unknowns, then one for the sky, and the residuals.
    """

    def __init__(
        self, problem: Problem, parameters: Vector, skies: Sequence[float], drawn: Sequence[Drawn] | None = None
    ) -> None:
        self.parameters, self.skies = parameters, skies
        self.drawn = drawn or [term.model(parameters) for term in problem.terms]
        count, size = parameters.size, problem.terms[0].spread.shape[1]
        self.amplitudes, self.held = np.empty((len(skies), len(self.drawn[0][0]))), np.zeros(size, np.bool_)
        self.curvature, self.downhill, self.chi2 = np.zeros((size, size)), np.zeros(size), 0.0
        self.designs: list[Vector] = []
        self.products: list[Vector] = []
        held = self.held[count:].reshape(self.amplitudes.shape)
        for index, term in enumerate(problem.terms):
            rows = len(term.spread) + 2
            self.designs.append(design := np.empty((rows, term.values.size)))
            self.products.append(products := np.empty((rows, rows)))
            given = *self.drawn[index], term.values, term.inverse_error, float(skies[index])
            linearise(*given, self.amplitudes[index], held[index], design, products)
            add_equations(products, term.spread, self.curvature, self.downhill)
            self.chi2 += float(products[-1, -1])
        self.cost = self.chi2
        if problem.prior:
            offsets = problem.prior.mean - parameters
            pulls = problem.prior.precision * offsets
            self.cost += float(pulls @ offsets)
            self.downhill[:count] += pulls
            self.curvature.ravel()[: count * (size + 1) : size + 1] += problem.prior.precision
        if not (sum(self.amplitudes.ravel().tolist()) > 0 and isfinite(self.cost)):
            self.cost = inf


def descend(problem: Problem, best: Trial, freedom: int) -> Trial | None:
    """The minimum below this trial, or None if it has no positive amplitude or is not reached."""
    if best.cost == inf:
        return None
    damping, curvature, bounds = 1e-4, best.curvature, problem.bounds
    limits = bounds.lower, bounds.upper, bounds.stride, bounds.radius
    for _ in range(_MAX_TRIALS):
        moved = np.empty_like(best.parameters)
        gain, length = damped_step(curvature, best.downhill, best.held, damping, best.parameters, *limits, moved)
        gain *= freedom
        if gain <= problem.tolerance * best.cost or length < _SMALLEST_STEP:
            return best
        if gain < _STRAIGHT * best.cost and length < _STRAIGHT_STEP:
            drawn = map(partial(_extrapolated, moved - best.parameters), problem.terms, best.drawn)
            last = Trial(problem, moved, best.skies, list(drawn))
            return last if last.cost < best.cost else best
        trial = Trial(problem, moved, best.skies)
        if trial.cost < best.cost:
            curvature = _secant_update(curvature, best, trial) if gain < _NEARBY * best.cost else trial.curvature
            best, damping = trial, damping / 5
        else:
            damping, curvature = max(10 * damping, 1e-2), best.curvature
    return None


def _extrapolated(step: Vector, term: Term, drawn: Drawn) -> Drawn:
    """The model after a step that is too short to be worth drawing."""
    rows, chain = drawn[0].copy(), drawn[1]
    own_step = term.spread[: chain.shape[1], : step.size] @ step
    rows[:, :1] += (own_step @ chain).astype(np.float32)[:, None] @ rows
    return rows, chain


def _secant_update(curvature: Vector, old: Trial, new: Trial) -> Vector:
    """BFGS. Gauss-Newton's curvature ignores the residuals, and alone it creeps or zigzags on a faint galaxy."""
    if np.count_nonzero(old.held) or np.count_nonzero(new.held):
        return new.curvature
    step = np.concatenate([new.parameters - old.parameters, (new.amplitudes - old.amplitudes).ravel()])
    expected, found = curvature @ step, old.downhill - new.downhill  # changes of the slope
    if not (bend := step @ found) > _LEAST_BEND * (expected_bend := step @ expected) > 0:  # too slight to learn from
        return new.curvature
    return curvature + found[:, None] * found / bend - expected[:, None] * expected / expected_bend
