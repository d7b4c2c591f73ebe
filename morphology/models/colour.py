"""Classes set against a cut in u - r (Kelly & McKay, section 6.2)."""

import numpy as np
from numpy.typing import NDArray

from morphology.models.scores import Confusion

USUAL_CUT = 2.22  # Strateva et al.'s, as Kelly & McKay quote it


def agreement(colour: NDArray[np.float64], is_late: NDArray[np.bool_], cut: float) -> dict[str, float]:
    """The scores of calling every galaxy bluer than the cut a late type."""
    return Confusion.of(is_late, colour < cut).scores()


def best_cut(colour: NDArray[np.float64], is_late: NDArray[np.bool_]) -> float:
    """The cut that sorts most galaxies into their type, midway between two colours; the middle one if several tie."""
    values, position = np.unique(colour, return_inverse=True)
    if len(values) == 1:
        return float(values[0])
    gain = np.cumsum(np.bincount(position, weights=np.where(is_late, 1, -1)))[:-1]
    ties = np.flatnonzero(gain == gain.max())
    index = ties[len(ties) // 2]
    return float((values[index] + values[index + 1]) / 2)
