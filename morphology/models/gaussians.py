"""Weighted Gaussian classes: the form that a mixture and a quadratic discriminant share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RIDGE = 1e-6  # share of each variance added to a class's covariance, so that a flat class can still be inverted


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class GaussianClasses:
    """K classes in d dimensions, in the units of the points they were fitted to."""

    weights: NDArray[np.float64]  # (K,), summing to one
    means: NDArray[np.float64]  # (K, d)
    covariances: NDArray[np.float64]  # (K, d, d)

    def log_densities(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """ln(weight x density) of each class at each of n points, as (n, K)."""
        columns = []
        for weight, mean, covariance in zip(self.weights, self.means, self.covariances, strict=True):
            root = np.linalg.cholesky(covariance)
            whitened = (points - mean) @ np.linalg.inv(root).T
            log_norm = np.log(np.diag(root)).sum() + 0.5 * len(mean) * np.log(2 * np.pi)
            columns.append(np.log(weight) - log_norm - 0.5 * np.einsum("ij,ij->i", whitened, whitened))
        return np.column_stack(columns)

    def probabilities(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each point's probability of each class, as (n, K)."""
        log_densities = self.log_densities(points)
        relative = np.exp(log_densities - log_densities.max(axis=1, keepdims=True))
        return relative / relative.sum(axis=1, keepdims=True)


def fit_qda(points: NDArray[np.float64], is_second: NDArray[np.bool_]) -> GaussianClasses:
    """A Gaussian for each of two known groups, weighted by its frequency. Each needs more points than axes."""
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

    spread = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), 1.0)
    fit = QuadraticDiscriminantAnalysis(reg_param=RIDGE, store_covariance=True, tol=0).fit(points / spread, is_second)
    covariances = fit.covariance_ * np.outer(spread, spread)
    return GaussianClasses(weights=fit.priors_, means=fit.means_ * spread, covariances=covariances)
