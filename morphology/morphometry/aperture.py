"""The pixels that an index reads, weighted so that losing some of them does not bias it.

Masks and edges mostly take faint outer pixels. An index of the rest alone would describe a brighter, smaller region:
without a fifth of its area, A3 can halve. So each usable pixel also stands for the lost ones of its ring.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel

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

    @property
    def lost(self) -> int:
        """How many pixels inside are not usable."""
        return self._weighed[0]

    @property
    def weights(self) -> NDArray[np.float32]:
        """Zero outside and where not usable; one throughout if nothing is lost."""
        return self._weighed[1]

    @cached_property
    def _weighed(self) -> tuple[int, NDArray[np.float32]]:
        size = self.inside.size
        weights = np.empty(size + _TALLIES, np.float32)
        flat = self.inside.ravel(), self.usable.ravel(), self.radii.ravel()
        return _weigh(*flat, _RINGS / self.outer_pix, weights), weights[:size].reshape(self.inside.shape)


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _weigh(
    inside: NDArray[np.bool_],
    usable: NDArray[np.bool_],
    radii: NDArray[np.float32],
    rings_per_pix: float,
    weights: NDArray[np.float32],
) -> int:
    """Returns how many pixels are lost."""
    lost = np.int32(0)
    for i in range(inside.size):
        weights[i] = inside[i]
        lost = np.int32(lost + (inside[i] > usable[i]))
    if not lost:
        return 0
    # Ring k's lost pixels have the place 2 k + 1, its usable ones 2 k + 2, and those outside 0.
    places = np.zeros(inside.size + -inside.size % _TALLIES, np.uint8)
    for i in range(inside.size):
        places[i] = inside[i] * (2 * np.int32(min(radii[i] * rings_per_pix, _RINGS)) + 1 + usable[i])
    words = places.view(np.uint64)  # eight places at a time, by which those outside are passed over
    counts, gains = np.zeros(_TALLIES * _PLACES, np.int32), np.zeros(_PLACES, np.float32)
    for i in range(words.size):
        if words[i]:
            for tally in range(_TALLIES):
                counts[np.uint64(tally * _PLACES + places[np.uint64(i * _TALLIES + tally)])] += 1
    for place in range(2, _PLACES, 2):
        without = left = 0
        for tally in range(_TALLIES):
            without += counts[tally * _PLACES + place - 1]
            left += counts[tally * _PLACES + place]
        gains[place] = min(1.0 + without / max(left, 1), HEAVIEST_WEIGHT)
    for i in range(words.size):
        if words[i]:
            for tally in range(_TALLIES):
                pixel = np.uint64(i * _TALLIES + tally)
                weights[pixel] = gains[places[pixel]]
    return int(lost)
