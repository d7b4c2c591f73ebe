"""GalSim's Sersic galaxies in SDSS's five bands and depths, each smaller and steeper in the red."""

from dataclasses import dataclass
from math import log10

import numpy as np

from benchmarks.bulges_and_discs import UGRIZ, Truth, observed
from morphology.bands import wavelength_um
from morphology.images import GalaxyImages

SIDE_PIX = 97
REDSHIFT = 0.1


@dataclass(frozen=True, slots=True)
class Graded:
    """The size and index are r's, and go as powers of the wavelength."""

    re_arcsec: float
    n: float
    size_power: float
    index_power: float

    def at(self, band_um: float) -> tuple[float, float]:
        """Re and n."""
        redder = band_um / wavelength_um("r")
        return self.re_arcsec * redder**self.size_power, round(self.n * redder**self.index_power, 2)


def sample(count: int, seed: int, mag: float = 16.5) -> list[tuple[Graded, GalaxyImages]]:
    """In r, Re is 1.5 to 4 arcsec and n is 1 to 4."""
    rng, galaxies = np.random.default_rng(seed), []
    for _ in range(count):
        truth = Graded(*rng.uniform((1.5, 1.0, -0.4, 0.0), (4.0, 4.0, 0.0, 0.6)))
        shape, bands = {"bulge_q": rng.uniform(0.3, 1.0), "bulge_angle_rad": rng.uniform(0.0, np.pi)}, []
        for band, (seeing_arcsec, noise, _, flux) in UGRIZ.items():
            re_arcsec, n = truth.at(wavelength_um(band))
            own = Truth(bulge_to_total=1.0, mag=mag - 2.5 * log10(flux), bulge_n=n, bulge_re_arcsec=re_arcsec, **shape)
            bands.append(observed(own.light(SIDE_PIX, seeing_arcsec), rng, band, seeing_arcsec, noise))
        galaxies.append((truth, GalaxyImages(bands=tuple(bands), redshift=REDSHIFT)))
    return galaxies
