"""A galaxy redrawn at a standard size and brightness.

An image that is sharper than those the model was trained on is blurred here. One that is deeper gets no random noise,
which would make the type depend on a seed: the features add what that noise would have given them on average.
"""

from dataclasses import dataclass
from math import ceil, exp, pi, sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.images import FWHM_PER_SIGMA
from morphology.preparation.cropping import Crop
from morphology.preparation.ellipse import Ellipse, ellipse_of
from morphology.preparation.result import PreparedBand

CELLS_PER_RP = 22
MIDDLE = 36  # cells either side of the centre
SIDE = 2 * MIDDLE + 1
SHARPEST = 14.0  # Rp over the PSF's FWHM
QUIETEST = 0.022  # the frame's noise: a S/N of 45 in a cell
_WINGS = 1.25  # a Gaussian must be this much wider than a real PSF to blur a galaxy as much
_CELL_BLUR = 0.55  # sigma of the Gaussian that gathers pixels into a cell; a narrower one would alias them
_TAIL = 6.0  # sigmas, beyond which a weight is lost in single precision
_OFFSETS = np.arange(-MIDDLE, MIDDLE + 1.0)

Features = dict[str, Any]
"""Numbers and arrays by name, in the order in which they are stored. docs/methods/hubble.md lists them."""


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Frame:
    """Lengths are in cells, and light is in units of its mean inside Rp."""

    light: NDArray[np.float32]  # filled from the profile where the band is masked or ends
    seen: NDArray[np.float32]  # the share of each cell that was not filled
    ellipse: Ellipse
    resolution: float  # Rp over the FWHM of the PSF and of any blur added to it
    noise: float  # the sigma of white noise that would give the frame's, once blurred
    noise_blur: float  # the variance of that blur
    noise_lacking: float  # the share of that noise's variance that a deeper image lacks, and the features must add

    @classmethod
    def of(cls, band: PreparedBand) -> Self | None:
        """None if the band has no light to scale by."""
        if band.profile is None or not (brightness := float(band.profile.mean_between(0.0, band.rp_pix))) > 0:
            return None
        step_pix = band.rp_pix / CELLS_PER_RP
        fwhm_pix = max(band.psf_fwhm_pix, band.rp_pix / SHARPEST)
        added = (fwhm_pix**2 - band.psf_fwhm_pix**2) * (_WINGS / FWHM_PER_SIGMA) ** 2
        blur_pix = sqrt(added + (_CELL_BLUR * max(step_pix, 1.0)) ** 2)
        ellipse = ellipse_of(band)
        reach_pix = ceil(MIDDLE * step_pix + 3 * blur_pix)
        crop = Crop.around(ellipse, reach_pix, reach_pix)
        pixels, hidden, ellipse = crop.of(band.pixels, 0.0), crop.of(band.mask, True), crop.inward(ellipse)
        down, across = (
            gathering(centre + _OFFSETS * step_pix, blur_pix, 2 * reach_pix + 1)
            for centre in (ellipse.y_pix, ellipse.x_pix)
        )
        seen = np.ones((SIDE, SIDE), np.float32)
        if hidden.any():
            band.profile.paint(pixels, hidden, ellipse, band.rp_pix)
            seen = down @ (~hidden).astype(np.float32) @ across.T
        # Correlated noise is taken for white noise, stronger by ``broad_noise``, under a small Gaussian blur.
        noise = band.sky_sigma * band.broad_noise / (step_pix * brightness)
        return cls(
            light=down @ pixels @ across.T / np.float32(brightness),
            seen=seen,
            ellipse=ellipse.moved_to(MIDDLE, MIDDLE),
            resolution=band.rp_pix / fwhm_pix,
            noise=max(noise, QUIETEST),
            noise_blur=(blur_pix**2 + max(band.broad_noise**2 - 1, 0.0) / (4 * pi)) / step_pix**2,
            noise_lacking=max(1 - (noise / QUIETEST) ** 2, 0.0),
        )

    def noise_under(self, sigma: float) -> float:
        """The variance of the noise in the frame under a Gaussian."""
        return self.noise**2 / (4 * pi * (sigma**2 + self.noise_blur))

    def noise_between(self, fine: float, coarse: float) -> float:
        """The variance of the noise in the difference of the frame under two Gaussians."""
        return self.noise_under(fine) + self.noise_under(coarse) - 2 * self.noise_under(sqrt((fine**2 + coarse**2) / 2))

    def noise_of_slope(self, sigma: float) -> float:
        """The variance of the noise in a difference across two cells, halved, of the frame under a Gaussian."""
        return 0.5 * self.noise_under(sigma) * (1 - exp(-1 / (sigma**2 + self.noise_blur)))


def gathering(centres_pix: NDArray[np.float64], sigma_pix: float, size: int) -> NDArray[np.float32]:
    """The matrix that takes a line of pixels to their Gaussian-weighted means about these points."""
    weights = np.zeros((centres_pix.size, size), np.float32)
    _fill_gaussians(centres_pix, float(sigma_pix), weights)
    return weights


@kernel(nogil=True, error_model="numpy")
def _fill_gaussians(centres: NDArray[np.float64], sigma: float, weights: NDArray[np.float32]) -> None:
    """Each weight is the last times a ratio that itself shrinks by a fixed factor, which saves the exponentials."""
    shrink = exp(-1 / sigma**2)
    for k in range(centres.size):
        first = max(int(centres[k] - _TAIL * sigma), 0)
        row = weights[k, first : int(centres[k] + _TAIL * sigma) + 2]
        offset = first - centres[k]
        weight, ratio, total = exp(-0.5 * (offset / sigma) ** 2), exp(-(offset + 0.5) / sigma**2), 0.0
        for i in range(row.size):
            row[i] = weight
            total += weight
            weight, ratio = weight * ratio, ratio * shrink
        for i in range(row.size):
            row[i] *= np.float32(1 / total)


def zone_weights(radii_cells: NDArray[np.floating], peaks_rp: tuple[float, ...]) -> NDArray[np.float64]:
    """As [zone, radius], weights that fall from each zone's peak to the next. The last peak only ends the last zone."""
    return np.array([np.interp(radii_cells / CELLS_PER_RP, peaks_rp, row) for row in np.eye(len(peaks_rp))[:-1]])
