"""GalSim galaxies of a bulge, a disc and a nucleus, in the seeing and noise of EFIGI's *near* condition."""

from dataclasses import dataclass, replace
from functools import cache

import galsim
import numpy as np
from scipy.signal import fftconvolve

from benchmarks.galaxies import PIXEL_SCALE_ARCSEC, SEEING_ARCSEC, SKY_SIGMA, ZEROPOINT_MAG, nanomaggies
from morphology.images import BandImage, GalaxyImages

SIDE_PIX = 161
_SKY_LEVEL = 0.5875  # the brightness at which a source doubles the sky's variance

# For each of SDSS's bands: the seeing, the sky's noise over r's, and a red bulge's and a blue disc's flux over r's.
UGRIZ = {
    "u": (1.5, 1.6, 0.09, 0.2),
    "g": (1.4, 0.62, 0.46, 0.62),
    "r": (1.3, 1.0, 1.0, 1.0),
    "i": (1.25, 1.65, 1.47, 1.3),
    "z": (1.25, 6.5, 1.95, 1.5),
}


def _seeing(fwhm_arcsec: float) -> galsim.GSObject:
    return galsim.Moffat(beta=3.0, fwhm=fwhm_arcsec, trunc=4.5 * fwhm_arcsec)


@dataclass(frozen=True, slots=True, kw_only=True)
class Truth:
    """Radii are semi-major axes, angles run from +x towards +y, and the centre is counted from the stamp's middle."""

    bulge_to_total: float = 0.3
    nucleus_share: float = 0.0
    mag: float = 15.5
    bulge_n: float = 2.0
    bulge_re_arcsec: float = 1.5
    bulge_q: float = 0.8
    bulge_angle_rad: float = 0.7
    disc_re_arcsec: float = 5.5
    disc_q: float = 0.6
    disc_angle_rad: float = 0.5
    x_pix: float = 0.2
    y_pix: float = -0.3

    def light(self, side_pix: int = SIDE_PIX, seeing_arcsec: float = SEEING_ARCSEC) -> np.ndarray:
        """The noiseless image, through the seeing."""
        bulge = galsim.Sersic(self.bulge_n, half_light_radius=self.bulge_re_arcsec * self.bulge_q**0.5)
        disc = galsim.Exponential(half_light_radius=self.disc_re_arcsec * self.disc_q**0.5)
        parts = [
            (self.bulge_to_total, bulge.shear(q=self.bulge_q, beta=self.bulge_angle_rad * galsim.radians)),
            (
                1 - self.bulge_to_total - self.nucleus_share,
                disc.shear(q=self.disc_q, beta=self.disc_angle_rad * galsim.radians),
            ),
            (self.nucleus_share, galsim.DeltaFunction()),
        ]
        galaxy = galsim.Add([share * nanomaggies(self.mag) * part for share, part in parts if share > 1e-9])
        blurred = galsim.Convolve(galaxy, _seeing(seeing_arcsec), gsparams=galsim.GSParams(maximum_fft_size=16384))
        offset = self.x_pix, self.y_pix
        return blurred.drawImage(nx=side_pix, ny=side_pix, scale=PIXEL_SCALE_ARCSEC, offset=offset, dtype=float).array


@dataclass(frozen=True, slots=True, kw_only=True)
class Bar:
    """As it lies on the sky."""

    share: float
    length_pix: float  # about twice its Re
    q: float
    angle_rad: float


@cache
def psf_image(seeing_arcsec: float = SEEING_ARCSEC) -> np.ndarray:
    psf = _seeing(seeing_arcsec).drawImage(nx=31, ny=31, scale=PIXEL_SCALE_ARCSEC, dtype=float).array
    return psf / psf.sum()


def with_ring(truth: Truth, share: float, radius_re: float, width: float = 0.15) -> np.ndarray:
    """The galaxy's light, with this share moved to a ring in the disc's plane. The width is a sigma over its radius."""
    y, x = np.indices((SIDE_PIX, SIDE_PIX)) - SIDE_PIX // 2
    place = (x - truth.x_pix + 1j * (y - truth.y_pix)) * np.exp(-1j * truth.disc_angle_rad)
    radii = np.hypot(place.real, place.imag / truth.disc_q) * PIXEL_SCALE_ARCSEC / (radius_re * truth.disc_re_arcsec)
    ring = fftconvolve(np.exp(-0.5 * ((radii - 1) / width) ** 2), psf_image(), "same")
    return (1 - share) * truth.light() + share * nanomaggies(truth.mag) * ring / ring.sum()


def observed(
    light: np.ndarray,
    rng: np.random.Generator,
    band: str = "r",
    seeing_arcsec: float = SEEING_ARCSEC,
    noise: float = 1.0,
) -> BandImage:
    """This light with noise, on a sky that is not told."""
    sigma = noise * SKY_SIGMA * np.sqrt(1 + light.clip(0) / _SKY_LEVEL)
    image = light + rng.uniform(-2.0, 2.0) * SKY_SIGMA + sigma * rng.standard_normal(light.shape)
    return BandImage(
        image=image.astype(np.float32),
        psf=psf_image(seeing_arcsec),
        sigma=sigma.astype(np.float32),
        band=band,
        pixel_scale_arcsec=PIXEL_SCALE_ARCSEC,
        zeropoint_mag=ZEROPOINT_MAG,
    )


def in_five_bands(truth: Truth, rng: np.random.Generator, *, coloured: bool, as_deep: bool) -> GalaxyImages:
    """The truth is r's. Unless ``coloured`` both parts have the disc's colours; ``as_deep`` gives each band r's S/N."""
    bands = []
    for band, (seeing_arcsec, noise, red, blue) in UGRIZ.items():
        bulge, disc = truth.bulge_to_total * (red if coloured else blue), (1 - truth.bulge_to_total) * blue
        own = replace(truth, mag=truth.mag - 2.5 * np.log10(bulge + disc), bulge_to_total=bulge / (bulge + disc))
        light = own.light(seeing_arcsec=seeing_arcsec)
        bands.append(observed(light, rng, band, seeing_arcsec, bulge + disc if as_deep else noise))
    return GalaxyImages(bands=tuple(bands))


def sample(count: int, seed: int, size_ratio: float | None = None, **fixed: float) -> list[tuple[Truth, BandImage]]:
    """Galaxies with B/T of 0.1 to 0.7, a bulge's n of 1 to 4, and a disc's Re of 4 to 7 arcsec.

    The bulge's Re is 0.2 to 0.35 of the disc's unless ``size_ratio`` says. ``fixed`` sets any field of `Truth`.
    """
    rng, galaxies = np.random.default_rng(seed), []
    for _ in range(count):
        disc_re_arcsec, angle_rad, ratio = rng.uniform(4.0, 7.0), rng.uniform(0.0, np.pi), rng.uniform(0.2, 0.35)
        drawn = {
            "bulge_to_total": rng.uniform(0.1, 0.7),
            "bulge_n": round(rng.uniform(1.0, 4.0), 1),  # GalSim builds a slow table for each distinct index
            "bulge_re_arcsec": (size_ratio or ratio) * disc_re_arcsec,
            "bulge_q": rng.uniform(0.6, 1.0),
            "bulge_angle_rad": angle_rad + rng.normal(0.0, 0.3),
            "disc_re_arcsec": disc_re_arcsec,
            "disc_q": rng.uniform(0.3, 1.0),
            "disc_angle_rad": angle_rad,
            "x_pix": rng.uniform(-0.5, 0.5),
            "y_pix": rng.uniform(-0.5, 0.5),
        }
        truth = Truth(**drawn | fixed)
        galaxies.append((truth, observed(truth.light(), rng)))
    return galaxies
