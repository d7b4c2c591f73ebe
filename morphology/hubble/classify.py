"""The Hubble type of the galaxy in a plain array."""

import numpy as np
from numpy.typing import ArrayLike

from morphology.arrays import band_from_arrays
from morphology.hubble.appearance import band_features
from morphology.hubble.model import shipped_model
from morphology.hubble.result import FEATURE_COUNT, HubbleType
from morphology.images import GalaxyImages
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings


def hubble_type(
    image: ArrayLike,
    psf: ArrayLike,
    *,
    pixel_scale: float,
    sigma: ArrayLike | None = None,
    gain: float | None = None,
    mask: ArrayLike | None = None,
    position: tuple[float, float] | None = None,
    preparation: PreparationSettings | None = None,
) -> HubbleType:
    """Type the galaxy in one optical or near-infrared image, from its shape alone, with the shipped model.

    The arguments are those of ``measure_morphometry``.

    Returns
    -------
    HubbleType
        For a star, or a galaxy too small, faint or hidden, its numbers are NaN and ``HubbleFlag(flags)`` says why.

    Raises
    ------
    InvalidInputError
        If an argument has the wrong shape, type or range.
    """
    source = band_from_arrays(image, psf, pixel_scale=pixel_scale, sigma=sigma, gain=gain, mask=mask, position=position)
    band = prepare_galaxy(GalaxyImages(bands=(source,)), preparation or PreparationSettings()).reference
    features = band_features(band)
    return shipped_model().predict([np.full(FEATURE_COUNT, np.nan) if features is None else features], [band.flags])[0]
