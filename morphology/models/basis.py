"""Principal and independent components of shapelet coefficients (Kelly & McKay, sections 5 and 7).

Galaxies come as arrays of shape (galaxies, bands, coefficients), and components have the same last two axes.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphology.models.errors import NotEnoughDataError
from morphology.shapelets.coefficients import energy, flux

# Some coefficients are zero by construction, and their scatter is only convergence noise. A coefficient's sigma is
# therefore at least this share of the order-zero term.
SIGMA_FLOOR = 1e-3
_ICA_STARTS = 20
_GAUSSIAN_LOG_COSH = 0.3745672  # the mean of ln cosh x over a unit Gaussian


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Clip:
    """The range of each coefficient outside which a galaxy does not shape the basis."""

    median: NDArray[np.float64]
    half_width: NDArray[np.float64]

    @classmethod
    def of(cls, vectors: NDArray[np.float64], sigmas: float) -> "Clip":
        """Sigma is the standard deviation about the median."""
        median = np.median(vectors, axis=0)
        sigma = np.sqrt(np.mean((vectors - median) ** 2, axis=0))
        return cls(median=median, half_width=sigmas * np.maximum(sigma, SIGMA_FLOOR * abs(median[:, :1])))

    def rejects(self, vectors: NDArray[np.float64]) -> NDArray[np.bool_]:
        outside = (vectors > self.median + self.half_width) | (vectors < self.median - self.half_width)
        return np.logical_or.reduce(outside, axis=(1, 2))


class Moments:
    """All that a principal component analysis needs of a sample, with the bands joined end to end."""

    def __init__(self) -> None:
        self.count, self.weight = 0, np.finfo(float).tiny
        self.mean = np.zeros(())  # (bands, coefficients)
        self.second = np.zeros(())  # the sums of squares and cross products, over the summed weight

    def add(self, vectors: NDArray[np.float64], weights: NDArray[np.float64] | None = None) -> Self:
        """Accumulate batches, of which one at a time is in memory."""
        weights = np.ones(len(vectors)) if weights is None else weights
        flat, before = _joined(vectors) * np.sqrt(weights)[:, None], self.weight
        self.count, self.weight = self.count + len(vectors), before + weights.sum()
        self.mean = (before * self.mean + np.tensordot(weights, vectors, 1)) / self.weight
        self.second = (before * self.second + flat.T @ flat) / self.weight
        return self


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Basis:
    """A galaxy's score on a component is its dot product with ``projections``; scores times ``shapes`` rebuild it."""

    projections: NDArray[np.float64]
    shapes: NDArray[np.float64]  # equal to the projections for principal components

    def scores(self, vectors: NDArray[np.float64]) -> NDArray[np.float64]:
        return _joined(vectors) @ _joined(self.projections).T

    def mean_squares(self, moments: Moments) -> NDArray[np.float64]:
        """The mean squared score on each component: for principal components, the eigenvalues."""
        projections = _joined(self.projections)
        return ((projections @ moments.second) * projections).sum(axis=1)

    def variances(self, moments: Moments) -> NDArray[np.float64]:
        """The variance of each score about its mean."""
        return np.maximum(self.mean_squares(moments) - self.scores(moments.mean[None])[0] ** 2, 0.0)

    def flux_ratios(self) -> NDArray[np.float64]:
        """Kelly & McKay's Table 1, as (components, bands): fluxes whose absolute values sum to one."""
        fluxes = flux(self.shapes)
        return fluxes / np.maximum(abs(fluxes).sum(axis=1, keepdims=True), np.finfo(float).tiny)

    def energy_ratios(self) -> NDArray[np.float64]:
        """The same table's energies, which sum to one."""
        energies = energy(self.shapes)
        return energies / energies.sum(axis=1, keepdims=True)


def normalise(coefficients: NDArray[np.floating], each_band: bool) -> NDArray[np.float64]:
    """Give each band unit flux, or all the bands together. NaN for a galaxy where that flux is not positive."""
    vectors = coefficients.astype(np.float64)
    fluxes = flux(vectors) if each_band else flux(vectors).sum(axis=1, keepdims=True)
    vectors /= np.where((fluxes > 0).all(axis=1, keepdims=True), fluxes, np.nan)[..., None]
    return vectors


def principal_components(moments: Moments, components: int) -> Basis:
    """The leading eigenvectors of the uncentred second moments, but no more than the sample spans.

    The first has a positive mean score, and the largest coefficient of each other one is positive.
    """
    if not moments.count:
        raise NotEnoughDataError("The clip rejected every galaxy. Raise its number of sigmas.")
    values, vectors = np.linalg.eigh(moments.second)
    kept = min(components, int((values > 1e-13 * values[-1]).sum()))
    leading = vectors[:, ::-1][:, :kept].T
    signs = _signs(leading)
    signs[0] = np.copysign(1.0, leading[0] @ moments.mean.ravel())
    shapes = (leading * signs[:, None]).reshape(kept, *moments.mean.shape)
    return Basis(projections=shapes, shapes=shapes)


def independent_components(principal: Basis, vectors: NDArray[np.float64]) -> Basis:
    """The most independent axes within the span of the principal components, by FastICA.

    They are ordered by rising kurtosis, which is lowest for a score with two peaks and highest for one with rare
    outliers. Each shape has unit norm and a positive largest coefficient.

    Galaxies are no mix of independent sources, so FastICA has several optima and stops at the one that its start leads
    to. The best from a fixed set of starts is taken, by Hyvärinen's (1999) approximation to negentropy.
    """
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    scores = principal.scores(vectors)
    if np.linalg.matrix_rank(scores - scores.mean(axis=0)) < scores.shape[1]:
        raise NotEnoughDataError(
            f"The {len(scores)} galaxies do not differ along all {scores.shape[1]} components, so independent ones "
            "cannot be found. Add galaxies, or ask for fewer components."
        )

    def negentropy(start: int) -> float:
        sources = FastICA(whiten="unit-variance", random_state=start).fit_transform(scores)
        return ((np.log(np.cosh(sources)).mean(axis=0) - _GAUSSIAN_LOG_COSH) ** 2).sum()

    with warnings.catch_warnings():
        # Axes along which the scores are Gaussian have no preferred rotation and never settle; the others do.
        warnings.simplefilter("ignore", ConvergenceWarning)
        best = max(range(_ICA_STARTS), key=negentropy)
        ica = FastICA(whiten="unit-variance", max_iter=1000, tol=1e-8, random_state=best).fit(scores)
    order = np.argsort((ica.transform(scores) ** 4).mean(axis=0))
    shapes = ica.mixing_.T[order] @ _joined(principal.shapes)
    scale = (_signs(shapes) * np.linalg.norm(shapes, axis=1))[:, None]
    projections = scale * ica.components_[order] @ _joined(principal.projections)
    form = principal.shapes.shape
    return Basis(projections=projections.reshape(form), shapes=(shapes / scale).reshape(form))


def _signs(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.sign(rows[np.arange(len(rows)), abs(rows).argmax(axis=1)])


def _joined(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return vectors.reshape(len(vectors), vectors.shape[1] * vectors.shape[2])
