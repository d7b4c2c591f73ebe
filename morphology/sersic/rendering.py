"""A Sersic galaxy seen through a PSF image.

The PSF is split into a few Gaussians and a remainder. The Gaussians blur the galaxy's own Gaussians in closed form, at
any point and with no oversampling. The remainder sums to zero, so it matters only where the galaxy is sharp: it is
applied in Fourier space to a square of pixels round the centre, the *core*.
"""

from dataclasses import dataclass
from math import ceil, floor, pi

import numpy as np
from numpy.typing import NDArray

from morphology.sersic.gaussians import ROWS, add_blurred_galaxy, galaxy_spectrum
from morphology.sersic.psf_mixture import split_psf

_HARMONICS = 16  # on each side of zero
_PERIOD_PER_FWHM = 9.0
_CORE_PER_PERIOD = 0.36  # half the core's side; the rest of the period keeps the transform from wrapping into it
_PIXELS_PER_RUN = 2048  # keeps a run's arrays in the processor's first cache


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Galaxy:
    """A Sersic galaxy of unit flux, placed relative to the renderer's origin."""

    expansion: NDArray[np.float64]  # from `gaussian_expansion`
    shape: NDArray[np.float64]  # (xx, xy, yy) of the matrix whose eigenvalues are the half-light semi-axes squared
    x_pix: float
    y_pix: float


class Renderer:
    """Draws galaxies near one point of an image. Its origin is the pixel corner nearest to that point."""

    def __init__(self, psf: NDArray[np.float64], fwhm_pix: float, x_pix: float, y_pix: float) -> None:
        half_period = max(_HARMONICS, ceil(_PERIOD_PER_FWHM * fwhm_pix / 2))
        period = 2 * half_period + 1
        self.origin_x, self.origin_y = floor(x_pix) + 0.5, floor(y_pix) + 0.5
        self.core_half_pix = 4 * round(_CORE_PER_PERIOD * period / 4)
        self._mixture, remainder = split_psf(psf, fwhm_pix, half_period)

        # The image is real, so half of the frequencies in y stand for the other half too.
        self._kx = 2 * pi / period * np.arange(-_HARMONICS, _HARMONICS + 1)
        self._ky = self._kx[_HARMONICS:]
        self._kx_grid = np.tile(self._kx, self._ky.size).astype(np.float32)
        self._ky_grid = np.repeat(self._ky, self._kx.size).astype(np.float32)
        waves = np.exp(-1j * np.outer(self._kx, np.arange(-half_period, half_period + 1)))
        spectrum = waves[_HARMONICS:] @ remainder @ waves.T / period**2
        spectrum[0, _HARMONICS] = 0
        spectrum[1:] *= 2
        self._spectrum = spectrum.astype(np.complex64)
        waves = np.exp(1j * np.outer(self._kx, np.arange(-self.core_half_pix, self.core_half_pix) + 0.5))
        self._waves_x = waves.astype(np.complex64)
        self._waves_y = np.ascontiguousarray(self._waves_x[_HARMONICS:].T)

    def rows(
        self,
        galaxy: Galaxy,
        x: NDArray[np.float32],
        y: NDArray[np.float32],
        starts: NDArray[np.int64],
        blurs: NDArray[np.float64],
    ) -> NDArray[np.float32]:
        """The model and its derivatives (see `ROWS`) at points that begin with the core's pixels, row by row."""
        rows = self._through_mixture(galaxy, ROWS, x, y, starts, blurs)
        core = self._through_remainder(galaxy).reshape(ROWS, -1)
        rows[:, : core.shape[1]] += core
        return rows

    def pixels(self, galaxy: Galaxy, columns: NDArray[np.intp], rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """The model at any pixels of the image."""
        x, y = (columns - self.origin_x).astype(np.float32), (rows - self.origin_y).astype(np.float32)
        starts = np.append(np.arange(0, x.size, _PIXELS_PER_RUN), x.size)
        values = self._through_mixture(galaxy, 1, x, y, starts, np.zeros(starts.size - 1))[0]
        half = self.core_half_pix
        inside = np.flatnonzero((np.abs(x) < half) & (np.abs(y) < half))
        core = self._through_remainder(galaxy)[0]
        values[inside] += core[(y[inside] + half).astype(np.intp), (x[inside] + half).astype(np.intp)]
        return values

    def _through_mixture(
        self,
        galaxy: Galaxy,
        count: int,
        x: NDArray[np.float32],
        y: NDArray[np.float32],
        starts: NDArray[np.int64],
        blurs: NDArray[np.float64],
    ) -> NDArray[np.float32]:
        rows = np.zeros((count, x.size), np.float32)
        dx, dy = x - np.float32(galaxy.x_pix), y - np.float32(galaxy.y_pix)
        add_blurred_galaxy(rows, dx, dy, starts, blurs, galaxy.expansion, galaxy.shape, self._mixture)
        return rows

    def _through_remainder(self, galaxy: Galaxy) -> NDArray[np.float32]:
        shift = np.exp(-1j * galaxy.y_pix * self._ky)[:, None] * np.exp(-1j * galaxy.x_pix * self._kx)
        spectra = galaxy_spectrum(self._kx_grid, self._ky_grid, galaxy.expansion, galaxy.shape)
        spectra = spectra.reshape(ROWS, *shift.shape) * (shift.astype(np.complex64) * self._spectrum)
        spectra[-2:] *= -1j
        along_x = spectra.reshape(-1, self._kx.size) @ self._waves_x
        return (self._waves_y @ along_x.reshape(ROWS, self._ky.size, -1)).real
