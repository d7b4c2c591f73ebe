"""Where a simulated galaxy is, and the night on which it is seen. Nothing here knows the galaxy's type."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ingest.simulated.colours import BANDS, R_BAND, WAVELENGTH_NM, nanomaggies
from morphology.cosmology import kpc_per_arcsec
from morphology.images import FWHM_PER_SIGMA

PIXEL_SCALE_ARCSEC = 0.396
REDSHIFTS = (0.02, 0.07)
WIDEST_SEEING_KPC = 2.0

# The SDSS camera and a typical dark night, in ugriz.
GAIN = np.array([1.6, 3.9, 4.7, 4.9, 4.8])
DARK_VARIANCE = np.array([9.0, 2.0, 1.3, 6.3, 1.0])
NANOMAGGIES_PER_COUNT = np.array([0.0095, 0.0036, 0.0048, 0.0065, 0.033])
SKY_MAG_PER_ARCSEC2 = np.array([22.1, 21.85, 20.85, 20.2, 18.9])
EXTINCTION_PER_REDDENING = np.array([4.239, 3.303, 2.285, 1.698, 1.263])

# The PSF is a core, a shoulder and a wing, each a Gaussian.
PSF_SHARES = np.array([0.78, 0.18, 0.04])
PSF_WIDTHS = np.array([1.0, 2.2, 5.0])
_OVERLAP = np.sum(np.outer(PSF_SHARES, PSF_SHARES) / np.add.outer(PSF_WIDTHS**2, PSF_WIDTHS**2))
_CORE_OVER_EFFECTIVE_SIGMA = math.sqrt(2 * _OVERLAP)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Observation:
    """Arrays have a value for each of ugriz."""

    ra_deg: float
    dec_deg: float
    redshift: float
    seeing_arcsec: NDArray[np.float64]  # FWHM of the Gaussian with the PSF's noise-equivalent area, as in SDSS
    psf_stretch: float  # the PSF's width along x over that along y
    sky_nanomaggies: NDArray[np.float64]  # in a pixel
    extinction_mag: NDArray[np.float64]

    def psf_transform(self, kx: NDArray[np.float64], ky: NDArray[np.float64]) -> NDArray[np.float32]:
        """The PSFs' Fourier transforms as ``[band, ky, kx]``, pixel response included; k is in radians a pixel."""
        core = _CORE_OVER_EFFECTIVE_SIGMA * self.seeing_arcsec / (FWHM_PER_SIGMA * PIXEL_SCALE_ARCSEC)
        variance = np.outer(core, PSF_WIDTHS)[..., None] ** 2
        along_x = np.exp(-0.5 * variance * self.psf_stretch * kx**2) * PSF_SHARES[:, None]
        along_y = np.exp(-0.5 * variance / self.psf_stretch * ky**2)
        return (along_y.transpose(0, 2, 1) @ along_x).astype(np.float32)

    @property
    def depth(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The sky's noise in a pixel, and the light that doubles its variance, as ``[band, 1, 1]``."""
        per_light = NANOMAGGIES_PER_COUNT / GAIN
        variance = per_light * self.sky_nanomaggies + DARK_VARIANCE * NANOMAGGIES_PER_COUNT**2
        sky_sigma, doubling_light = np.array([variance**0.5, variance / per_light], np.float32)[..., None, None]
        return sky_sigma, doubling_light


def draw_observation(rng: Generator) -> Observation:
    """Fill the volume evenly, then keep what Kelly & McKay kept: seeing under 2 kpc in every band."""
    near, far = REDSHIFTS
    while True:
        redshift = rng.uniform(near**3, far**3) ** (1 / 3)
        seeing = max(rng.lognormal(math.log(1.3), 0.13), 1.1) * (WAVELENGTH_NM / WAVELENGTH_NM[R_BAND]) ** -0.2
        seeing *= rng.lognormal(0, 0.03, len(BANDS))
        if seeing.max() * kpc_per_arcsec(redshift) < WIDEST_SEEING_KPC:
            break
    sky_mag = SKY_MAG_PER_ARCSEC2 + rng.normal(0, 0.15) + rng.normal(0, 0.08, len(BANDS))
    return Observation(
        ra_deg=rng.uniform(130, 230),
        dec_deg=math.degrees(math.asin(rng.uniform(0, 0.85))),
        redshift=redshift,
        seeing_arcsec=seeing,
        psf_stretch=rng.lognormal(0, 0.04),
        sky_nanomaggies=nanomaggies(sky_mag) * PIXEL_SCALE_ARCSEC**2,
        extinction_mag=rng.lognormal(math.log(0.028), 0.5) * EXTINCTION_PER_REDDENING,
    )
