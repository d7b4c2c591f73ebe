"""Exchanging an image's PSF for a round Gaussian, in Fourier space.

The result lies on a grid chosen for the basis: coarser than the image's when the Gaussian is wide, which saves time,
and finer when it is narrow, which keeps the highest orders from aliasing.
"""

from math import ceil, pi

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from morphology.shapelets.basis import reach
from morphology.shapelets.frames import Plane, inverse

MAX_GAIN = 4.0
"""No frequency is amplified by more than this; where the PSF passes almost nothing, only noise would be."""

MARGIN_SIGMAS = 4.0
"""How far the Gaussian is taken to spread a pixel's light."""

_SPECTRUM_SIGMAS = 3.7  # a Gaussian's spectrum has fallen to 0.1% at this frequency, in units of 1 / sigma
_LEAST_SAMPLES_PER_SIGMA = 1.5  # leaves 1e-5 of the Gaussian's spectrum at the Nyquist frequency
_FINEST_STEP_PIX = 0.25


def match_psf(
    plane: Plane, window: tuple[slice, slice], psf: NDArray[np.float64], sigma_arcsec: float, n_max: int
) -> tuple[Plane, float]:
    """A window as it would look through the Gaussian, and its pixels' noise if the image's is white and of unit size.

    The PSF includes the pixel's response, so the result has none: it samples the smoothed galaxy at points.
    """
    sigma_pix = sigma_arcsec / plane.pixel_scale_arcsec
    grid = _Grid(plane, window, ceil(MARGIN_SIGMAS * sigma_pix), _step_pix(sigma_pix, n_max))
    ky, kx = grid.ky[:, None], grid.kx
    (xx, xy), (_, yy) = (-0.5 * sigma_arcsec**2 * inverse(plane.to_sky.T @ plane.to_sky)).tolist()
    target = np.exp((xx * kx + 2 * xy * ky) * kx + yy * ky * ky)
    seeing = _dft_matrix(grid.ky, psf.shape[0]) @ psf.astype(np.complex64) @ _dft_matrix(grid.kx, psf.shape[1]).T
    power = seeing.real**2 + seeing.imag**2
    weight = target / (np.maximum(power, (target / MAX_GAIN) ** 2) + np.float32(1e-14))
    gain_squared = weight * weight * power
    passed = 2 * float(gain_squared.sum()) - float(gain_squared[:, 0].sum())  # the real FFT holds half of the plane
    noise = (passed * grid.padded[0] * grid.padded[1]) ** 0.5 / (grid.shape[0] * grid.shape[1])
    return grid.filtered(weight * seeing.conj()), noise


def oversample(plane: Plane, window: tuple[slice, slice], sigma_arcsec: float, n_max: int) -> Plane:
    """A window, sinc-interpolated if need be so that a basis whose smaller scale is ``sigma_arcsec`` does not alias."""
    step_pix = _step_pix(sigma_arcsec / plane.pixel_scale_arcsec, n_max)
    return plane if step_pix >= 1 else _Grid(plane, window, 4, step_pix).filtered(np.ones((1, 1), np.complex64))


def _step_pix(sigma_pix: float, n_max: int) -> float:
    """A sum over samples equals the integral while the two factors' bandwidths add up to less than 2 pi."""
    samples_per_sigma = max((reach(n_max) + _SPECTRUM_SIGMAS) / (2 * pi), _LEAST_SAMPLES_PER_SIGMA)
    return max(sigma_pix / samples_per_sigma, _FINEST_STEP_PIX)


def _dft_matrix(frequencies: NDArray[np.float32], size: int) -> NDArray[np.complex64]:
    """Transforms an axis of a centred stamp, at just the frequencies that are kept."""
    phase = frequencies[:, None] * np.arange(size // 2, -(size // 2) - 1, -1, dtype=np.float32)
    return np.asarray(np.cos(phase) + 1j * np.sin(phase), dtype=np.complex64)


class _Grid:
    """A window with a margin of zeros, the grid it is resampled to, and the frequencies that the two share."""

    def __init__(self, plane: Plane, window: tuple[slice, slice], margin_pix: int, step_pix: float) -> None:
        self.plane, self.window, self.margin_pix = plane, window, margin_pix
        self.padded = [fft.next_fast_len(span.stop - span.start + 2 * margin_pix, real=True) for span in window]
        self.shape = [fft.next_fast_len(ceil(size / step_pix), real=True) for size in self.padded]
        rows, columns = ((min(sizes) - 1) // 2 for sizes in zip(self.padded, self.shape, strict=True))
        self.rows = np.arange(-rows, rows + 1)
        self.ky = self.rows.astype(np.float32) * (2 * pi / self.padded[0])
        self.kx = np.arange(columns + 1, dtype=np.float32) * (2 * pi / self.padded[1])

    def filtered(self, transfer: NDArray[np.complex64]) -> Plane:
        spectrum = fft.rfft(self.plane.pixels[self.window], self.padded[1], axis=1)[:, : self.kx.size]
        spectrum = fft.fft(spectrum, self.padded[0], axis=0, overwrite_x=True)[self.rows]
        spectrum *= transfer
        # The transforms pad at the far end alone; this shift moves half of that padding to the near end.
        spectrum *= np.exp(-1j * self.margin_pix * self.ky)[:, None]
        spectrum *= np.exp(-1j * self.margin_pix * self.kx)
        resized = np.zeros((self.shape[0], self.kx.size), np.complex64)
        resized[self.rows] = spectrum
        pixels = fft.irfft(fft.ifft(resized, axis=0, overwrite_x=True), self.shape[1], axis=1, overwrite_x=True)
        steps = np.array([self.padded[1] / self.shape[1], self.padded[0] / self.shape[0]])
        corner = np.array([self.window[1].start, self.window[0].start]) - self.margin_pix
        return Plane(
            pixels=pixels, origin_pix=(self.plane.origin_pix - corner) / steps, to_sky=self.plane.to_sky * steps
        )
