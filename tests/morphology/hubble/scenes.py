"""Drawn galaxies for the Hubble model's tests."""

import numpy as np
from scipy import signal

from benchmarks.efigi import moffat
from benchmarks.validation.morphometry_scenes import PSF, blurred, noisy, sersic_light, spiral_light
from morphology.images import BandImage


def spiral(seed=0, flux=600.0, q=0.8):
    return noisy(blurred(flux * spiral_light(np.random.default_rng(seed), 161, 15.0, q)), seed)


def elliptical(seed=0, flux=900.0):
    return noisy(blurred(flux * sersic_light(161, 4.0, 14.0, 0.85, 0.5)), seed)


def band(image, psf=PSF):
    return BandImage(image=image, psf=psf, pixel_scale_arcsec=0.396)


def seen(light, binning, fwhm_pix, sky_sigma, seed=0):
    """Light, in pixels that are ``binning`` times as wide."""
    side = len(light) // binning
    psf, light = moffat(fwhm_pix), light.reshape(side, binning, side, binning).mean(axis=(1, 3))
    noise = np.random.default_rng(seed).normal(0.0, sky_sigma, light.shape)
    return band(signal.fftconvolve(light, psf, mode="same") + noise, psf)
