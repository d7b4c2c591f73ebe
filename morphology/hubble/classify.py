"""The Hubble type of the galaxy in a plain array."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from morphology.arrays import band_from_arrays
from morphology.bands import wavelength_um
from morphology.checks import require_number
from morphology.flags import flag_fields
from morphology.hubble.appearance import band_features
from morphology.hubble.flags import ULTRAVIOLET_UM, HubbleFlag
from morphology.hubble.model import shipped_model
from morphology.hubble.result import FEATURE_COUNT, HubbleType
from morphology.images import GalaxyImages
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedBand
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
    band: str | None = None,
    redshift: float | None = None,
    preparation: PreparationSettings | None = None,
) -> HubbleType:
    """Type the galaxy in one optical or near-infrared image, from its shape alone, with the shipped model.

    The arguments are those of ``measure_morphometry``. ``band`` and ``redshift`` serve only to withhold a type that
    would be read in the rest-frame ultraviolet.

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
    prepared = prepare_galaxy(GalaxyImages(bands=(source,)), preparation or PreparationSettings()).reference
    if redshift is not None:
        require_number("redshift", redshift, -1)
    return type_of_band(prepared, band, redshift)


def type_of_band(prepared: PreparedBand, band: str | None, redshift: float | None) -> HubbleType:
    features, unmeasured = band_features(prepared), np.full(FEATURE_COUNT, np.nan)
    found = shipped_model().predict([unmeasured if features is None else features, unmeasured], [prepared.flags, 0])
    if (rest_um := (wavelength_um(str(band)) or np.inf) / (1 + max(redshift or 0, 0))) >= ULTRAVIOLET_UM:
        return found[0]
    note = f"the rest-frame wavelength is {int(100 * rest_um) / 100:.2f} microns, where a type needs {ULTRAVIOLET_UM:g}"
    flags = found[0].flags | HubbleFlag.TYPE_ULTRAVIOLET.because(f"In band {band} {note}.")
    return replace(found[1], **flag_fields(flags))
