"""The depth and resolution of the images that a model learnt from, and so can speak for.

Raw indices follow both. The two are tied within a sample, since a larger galaxy is fainter per pixel, and distance
lowers both at once. An ellipse in their logarithms therefore tells another sample where limits on each would not.

Within the ellipse, a galaxy's *drift* is how far its raw indices move M_i from where the standardised ones put it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

SIGMAS = 3.0  # takes in 99% of a Gaussian sample
LEAST_SPREAD = 0.1  # of a logarithm; indices move little over this, however alike the training images were
DRIFT_SIGMAS = 1.5  # a drift this unusual may not decide a class; it costs a like sample under 1% of its classes


@dataclass(frozen=True, slots=True, kw_only=True)
class Conditions:
    """The means, standard deviations and correlation of ln(S/N) and ln(Rp / PSF FWHM); and the drift's."""

    ln_snr: float
    ln_resolution: float
    ln_snr_spread: float
    ln_resolution_spread: float
    correlation: float
    drift: float
    drift_spread: float

    @classmethod
    def of(cls, snr: NDArray[np.float64], resolution: NDArray[np.float64], drifts: NDArray[np.float64]) -> Self | None:
        """None if too few galaxies have both."""
        known = (snr > 0) & (resolution > 0)
        if (count := known.sum()) < 3:
            return None
        logs = np.log([snr[known], resolution[known]])
        # A small sample's spread is itself uncertain, by about this much.
        covariance = np.cov(logs) * (1 + 2 / np.sqrt(count)) + LEAST_SPREAD**2 * np.eye(2)
        (x, y), (width, height) = logs.mean(axis=1), np.sqrt(np.diag(covariance))
        drifts = drifts[~np.isnan(drifts)]
        return cls(
            ln_snr=x,
            ln_resolution=y,
            ln_snr_spread=width,
            ln_resolution_spread=height,
            correlation=covariance[0, 1] / (width * height),
            drift=drifts.mean() if len(drifts) else 0.0,
            drift_spread=drifts.std() if len(drifts) else 0.0,
        )

    def decide(self, m_index: NDArray[np.float64], drifts: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Which galaxies would be of the other class but for an unusual drift. NaN is no drift."""
        excess = drifts - self.drift
        return (abs(excess) > DRIFT_SIGMAS * self.drift_spread) & (m_index * (m_index - excess) < 0)

    def excludes(self, snr: NDArray[np.float64], resolution: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Which galaxies lie outside the ellipse, or have no known place."""
        with np.errstate(divide="ignore", invalid="ignore"):
            x = (np.log(snr) - self.ln_snr) / self.ln_snr_spread
            y = (np.log(resolution) - self.ln_resolution) / self.ln_resolution_spread
            return ~(x**2 + y**2 - 2 * self.correlation * x * y <= SIGMAS**2 * (1 - self.correlation**2))
