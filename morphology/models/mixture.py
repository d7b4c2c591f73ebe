"""A mixture of Gaussians whose number of classes is chosen by BIC (Kelly & McKay, section 6).

A Gaussian's log density is linear in the monomials (1, x, x x^T), and its update needs only their weighted sums. So
each step of expectation-maximisation is two matrix products, which many starts share.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphology.models.errors import NotEnoughDataError
from morphology.models.gaussians import GaussianClasses

STARTS = 32
# Successive rounds, as (starts kept, most steps). Poor starts show early, and only the best need to converge.
ROUNDS = ((STARTS, 25), (8, 100), (3, 3000))
TOLERANCE = 1e-8  # gain in log likelihood per galaxy and step at which a start has converged


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Candidate:
    """The best mixture found for one number of classes."""

    classes: GaussianClasses
    log_likelihood: float
    parameters: int
    bic: float


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class MixtureChoice:
    """Every candidate, by rising number of classes."""

    candidates: tuple[Candidate, ...]

    @property
    def best(self) -> Candidate:
        return min(self.candidates, key=lambda candidate: candidate.bic)

    @property
    def posteriors(self) -> NDArray[np.float64]:
        """Kelly & McKay's eq. 14."""
        relative = np.exp(-0.5 * np.array([candidate.bic - self.best.bic for candidate in self.candidates]))
        return relative / relative.sum()

    @property
    def hit_cap(self) -> bool:
        """Whether BIC was still falling at the most classes tried."""
        return len(self.candidates) > 1 and self.best is self.candidates[-1]


def parameter_count(classes: int, dimensions: int) -> int:
    """Free weights, means and covariances."""
    return classes * (1 + dimensions + dimensions * (dimensions + 1) // 2) - 1


def fewest_galaxies(classes: int, dimensions: int) -> int:
    """The smallest sample on which this many classes are tried: two galaxies for each parameter."""
    return 2 * parameter_count(classes, dimensions)


def choose_mixture(points: NDArray[np.float64], class_counts: range, seed: int) -> MixtureChoice:
    """Fit each number of classes that n points of d dimensions can support. Classes are ordered by their first mean."""
    count, dimensions = points.shape
    supported = [classes for classes in class_counts if count >= fewest_galaxies(classes, dimensions)]
    if not supported:
        raise NotEnoughDataError(
            f"{class_counts[0]} classes in {dimensions} dimensions need at least "
            f"{fewest_galaxies(class_counts[0], dimensions)} galaxies, and there are {count}. "
            "Add galaxies, or ask for fewer classes or dimensions."
        )
    centre = points.mean(axis=0)
    root = _covariance_root(points)
    whitened = (points - centre) @ np.linalg.inv(root).T
    candidates = []
    for classes in supported:
        weights, means, covariances = _best_of_many(whitened, classes, np.random.default_rng([seed, classes]))
        means = means @ root.T + centre
        order = np.argsort(means[:, 0])
        fitted = GaussianClasses(
            weights=weights[order], means=means[order], covariances=root @ covariances[order] @ root.T
        )
        log_likelihood = float(np.logaddexp.reduce(fitted.log_densities(points), axis=1).sum())
        parameters = parameter_count(classes, dimensions)
        bic = -2 * log_likelihood + parameters * float(np.log(count))
        candidates.append(Candidate(classes=fitted, log_likelihood=log_likelihood, parameters=parameters, bic=bic))
    return MixtureChoice(candidates=tuple(candidates))


def _covariance_root(points: NDArray[np.float64]) -> NDArray[np.floating]:
    covariance = np.atleast_2d(np.cov(points, rowvar=False, bias=True))
    # Coefficients are stored in single precision, so a spread below this is rounding.
    if np.linalg.eigvalsh(covariance)[0] <= 1e-13 * np.mean(points**2):
        raise NotEnoughDataError(
            f"The {len(points)} galaxies do not differ in all {points.shape[1]} dimensions, so no mixture can be "
            "fitted. They may be copies of one image: add other galaxies."
        )
    return np.linalg.cholesky(covariance)


def _best_of_many(points: NDArray[np.float64], classes: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
    """Weights, means and covariances for points with zero mean and unit covariance."""
    upper = np.triu_indices(points.shape[1])
    monomials = np.vstack([np.ones(len(points)), points.T, (points[:, upper[0]] * points[:, upper[1]]).T])
    starts = STARTS if classes > 1 else 1
    sums = np.array(
        [_first_guess(points, classes, rng, spread=start % 2 == 0) @ monomials.T for start in range(starts)]
    )
    merit = np.full(starts, -np.inf)
    for kept, steps in ROUNDS:
        best = np.argsort(-merit, kind="stable")[:kept]
        sums, merit = sums[best], merit[best]
        active = np.arange(len(sums))
        for _ in range(steps):
            sums[active], reached = _step(sums[active], monomials, upper)
            gain, merit[active] = reached - merit[active], reached
            active = active[gain > TOLERANCE * len(points)]
            if not active.size:
                break
    return tuple(values[0] for values in _parameters(sums[[merit.argmax()]], upper))


def _first_guess(points: NDArray[np.float64], classes: int, rng: np.random.Generator, spread: bool) -> NDArray:
    """Membership (K, n) of the nearest of K points, drawn evenly or, with ``spread``, as k-means++ draws them."""
    distances = np.empty((classes, len(points)))
    for index in range(classes):
        chance = distances[:index].min(axis=0) + 1e-12 if spread and index else np.ones(len(points))
        distances[index] = ((points - points[rng.choice(len(points), p=chance / chance.sum())]) ** 2).sum(axis=1)
    return (distances.argmin(axis=0) == np.arange(classes)[:, None]).astype(float)


def _prior_variance(classes: int, dimensions: int) -> float:
    """The variance of a class that fills 1/K of the sample's volume."""
    return classes ** (-2 / dimensions)


def _parameters(sums: NDArray[np.float64], upper: tuple[NDArray, ...]) -> tuple[NDArray, NDArray, NDArray]:
    """The maximisation step, from (starts, K, monomials) sums.

    The plain likelihood is infinite for a class on one galaxy, and BIC then picks such classes in small samples.
    Each covariance therefore counts one extra galaxy of the prior variance.
    """
    starts, classes, _ = sums.shape
    dimensions = upper[0][-1] + 1
    members = sums[..., 0] + 1e-12
    means = sums[..., 1 : 1 + dimensions] / members[..., None]
    scatter = np.empty((starts, classes, dimensions, dimensions))
    scatter[..., upper[0], upper[1]] = scatter[..., upper[1], upper[0]] = sums[..., 1 + dimensions :]
    scatter -= members[..., None, None] * means[..., :, None] * means[..., None, :]
    covariances = (scatter + _prior_variance(classes, dimensions) * np.eye(dimensions)) / (members[..., None, None] + 1)
    return members / members.sum(axis=1, keepdims=True), means, covariances


def _step(sums: NDArray, monomials: NDArray, upper: tuple[NDArray, ...]) -> tuple[NDArray, NDArray]:
    """The next sums of each start, and its log likelihood with the prior's share."""
    weights, means, covariances = _parameters(sums, upper)
    precisions = np.linalg.inv(covariances)
    log_determinants = np.linalg.slogdet(covariances)[1]
    linear = np.einsum("skij,skj->ski", precisions, means)
    constant = np.log(weights) - 0.5 * (log_determinants + (linear * means).sum(axis=2))
    quadratic = precisions[..., upper[0], upper[1]] * np.where(upper[0] == upper[1], -0.5, -1.0)
    terms = np.concatenate([constant[..., None], linear, quadratic], axis=2)

    prior = _prior_variance(*means.shape[1:]) * np.einsum("skii->sk", precisions)
    merit = -0.5 * (log_determinants + prior).sum(axis=1)
    following = np.zeros_like(sums)
    block = max(256, 2**16 // weights.size)  # galaxies at a time, which keeps the work in the processor's cache
    for first in range(0, monomials.shape[1], block):
        part = monomials[:, first : first + block]
        shares = terms @ part
        peak = shares.max(axis=1, keepdims=True)
        shares -= peak
        np.exp(np.maximum(shares, -200.0, out=shares), out=shares)  # the floor avoids slow subnormal numbers
        total = shares.sum(axis=1, keepdims=True)
        shares /= total
        merit += (peak + np.log(total)).sum(axis=(1, 2))
        following += shares @ part.T
    return following, merit
