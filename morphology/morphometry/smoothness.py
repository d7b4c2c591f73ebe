"""Smoothness: the galaxy against itself blurred."""

from functools import cache
from math import ceil

import numpy as np
from numpy.typing import NDArray

from morphology.morphometry.comparing import compare, rank_decorrelation
from morphology.morphometry.region import Region
from morphology.preparation.filtering import filtered


def smoothnesses(region: Region, ranks: NDArray[np.float32]) -> dict[str, float]:
    """S1 to S3 under a Hamming window Rp / 4 wide. ``ranks`` is the ranking among the region's off-core pixels."""
    blurred = filtered(region.pixels, _hamming(max(ceil(region.rp_pix / 4) | 1, 3)))
    by_value = compare(region.pixels, blurred, region.off_core.weights)
    return {
        "s1": by_value.relative_difference,
        "s2": by_value.decorrelation,
        "s3": rank_decorrelation(ranks, blurred, region.off_core.weights),
    }


@cache
def _hamming(width_pix: int) -> NDArray[np.float64]:
    window = np.hamming(width_pix)
    return window / window.sum()
