"""Copies of a galaxy, in random conditions and in the reference conditions of the standardised indices."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from math import exp, hypot, log, sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import correlate1d

from benchmarks import efigi
from benchmarks.sersic_trials import prepared
from morphology.again import observe_again
from morphology.hubble.standard import REFERENCE_FWHM_PIX, REFERENCE_RESOLUTION, REFERENCE_SNR
from morphology.images import BandImage
from morphology.observing import exposed, noise_of, rebinned

BINNING = (0.85, 4.0)  # pixels of the template to one of the copy
FWHM_PIX = (1.8, 5.0)
MOFFAT_BETA = (2.2, 7.0)
SKY_SIGMA = (0.004, 0.15)  # below this, a template's own noise would pass for structure
SNR = (0.3, 40.0)  # the mean of a pixel inside Rp
TEMPLATE_SEEING_PIX = 1.0  # the least that EFIGI's pictures have
_STRETCH = 0.07  # scatter in the log of each axis, as if the galaxy were seen at another angle
_PSF_GUESS = 0.12  # scatter in the log of a guessed width


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return exp(rng.uniform(log(low), log(high)))


def _seen(light: NDArray[Any], psf: NDArray[Any], binning: float, stretch: NDArray[Any]) -> NDArray[np.float32]:
    """Surface brightness with no noise. The light is enlarged first if the new pixels are finer than it could give."""
    step = max(binning, 1.0)
    light = rebinned(light, *(stretch * binning / step)) / step**2
    seen = observe_again(light, pixel_scale=1.0, to_psf=psf, to_pixel_scale=step, to_sky_sigma=0)
    return seen.image.astype(np.float32)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Original:
    """A galaxy before it is observed."""

    cube: NDArray[np.float32]  # g, r and i
    rp_pix: float
    brightness: float  # the mean inside Rp
    seeing_pix: float  # the FWHM that it already has

    @classmethod
    def of(cls, cube: NDArray[np.float32], seeing_pix: float, rng: np.random.Generator) -> Self:
        psf = efigi.moffat(REFERENCE_FWHM_PIX)
        image, _ = efigi.exposed(cube[1], psf, efigi.DEEP.sky_sigma, rng)
        band = prepared(BandImage(image=image, psf=psf, pixel_scale_arcsec=efigi.PIXEL_SCALE_ARCSEC))
        # Preparation can settle on a star beside a faint galaxy; its copies then get a typical size and brightness.
        if band.profile is None or not 12 < band.rp_pix < 100:
            return cls(cube=cube, rp_pix=40.0, brightness=0.15, seeing_pix=seeing_pix)
        brightness = float(band.profile.mean_between(0.0, band.rp_pix))
        return cls(cube=cube, rp_pix=band.rp_pix, brightness=brightness, seeing_pix=seeing_pix)

    def reference_copy(self, rng: np.random.Generator) -> BandImage:
        step, psf = self.rp_pix / (REFERENCE_RESOLUTION * REFERENCE_FWHM_PIX), efigi.moffat(REFERENCE_FWHM_PIX)
        light = np.pad(_seen(self.cube[1], psf, step, np.ones(2)), 16)
        image, _ = exposed(light, self.brightness / REFERENCE_SNR, rng)
        return BandImage(image=image, psf=psf, pixel_scale_arcsec=efigi.PIXEL_SCALE_ARCSEC)

    def random_copy(self, rng: np.random.Generator) -> BandImage:
        """The galaxy as some survey might see it, in some blend of its bands.

        Late types are dim. Were every copy drawn with a survey's noise, a model would learn to call noise late; were
        every copy drawn with a S/N, it would call the dim galaxies of real surveys too early. The shares are those at
        which the mean stage does not move with depth.
        """
        if rng.random() < 0.7:
            sky_sigma = sqrt(log_uniform(rng, *SKY_SIGMA) * log_uniform(rng, *SKY_SIGMA))
        else:
            sky_sigma = max(self.brightness / log_uniform(rng, *SNR), SKY_SIGMA[0])
        return self.copies_at([sky_sigma], rng)[0]

    def copies_at(self, sky_sigmas: Iterable[float], rng: np.random.Generator) -> list[BandImage]:
        """Copies at these depths, which share a random band, pixel size, seeing and frame."""
        between = partial(log_uniform, rng)
        light = np.tensordot(rng.dirichlet([0.3, 0.6, 0.3]).astype(np.float32), self.cube, 1)
        light *= self.cube[1].sum() / light.sum()
        binning = min(between(*BINNING), between(*BINNING))
        stretch, fwhm_pix = np.exp(rng.normal(0.0, _STRETCH, 2)), between(*FWHM_PIX)
        light = _seen(light, efigi.moffat(fwhm_pix, between(*MOFFAT_BETA)), binning, stretch)
        if rng.random() < 0.2:  # a tight stamp
            cut = max(round(min(light.shape) / 2 - max(rng.uniform(1.1, 2.2) * self.rp_pix / binning, 16)), 1)
            light = light[cut:-cut, cut:-cut]
        unit_sigma = noise_of(light, 1.0, between(0.3, 5.0))
        if rng.random() < 0.06:  # at the edge of a frame
            light[round(len(light) / 2 + rng.uniform(0.15, 1.2) * self.rp_pix / binning) :] = np.nan
        spill = rng.uniform(0.03, 0.2) * (rng.random() < 0.25)  # of a resampled pixel's noise into the next
        guess = exp(rng.normal(0.0, _PSF_GUESS) * (rng.random() < 0.4))
        stated = efigi.moffat(hypot(fwhm_pix, self.seeing_pix / binning) * guess)

        def at_depth(sky_sigma: float) -> BandImage:
            noise = np.float32(sky_sigma) * unit_sigma * rng.standard_normal(light.shape, np.float32)
            for axis in (0, 1):
                noise = correlate1d(noise, [spill, 1 - 2 * spill, spill], axis)
            return BandImage(image=light + noise, psf=stated, pixel_scale_arcsec=efigi.PIXEL_SCALE_ARCSEC)

        return [at_depth(each) for each in sky_sigmas]
