"""Patches of pixels that touch at a side or a corner."""

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel


def patch_at(chosen: NDArray[np.bool_], row: int, column: int) -> NDArray[np.bool_]:
    """The chosen pixels that are connected to this one; none if it is not chosen itself."""
    left = chosen.copy()
    if left[row, column]:
        _erase(left, row, column, np.empty((chosen.size // 2 + chosen.shape[0], 3), np.int32))
    return chosen ^ left


@kernel(nogil=True)
def _erase(chosen: NDArray[np.bool_], row: int, column: int, runs: NDArray[np.int32]) -> None:
    """Clear a patch run by run. ``runs`` holds the row, start and end of those whose neighbours are still unseen."""
    height, width = chosen.shape
    runs[0, 0], runs[0, 1], runs[0, 2] = row, column + 1, column
    waiting, first = 1, True
    while waiting:
        waiting -= 1
        y, low, high = runs[waiting, 0], max(runs[waiting, 1] - 1, 0), min(runs[waiting, 2] + 1, width)
        for step in range(0 if first else -1, 1 if first else 2, 2):
            if not 0 <= y + step < height:
                continue
            line, x = chosen[y + step], low
            while x < high:
                if line[np.uint64(x)]:
                    start = x
                    while start > 0 and line[np.uint64(start - 1)]:
                        start -= 1
                    x = start
                    while x < width and line[np.uint64(x)]:
                        line[np.uint64(x)] = False
                        x += 1
                    runs[waiting, 0], runs[waiting, 1], runs[waiting, 2] = y + step, start, x
                    waiting += 1
                x += 1
        first = False
