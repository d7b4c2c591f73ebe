"""A mixture of Gaussians whose number of classes is chosen by BIC (Kelly & McKay, section 6).

A Gaussian's log density is linear in the monomials (1, x, x x^T), and its update needs only their weighted sums. So
each step of expectation-maximisation is two matrix products, which many starts share. scikit-learn's
GaussianMixture would take several times as long as the whole of a fit does.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import ceil, isqrt

import numpy as np
from numpy.typing import NDArray

from morphology.models.errors import NotEnoughDataError
from morphology.models.gaussians import GaussianClasses, Noise
from morphology.models.noise import deconvolved_mixtures

MOST_DIMENSIONS = 20  # unless more are asked for
RANDOM_STARTS = 20
# Successive rounds, as (starts kept, most steps). Poor starts show early, and only the best need to converge.
ROUNDS = ((None, 25), (5, 75), (2, 500))
TRIAL_GALAXIES = 4000  # the most that the rounds before the last are run on
CONTENTION = 50.0  # a candidate this far behind in log likelihood, after BIC's price, has no posterior to speak of
TOLERANCE = 1e-7  # gain in log likelihood per galaxy and step at which a start has converged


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


def supported_dimensions(galaxies: int) -> int:
    """Half the root of the sample's size, within limits: about seven galaxies for each parameter of a class."""
    dimensions = min(isqrt(galaxies) // 2, MOST_DIMENSIONS)
    return dimensions if dimensions > 2 and galaxies >= fewest_galaxies(2, dimensions) else 2


def richest_mixture(
    scores: NDArray[np.float64], class_counts: range, seed: int, noise: Noise | None = None
) -> MixtureChoice:
    """The mixture on as many leading scores as the sample supports.

    Arms and colour gradients lie in later components than the first two. But each dimension raises BIC's price of a
    class, until one Gaussian wins however plain the classes are; a third of the dimensions are then dropped at a time.
    """
    dimensions = min(supported_dimensions(len(scores)), scores.shape[1])
    while dimensions > 2:
        if len(scores) >= fewest_galaxies(class_counts[0], dimensions):
            choice = choose_mixture(scores[:, :dimensions], class_counts, seed, noise)
            if len(choice.best.classes.weights) > 1:
                return choice
        dimensions = dimensions * 2 // 3
    return choose_mixture(scores[:, :dimensions], class_counts, seed, noise)


def choose_mixture(
    points: NDArray[np.float64], class_counts: range, seed: int, noise: Noise | None = None
) -> MixtureChoice:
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
    mixtures = [
        replace(mixture, means=mixture.means @ root.T + centre, covariances=root @ mixture.covariances @ root.T)
        for mixture in _best_mixtures(whitened, supported, seed)[supported[0] - 1 :]
    ]
    if noise is not None:
        noise = noise.leading(dimensions)
        priors = [_prior_variance(classes, dimensions) * root @ root.T for classes in supported]
        mixtures = deconvolved_mixtures(mixtures, points, noise, priors)
    candidates = []
    for fitted in mixtures:
        fitted = fitted.only(np.argsort(fitted.means[:, 0]))
        log_likelihood = fitted.log_likelihood(points, noise)
        parameters = parameter_count(len(fitted.weights), dimensions)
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


def _best_mixtures(points: NDArray[np.float64], class_counts: list[int], seed: int) -> list[GaussianClasses]:
    """Mixtures of 1, 2, ... classes, for points with zero mean and unit covariance.

    Random starts alone leave seeds in different local optima, so each mixture also starts from the last with one class
    halved. Those starts lead early on and would crowd the random ones out, so the two kinds compete only at the end.
    """
    upper = np.triu_indices(points.shape[1])
    monomials = np.vstack([np.ones(len(points)), points.T, (points[:, upper[0]] * points[:, upper[1]]).T])
    mixtures: list[GaussianClasses] = []
    pools: list[Iterable[NDArray]] = [[np.ones((1, len(points)))]]
    to_beat = -np.inf  # the best merit less half its price in BIC; small samples are cheap enough to ignore it
    for classes in range(1, class_counts[-1] + 1):
        price = 0.5 * parameter_count(classes, points.shape[1]) * np.log(len(points))
        results = (_converge(pool, monomials, upper, to_beat + price - CONTENTION) for pool in pools)
        merit, sums = max(results, key=lambda result: result[0])
        if classes in class_counts and len(points) > TRIAL_GALAXIES:
            to_beat = max(to_beat, merit - price)
        weights, means, covariances = (values[0] for values in _parameters(sums[None], upper))
        mixtures.append(GaussianClasses(weights=weights, means=means, covariances=covariances))
        pools = [_splits(points, mixtures[-1]), _guesses(points, classes + 1, seed)]
    return mixtures


def _converge(
    memberships: Iterable[NDArray], monomials: NDArray, upper: tuple[NDArray, ...], needed: float
) -> tuple[float, NDArray]:
    """The merit and the (K, monomials) sums of the start that ends best.

    In the last round, a start stops once its present pace could not bring it to the ``needed`` merit.
    """
    sums = np.array([membership @ monomials.T for membership in memberships])
    merit = np.zeros(len(sums))
    few = monomials[:, :: ceil(monomials.shape[1] / TRIAL_GALAXIES)].copy()
    for number, (kept, steps) in enumerate(ROUNDS, start=1):
        used = monomials if number == len(ROUNDS) else few
        sums = sums[np.argsort(-merit, kind="stable")[:kept]]
        sums *= used.shape[1] / sums[0, :, 0].sum()
        merit = np.full(len(sums), -np.inf)
        active, tolerance = np.arange(len(sums)), TOLERANCE * used.shape[1]
        for left in range(steps, 0, -1):
            sums[active], reached = _step(sums[active], used, upper)
            gain, merit[active] = reached - merit[active], reached
            active = active[(gain > tolerance) & ((used is few) | (reached + left * gain > needed))]
            if not active.size:
                break
    return merit.max(), sums[merit.argmax()]


def _splits(points: NDArray[np.float64], mixture: GaussianClasses) -> Iterator[NDArray]:
    """Memberships (K + 1, n) that halve one class of a mixture: into core and outskirts, or across an axis."""
    membership = mixture.probabilities(points).T
    for index, (mean, covariance) in enumerate(zip(mixture.means, mixture.covariances, strict=True)):
        variances, axes = np.linalg.eigh(covariance)
        offsets = (points - mean) @ axes / np.sqrt(variances)
        for half in ((offsets**2).mean(axis=1) < 0.8, offsets[:, -1] > 0, points[:, 0] > mean[0], offsets[:, 0] > 0):
            parts = np.vstack([membership, membership[index] * half])
            parts[index] *= ~half
            yield parts


def _guesses(points: NDArray[np.float64], classes: int, seed: int) -> Iterator[NDArray]:
    """Memberships (K, n) of the nearest of K points, drawn in turn evenly and as k-means++ draws them."""
    rng = np.random.default_rng([seed, classes])
    distances = np.empty((classes, len(points)))
    for start in range(RANDOM_STARTS):
        for index in range(classes):
            chance = distances[:index].min(axis=0) + 1e-12 if start % 2 and index else np.ones(len(points))
            distances[index] = ((points - points[rng.choice(len(points), p=chance / chance.sum())]) ** 2).sum(axis=1)
        yield (distances.argmin(axis=0) == np.arange(classes)[:, None]).astype(float)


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
