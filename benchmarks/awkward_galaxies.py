"""Images that are hard to measure quickly: crowded, faint, edge-on, very large or finely sampled."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.signal import fftconvolve

from benchmarks.galaxies import ELECTRONS_PER_UNIT, SimulatedGalaxy, nanomaggies, sersic_galaxy

# The stamp's side, its stars, and what sersic_galaxy is told.
SCENES: dict[str, tuple[int, int, dict[str, float]]] = {
    "crowded, 150 stars in 256 pixels": (256, 150, {"re_arcsec": 6, "mag": 15, "q": 0.7}),
    "faint, r = 19.5": (128, 0, {"re_arcsec": 1.8, "mag": 19.5, "q": 0.7}),
    "edge-on, q = 0.12": (384, 0, {"re_arcsec": 14, "mag": 14.5, "q": 0.12}),
    "PSF 10 pixels wide": (384, 0, {"re_arcsec": 10, "mag": 14, "q": 0.7, "seeing_arcsec": 4}),
    "1,500 pixels, Re = 100": (1500, 300, {"re_arcsec": 40, "mag": 10.5, "q": 0.6}),
    "1,500 pixels, Re = 8": (1500, 1000, {"re_arcsec": 3, "mag": 16.5, "q": 0.6}),
}


def awkward_galaxies(scene: str, seed: int = 0) -> Iterator[SimulatedGalaxy]:
    """A disc and two more concentrated galaxies in that scene."""
    side_pix, stars, given = SCENES[scene]
    rng = np.random.default_rng([seed, side_pix])
    for n in (1.0, 2.5, 4.0):
        galaxy = sersic_galaxy(rng, side_pix, n=n, angle_rad=rng.uniform(0, np.pi), **given)
        yield _among_stars(rng, galaxy, stars)


def _among_stars(rng: np.random.Generator, galaxy: SimulatedGalaxy, count: int) -> SimulatedGalaxy:
    """Stars of r = 17 to 22, anywhere."""
    band, points = galaxy.band, np.zeros(galaxy.noiseless.shape)
    assert band.sigma is not None
    points.flat[rng.integers(points.size, size=count)] = nanomaggies(rng.uniform(17, 22, count))
    light = fftconvolve(points, band.psf, "same").clip(0)
    variance = light / ELECTRONS_PER_UNIT
    image, sigma = band.image + rng.normal(light, np.sqrt(variance)), np.sqrt(band.sigma**2 + variance)
    return replace(galaxy, band=replace(band, image=image.astype(np.float32), sigma=sigma.astype(np.float32)))
