"""A Sersic galaxy seen through a PSF image.

The PSF is split into a few Gaussians and a remainder. The Gaussians blur the galaxy's own Gaussians in closed form, at
any point and with no oversampling. The remainder sums to zero, so it matters only where the galaxy is sharp: it is
applied in Fourier space to a square of pixels round the centre, the *core*.
"""

from dataclasses import dataclass
from functools import lru_cache, partial
from math import ceil, floor, pi
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.psf import once_per_psf
from morphology.sersic.algebra import Vector
from morphology.sersic.gaussians import ROWS, add_blurred_galaxy, galaxy_spectrum
from morphology.sersic.law import POINT_SOURCE, expansion_series, gaussian_expansion
from morphology.sersic.parameters import LOG_N, X, Y, shape_of
from morphology.sersic.psf_mixture import psf_doubts, split_psf

_HARMONICS = 16  # on each side of zero
_PERIOD_PER_FWHM = 9.0
_CORE_PER_PERIOD = 0.36  # half the core's side; the rest of the period keeps the transform from wrapping into it


Points = tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.int64], NDArray[np.float64]]
"""x and y from the renderer's origin, the core's first, and the ``starts`` and ``blurs`` of `add_blurred_galaxy`."""


class Renderer:
    """Draws profiles of unit flux near one point of an image. Its origin is the pixel corner nearest to that point."""

    def __init__(self, psf: NDArray[np.float64], fwhm_pix: float, x_pix: float, y_pix: float) -> None:
        half_period = max(_HARMONICS, ceil(_PERIOD_PER_FWHM * fwhm_pix / 2))
        waves = _waves(half_period)
        self.origin_x, self.origin_y = floor(x_pix) + 0.5, floor(y_pix) + 0.5
        self.core_half_pix = waves.core_half_pix
        self._mixture, spectrum = once_per_psf(_mixture_and_spectrum, psf, fwhm_pix, half_period)
        tables = expansion_series(), spectrum, waves.kx, waves.ky, waves.back_x, waves.back_y, half_period
        self._draw = partial(_draw, *tables)

    def draw(self, parts: Vector, points: Points) -> tuple[NDArray[np.float32], Vector]:
        """For each row of parameters, the `ROWS` rows of its model, and the chain of `shape_of`."""
        return self._draw(self._mixture, parts, ROWS, *points)

    def light(self, parameters: Vector, points: Points, mixture: NDArray[np.void] | None = None) -> NDArray[np.float32]:
        """One model's values, with ``mixture`` in place of the PSF's own Gaussians if it is given."""
        return self._draw(self._mixture if mixture is None else mixture, parameters[None], 1, *points)[0].ravel()

    def doubts(self, sizes: tuple[float, float], parameters: Vector, points: Points) -> NDArray[np.float32]:
        """A row for each way in which an assumed PSF may be wrong: the change of the model for one sigma of it."""
        plain, doubts = self.light(parameters, points), psf_doubts(self._mixture, *sizes)
        return np.array([share * (self.light(parameters, points, wider) - plain) for share, wider in doubts])

    def pixels(self, parameters: Vector, columns: NDArray[Any], rows: NDArray[Any]) -> NDArray[np.float32]:
        """The model at any pixels of the image."""
        half, first = self.core_half_pix, 4 * self.core_half_pix**2  # no run covers the core, so it gets the remainder
        x, y = padded = np.zeros((2, first + columns.size), np.float32)
        x[first:], y[first:] = columns - self.origin_x, rows - self.origin_y
        core, values = np.split(self.light(parameters, (x, y, np.array([first, x.size]), np.zeros(1))), [first])
        inside = np.flatnonzero((np.abs(x[first:]) < half) & (np.abs(y[first:]) < half))
        column, row = np.floor(padded[:, first + inside]).astype(int) + half
        values[inside] += core.reshape(2 * half, -1)[row, column]
        return values


@kernel(nogil=True, error_model="numpy")
def _draw(
    series: Vector,
    spectrum: NDArray[np.complex64],
    kx: NDArray[np.float32],
    ky: NDArray[np.float32],
    back_x: NDArray[np.float32],
    back_y: NDArray[np.float32],
    half_period: int,
    mixture: NDArray[np.void],
    parts: Vector,
    count: int,
    x: NDArray[np.float32],
    y: NDArray[np.float32],
    starts: NDArray[np.int64],
    blurs: Vector,
) -> tuple[NDArray[np.float32], Vector]:
    """The remainder's share fades as a source leaves the core, or the transform would wrap round."""
    rows, chains = np.zeros((len(parts), count, x.size), np.float32), np.zeros((len(parts), 6, ROWS))
    spectra, side = np.empty((count, kx.size), np.complex64), len(back_y)
    for part in range(len(parts)):
        shape, x_pix, y_pix = shape_of(parts[part], chains[part]), parts[part, X], parts[part, Y]
        expansion = gaussian_expansion(series, parts[part, LOG_N]) if shape[0] else POINT_SOURCE.copy()
        add_blurred_galaxy(rows[part], x, y, starts, blurs, (x_pix, y_pix), expansion, shape, mixture)
        share = min(max((half_period - max(abs(x_pix), abs(y_pix))) / (half_period - side / 2), 0.0), 1.0)
        galaxy_spectrum(spectra, kx, ky, 2 * _HARMONICS + 1, expansion, shape, x_pix, y_pix, share, spectrum)
        along_x = (spectra.view(np.float32).reshape(-1, len(back_x)) @ back_x).reshape(count, -1, side)
        for row in range(count):
            core, out = (back_y @ along_x[row]).ravel(), rows[part, row]
            for i in range(core.size):
                out[i] += core[i]
    return rows, chains


def _mixture_and_spectrum(
    psf: NDArray[np.float64], fwhm_pix: float, half_period: int
) -> tuple[NDArray[np.void], NDArray[np.complex64]]:
    """The PSF's Gaussians, and the transform of its remainder."""
    forward, (mixture, remainder) = _waves(half_period).forward, split_psf(psf, fwhm_pix, half_period)
    # The image is real, so half of the frequencies in y stand for the other half too.
    spectrum = forward[_HARMONICS:] @ remainder @ forward.T
    spectrum[0, _HARMONICS] = 0
    spectrum[1:] *= 2
    return mixture, spectrum.astype(np.complex64).ravel()


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class _Waves:
    """Fourier transforms as matrices. Those that lead back to the core are real, which halves their cost."""

    core_half_pix: int
    kx: NDArray[np.float32]  # of every harmonic, in rows of one ky
    ky: NDArray[np.float32]
    forward: NDArray[np.complex128]  # [harmonic, pixel of the period]
    back_x: NDArray[np.float32]  # [(harmonic, real or imaginary), (real or imaginary, column)]
    back_y: NDArray[np.float32]  # [row, (harmonic, real or imaginary)]


@lru_cache(maxsize=32)
def _waves(half_period: int) -> _Waves:
    period = 2 * half_period + 1
    half = 4 * round(_CORE_PER_PERIOD * period / 4)
    k = 2 * pi / period * np.arange(-_HARMONICS, _HARMONICS + 1)
    kx, ky = np.array(np.meshgrid(k, k[_HARMONICS:]), np.float32).reshape(2, -1)
    forward = np.exp(-1j * np.outer(k, np.arange(-half_period, half_period + 1))) / period
    back = np.exp(1j * np.outer(k, np.arange(-half, half) + 0.5))
    return _Waves(
        core_half_pix=half,
        kx=kx,
        ky=ky,
        forward=np.asarray(forward, np.complex128),
        back_x=np.hstack([back.real, back.imag, -back.imag, back.real]).reshape(2 * k.size, -1).astype(np.float32),
        back_y=np.ascontiguousarray(back[_HARMONICS:].T.conj(), np.complex64).view(np.float32),
    )
