"""Bad pixels, from the pipeline's fpM files."""

import numpy as np
from numpy.typing import NDArray

from ingest.fetching.downloads import CorruptFileError
from ingest.sdss.survey import FRAME_SHAPE, Field
from ingest.sdss.unpacking import read_units, strictly

# The file's units that mark pixels as interpolated over, saturated, in a ghost or hit by a cosmic ray.
_BAD_PLANES = (1, 2, 9, 10)


def read_bad_pixels(content: bytes, field: Field) -> NDArray[np.bool_]:
    """Each plane lists regions, and each region its spans as three 16-bit numbers: row, first column, last column."""
    with strictly():
        units = read_units(content, max(_BAD_PLANES) + 1)
        if tuple(units[0].header[key] for key in ("RUN", "CAMCOL", "FIELD")) != field:
            raise CorruptFileError("it is the mask of another field")
        spans = [np.empty((0, 3), int)]
        for plane in (units[index] for index in _BAD_PLANES):
            regions, heap = plane.table(), plane.heap()
            for count, row0, col0, (_, offset) in regions[["nspan", "row0", "col0", "s"]].tolist():
                spans.append(
                    np.add(heap[offset : offset + 6 * count].view(">i2").reshape(count, 3), (row0, col0, col0))
                )
    height, width = FRAME_SHAPE
    rows, first, last = np.concatenate(spans).T
    first, last = np.maximum(first, 0), np.minimum(last, width - 1)
    lengths = np.where((rows >= 0) & (rows < height), np.maximum(last - first + 1, 0), 0)
    bad = np.zeros(height * width, dtype=bool)
    bad[np.repeat(rows * width + first - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())] = True
    return bad.reshape(FRAME_SHAPE)
