"""A galaxy's bulge, disc and nucleus, from prepared bands or from a plain array."""

from dataclasses import replace

from numpy.typing import ArrayLike

from morphology.arrays import band_from_arrays, in_callers_unit
from morphology.components.blends import find_blend
from morphology.components.choosing import Choice, choose
from morphology.components.describing import Description, describe
from morphology.components.flags import ComponentFlag
from morphology.components.result import Components
from morphology.components.settings import ComponentsSettings
from morphology.images import GalaxyImages
from morphology.measuring import measure_kind
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedGalaxy
from morphology.preparation.settings import PreparationSettings
from morphology.sersic.fit import Groundwork, carried, parameters_of
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X, Y
from morphology.sersic.scene import NUCLEUS, Part, Scene

_REGISTRATION_FWHM = 0.1  # how far the centre is expected to move between bands
_TOLERANCE = 0.1  # of chi-squared; only the centre is sought, and the fluxes hardly depend on it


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
    """Fit a Sersic bulge, an exponential disc and a nucleus to the galaxy in one image, and keep those it needs.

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
    galaxy: PreparedGalaxy, settings: ComponentsSettings, groundwork: Groundwork
) -> tuple[Components, ...]:
    """One result for each band, in order, all with the reference band's model and shapes."""
    blend = find_blend(galaxy.reference) if settings.fit_neighbours else None
    together = blend and blend.fit()
    if (single := together or groundwork.leader) is None:
        return tuple(_not_fitted(band.source.band) for band in galaxy.bands)
    choice = choose(single, settings.fit_nucleus)
    reference, rows = describe(choice), []
    for band, scene in zip(galaxy.bands, groundwork.scenes, strict=True):
        if band is galaxy.reference:
            rows.append(reference.row())
        elif scene is None:
            rows.append(_not_fitted(band.source.band))
        else:
            rows.append(_other_band(blend.scene(band) if blend and together else scene, choice, reference))
    return tuple(rows)


def _not_fitted(band: str) -> Components:
    return Components(band=band, flags=ComponentFlag.NOT_FITTED.value)


def _other_band(scene: Scene, choice: Choice, reference: Description) -> Components:
    """Fit each part's flux with its shape held. The centres may move, since bands are never perfectly aligned."""
    slack, parts = _REGISTRATION_FWHM * scene.band.psf_fwhm_pix, []
    profiles = [profile and carried(profile, choice.fit.scene.band, scene.band) for profile in reference.profiles]
    for profile, original in zip(profiles, choice.fit.parts, strict=True):
        if profile is None:
            parts.append(NUCLEUS)
            continue
        start = parameters_of(profile, scene.renderer)
        if original.attached:
            start[LOG_SIZE], start[X:] = start[LOG_SIZE] - parts[0].start[LOG_SIZE], 0.0
            parts.append(Part(start=start, lower=start, upper=start, attached=True))
        else:
            part = scene.free_part(start).holding(LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2)
            parts.append(replace(part, expected={X: (start[X], slack), Y: (start[Y], slack)}))
    fit = scene.fit(parts, tolerance=_TOLERANCE)
    if fit is None or not fit.fluxes[: len(choice.names)].sum() > 0:
        return _not_fitted(scene.band.source.band)
    return reference.in_band(fit, profiles).row()
