"""The noise of a frame's pixels."""

import numpy as np
from numpy.typing import NDArray

from ingest.sdss.frames import Frame
from ingest.sdss.survey import FRAME_SHAPE

_HALVES = (slice(0, FRAME_SHAPE[1] // 2), slice(FRAME_SHAPE[1] // 2, None))
_SAMPLED_ROWS = slice(4, -4, 16)  # 47,000 pairs of pixels to a half, which give its noise to 0.3%
_CLIP_SIGMAS = 4
_FEWEST_PAIRS = 1000
_CREDIBLE_CORRECTIONS = (0.7, 1.4)


class NoiseModel:
    """The survey's formula from gain and dark variance, scaled to the noise seen in each half of the frame.

    Most of the CCDs are read through two amplifiers, and the survey gives one gain for both. The formula alone is then
    right on average, but can be 10% high on one side and 10% low on the other.
    """

    def __init__(self, frame: Frame, bad_pixels: NDArray[np.bool_] | None, gain: float, dark_variance: float) -> None:
        self._frame, self._gain, self._dark_variance = frame, gain, dark_variance
        self._correction = np.ones(FRAME_SHAPE[1], np.float32)  # by column
        sample = frame.image[_SAMPLED_ROWS].astype(np.float32)
        if bad_pixels is not None:
            sample[bad_pixels[_SAMPLED_ROWS]] = np.nan
        sigma = self.sigma(_SAMPLED_ROWS, slice(None))
        # Neighbours differ by their noise alone, wherever sources are smooth.
        with np.errstate(invalid="ignore", divide="ignore"):
            for half in _HALVES:
                pixels, noise = sample[:, half], sigma[:, half]
                scatter = (pixels[:, ::2] - pixels[:, 1::2]) / np.hypot(noise[:, ::2], noise[:, 1::2])
                self._correction[half] = _width(scatter)

    def sigma(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        """The noise of a box, in nanomaggies."""
        scale = self._frame.nanomaggies_per_count[columns]
        counts = np.maximum(self._frame.image[rows, columns] / scale + self._frame.sky(rows, columns), 0)
        return scale * self._correction[columns] * np.sqrt(counts / self._gain + self._dark_variance)


def _width(scatter: NDArray[np.float32]) -> float:
    """The clipped r.m.s. of values that should have one of 1; or 1, where they cannot be believed."""
    width = 1.0
    for _ in range(3):
        kept = scatter[np.abs(scatter) < _CLIP_SIGMAS * width]
        if kept.size < _FEWEST_PAIRS:
            return 1.0
        width = float(np.sqrt(np.mean(np.square(kept, dtype=float))))
    least, most = _CREDIBLE_CORRECTIONS
    return round(width, 3) if least < width < most else 1.0  # rounded, so that every machine stores the same bytes
