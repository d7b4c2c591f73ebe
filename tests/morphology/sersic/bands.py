"""Prepared bands made from the truth, so that these tests judge the fit and not the preparation."""

from dataclasses import replace

import galsim
import numpy as np

from morphology.images import BandImage
from morphology.preparation.result import PreparedBand

FWHM_PIX = 3.3
FLUX = 250.0
NOISE = 0.025
SEEING = galsim.Moffat(beta=3.0, fwhm=FWHM_PIX, trunc=15.0)
_PRECISE = galsim.GSParams(maxk_threshold=1e-4, folding_threshold=2e-3, maximum_fft_size=16384)


def band_of(pixels, psf, *, x_pix, y_pix, rp_pix, q=1.0, angle_rad=0.0, fwhm_pix=FWHM_PIX, sky_error=0.0):
    return PreparedBand(
        source=BandImage(image=pixels, psf=psf, pixel_scale_arcsec=0.4),
        pixels=pixels.astype(np.float32),
        mask=np.zeros(pixels.shape, bool),
        psf=psf / psf.sum(),
        psf_fwhm_pix=fwhm_pix,
        sky=0.0,
        sky_sigma=NOISE,
        sky_error=sky_error,
        x_pix=x_pix,
        y_pix=y_pix,
        q=q,
        angle_rad=angle_rad,
        rp_pix=rp_pix,
        flags=0,
    )


def galsim_band(n=2.0, re_pix=8.0, q=0.6, angle_rad=0.5, *, seeing=SEEING, fwhm_pix=FWHM_PIX, x_pix=50.3, y_pix=46.8):
    """A noiseless galaxy on 96 rows of 104 pixels. Its stated centre and angle are a little off, like real ones."""
    galaxy = galsim.Sersic(n, half_light_radius=re_pix * q**0.5, flux=FLUX, gsparams=_PRECISE)
    seen = galsim.Convolve(galaxy.shear(q=q, beta=angle_rad * galsim.radians), seeing)
    pixels = seen.drawImage(nx=104, ny=96, scale=1, offset=(x_pix - 51.5, y_pix - 47.5), dtype=float).array
    major, minor = np.hypot(re_pix, fwhm_pix / 2), np.hypot(re_pix * q, fwhm_pix / 2)
    return band_of(
        pixels,
        seeing.drawImage(nx=41, ny=41, scale=1, dtype=float).array,
        x_pix=x_pix + 0.15,
        y_pix=y_pix - 0.1,
        rp_pix=2.1 * major,
        q=minor / major,
        angle_rad=angle_rad + 0.03,
        fwhm_pix=fwhm_pix,
    )


def with_noise(band, seed, scale=1.0):
    """The band's galaxy scaled in brightness, plus sky noise."""
    noise = NOISE * np.random.default_rng(seed).standard_normal(band.pixels.shape)
    return replace(band, pixels=(scale * band.pixels + noise).astype(np.float32))


def with_sigma(band, sigma):
    return replace(band, source=replace(band.source, sigma=sigma))
