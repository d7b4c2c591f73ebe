"""A slow, plain Sersic fit that shares no code with ours: every pixel, an oversampled model and SciPy's solver."""

import numpy as np
from scipy import fft, optimize, signal, special

from benchmarks.galaxies import SimulatedGalaxy

_OVERSAMPLING = 3
_CUSP_HALF_WIDTH = 6  # subpixels round the centre that are integrated rather than sampled
_CUSP_SAMPLES = 15


def _law(x: np.ndarray, y: np.ndarray, n: float, re_pix: float, q: float, angle_rad: float) -> np.ndarray:
    """Surface brightness for unit flux."""
    b = special.gammaincinv(2 * n, 0.5)
    major, minor = x * np.cos(angle_rad) + y * np.sin(angle_rad), y * np.cos(angle_rad) - x * np.sin(angle_rad)
    peak = b ** (2 * n) / (2 * np.pi * n * special.gamma(2 * n) * q * re_pix**2)
    return peak * np.exp(-b * ((major**2 + (minor / q) ** 2) / re_pix**2) ** (0.5 / n))


def oversampled_fit(galaxy: SimulatedGalaxy) -> tuple[float, float]:
    """(n, Re in pixels) from the image, PSF and sigma map, with the sky free. The search starts at the truth.

    The centre is moved by shifting the PSF's transform, so the cusp always lies on a subpixel.
    """
    band, step = galaxy.band, _OVERSAMPLING
    side, margin = band.image.shape[0], band.psf.shape[0] // 2
    size = fft.next_fast_len((side + 2 * margin) * step, real=True)
    middle = (margin + side // 2) * step
    offsets = (np.arange(size) - middle) / step
    fine_psf = signal.resample(signal.resample(band.psf, step * band.psf.shape[0]), step * band.psf.shape[1], axis=1)
    psf_spectrum = fft.rfft2(fine_psf / fine_psf.sum(), (size, size))
    cusp = slice(middle - _CUSP_HALF_WIDTH, middle + _CUSP_HALF_WIDTH + 1)
    within = (np.arange(_CUSP_SAMPLES) - _CUSP_SAMPLES // 2) / (_CUSP_SAMPLES * step)
    fine = (offsets[cusp, None] + within).ravel() + 0.25 / (_CUSP_SAMPLES * step) ** 2
    pixels = slice(2 * margin * step, (2 * margin + side) * step, step)

    def residuals(values: np.ndarray) -> np.ndarray:
        flux, sky, x_pix, y_pix, *shape = values
        model = _law(offsets, offsets[:, None], *shape)
        samples = _law(fine, fine[:, None], *shape)
        model[cusp, cusp] = samples.reshape(-1, _CUSP_SAMPLES, fine.size // _CUSP_SAMPLES, _CUSP_SAMPLES).mean((1, 3))
        shift_x = np.exp(-2j * np.pi * step * (x_pix - side // 2) * fft.rfftfreq(size))
        shift_y = np.exp(-2j * np.pi * step * (y_pix - side // 2) * fft.fftfreq(size))
        seen = fft.irfft2(fft.rfft2(model) * psf_spectrum * shift_x * shift_y[:, None], (size, size))[pixels, pixels]
        return ((flux * seen + sky - band.image) / band.sigma).ravel()

    start = [galaxy.flux, galaxy.sky, galaxy.x_pix, galaxy.y_pix, galaxy.n, galaxy.re_pix, galaxy.q, galaxy.angle_rad]
    n, re_pix, q = optimize.least_squares(residuals, start, method="lm", x_scale="jac", ftol=1e-6).x[4:7]
    return n, re_pix * max(q, 1.0)
