"""Gaussian kernel densities with the Sheather-Jones bandwidth (Kelly & McKay, eq. 12)."""

import numpy as np
from numpy.typing import NDArray

from morphology.errors import InvalidInputError

BINS = 2**14
FARTHEST = 40.0  # in units of the sample's spread; values beyond it have no say in the bandwidth


def sheather_jones_bandwidth(values: NDArray[np.float64]) -> float:
    """The 'solve-the-equation' bandwidth of Sheather & Jones (1991), for finite values that are not all equal."""
    from scipy.optimize import brentq

    count = len(values)
    if count < 2 or not np.isfinite(values).all() or values.min() == values.max():
        raise InvalidInputError("A density needs finite values, at least two of which differ.")
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
    spread = min(values.std(ddof=1), (upper - lower) / 1.349 or np.inf)
    scaled = (values - median) / spread
    counts, edges = np.histogram(scaled[abs(scaled) <= FARTHEST], BINS)
    # The sums over pairs depend only on how many pairs lie at each separation.
    pairs = np.fft.irfft(abs(np.fft.rfft(counts, 2 * BINS)) ** 2)[:BINS] * np.r_[1, np.full(BINS - 1, 2)]
    separations = np.arange(BINS) * (edges[1] - edges[0])

    def roughness(derivative: int, width: float) -> float:
        """The integral of the squared second or third derivative of the density."""
        u = separations[: np.searchsorted(separations, 12 * width)] / width
        hermite = np.polynomial.hermite_e.HermiteE.basis(2 * derivative)(u)
        total = (-1) ** derivative * pairs[: len(u)] @ (hermite * np.exp(-0.5 * u**2))
        return total / (count * (count - 1) * width ** (2 * derivative + 1) * np.sqrt(2 * np.pi))

    pilot = 1.357 * (roughness(2, 1.24 * count ** (-1 / 7)) / roughness(3, 1.23 * count ** (-1 / 9))) ** (1 / 7)

    def excess(width: float) -> float:
        return (2 * np.sqrt(np.pi) * count * roughness(2, pilot * width ** (5 / 7))) ** -0.2 - width

    # Rounded values give several roots, the smaller of which resolve the rounding: come down to the largest.
    wide = 4 * count**-0.2
    while excess(wide) > 0:
        wide *= 2
    while excess(wide / 1.5) < 0:
        wide /= 1.5
    return float(spread * brentq(excess, wide / 1.5, wide))


def kernel_density(values: NDArray[np.float64], grid: NDArray[np.float64]) -> NDArray[np.float64]:
    """The density of ``values`` at each point of ``grid``, in a time that grows as their sum."""
    width = sheather_jones_bandwidth(values)
    cells, counts = np.unique(np.round(values / width * 50), return_counts=True)
    centres = cells * width / 50
    density = np.empty(len(grid))
    for index, point in enumerate(grid):
        near = slice(*np.searchsorted(centres, [point - 8 * width, point + 8 * width]))
        density[index] = counts[near] @ np.exp(-0.5 * ((point - centres[near]) / width) ** 2)
    return density / (len(values) * width * np.sqrt(2 * np.pi))
