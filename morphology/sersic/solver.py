"""Solving a least-squares problem whose sky is uncertain, and the errors of the solution."""

from collections.abc import Iterable, Sequence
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

Light = NDArray[np.floating] | float


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Patching:
    """A division of the points into patches of sky."""

    numbers: NDArray[np.intp]  # each point's patch
    count: int
    first_clear: int  # patches below this number lie on the galaxy


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    """Where a term's points lie, as far as the errors need to know."""

    patchings: Sequence[Patching] = ()
    sides: Vector | None = None  # [point, pair of opposite wedges]: 1 in one wedge, -1 in the other


@dataclass(frozen=True, kw_only=True, eq=False)
class Solution:
    """A minimum, and how it would answer to a change of the values. The unknowns are ordered as in `Problem`."""

    problem: Problem
    best: Trial
    freedom: int
    sky_doubts: Sequence[tuple[float, Vector]]  # each term's variance of the sky, and each weighted value's sway on it

    @cached_property
    def stated(self) -> Vector:
        """The covariance of the unknowns from the stated errors, with the skies held."""
        # No parameter is less certain than its range is wide, which keeps the matrix regular for a point source.
        bounds, curvature = self.problem.bounds, self.best.curvature.copy()
        diagonal = curvature.ravel()[:: len(curvature) + 1]
        diagonal += diagonal * RIDGE + 1e-200
        diagonal[: bounds.lower.size] += (bounds.upper - bounds.lower) ** -2.0
        return solve_definite(curvature, identity(len(curvature)))

    @cached_property
    def responses(self) -> list[Vector]:
        """For each term, the change of the unknowns for a unit of pull on each of its own."""
        return [self.stated @ term.spread.T for term in self.problem.terms]

    def structure(self, chi2: float) -> float:
        """The part of a chi-squared that noise cannot explain, in the noise's unit."""
        return max(chi2 / self.problem.noise_unit - self.freedom - 3 * sqrt(2 * self.freedom), 0.0)

    def structure_unit(self, chi2: float) -> float:
        """How many times less the pixels say than chi-squared claims, where arms, bars and dust leave residuals."""
        return 1 + self.structure(chi2) / _STRUCTURES

    def response(self, light: Light, term: int = 0) -> Vector:
        """The change of the unknowns if a term's values gained this light."""
        return self.responses[term] @ (self.best.designs[term][:-2] @ (light * self.problem.terms[term].inverse_error))

    def leftover(self, light: Light, term: int = 0) -> Vector:
        """What would remain of this light in its term's weighted residuals, once the model had adapted to it."""
        own = self.problem.terms[term]
        return light * own.inverse_error - (own.spread @ self.response(light, term)) @ self.best.designs[term][:-2]

    def trying(self, lights: Sequence[NDArray[np.floating]]) -> tuple[Vector, Vector, Vector]:
        """The normal equations of further amplitudes, to first order and with every unknown free to adapt.

        ``lights`` has each term's rows of light. Returns their pulls, their precision, and the response to each.
        """
        pulls, overlaps, squares = [], [], []
        for rows, term, design in zip(lights, self.problem.terms, self.best.designs, strict=True):
            weighted = rows * term.inverse_error
            products = weighted @ design.T
            pulls.append(products[:, -1])
            overlaps.append(products[:, :-2] @ term.spread)
            squares.append(weighted @ weighted.T)
        overlap, first = np.concatenate(overlaps), 0
        responses = overlap @ self.stated
        precision = -responses @ overlap.T
        for square in squares:
            precision[first : first + len(square), first : first + len(square)] += square
            first += len(square)
        return np.concatenate(pulls) - responses @ (self.best.downhill * ~self.best.held), precision, responses

    def covariances(
        self, unit: float = 1.0, layouts: Sequence[Layout] = (Layout(),), shifts: Iterable[Vector] = ()
    ) -> Vector:
        """Three covariances of the unknowns: from the stated variances times ``unit``, from the residuals one by
        one, and from how far the residuals on opposite sides pull apart.

        The first two include the skies' errors and patchiness, and the ``shifts`` that one sigma of each doubt makes.
        """
        # The sandwich estimate sees what the stated errors miss: correlated noise, and structure that the model lacks.
        (scattered, shared), apart = np.zeros((2, *self.stated.shape)), np.zeros((1, 1))
        for index, layout in enumerate(layouts):
            design, response = self.best.designs[index], self.responses[index]
            by_sky, (sky_variance, sky_sway) = self.best.products[index][-2, :-2], self.sky_doubts[index]
            pulls, rows = (self.problem.terms[index].spread @ response) @ design[:-2], np.empty_like(design)
            _weigh(design, by_sky, sky_sway, pulls, rows)
            multiply_rows(pulls, 0, squares := np.empty((by_sky.size, by_sky.size)))
            of_sky = sky_variance * by_sky[:, None] * by_sky
            for patching in layout.patchings:
                sums = np.zeros((patching.count, len(rows)))
                _add_patchiness(patching.numbers, patching.first_clear, rows, sums, of_sky)
            scattered += response @ squares @ response.T
            shared += response @ of_sky @ response.T
            apart = apart if layout.sides is None else apart + response @ (pulls @ layout.sides)
        for shift in shifts:
            shared += shift[:, None] * shift
        return np.array([unit * self.stated + shared, scattered + shared, apart @ apart.T - scattered])


def errors(covariances: Vector, gradients: Vector) -> list[float]:
    """Standard deviations of the quantities with these gradients: the largest of the estimates for each."""
    return np.sqrt(np.abs(np.add.reduce((gradients @ covariances) * gradients, axis=2).max(axis=0))).tolist()


def solve(
    problem: Problem, start: Vector, skies: Sequence[float] = (0.0,), drawn: Sequence[Drawn] | None = None
) -> Solution | None:
    """None if there are too few points, no positive amplitude fits, or the search does not settle."""
    first = Trial(problem, np.minimum(np.maximum(start, problem.bounds.lower), problem.bounds.upper), skies, drawn)
    freedom = sum(int(np.count_nonzero(term.inverse_error)) for term in problem.terms) - first.downhill.size
    if freedom < 1 or (best := descend(problem, first, freedom)) is None:
        return None
    doubts = [(term.sky_error**2, np.zeros(term.values.size)) for term in problem.terms]
    solution = Solution(problem=problem, best=best, freedom=freedom, sky_doubts=doubts)
    uncertain = [index for index, term in enumerate(problem.terms) if problem.refine_sky and term.sky_error > 0]
    for _ in range(_SKY_ROUNDS if uncertain else 0):
        levels, doubts = list(best.skies), list(doubts)
        for index in uncertain:
            levels[index], doubts[index] = _refined_sky(solution, index)
        settled = all((levels[index] - best.skies[index]) ** 2 < doubts[index][0] for index in uncertain)
        if (best := descend(problem, Trial(problem, best.parameters, levels, best.drawn), freedom)) is None:
            return None
        solution = Solution(problem=problem, best=best, freedom=freedom, sky_doubts=doubts)
        if settled:
            break
    return solution


def _refined_sky(solution: Solution, term: int) -> tuple[float, tuple[float, Vector]]:
    """A term's sky, with its variance and each point's sway on it, given the model's wings too.

    For a true Sersic profile the wings sharpen the sky. For a galaxy that is not one they ask for a level that the
    empty sky rules out. So they count for less as its structure grows, and the further the request lies beyond the
    sky's error, the less of it is granted.
    """
    best, own, leftover = solution.best, solution.problem.terms[term], solution.leftover(1.0, term)
    sky, prior = best.skies[term], (_SKY_PRIOR_ERRORS * own.sky_error) ** -2
    weight, all_pulls = float(leftover @ own.inverse_error), leftover * best.designs[term][-1]

    def request(trust: float) -> tuple[float, float, Vector]:
        precision, pulls = trust * weight + prior, trust * all_pulls
        return sky + (float(pulls.sum()) - prior * sky) / precision, precision, pulls

    belief = 1 / (1 + (request(1.0)[0] / (_SKY_DOUBT_ERRORS * own.sky_error)) ** 4)
    wanted, precision, pulls = request(trust := solution.structure_unit(best.chi2) ** -_WINGS_DISTRUST)
    variance = max(1 / precision, (float(pulls @ pulls) + prior) / precision**2)
    return belief * wanted, (belief * variance + (1 - belief) * own.sky_error**2, belief * trust / precision * leftover)


@kernel(nogil=True, error_model="numpy")
def _weigh(design: Vector, by_sky: Vector, sky_sway: Vector, pulls: Vector, rows: Vector) -> None:
    """Fill in ``rows`` for `_add_patchiness`, and ``pulls`` with each residual's pull on the term's unknowns.

    ``pulls`` comes in with each point's influence on them, which gives its leverage.
    """
    unknowns, points = pulls.shape
    inverse_error, residuals, scale = design[unknowns], design[unknowns + 1], np.zeros(points)
    for k in range(unknowns):
        for i in range(points):
            scale[i] += pulls[k, i] * design[k, i]  # the leverage, for now
        for i in range(points):
            rows[k + 2, i] = (design[k, i] - by_sky[k] * sky_sway[i]) * inverse_error[i]
    for i in range(points):
        rows[0, i], rows[1, i] = inverse_error[i] * inverse_error[i], residuals[i] * inverse_error[i]
        scale[i] = residuals[i] / sqrt(1 - min(scale[i], _MOST_LEVERAGE))
    for k in range(unknowns):
        for i in range(points):
            pulls[k, i] = design[k, i] * scale[i]


@kernel(nogil=True, error_model="numpy")
def _add_patchiness(
    numbers: NDArray[np.intp], first_clear: int, rows: Vector, sums: Vector, covariance: Vector
) -> None:
    """Add the covariance from a sky that varies under the galaxy as much as it does between the patches round it.

    ``rows`` holds each point's weight, its weighted residual, and its value's pull on each unknown.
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
