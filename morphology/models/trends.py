"""One quantity against another: a robust line and running quartiles."""

from dataclasses import dataclass
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from morphology.models.scores import subsample

MOST_IN_A_LINE = 2000  # galaxies; the pairs among them grow as their square
MOST_BINS = 20
FIBRE_RADIUS_ARCSEC = 1.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    slope: float
    intercept: float
    scatter: float  # 1.4826 times the median absolute residual


@dataclass(frozen=True, slots=True, kw_only=True)
class Bin:
    galaxies: int
    x_median: float
    lower_quartile: float
    median: float
    upper_quartile: float


def theil_sen(x: NDArray[np.float64], y: NDArray[np.float64], seed: int) -> Line:
    """The median slope over all pairs, or those of a seeded subsample, through the median residual. x must vary."""
    from scipy.stats import theilslopes

    rows = subsample(len(x), MOST_IN_A_LINE, seed)
    slope = float(theilslopes(y[rows], x[rows]).slope)
    intercept = float(np.median(y - slope * x))
    return Line(slope=slope, intercept=intercept, scatter=1.4826 * float(np.median(abs(y - slope * x - intercept))))


def running_quartiles(x: NDArray[np.float64], y: NDArray[np.float64]) -> list[Bin]:
    """Quartiles of y in bins of x that hold equal numbers."""
    bins = []
    for rows in np.array_split(np.argsort(x, kind="stable"), np.clip(isqrt(len(x)) // 2, 1, MOST_BINS)):
        lower, median, upper = np.quantile(y[rows], [0.25, 0.5, 0.75]).tolist()
        centre = float(np.median(x[rows]))
        bins.append(Bin(galaxies=len(rows), x_median=centre, lower_quartile=lower, median=median, upper_quartile=upper))
    return bins


def dispersion_at_re8(fibre_km_s: NDArray[np.float64], re_arcsec: NDArray[np.float64]) -> NDArray[np.float64]:
    """A velocity dispersion moved from SDSS's fibre to an aperture of Re/8; NaN unless both are positive."""
    known = (fibre_km_s > 0) & (re_arcsec > 0)
    return fibre_km_s * (FIBRE_RADIUS_ARCSEC / np.where(known, re_arcsec / 8, np.nan)) ** 0.04
