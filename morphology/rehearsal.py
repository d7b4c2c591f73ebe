"""Measuring a made-up galaxy that needs no preparation, so that the later kernels are compiled."""

from collections.abc import Iterable

import numpy as np

from morphology.images import FWHM_PER_SIGMA, BandImage
from morphology.measuring import Measurer
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.profile import radial_profile
from morphology.preparation.result import PreparedBand, PreparedGalaxy
from morphology.recipes import Recipe

_SIDE_PIX, _SCALE_PIX, _FWHM_PIX = 101, 4.0, 3.0


def rehearse(kinds: Iterable[str]) -> None:
    disc = Ellipse(_SIDE_PIX / 2, _SIDE_PIX / 2, 0.7, 1.0)
    noise = np.random.default_rng(0).standard_normal((_SIDE_PIX, _SIDE_PIX), np.float32)
    pixels, mask = 100 * np.exp(-disc.radii(noise.shape) / _SCALE_PIX) + noise, np.zeros(noise.shape, np.bool_)
    psf = np.exp(-0.5 * (Ellipse(10, 10).radii((21, 21)).astype(np.float64) * FWHM_PER_SIGMA / _FWHM_PIX) ** 2)
    profile = radial_profile(pixels, mask, disc, _SIDE_PIX)
    band = PreparedBand(
        source=BandImage(image=pixels, psf=psf, pixel_scale_arcsec=1.0),
        pixels=pixels,
        mask=mask,
        psf=psf / psf.sum(),
        psf_fwhm_pix=_FWHM_PIX,
        sky=0.0,
        sky_sigma=1.0,
        sky_error=0.01,
        x_pix=disc.x_pix,
        y_pix=disc.y_pix,
        q=disc.q,
        angle_rad=disc.angle_rad,
        rp_pix=profile.petrosian_radius(_FWHM_PIX),
        flags=0,
        profile=profile,
    )
    measurer = Measurer(PreparedGalaxy(bands=(band,), reference=band, redshift=None))
    for kind in kinds:
        measurer.results(Recipe.of(kind, {}))
