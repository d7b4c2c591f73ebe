"""A Sersic galaxy seen through a PSF image.

The PSF is split into a few Gaussians and a remainder. The Gaussians blur the galaxy's own Gaussians in closed form, at
any point and with no oversampling. The remainder sums to zero, so it matters only where the galaxy is sharp: it is
applied in Fourier space to a square of pixels round the centre, the *core*.
"""

from dataclasses import dataclass
from math import ceil, floor, pi

import numpy as np
from numpy.typing import NDArray

from morphology.images import FWHM_PER_SIGMA
from morphology.sersic.gaussians import ROWS, add_blurred_galaxy, galaxy_spectrum, refine_mixture

_HARMONICS = 16  # on each side of zero
_PERIOD_PER_FWHM = 9.0
_CORE_PER_PERIOD = 0.36  # half the core's side; the rest of the period keeps the transform from wrapping into it
_START_WEIGHTS = np.array([0.5, 0.35, 0.1, 0.05])
_START_WIDTHS = np.array([0.85, 1.4, 2.8, 6.0])  # in sigmas of the PSF's core
_MIXTURE_STEPS = 20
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
        self._mixture = _fit_mixture(psf, fwhm_pix)

        # The image is real, so half of the frequencies in y stand for the other half too.
        self._kx = 2 * pi / period * np.arange(-_HARMONICS, _HARMONICS + 1)
        self._ky = self._kx[_HARMONICS:]
        self._kx_grid = np.tile(self._kx, self._ky.size).astype(np.float32)
        self._ky_grid = np.repeat(self._ky, self._kx.size).astype(np.float32)
        waves = np.exp(-1j * np.outer(self._kx, np.arange(-half_period, half_period + 1)))
        spectrum = waves[_HARMONICS:] @ _remainder(psf, self._mixture, half_period) @ waves.T / period**2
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


def _fit_mixture(psf: NDArray[np.float64], fwhm_pix: float) -> NDArray[np.float64]:
    """Rows of (weight, xx, xy, yy, x, y)."""
    y, x = (np.arange(side, dtype=np.float32) - side // 2 for side in psf.shape)
    mixture = np.zeros((_START_WEIGHTS.size, 6))
    mixture[:, 0] = _START_WEIGHTS
    mixture[:, 1] = mixture[:, 3] = (_START_WIDTHS * max(fwhm_pix / FWHM_PER_SIGMA, 0.6)) ** 2
    refine_mixture(mixture, np.tile(x, y.size), np.repeat(y, x.size), psf.astype(np.float32).ravel(), _MIXTURE_STEPS)
    mixture[:, 0] /= mixture[:, 0].sum()
    return mixture


def _remainder(psf: NDArray[np.float64], mixture: NDArray[np.float64], half_side: int) -> NDArray[np.float64]:
    """The PSF less the mixture, on a centred square."""
    offsets = np.arange(-half_side, half_side + 1, dtype=np.float32)
    x, y = np.tile(offsets, offsets.size), np.repeat(offsets, offsets.size)
    # The samples of a Gaussian narrower than a pixel sum to more than its integral.
    sampled = mixture.copy()
    sampled[:, 0] /= (1 + 2 * np.exp(-2 * pi**2 * mixture[:, [1, 3]])).prod(axis=1)
    values = np.zeros((1, x.size), np.float32)
    point = np.array([[0.0], [1.0], [0.0]])
    add_blurred_galaxy(values, x, y, np.array([0, x.size]), np.zeros(1), point, np.zeros(3), sampled)
    remainder = -values.reshape(offsets.size, offsets.size).astype(np.float64)
    middle_y, middle_x = psf.shape[0] // 2, psf.shape[1] // 2
    reach_y, reach_x = min(middle_y, half_side), min(middle_x, half_side)
    remainder[half_side - reach_y : half_side + reach_y + 1, half_side - reach_x : half_side + reach_x + 1] += psf[
        middle_y - reach_y : middle_y + reach_y + 1, middle_x - reach_x : middle_x + reach_x + 1
    ]
    return remainder
