"""Fourier transforms of the shapes that the simulated sky is made of.

Drawing in Fourier space keeps a cusp's light exact without oversampling, and makes seeing a product.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.special import gammaincinv

FADE_RADII = (6.0, 8.0)  # in half-light radii; the profile falls smoothly to zero between them, like SDSS's models

_LOG_STEP = 0.008
_LOG_RADII = _LOG_STEP * (np.arange(4096) - 2047.5)


@dataclass(frozen=True, slots=True, eq=False)
class Grid:
    """The frequencies, in radians a pixel, of a square image's real FFT."""

    side: int
    kx: NDArray[np.float64]
    ky: NDArray[np.float64]

    @classmethod
    def of_side(cls, side: int) -> "Grid":
        return cls(side, 2 * np.pi * fft.rfftfreq(side), 2 * np.pi * fft.fftfreq(side))

    def squared_frequency(self, axis_ratio: float, angle: float) -> NDArray[np.float32]:
        """|k|^2 as seen by a round profile that was flattened, with its major axis at this angle from +x."""
        kx, ky = self.kx.astype(np.float32), self.ky.astype(np.float32)[:, None]
        cos, sin = math.cos(angle), math.sin(angle)
        return (kx * cos + ky * sin) ** 2 + (axis_ratio * (ky * cos - kx * sin)) ** 2

    def blobs(
        self, x: NDArray[np.float64], y: NDArray[np.float64], sigma: NDArray[np.float64], flux: NDArray[np.float64]
    ) -> NDArray[np.complex64]:
        """The sum of round Gaussians. ``flux`` is ``[blob]``, or ``[band, blob]`` for a result with bands."""
        along_x, along_y = (
            np.exp(-1j * np.outer(at, k) - 0.5 * np.outer(sigma, k) ** 2).astype(np.complex64)
            for at, k in ((x, self.kx), (y, self.ky))
        )
        return (along_y.T * flux.astype(np.float32)[..., None, :]) @ along_x


def sersic_transform(
    grid: Grid, index: float, radii_pix: NDArray[np.float64], axis_ratio: float, angle: float
) -> NDArray[np.float32]:
    """Unit-flux Sérsic profiles at the origin, as ``[radius, ky, kx]``. The index is rounded to 0.01."""
    table = _radial_transform(round(index, 2))
    log_k = 0.5 * np.log(grid.squared_frequency(axis_ratio, angle) + np.float32(1e-12))
    position = log_k / np.float32(_LOG_STEP)
    below = np.floor(position)
    weight, steps = position - below, below.astype(np.intp)
    # Scaling the radius shifts the table, so every band shares one set of indices and weights.
    first, last = int(steps.min()), int(steps.max())
    steps -= first
    result = np.empty((len(radii_pix), *log_k.shape), np.float32)
    for plane, radius in zip(result, radii_pix, strict=True):
        shifted = np.interp(_LOG_STEP * np.arange(first, last + 2) + math.log(radius), _LOG_RADII, table)
        plane[:] = shifted.astype(np.float32)[steps] + np.diff(shifted).astype(np.float32)[steps] * weight
    return result


@cache
def _radial_transform(index: float) -> NDArray[np.float64]:
    """The Hankel transform of a profile of unit flux and radius, at k = exp(_LOG_RADII)."""
    radii = np.exp(_LOG_RADII)
    inner, outer = FADE_RADII
    fade = 0.5 + 0.5 * np.cos(np.pi * np.clip((radii - inner) / (outer - inner), 0, 1))
    brightness = np.exp(-gammaincinv(2 * index, 0.5) * radii ** (1 / index)) * fade
    transform = fft.fht(radii * brightness, _LOG_STEP, mu=0) / radii / (_LOG_STEP * np.sum(radii**2 * brightness))
    transform[radii < 2e-3] = 1.0  # dividing by so small a k magnifies the transform's rounding
    return transform
