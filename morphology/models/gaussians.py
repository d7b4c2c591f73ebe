"""Weighted Gaussian classes: the form that a mixture and a quadratic discriminant share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RIDGE = 1e-6  # share of each variance added to a class's covariance, so that a flat class can still be inverted


@dataclass(frozen=True, slots=True, eq=False)
class Noise:
    """The noise of n points in d dimensions: each has the covariance ``level**2 * shape``."""

    levels: NDArray[np.float64]  # (n,)
    shape: NDArray[np.float64]  # (d, d)

    def leading(self, dimensions: int) -> "Noise":
        return Noise(self.levels, self.shape[:dimensions, :dimensions])

    def against(self, covariance: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Axes (as columns) along which ``covariance`` is the identity, and each point's noise variance along them."""
        whiten = np.linalg.inv(np.linalg.cholesky(covariance)).T
        variances, turn = np.linalg.eigh(whiten.T @ self.shape @ whiten)
        return whiten @ turn, np.outer(self.levels**2, np.maximum(variances, 0.0))


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class GaussianClasses:
    """K classes in d dimensions, in the units of the points they were fitted to."""

    weights: NDArray[np.float64]  # (K,), summing to one
    means: NDArray[np.float64]  # (K, d)
    covariances: NDArray[np.float64]  # (K, d, d), without the points' noise

    @property
    def spread(self) -> NDArray[np.float64]:
        """The covariance of all the classes together."""
        offsets = self.means - self.weights @ self.means
        return np.tensordot(self.weights, self.covariances, 1) + (offsets.T * self.weights) @ offsets

    def only(self, chosen: NDArray[np.intp]) -> "GaussianClasses":
        """These classes, in this order."""
        weights = self.weights[chosen] / self.weights[chosen].sum()
        return GaussianClasses(weights=weights, means=self.means[chosen], covariances=self.covariances[chosen])

    def log_likelihood(self, points: NDArray[np.float64], noise: Noise | None = None) -> float:
        return float(np.logaddexp.reduce(self.log_densities(points, noise), axis=1).sum())

    def log_densities(self, points: NDArray[np.float64], noise: Noise | None = None) -> NDArray[np.float64]:
        """ln(weight x density) of each class at each of n points, as (n, K). Noise widens every class."""
        dimensions = points.shape[1]
        noise, columns = noise or Noise(np.zeros(1), np.zeros((dimensions, dimensions))), []
        for weight, mean, covariance in zip(self.weights, self.means, self.covariances, strict=True):
            axes, variances = noise.against(covariance)
            variances += 1
            log_volume = np.linalg.slogdet(2 * np.pi * covariance)[1] + np.log(variances).sum(axis=1)
            columns.append(np.log(weight) - (log_volume + (((points - mean) @ axes) ** 2 / variances).sum(axis=1)) / 2)
        return np.column_stack(columns)

    def probabilities(self, points: NDArray[np.float64], noise: Noise | None = None) -> NDArray[np.float64]:
        """Each point's probability of each class, as (n, K)."""
        log_densities = self.log_densities(points, noise)
        relative = np.exp(log_densities - log_densities.max(axis=1, keepdims=True))
        return relative / relative.sum(axis=1, keepdims=True)


def fit_qda(points: NDArray[np.float64], is_second: NDArray[np.bool_]) -> GaussianClasses:
    """A Gaussian for each of two known groups, weighted by its frequency. Each needs more points than axes."""
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

    spread = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), 1.0)
    fit = QuadraticDiscriminantAnalysis(reg_param=RIDGE, store_covariance=True, tol=0).fit(points / spread, is_second)
    covariances = fit.covariance_ * np.outer(spread, spread)
    return GaussianClasses(weights=fit.priors_, means=fit.means_ * spread, covariances=covariances)
