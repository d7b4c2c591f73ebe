"""Holding a map of the noise against the noise that the sky shows."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphology.errors import InvalidInputError

# Resampling to finer pixels leaves archives' maps up to six times the noise of a pixel. Nothing puts them far below it.
_MOST_OVER_SKY, _MOST_UNDER_SKY = 10.0, 2.5
_LAG_PIX = 3  # beyond most of the correlation that resampling makes
_FEWEST_PIXELS = 200
_SMOOTH_GROWTH = (
    2.5  # doubling the lag leaves noise as it is, and makes the curvature of smooth light four times larger
)
_RMS_OF_LOWER_THREE_QUARTERS = 0.6071  # of a unit Gaussian's absolute values


def sky_over_sigma(image: NDArray[Any], sigma: NDArray[Any], lag: int = _LAG_PIX, per_side: int = 64) -> float:
    """The scatter of the image's fainter half in units of ``sigma``; NaN if too few pixels show it.

    It comes from five-point Laplacians over ``lag`` pixels, in which smooth light cancels.
    """
    height, width = image.shape
    if min(height, width) <= 2 * lag:
        return math.nan
    step_y, step_x = max(height // per_side, 1), max(width // per_side, 1)

    def grid(array: NDArray[Any], dy: int = 0, dx: int = 0) -> NDArray[np.float64]:
        return array[lag + dy : height - lag + dy : step_y, lag + dx : width - lag + dx : step_x].astype(np.float64)

    with np.errstate(all="ignore"):
        middle = grid(image)
        around = grid(image, lag) + grid(image, -lag) + grid(image, 0, lag) + grid(image, 0, -lag)
        curvature = np.abs(4 * middle - around) / grid(sigma)
        usable = (curvature > 0) & (curvature < np.inf)
        level, curvature = (middle + around)[usable], curvature[usable]
        if level.size < _FEWEST_PIXELS:
            return math.nan
        faint = curvature[np.argpartition(level, level.size // 2)[: level.size // 2]]
        kept = np.partition(faint, 3 * faint.size // 4)[: 3 * faint.size // 4]
        return math.sqrt(kept @ kept / kept.size / 20) / _RMS_OF_LOWER_THREE_QUARTERS


def scaled_to_sky(image: NDArray[Any], relative_sigma: NDArray[Any]) -> NDArray[Any] | None:
    """The map in the image's unit; None if the image shows no noise to scale it by."""
    ratio = sky_over_sigma(image, relative_sigma)
    noisy = sky_over_sigma(image, relative_sigma, 2 * _LAG_PIX) < _SMOOTH_GROWTH * ratio
    return relative_sigma * ratio if noisy else None


def check_sigma(image: NDArray[Any], sigma: NDArray[Any], title: str, advice: str) -> None:
    """Refuse a map that the sky contradicts by more than resampling can explain. A noiseless image contradicts none."""
    ratio = sky_over_sigma(image, sigma, per_side=32)
    if not (ratio > _MOST_UNDER_SKY or ratio < 1 / _MOST_OVER_SKY):
        return
    near, far = (sky_over_sigma(image, sigma, lag) for lag in (1, 2 * _LAG_PIX))
    # A galaxy's structure adds least at a short lag, and correlation hides least at a long one.
    if far < _SMOOTH_GROWTH * ratio and (min(near, ratio) > _MOST_UNDER_SKY or max(far, ratio) < 1 / _MOST_OVER_SKY):
        raise InvalidInputError(f"{title} gives {1 / ratio:.2g} times the noise that the sky shows. {advice}")
