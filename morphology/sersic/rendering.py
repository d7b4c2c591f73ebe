"""A Sersic galaxy seen through a PSF image.

The PSF is split into a few Gaussians and a remainder. The Gaussians blur the galaxy's own Gaussians in closed form, at
any point and with no oversampling. The remainder sums to zero, so it matters only where the galaxy is sharp: it is
applied in Fourier space to a square of pixels round the centre, the *core*.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, floor, pi

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.psf import once_per_psf
from morphology.sersic.gaussians import add_blurred_galaxy, galaxy_spectrum
from morphology.sersic.psf_mixture import psf_doubts, split_psf

_HARMONICS = 16  # on each side of zero
_PERIOD_PER_FWHM = 9.0
_CORE_PER_PERIOD = 0.36  # half the core's side; the rest of the period keeps the transform from wrapping into it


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
        self._half_period = max(_HARMONICS, ceil(_PERIOD_PER_FWHM * fwhm_pix / 2))
        self._waves = _waves(self._half_period)
        self.origin_x, self.origin_y = floor(x_pix) + 0.5, floor(y_pix) + 0.5
        self.core_half_pix = self._waves.core_half_pix
        self._mixture, self._spectrum = once_per_psf(_mixture_and_spectrum, psf, fwhm_pix, self._half_period)

    def add_rows(
        self,
        rows: NDArray[np.float32],
        galaxy: Galaxy,
        x: NDArray[np.float32],
        y: NDArray[np.float32],
        starts: NDArray[np.int64],
        blurs: NDArray[np.float64],
    ) -> None:
        """Add the model, and its derivatives if there are `ROWS` rows, at points that begin with the core's pixels."""
        _through_mixture(rows, galaxy, x, y, starts, blurs, self._mixture)
        core = self._through_remainder(galaxy, len(rows)).reshape(len(rows), -1)
        rows[:, : core.shape[1]] += core

    def doubts(
        self,
        sizes: tuple[float, float],
        galaxy: Galaxy,
        x: NDArray[np.float32],
        y: NDArray[np.float32],
        starts: NDArray[np.int64],
        blurs: NDArray[np.float64],
    ) -> NDArray[np.float32]:
        """A row for each way in which an assumed PSF may be wrong: the change of the model for one sigma of it."""
        shares, wider = zip(*psf_doubts(self._mixture, *sizes), strict=True)
        rows = np.zeros((1 + len(wider), 1, x.size), np.float32)
        for row, mixture in zip(rows, (self._mixture, *wider), strict=True):
            _through_mixture(row, galaxy, x, y, starts, blurs, mixture)
        return (rows[1:, 0] - rows[0]) * np.array(shares, np.float32)[:, None]

    def pixels(self, galaxy: Galaxy, columns: NDArray[np.intp], rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """The model at any pixels of the image."""
        x, y = (columns - self.origin_x).astype(np.float32), (rows - self.origin_y).astype(np.float32)
        values = np.zeros(x.size, np.float32)
        _through_mixture(values.reshape(1, -1), galaxy, x, y, np.array([0, x.size]), np.zeros(1), self._mixture)
        half = self.core_half_pix
        inside = np.flatnonzero((np.abs(x) < half) & (np.abs(y) < half))
        core = self._through_remainder(galaxy, 1)[0]
        values[inside] += core[(y[inside] + half).astype(np.intp), (x[inside] + half).astype(np.intp)]
        return values

    def _through_remainder(self, galaxy: Galaxy, count: int) -> NDArray[np.float32]:
        """The first ``count`` rows in the core. They fade as a source leaves it, or the transform would wrap round."""
        waves, offset = self._waves, max(abs(galaxy.x_pix), abs(galaxy.y_pix))
        share = min(max((self._half_period - offset) / (self._half_period - self.core_half_pix), 0.0), 1.0)
        spectra = np.empty((count, waves.kx.size), np.complex64)
        source = galaxy.expansion, galaxy.shape, galaxy.x_pix, galaxy.y_pix, share
        galaxy_spectrum(spectra, waves.kx, waves.ky, 2 * _HARMONICS + 1, *source, self._spectrum)
        along_x = spectra.view(np.float32).reshape(-1, len(waves.back_x)) @ waves.back_x
        return waves.back_y @ along_x.reshape(count, -1, 2 * self.core_half_pix)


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


def _through_mixture(
    rows: NDArray[np.float32],
    galaxy: Galaxy,
    x: NDArray[np.float32],
    y: NDArray[np.float32],
    starts: NDArray[np.int64],
    blurs: NDArray[np.float64],
    mixture: NDArray[np.void],
) -> None:
    add_blurred_galaxy(rows, x, y, (galaxy.x_pix, galaxy.y_pix), starts, blurs, galaxy.expansion, galaxy.shape, mixture)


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
