"""The pixels that an index reads, weighted so that losing some of them does not bias it.

Masks and edges mostly take faint outer pixels. An index of the rest alone would describe a brighter, smaller region:
without a fifth of its area, A3 can halve. So each usable pixel also stands for the lost ones of its ring.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

_RINGS = 12
HEAVIEST_WEIGHT = 20.0  # beyond this a ring's few pixels would add more noise than they remove bias


@dataclass(frozen=True, eq=False)
class Aperture:
    inside: NDArray[np.bool_]
    usable: NDArray[np.bool_]
    radii: NDArray[np.float32]
    outer_pix: float  # no pixel inside lies beyond this radius

    @cached_property
    def lost(self) -> int:
        """How many pixels inside are not usable."""
        return int(np.count_nonzero(self.inside > self.usable))

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        """Zero outside and where not usable; one throughout if nothing is lost."""
        weights = self.inside.astype(np.float32)
        if self.lost:
            counts = np.zeros((2, _RINGS + 1))
            _reweight(weights.ravel(), self.usable.ravel(), self.radii.ravel(), _RINGS / self.outer_pix, counts)
        return weights


@njit(cache=True, nogil=True, error_model="numpy")
def _reweight(
    weights: NDArray[np.float32],
    usable: NDArray[np.bool_],
    radii: NDArray[np.float32],
    rings_per_pix: float,
    counts: NDArray[np.float64],
) -> None:
    """``counts`` gathers each ring's lost and usable pixels."""
    for i in range(weights.size):
        if weights[i]:
            counts[np.uint32(usable[i]), np.uint32(min(radii[i] * rings_per_pix, _RINGS))] += 1.0
    for k in range(_RINGS + 1):
        counts[0, k], counts[1, k] = 0.0, min(1.0 + counts[0, k] / max(counts[1, k], 1.0), HEAVIEST_WEIGHT)
    for i in range(weights.size):
        if weights[i]:
            weights[i] = counts[np.uint32(usable[i]), np.uint32(min(radii[i] * rings_per_pix, _RINGS))]
