"""The share of each class in a sample, corrected for the confusion of each galaxy's own conditions.

The mean probabilities that a true class gets are known in each condition, as the columns of a matrix. Its inverse
turns a galaxy's probabilities into numbers whose mean is 1 for its true class and 0 for the others, whatever the
sample's mix. This is the probabilistic adjusted count, with a matrix for each condition.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from morphology.hubble.classes import OF_CLASSES
from morphology.hubble.result import CLASSES

SHARES = (*CLASSES, "early")
# The conditions in which the confusion is tabulated: Rp over the PSF's FWHM, and the S/N of the appearance.
RESOLUTIONS, DEPTHS = np.geomspace(2.5, 14.0, 8), np.geomspace(0.4, 45.0, 10)
_SUMS = np.vstack([np.eye(len(CLASSES)), [1, 1, 0, 0, 0, 0]])
# What one image tells with an error above this, such as E from S0 in a faint smudge, is taken from the other galaxies.
_WORST_ERROR = 4.0
_TINY = 1e-8  # a variance that stands in for none, as of the sum of the probabilities


class Shares(NamedTuple):
    """For each of ``SHARES``. The interval holds 68%."""

    fraction: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]


def cells_of(resolution: NDArray[Any], depth: NDArray[Any]) -> NDArray[np.intp]:
    """The nearest of the tabulated conditions, as a place in the flattened table."""
    row, column = (
        np.searchsorted(np.sqrt(nodes[1:] * nodes[:-1]), values)
        for nodes, values in ((RESOLUTIONS, resolution), (DEPTHS, depth))
    )
    return row * DEPTHS.size + column


class Confusion:
    """How the probabilities of each true class fall, on galaxies that were left out of training."""

    ARRAYS = tuple(OF_CLASSES + name for name in ("means", "scatter", "galaxies"))

    def __init__(self, numbers: Mapping[str, NDArray[Any]]) -> None:
        """Each array is [cell, true class, ...]: the probabilities' mean and covariance, and a count of galaxies."""
        means, self._scatter, self._galaxies = (numbers[name].astype(np.float64) for name in self.ARRAYS)
        self._matrices = means.swapaxes(1, 2)
        weighted = means @ np.linalg.inv(self._scatter.mean(axis=1) + 100 * _TINY * np.eye(len(CLASSES)))
        self._inverses = np.linalg.solve(weighted @ self._matrices + np.eye(len(CLASSES)) / _WORST_ERROR**2, weighted)

    def shares(self, probabilities: NDArray[Any], cells: NDArray[np.intp], weights: NDArray[Any]) -> Shares:
        """Of the population that these galaxies were drawn from. ``probabilities`` is [galaxy, class]."""
        weights = weights / weights.max()  # lest their sum overflow
        weights = weights / weights.sum()
        used = np.flatnonzero(np.bincount(cells))
        matrices, inverses, scatter = self._matrices[used], self._inverses[used], self._scatter[used]

        def corrected(weights: NDArray[Any]) -> tuple[NDArray[Any], ...]:
            """The weight in each cell, what multiplies its probabilities, and the mix, which may be negative."""
            sums = np.array([np.bincount(cells, weights * each)[used] for each in probabilities.T]).T
            totals = sums.sum(axis=1)
            gains = np.linalg.inv(np.tensordot(totals, inverses @ matrices, 1) / totals.sum()) @ inverses
            return totals, gains, np.einsum("gij,gj->i", gains, sums) / totals.sum()

        totals, gains, raw = corrected(weights)
        squares, _, heavy = corrected(weights**2)  # where weights differ, the heavy galaxies make the noise
        mix, heavy, grain = _as_mix(raw), _as_mix(heavy), squares.sum()
        blur = gains[:, None] @ scatter @ gains[:, None].swapaxes(2, 3)
        # A class's confusion was measured on so many galaxies, and its error is shared by every condition.
        amounts = squares[:, None] * heavy + totals[:, None] * mix**2 / self._galaxies[used]
        departures = np.eye(len(CLASSES)) - mix
        covariance = np.tensordot(amounts, blur, 2) + grain * (departures.T * heavy) @ departures

        # The nearest mix with no negative share, in which a class gives way to those that it is confused with.
        whitening = np.linalg.inv(np.linalg.cholesky(covariance + _TINY * np.eye(len(CLASSES))))
        fraction = np.minimum(_SUMS @ _as_mix(nnls(whitening, whitening @ raw)[0]), 1)
        # Wilson's interval, which does not vanish for a class that no galaxy has.
        middle = (fraction + grain / 2) / (1 + grain)
        reach = np.sqrt(np.einsum("si,ij,sj->s", _SUMS, covariance, _SUMS) + grain**2 / 4) / (1 + grain)
        return Shares(fraction, np.clip(middle - reach, 0, fraction), np.clip(middle + reach, fraction, 1))


def _as_mix(shares: NDArray[Any]) -> NDArray[np.float64]:
    return np.maximum(shares, 0) / np.maximum(shares, 0).sum()
