"""Telling a picture that was stretched for the eye from an image whose values follow the light."""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphology.errors import InvalidInputError

_LEVELS = 256
_SAMPLE_SIDE = 24  # enough pixels to show more levels than a picture has
_BINS, _FEWEST_PIXELS = 12, 30
_QUIETER, _ERRORS = 0.85, 3.0


def check_linear(image: NDArray[Any], title: str) -> None:
    """Refuse an image of 8 bits whose noise falls as it brightens. In a linear one it stays level, or rises."""
    row_step, column_step = (max(side // _SAMPLE_SIDE, 1) for side in image.shape)
    sample = np.sort(image[::row_step, ::column_step], axis=None)
    gaps = np.diff(sample[np.isfinite(sample)].astype(np.float64))
    if gaps.sum() >= _LEVELS * gaps.min(where=gaps > 0, initial=np.inf):
        return
    levels = np.unique(image[np.isfinite(image)]).astype(np.float64)
    if not (_BINS < levels.size <= _LEVELS and np.ptp(levels) < _LEVELS * np.diff(levels).min()):
        return
    pixels = np.where((image > levels[0]) & (image < levels[-1]), image, np.nan)  # black and white have no noise
    middle, around = pixels[1:-1, 1:-1], pixels[2:, 1:-1] + pixels[:-2, 1:-1] + pixels[1:-1, 2:] + pixels[1:-1, :-2]
    # The sum of five pixels and their Laplacian share no noise.
    bins = ((middle + around) / 5 - levels[0]) * _BINS // np.ptp(levels)
    steps, loudest = np.abs(4 * middle - around), 0.0
    for alike in (steps[bins == k] for k in range(_BINS)):
        if alike.size >= _FEWEST_PIXELS:
            noise, doubt = float(alike.mean()), 1 + _ERRORS / sqrt(alike.size)
            if noise * doubt < _QUIETER * loudest:
                raise InvalidInputError(
                    f"{title} is a stretched 8-bit picture: it has {levels.size} levels, and its bright parts are less "
                    "noisy than its faint ones. Give the linear image that it was made from."
                )
            loudest = max(loudest, noise / doubt)
