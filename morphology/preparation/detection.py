"""A first look at a band: its usable pixels, smoothed image, and rough sky and noise."""

from dataclasses import dataclass, replace
from math import hypot
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphology.images import FWHM_PER_SIGMA, BandImage
from morphology.preparation.defects import find_defects, mark_flat_tops
from morphology.preparation.depths import Depths
from morphology.preparation.filtering import filtered, gaussian_taps
from morphology.preparation.flags import MorphFlag
from morphology.preparation.floors import Floor
from morphology.preparation.inputs import blank_runs, good_sample, lone_zeros, usable_pixels
from morphology.preparation.noise import pixel_noise, smoothed_noise
from morphology.preparation.psf import once_per_psf, prepared_psf
from morphology.preparation.repairs import marked

_ROUNDING = 1e-7  # of single precision, which stands in for the noise of a noiseless image
_NARROWEST_PIX, _WIDEST_PIX = 1.0, 8.0  # sigma of the smoothing: less leaves single pixels, and more only costs time
_SKEW = 0.83  # raises a 4-sigma threshold so that few photons pass it as rarely as Gaussian noise (Cornish and Fisher)
_CONFIRMED = 1.4  # the least ratio of noises between two parts of an image that counts
_LEAST_WEIGHT = 0.25  # of good pixels under the kernel; with less, the smoothed value is a guess


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Detection:
    """Both images have the rough sky taken off."""

    source: BandImage
    pixels: NDArray[np.float32]  # zero where bad
    smoothed: NDArray[np.float32]  # by a Gaussian about as wide as the PSF; NaN deep inside bad areas
    missing: NDArray[np.bool_]  # no data
    bad: NDArray[np.bool_]  # no data, or masked by the caller
    psf: NDArray[np.float64]
    fwhm_pix: float
    sky: float
    noise: float  # of one pixel; zero for an image with no variation at all
    smoothed_noise: float
    noise_growth: float  # the noise of a sum over many pixels, over what independent ones would give
    smoothing_pix: float  # sigma of the Gaussian
    keep: NDArray[np.bool_] | None  # the user's word that these pixels are the galaxy's
    level_error: float = 0.0  # of ``sky``, if a bowl or a tilt has been taken off too; ``sky`` is then under the galaxy
    photon: float = 0.0  # the value of one, where the sky has so few that its noise is far from Gaussian
    flags: int = 0  # MorphFlag bits that the pixels or the PSF raise, wherever the galaxy lies

    def less(self, surface: NDArray[np.float32], sky: float, error: float, note: str) -> "Detection":
        """Without some uneven background, which adds ``sky`` under the galaxy and leaves this ``error`` there."""
        return replace(
            self,
            pixels=np.where(self.bad, np.float32(0), self.pixels - surface),
            smoothed=self.smoothed - surface,
            sky=self.sky + sky,
            level_error=hypot(self.level_error, error),
            flags=self.flags | MorphFlag.SKY_UNCERTAIN.because(note),
        )

    def with_pixels(self, pixels: NDArray[np.float32], bad: NDArray[np.bool_]) -> Self:
        """With these in place of its own, and smoothed anew."""
        pixels = pixels.copy()
        smoothed = _smoothed(pixels, bad, gaussian_taps(self.smoothing_pix))
        return replace(self, pixels=pixels, bad=bad, smoothed=smoothed)

    def masked_with(self, neighbours: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The whole mask, given the neighbours that were found."""
        return self.bad | (neighbours if self.keep is None else neighbours & ~self.keep)


def detect(band: BandImage, subtract_sky: bool) -> Detection:
    psf, fwhm_pix, psf_flags = once_per_psf(prepared_psf, band.psf)
    pixels, missing, pedestal = usable_pixels(band)
    floor = Floor.of(pixels, missing)
    missing |= blank_runs(pixels, missing) | lone_zeros(band.image, pixels) if floor is None else floor.blank
    keep = None if band.keep is None else marked(band.keep, pixels.shape)
    bad = marked(band.mask, pixels.shape)
    if band.hide is not None:
        bad |= marked(band.hide, pixels.shape)
    if keep is not None:
        bad &= ~keep
    bad |= missing
    if floor is None:
        shallow, flags = _hold_against_even_noise(band, pixels, missing, bad)
        noise, shared_pix = pixel_noise(pixels, bad if shallow is None else bad | ~shallow, fwhm_pix)
        photon = 0.0
    else:
        flags, noise, shared_pix, photon = floor.flags, floor.noise, 0, floor.photon
        if not photon:
            floor.uncut(pixels, bad)
    defects = find_defects(pixels, bad, psf, max(noise, photon))
    if keep is not None:
        defects &= ~keep
    missing |= defects
    bad |= defects
    sigma_pix = min(max(fwhm_pix / FWHM_PER_SIGMA, _NARROWEST_PIX), _WIDEST_PIX)
    taps = gaussian_taps(sigma_pix)
    smoothed = _smoothed(pixels, bad, taps)
    # A flat top stays in the smoothed image, where it shows a star's peak better than a hole would.
    mark_flat_tops(pixels, bad, max(noise, photon), band.position_pix, fwhm_pix)
    if keep is not None:
        bad &= missing | ~keep
    rounding = _ROUNDING * (max(float(pixels.max()), 1e-30) + abs(pedestal)) if noise or pixels.any() else 0.0
    noise = max(noise, rounding)
    left, growth = smoothed_noise(smoothed, bad, sigma_pix, noise * float(taps @ taps), shared_pix)
    level = _mode(good_sample(smoothed, bad)) if subtract_sky else -pedestal
    pixels -= level
    pixels[bad] = 0.0
    smoothed -= level
    return Detection(
        source=band,
        pixels=pixels,
        smoothed=smoothed,
        missing=missing,
        bad=bad,
        psf=psf.copy(),
        fwhm_pix=fwhm_pix,
        sky=pedestal + level,
        noise=noise,
        smoothed_noise=max(left, rounding) + _SKEW * photon * float(taps @ taps) ** 2,
        noise_growth=growth,
        smoothing_pix=sigma_pix,
        keep=keep,
        photon=photon,
        flags=flags | psf_flags,
    )


def _hold_against_even_noise(
    band: BandImage, pixels: NDArray[np.float32], missing: NDArray[np.bool_], bad: NDArray[np.bool_]
) -> tuple[NDArray[np.bool_] | None, int]:
    """Add blank areas to ``missing`` and ``bad``. Returns any shallow part, which then sets the noise, and flags."""

    def noise_ratio(part: NDArray[np.bool_]) -> float:
        """Over the rest's. Unlike a block's noise, this is not moved by scattered bad values."""
        inside, outside = (pixel_noise(pixels, bad | hidden, 0.0)[0] for hidden in (~part, part))
        return inside / outside if outside else 1.0

    depths = Depths.of(pixels, bad)
    if (blank := depths.blank(pixels)) is not None and noise_ratio(blank) < 1 / _CONFIRMED:
        missing |= blank
        bad |= blank
        depths = Depths.of(pixels, bad)
    if (shallow := depths.shallowest_near(band.position_pix, pixels.shape)) is None:
        return None, 0
    if (ratio := noise_ratio(shallow)) < _CONFIRMED:
        return None, 0
    return shallow, MorphFlag.ODD_NOISE.because(f"The sky by the galaxy is in part {ratio:.1f} times as noisy.")


def _smoothed(pixels: NDArray[np.float32], bad: NDArray[np.bool_], taps: NDArray[np.float64]) -> NDArray[np.float32]:
    if not np.count_nonzero(bad):
        return filtered(pixels, taps)
    pixels[bad] = 0.0
    weight = filtered((~bad).astype(np.float32), taps)
    weight[weight < _LEAST_WEIGHT] = np.nan
    return filtered(pixels, taps) / weight


def _mode(ordered: NDArray[np.float32]) -> float:
    """The mean of the narrowest range that holds a quarter of a sample. Sources only add a tail above it."""
    if ordered.size < 4:
        return 0.0
    span = ordered.size // 4
    start = int((ordered[span:] - ordered[:-span]).argmin())
    return float(ordered[start : start + span + 1].sum(dtype=np.float64)) / (span + 1)
