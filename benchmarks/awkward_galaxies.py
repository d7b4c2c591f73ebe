"""Images that are hard to measure quickly: crowded, faint, edge-on, very large or finely sampled."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.galaxies import SimulatedGalaxy, nanomaggies, sersic_galaxy
from morphology.injecting import Sky
from morphology.observing import convolved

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
    points.flat[rng.integers(points.size, size=count)] = nanomaggies(rng.uniform(17, 22, count))
    return replace(galaxy, band=Sky.real(band).with_light(convolved(points, band.psf), rng))
