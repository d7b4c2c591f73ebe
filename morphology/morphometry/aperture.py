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
_PLACES = 2 * _RINGS + 3
_TALLIES = 8  # neighbouring pixels share a ring, and would wait on one another at a single counter
HEAVIEST_WEIGHT = 20.0  # beyond this a ring's few pixels would add more noise than they remove bias


@dataclass(frozen=True, eq=False)
class Aperture:
    inside: NDArray[np.bool_]
    usable: NDArray[np.bool_]
    radii: NDArray[np.float32]
    outer_pix: float  # no pixel inside lies beyond this radius

    def within(self, chosen: NDArray[np.bool_]) -> "Aperture":
        return Aperture(self.inside & chosen, self.usable, self.radii, self.outer_pix)

    @cached_property
    def lost(self) -> int:
        """How many pixels inside are not usable."""
        return int(np.count_nonzero(self.inside > self.usable))

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        """Zero outside and where not usable; one throughout if nothing is lost."""
        if not self.lost:
            return self.inside.astype(np.float32)
        size = self.inside.size
        padded = size + -size % _TALLIES
        weights, places = np.zeros(padded, np.float32), np.zeros(padded, np.uint8)
        counts, gains = np.zeros((_TALLIES, _PLACES), np.int32), np.zeros(_PLACES, np.float32)
        _place(self.inside.ravel(), self.usable.ravel(), self.radii.ravel(), _RINGS / self.outer_pix, places)
        _reweight(places.view(np.uint64), places, counts, gains, weights)
        return weights[:size].reshape(self.inside.shape)


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _place(
    inside: NDArray[np.bool_],
    usable: NDArray[np.bool_],
    radii: NDArray[np.float32],
    rings_per_pix: float,
    places: NDArray[np.uint8],
) -> None:
    """Ring k's lost pixels get 2 k + 1, its usable ones 2 k + 2, and those outside 0."""
    for i in range(inside.size):
        places[i] = inside[i] * (2 * np.int32(min(radii[i] * rings_per_pix, _RINGS)) + 1 + usable[i])


@njit(cache=True, nogil=True, error_model="numpy")
def _reweight(
    words: NDArray[np.uint64],
    places: NDArray[np.uint8],
    counts: NDArray[np.int32],
    gains: NDArray[np.float32],
    weights: NDArray[np.float32],
) -> None:
    """``words`` are the places eight at a time, by which those outside are passed over."""
    for i in range(words.size):
        if words[i]:
            for tally in range(_TALLIES):
                counts[tally, places[np.uint64(i * _TALLIES + tally)]] += 1
    for place in range(2, _PLACES, 2):
        lost = usable = 0
        for tally in range(_TALLIES):
            lost += counts[tally, place - 1]
            usable += counts[tally, place]
        gains[place] = min(1.0 + lost / max(usable, 1), HEAVIEST_WEIGHT)
    for i in range(words.size):
        if words[i]:
            for tally in range(_TALLIES):
                pixel = np.uint64(i * _TALLIES + tally)
                weights[pixel] = gains[places[pixel]]
