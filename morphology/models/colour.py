"""Classes set against a cut in u - r (Kelly & McKay, section 6.2)."""

import numpy as np
from numpy.typing import NDArray

from morphology.models.gaussians import GaussianClasses, fit_qda
from morphology.models.scores import type_scores

USUAL_CUT = 2.22  # Strateva et al.'s, as Kelly & McKay quote it
FEWEST_COLOURS = 5  # on each side of a cut


def agreement(colour: NDArray[np.float64], lateness: NDArray[np.float64]) -> dict[str, float]:
    """The best and the usual cut, and the scores of calling galaxies bluer than each a late type. NaN is unknown."""
    known = ~np.isnan(colour + lateness)
    colour, is_late = colour[known], lateness[known] == 1
    if min(is_late.sum(), (~is_late).sum()) < FEWEST_COLOURS:
        return {}
    scores = {"best_cut": best_cut(colour, is_late), "usual_cut": USUAL_CUT}
    for cut, value in list(scores.items()):
        found = type_scores(is_late, colour < value)
        scores |= {f"{cut}_{name}": found[name] for name in ("accuracy", "recall_early", "recall_late")}
    return scores


def blue_and_red(points: NDArray[np.float64], colour: NDArray[np.float64]) -> GaussianClasses | None:
    """The quadratic discriminant between the two sides of the usual cut, if each has enough galaxies."""
    known = ~np.isnan(colour)
    is_red = colour[known] >= USUAL_CUT
    enough = min(is_red.sum(), (~is_red).sum()) >= max(FEWEST_COLOURS, points.shape[1] + 1)
    return fit_qda(points[known], is_red) if enough else None


def best_cut(colour: NDArray[np.float64], is_late: NDArray[np.bool_]) -> float:
    """The cut that sorts most galaxies into their type, midway between two colours; the middle one if several tie."""
    values, position = np.unique(colour, return_inverse=True)
    if len(values) == 1:
        return float(values[0])
    gain = np.cumsum(np.bincount(position, weights=np.where(is_late, 1, -1)))[:-1]
    ties = np.flatnonzero(gain == gain.max())
    index = ties[len(ties) // 2]
    return float((values[index] + values[index + 1]) / 2)
