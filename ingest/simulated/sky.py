"""One galaxy of the simulated sky, from its seed and index alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ingest.simulated.colours import nanomaggies, offsets_from_r_mag
from ingest.simulated.observing import Observation, draw_observation
from ingest.simulated.population import Truth, draw_truth
from ingest.simulated.rendering import render
from ingest.simulated.spectra import Spectrum, draw_spectrum
from morphology.cosmology import distance_modulus
from morphology.errors import InvalidInputError
from morphology.images import BandImage, GalaxyImages

OFF_COLOUR_EVERY = 8  # by index, not by chance, so that no sample has under 12.5% of red discs and blue spheroids

G_R_PER_REDSHIFT = 2.0
COLOUR_SCATTER_MAG = np.array([0.09, 0.0, 0.0, 0.015, 0.03])  # about the locus
PHOTOMETRY_ERROR_MAG = np.array([0.05, 0.015, 0.015, 0.015, 0.025])


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class SimulatedGalaxy:
    """Arrays have a value for each of ugriz, and magnitudes have the Galactic extinction in them."""

    name: str
    truth: Truth
    observation: Observation
    spectrum: Spectrum
    true_mag: NDArray[np.float64]
    catalog_mag: NDArray[np.float64]
    bands: tuple[BandImage, ...]

    @property
    def images(self) -> GalaxyImages:
        return GalaxyImages(bands=self.bands, redshift=self.observation.redshift)

    @property
    def u_r(self) -> float:
        """The catalog's colour, corrected for extinction."""
        u, _, r, _, _ = self.catalog_mag - self.observation.extinction_mag
        return float(u - r)


def simulate_galaxy(seed: int, index: int) -> SimulatedGalaxy:
    """The galaxy with this index in the sky of this seed."""
    if seed < 0 or index < 0:
        raise InvalidInputError(f"A simulated galaxy's seed and index must be 0 or more, not {seed} and {index}.")
    nature, night, light, pixels = np.random.default_rng([seed, index]).spawn(4)
    truth = draw_truth(nature, off_colour=index % OFF_COLOUR_EVERY == 0)
    seen = draw_observation(night)

    colours = offsets_from_r_mag(truth.g_r + G_R_PER_REDSHIFT * (seen.redshift - 0.05))
    true_mag = truth.absolute_mag + distance_modulus(seen.redshift) + colours + seen.extinction_mag
    true_mag += light.normal(0, COLOUR_SCATTER_MAG)
    return SimulatedGalaxy(
        name=f"sim-{seed}-{index:05d}",
        truth=truth,
        observation=seen,
        spectrum=draw_spectrum(truth, light),
        true_mag=true_mag,
        catalog_mag=true_mag + light.normal(0, PHOTOMETRY_ERROR_MAG),
        bands=render(truth, seen, nanomaggies(true_mag), pixels),
    )
