"""The five indices of Ferrari et al. as they would be measured in one set of conditions.

The raw ones move with depth, seeing and sampling by as much as they do between galaxies. A network that was trained on
many copies of each galaxy reads their values in the reference conditions from the band's appearance.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from morphology.hubble.model import too_poor
from morphology.hubble.network import Network
from morphology.hubble.result import Appearance
from morphology.hubble.stored import fitted
from morphology.morphometry.result import StandardIndices
from morphology.preparation.flags import MorphFlag
from morphology.preparation.result import PreparedGalaxy

# Rp over the FWHM of a Moffat PSF of beta 3, that FWHM, and the mean S/N of a pixel inside Rp.
REFERENCE_RESOLUTION, REFERENCE_FWHM_PIX, REFERENCE_SNR = 12.0, 3.3, 20.0
STANDARDISED = ("c1", "a3", "s3", "entropy", "sigma_psi")


def measure_bands(
    galaxy: PreparedGalaxy, settings: object, appearance: tuple[Appearance, ...]
) -> tuple[StandardIndices, ...]:
    return tuple(StandardIndices(band=each.band, flags=each.flags, **standard_indices(each)) for each in appearance)


def standard_indices(seen: Appearance) -> dict[str, float]:
    """Each index under its name and ``_std``. A star, or a galaxy too small or faint to speak for, has none."""
    if seen.features is None or too_poor(seen.features) or seen.flags & MorphFlag.STAR_LIKE.value:
        return {}
    values = standardised(seen.features, _shipped_network())
    return {f"{name}_std": value for name, value in zip(STANDARDISED, values.tolist(), strict=True)}


def standardised(features: NDArray[np.float32], network: Network) -> NDArray[np.float32]:
    """The indices of one galaxy, or of each of many. None of them can be negative."""
    return np.maximum(network(features), 0)


@cache
def _shipped_network() -> Network:
    return Network.among(fitted("standard"))
