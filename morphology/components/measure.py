"""A galaxy's bulge, disc, bar and nucleus, from prepared bands or from a plain array."""

from numpy.typing import ArrayLike

from morphology.arrays import band_from_arrays, in_callers_unit
from morphology.components.blends import find_blend
from morphology.components.choosing import choose
from morphology.components.describing import describe, not_fitted
from morphology.components.result import Components
from morphology.components.settings import ComponentsSettings
from morphology.components.signs import Signs
from morphology.images import GalaxyImages
from morphology.isophotes.result import Profile
from morphology.measuring import measure_kind
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedGalaxy
from morphology.preparation.settings import PreparationSettings
from morphology.sersic.fit import Groundwork


def fit_components(
    image: ArrayLike,
    psf: ArrayLike,
    *,
    pixel_scale: float,
    sigma: ArrayLike | None = None,
    gain: float | None = None,
    mask: ArrayLike | None = None,
    position: tuple[float, float] | None = None,
    zeropoint: float | None = None,
    raw: bool = False,
    preparation: PreparationSettings | None = None,
    settings: ComponentsSettings | None = None,
) -> Components:
    """Fit a Sersic bulge, an exponential disc, a bar and a nucleus to one image, and keep those that it needs.

    The arguments are those of `measure_morphometry`. The sky and neighbours are found here, and no array is changed.

    Returns
    -------
    Components
        A value that could not be measured, or cannot be trusted, is NaN, and ``ComponentFlag(result.flags)`` says why.

    Raises
    ------
    InvalidInputError
        If an argument has the wrong shape, type or range.
    """
    band = band_from_arrays(
        image, psf, pixel_scale=pixel_scale, sigma=sigma, gain=gain, mask=mask, position=position, zeropoint=zeropoint
    )
    galaxy = prepare_galaxy(GalaxyImages(bands=(band,)), preparation or PreparationSettings())
    return in_callers_unit(measure_kind(galaxy, "components", settings or ComponentsSettings(), raw)[0], band)


def measure_bands(
    galaxy: PreparedGalaxy, settings: ComponentsSettings, groundwork: Groundwork, profiles: tuple[Profile, ...]
) -> tuple[Components, ...]:
    """One result for each band, in order, all with one model and its shapes."""
    blend = find_blend(galaxy.reference) if settings.fit_neighbours else None
    single = (blend and blend.fit(galaxy.bands)) or groundwork.together
    isophotes = profiles[galaxy.bands.index(galaxy.reference)]
    rows = describe(choose(single, Signs.of(galaxy.reference, isophotes), settings)) if single else {}
    return tuple(rows.get(band.source.band) or not_fitted(band) for band in galaxy.bands)
