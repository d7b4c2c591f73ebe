"""EFIGI's galaxies (Baillard et al. 2011), with their experts' types, observed again in chosen conditions."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from astropy.io import fits
from astropy.table import Table
from numpy.typing import NDArray

from benchmarks.shared_data import DATA
from morphology import observing
from morphology.images import BandImage, GalaxyImages

PIXEL_SCALE_ARCSEC = 0.396
ZEROPOINT_MAG = 22.5
DWARF_SPHEROIDAL_T = 11  # off the Hubble sequence
_FADE_PIX, _PAD_PIX = 6, 16
SKY_LEVEL = 0.5875  # the brightness at which a source doubles the sky's variance


@dataclass(frozen=True, slots=True, kw_only=True)
class Condition:
    name: str
    binning: int
    sky_sigma: float
    redshift: float


NEAR = Condition(name="near", binning=1, sky_sigma=0.025, redshift=0.03)
FAR = Condition(name="far", binning=2, sky_sigma=0.035, redshift=0.0622)
DEEP = Condition(name="deep", binning=1, sky_sigma=0.008, redshift=0.03)
CONDITIONS = (NEAR, FAR, DEEP)


@cache
def attributes() -> Table:
    """A row for each galaxy on the sequence that has a template: ``PGCname``, ``T`` and EFIGI's attributes.

    An attribute of -1 was not judged.
    """
    table = Table.read(DATA / "tables" / "EFIGI_attributes.txt", format="ascii.basic", guess=False)
    held = np.isin(table["PGCname"], [path.stem for path in (DATA / "efigi").glob("*.fits")])
    return table[held & (table["T"] != DWARF_SPHEROIDAL_T)]


@cache
def template(name: str) -> NDArray[np.float32]:
    """The galaxy's g, r and i images, faded to zero at their edges. The array is shared, and read-only."""
    cube = fits.getdata(DATA / "efigi" / f"{name}.fits", "GRI").astype(np.float32)
    pixels = np.arange(cube.shape[1])
    fade = np.minimum(np.minimum(pixels, pixels[::-1]) / _FADE_PIX, 1.0)
    cube *= np.outer(fade, fade)
    cube.flags.writeable = False
    return cube


def moffat(fwhm_pix: float, beta: float = 3.0) -> NDArray[np.float64]:
    """A Moffat PSF of unit sum, out to about five FWHM."""
    offsets = np.arange(-(reach := max(round(4.6 * fwhm_pix), 6)), reach + 1)
    squared = (offsets[:, None] ** 2 + offsets**2) * 4 * (2 ** (1 / beta) - 1) / fwhm_pix**2
    psf = (1 + squared) ** -beta
    return psf / psf.sum()


def exposed(
    light: NDArray[Any], psf: NDArray[Any], sky_sigma: float, rng: np.random.Generator
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """An image of this light, padded with empty sky, and the noise of each of its pixels."""
    return observing.exposed(observing.convolved(light, psf, _PAD_PIX), sky_sigma, rng, SKY_LEVEL)


def observe(name: str, condition: Condition = NEAR, band: str = "r", seed: int = 0) -> BandImage:
    """One band of the galaxy in 1.3 arcsec seeing. The noise depends on every argument, and on nothing else."""
    light, step = template(name)["gri".index(band)], condition.binning
    light = light.reshape(light.shape[0] // step, step, -1, step).mean(axis=(1, 3))
    psf = moffat(1.3 / PIXEL_SCALE_ARCSEC)
    rng = np.random.default_rng([seed, *f"{name}{condition.name}{band}".encode()])
    image, sigma = exposed(light, psf, condition.sky_sigma, rng)
    return BandImage(
        image=image, psf=psf, sigma=sigma, band=band, pixel_scale_arcsec=PIXEL_SCALE_ARCSEC, zeropoint_mag=ZEROPOINT_MAG
    )


def observe_galaxy(name: str, condition: Condition = NEAR, bands: str = "r", seed: int = 0) -> GalaxyImages:
    """Some of the bands g, r and i, with no redshift: ``condition.redshift`` is the one to give it."""
    return GalaxyImages(bands=tuple(observe(name, condition, band, seed) for band in bands))
