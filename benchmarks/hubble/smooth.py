"""What the shipped model says of galaxies with no arms or knots: drawn profiles at many depths, and real dwarfs."""

from itertools import product

import numpy as np
from scipy.signal import fftconvolve

from benchmarks import efigi
from benchmarks.galaxies import read_pixels
from benchmarks.shared_data import DATA
from benchmarks.validation.morphometry_scenes import sersic_light
from morphology.images import BandImage

INDICES = (0.5, 0.8, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0)
SHAPES = tuple(product((5.0, 10.0, 24.0), (0.9, 0.6, 0.35)))  # Re in pixels, and the axis ratio
DEPTHS = (100, 30, 10, 5, 3, 2, 1, 0.5, 0.25)  # the S/N of a pixel at Re


def at_each_depth(n: float, re_pix: float, q: float, seed: int = 0) -> list[BandImage]:
    """A Sersic profile in 1.3 arcsec seeing, with new noise at each of the ``DEPTHS``."""
    side, psf = 2 * round(max(5 * re_pix, 40)) + 1, efigi.moffat(1.3 / efigi.PIXEL_SCALE_ARCSEC)
    light = sersic_light(side, n, re_pix, q, 0.0)
    light = fftconvolve(light / light[side // 2, side // 2 + round(re_pix)], psf, mode="same")
    noises = np.random.default_rng([seed, round(10 * n), side, round(100 * q)]).normal(size=(len(DEPTHS), side, side))
    return [
        BandImage(image=depth * light + noise, psf=psf, pixel_scale_arcsec=efigi.PIXEL_SCALE_ARCSEC)
        for depth, noise in zip(DEPTHS, noises, strict=True)
    ]


def dwarf_spheroidals() -> list[str]:
    """Those of EFIGI, which are left out of training."""
    return sorted({path.stem for path in (DATA / "efigi").glob("*.fits")} - set(efigi.attributes()["PGCname"]))


def diffuse_galaxies() -> list[BandImage]:
    """Every band of the candidate ultra-diffuse galaxies, in their typical seeing."""
    paths = sorted(path for prefix in ("DF", "PU", "UDG") for path in (DATA / "dwarfs").glob(f"{prefix}*.fits"))
    return [BandImage(image=read_pixels(path), psf=efigi.moffat(1.2 / 0.27), pixel_scale_arcsec=0.27) for path in paths]
