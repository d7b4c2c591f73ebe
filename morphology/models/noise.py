"""The sky's noise in a mixture, so that it makes neither a class nor a certainty.

A galaxy's scores are its class's, plus noise of covariance ``level**2 * shape``. The level is the galaxy's own and the
shape is shared. The classes are fitted under that noise by extreme deconvolution (Bovy, Hogg & Roweis 2011).
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from morphology.models.basis import Basis
from morphology.models.gaussians import GaussianClasses, Noise
from morphology.shapelets.coefficients import flux_weights, order_of

MOST_STEPS = 60
TOLERANCE = 1e-4  # gain in log likelihood per galaxy and step at which the classes have settled


def noise_levels(noise: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each galaxy's level, from the (galaxies, bands) noise of one normalised coefficient."""
    return np.sqrt(np.mean(noise**2, axis=1))


def basis_weights(levels: NDArray[np.float64], typical: float) -> NDArray[np.float64]:
    """Weights that let no galaxy bring more noise to the basis than a typical one, lest its noise be a component."""
    return np.divide(typical, levels, out=np.ones(len(levels)), where=levels > typical) ** 2


def noise_shape(
    basis: Basis, mean: NDArray[np.float64], noise: NDArray[np.float64], each_band: bool
) -> NDArray[np.float64]:
    """The covariance of the scores at unit level, for galaxies like the (bands, coefficients) ``mean``."""
    weights = flux_weights(order_of(mean.shape[1]))
    # Noise also enters the flux that a galaxy is divided by, and so scales all of its coefficients together.
    through_flux = (basis.projections * mean).sum(axis=2, keepdims=True)
    if not each_band:
        through_flux = through_flux.sum(axis=1, keepdims=True)
    fluxes = mean @ weights if each_band else (mean @ weights).sum(keepdims=True)
    response = basis.projections - through_flux * weights / fluxes[:, None]
    shares = np.median(noise / np.maximum(noise_levels(noise), np.finfo(float).tiny)[:, None], axis=0)
    flat = (response * shares[:, None]).reshape(len(response), -1)
    return flat @ flat.T


def overfitting(coefficients: int, galaxies: int) -> float:
    """The factor on the noise's variance along components that were drawn from this very sample, and so follow it."""
    return 1 + coefficients / galaxies


def deconvolved_mixtures(
    mixtures: list[GaussianClasses], points: NDArray[np.float64], noise: Noise, priors: list[NDArray[np.float64]]
) -> list[GaussianClasses]:
    """The classes behind the noise, from mixtures of rising size that ignored it.

    Those may have spent a class on the noisy points. So each also starts from the next, less the class it misses least.
    """
    merit = partial(GaussianClasses.log_likelihood, points=points, noise=noise)
    found: list[GaussianClasses] = []
    for mixture, prior in zip(mixtures[::-1], priors[::-1], strict=True):
        starts = [mixture]
        if found:
            every = np.arange(len(found[0].weights))
            starts.append(max((found[0].only(np.delete(every, index)) for index in every), key=merit))
        found.insert(0, max((_deconvolved(start, points, noise, prior) for start in starts), key=merit))
    return found


def _deconvolved(
    classes: GaussianClasses, points: NDArray[np.float64], noise: Noise, prior: NDArray[np.float64]
) -> GaussianClasses:
    """Expectation-maximisation under noise. Each class counts one more point of covariance ``prior``."""
    reached = -np.inf
    for _ in range(MOST_STEPS):
        log_densities = classes.log_densities(points, noise)
        totals = np.logaddexp.reduce(log_densities, axis=1)
        if totals.mean() - reached < TOLERANCE:
            break
        reached, shares = totals.mean(), np.exp(log_densities.T - totals)
        members, means, covariances = shares.sum(axis=1) + 1e-12, [], []
        for share, count, mean, covariance in zip(shares, members, classes.means, classes.covariances, strict=True):
            # Along these axes, a point's true place is its own shrunk towards the mean, with an error left over.
            axes, variances = noise.against(covariance)
            shrunk, back = (points - mean) @ axes / (1 + variances), covariance @ axes
            centre = share @ shrunk / count
            scatter = ((shrunk - centre).T * share) @ (shrunk - centre) + np.diag(share @ (variances / (1 + variances)))
            means.append(mean + back @ centre)
            covariances.append((back @ scatter @ back.T + prior) / (count + 1))
        classes = GaussianClasses(
            weights=members / members.sum(), means=np.array(means), covariances=np.array(covariances)
        )
    return classes


def is_drowned(classes: GaussianClasses, noise: Noise) -> NDArray[np.bool_]:
    """Which points' noise exceeds the whole sample's spread in every direction, and so cannot choose among classes."""
    _, (unit,) = Noise(np.ones(1), noise.shape).against(classes.spread)
    return (noise.levels**2 * unit.min() > 1) & (len(classes.weights) > 1)
