"""EFIGI's galaxies as HST and JWST would see their rest-frame r band, with real PSFs and the noise of real mosaics."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks import efigi
from benchmarks.galaxies import read_pixels
from benchmarks.shared_data import DATA
from morphology.again import observe_again
from morphology.images import BandImage

_TEMPLATE_FWHM_PIX = 1.5
_PSF_REACH_PIX = 30


class Telescope(NamedTuple):
    psf_file: str
    noise_file: str
    pixel_scale_arcsec: float
    zeropoint_mag: float
    redshift: float
    size: float = 1.0  # of a galaxy beside its size today, at the same luminosity


DISTANT = {
    "HST F105W, z = 0.7": Telescope(
        "surveys/hst/f105w_psf.fits.gz", "surveys/hst/abell_2744_dwarf_galaxy_f105w_rms.fits.gz", 0.06, 26.27, 0.7
    ),
    "JWST F200W, z = 2.2, half size": Telescope(
        "jwst_bands/40_F200W_psf.fits.gz", "jwst_bands/40_F200W_sigma.fits.gz", 0.02, 28.967, 2.2, 0.5
    ),
    "JWST F277W, z = 3.5, half size": Telescope(
        "jwst_bands/40_F277W_psf.fits.gz", "jwst_bands/40_F277W_sigma.fits.gz", 0.04, 27.462, 3.5, 0.5
    ),
}


def seen_by(telescope: Telescope, name: str) -> BandImage:
    """The galaxy, which is taken to lie where ``efigi.NEAR`` puts it, at the telescope's redshift."""
    light, (psf, sky_sigma) = efigi.template(name)[1], _psf_and_noise(telescope)
    return observe_again(
        light,
        efigi.moffat(_TEMPLATE_FWHM_PIX),
        sigma=np.zeros(light.shape),  # its own slight noise stays, as in every other condition
        pixel_scale=efigi.PIXEL_SCALE_ARCSEC * telescope.size,
        zeropoint=efigi.ZEROPOINT_MAG,
        redshift=efigi.NEAR.redshift,
        to_redshift=telescope.redshift,
        to_psf=psf,
        to_pixel_scale=telescope.pixel_scale_arcsec,
        to_sky_sigma=sky_sigma,
        to_zeropoint=telescope.zeropoint_mag,
        seed=np.random.default_rng([*f"{name}{telescope.psf_file}".encode()]),
    )


@cache
def _psf_and_noise(telescope: Telescope) -> tuple[NDArray[Any], float]:
    psf = read_pixels(DATA / telescope.psf_file)
    kept = slice(cut := max(len(psf) // 2 - _PSF_REACH_PIX, 0), len(psf) - cut)
    return psf[kept, kept], float(np.nanmedian(read_pixels(DATA / telescope.noise_file)))
