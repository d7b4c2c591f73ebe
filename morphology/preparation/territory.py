"""Which light hangs together with the galaxy: its tails, arms and lopsided disc, wherever its ellipse may lie.

The image is flooded from the top down. Each hill is judged at the level where it meets the galaxy. A separate galaxy
stands far above that saddle, and keeps the slopes that run down from it. A tail is little brighter than the bridge that
joins it, and becomes part of the galaxy. So does any hill as narrow as a star, which is judged later by its shape.
"""

from math import pi

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.detection import Detection
from morphology.preparation.outline import Outline

_REACH_RP, _REACH_FWHM = 5.0, 12  # the second leaves room for an outline that saw only a knot
_CELL_RP, _CELL_FWHM = 0.1, 0.5  # anything narrower is judged as a compact source
_LIT_SIGMA = 2.0  # fainter cells are too often noise to make a bridge
_SUMMIT_FWHM, _SUMMIT_CELLS = 1.75, 3  # a hill's height is taken at this radius, where a star has faded
# Of a hill's peak and of its height. Real galaxies' own hills seldom stand so free, and companions nearly always do.
_DEEP_BELOW_PEAK, _DEEP_BELOW_HEIGHT = 0.45, 0.7
_UNSEEN, _OPEN, OWN, FOREIGN = range(4)
_CELL = np.dtype([("parent", "i4"), ("state", "i4"), ("area", "i4"), ("peak", "f4"), ("height", "f4")])


def territory(detection: Detection, outline: Outline) -> NDArray[np.int8]:
    """OWN where the light is the galaxy's, FOREIGN on a separate source that touches it, and neither elsewhere."""
    smoothed, fwhm_pix = detection.smoothed, max(detection.fwhm_pix, 2.0)
    step = round(max(_CELL_RP * outline.rp_pix, _CELL_FWHM * fwhm_pix))
    reach = int(max(_REACH_RP * outline.rp_pix, _REACH_FWHM * fwhm_pix)) // step
    centre = outline.ellipse.y_pix, outline.ellipse.x_pix
    y, x = (min(max(round(at), 0), size - 1) for at, size in zip(centre, smoothed.shape, strict=True))
    above, before = min(reach, y // step), min(reach, x // step)
    top, left = y - above * step, x - before * step
    coarse = smoothed[top : y + reach * step + 1 : step, left : x + reach * step + 1 : step]
    levels = np.zeros((coarse.shape[0] + 2, coarse.shape[1] + 2), np.float32)  # with a dark rim
    levels[1:-1, 1:-1] = coarse
    flat, start = levels.ravel(), (above + 1) * levels.shape[1] + before + 1
    (lit,) = (flat > _LIT_SIGMA * detection.smoothed_noise).nonzero()
    summit = max(round(pi * (_SUMMIT_FWHM * fwhm_pix / step) ** 2), _SUMMIT_CELLS)
    owners = np.zeros(levels.shape, np.int8)
    _flood(flat, levels.shape[1], lit[flat[lit].argsort()], start, summit, np.zeros(flat.size, _CELL), owners.ravel())
    # A pixel halfway between two cells goes to the inner one, so that a mirrored image has a mirrored territory.
    rows = np.rint(np.arange(-y, smoothed.shape[0] - y) * (0.9999 / step)).astype(np.intp) + above + 1
    columns = np.rint(np.arange(-x, smoothed.shape[1] - x) * (0.9999 / step)).astype(np.intp) + before + 1
    return owners.take(columns, 1, mode="clip").take(rows, 0, mode="clip")


@kernel(nogil=True, error_model="numpy")
def _flood(
    levels: NDArray[np.float32],
    width: int,
    rising: NDArray[np.intp],
    centre: int,
    summit: int,
    cells: NDArray[np.void],
    owners: NDArray[np.int8],
) -> None:
    """Join the cells into hills, from the highest down. A hill's state, area and height are kept at its root."""
    for k in range(rising.size - 1, -1, -1):
        here = rising[k]
        level, uphill = levels[here], here
        for step in range(9):
            there = here + (step // 3 - 1) * width + step % 3 - 1
            if cells[there]["state"] != _UNSEEN and (uphill == here or levels[there] > levels[uphill]):
                uphill = there
        cells[here]["parent"], cells[here]["state"] = here, OWN if here == centre else _OPEN
        cells[here]["area"], cells[here]["peak"] = 1, level
        root = here
        for step in range(-1, 9):
            other = uphill if step < 0 else here + (step // 3 - 1) * width + step % 3 - 1
            if cells[other]["state"] == _UNSEEN:
                continue
            while cells[other]["parent"] != other:
                cells[other]["parent"] = cells[cells[other]["parent"]]["parent"]
                other = cells[other]["parent"]
            if other == root:
                continue
            if cells[other]["state"] >= cells[root]["state"]:
                kept, joined = other, root
            else:
                kept, joined = root, other
            hill, foothill = cells[kept], cells[joined]
            if hill["state"] == OWN and level < min(
                _DEEP_BELOW_PEAK * foothill["peak"], _DEEP_BELOW_HEIGHT * foothill["height"]
            ):
                foothill["state"] = FOREIGN
            if foothill["state"] == _OPEN or foothill["state"] == hill["state"]:
                foothill["parent"], root = kept, kept
                hill["area"] += foothill["area"]
                hill["peak"] = max(hill["peak"], foothill["peak"])
                hill["height"] = max(hill["height"], foothill["height"], level if hill["area"] >= summit else 0)
    for here in rising:
        root = here
        while cells[root]["parent"] != root:
            root = cells[root]["parent"]
        owners[here] = cells[root]["state"]
