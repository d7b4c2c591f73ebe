"""The sky's noise in a mixture, so that it makes neither a class nor a certainty.

A galaxy's scores are its class's, plus noise of covariance ``level**2 * shape``. The level is the galaxy's own and the
shape is shared. The classes are fitted under that noise by extreme deconvolution (Bovy, Hogg & Roweis 2011).
"""

import numpy as np
from numpy.typing import NDArray

from morphology.models.basis import Basis
from morphology.models.gaussians import GaussianClasses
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
    """The most by which components drawn from a sample enlarge its own noise's variance (Marchenko & Pastur 1967)."""
    return (1 + (coefficients / galaxies) ** 0.5) ** 2
