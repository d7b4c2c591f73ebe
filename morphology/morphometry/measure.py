"""All the morphometry of a galaxy, from prepared bands or from a plain array."""

from dataclasses import replace

from numpy.typing import ArrayLike

from morphology.arrays import band_from_arrays, in_callers_unit
from morphology.images import GalaxyImages
from morphology.measuring import Measurer, measure_kind
from morphology.morphometry.result import Morphometry
from morphology.morphometry.settings import MorphometrySettings
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedGalaxy
from morphology.preparation.settings import PreparationSettings
from morphology.recipes import Recipe
from morphology.sersic.settings import SersicSettings


def measure_morphometry(
    image: ArrayLike,
    psf: ArrayLike,
    *,
    pixel_scale: float,
    sigma: ArrayLike | None = None,
    gain: float | None = None,
    mask: ArrayLike | None = None,
    position: tuple[float, float] | None = None,
    zeropoint: float | None = None,
    maps: bool = False,
    raw: bool = False,
    preparation: PreparationSettings | None = None,
    settings: MorphometrySettings | None = None,
    sersic: SersicSettings | None = None,
) -> Morphometry:
    """Measure the galaxy in one image. Its sky and neighbours are found here, and no array is changed.

    Parameters
    ----------
    image
        ``image[y, x]`` in any linear unit, with or without its sky. NaN marks what was not observed.
    psf
        The PSF on the same pixel grid, pixel response included. It need not be centred or normalised.
    pixel_scale
        Arcseconds per pixel.
    sigma
        The noise of each pixel, as an image or one number. By default it is measured on the image.
    gain
        Electrons per image unit, for the galaxy's own noise where ``sigma`` lacks it. By default that is measured too.
    mask
        Non-zero where a pixel must not be used.
    position
        The galaxy's (x, y), counted from 0. By default it is the source at the middle.
    zeropoint
        AB magnitude of one image unit, without which magnitudes are NaN.
    maps
        Whether to fill in the result's ``maps``.
    raw
        Whether to keep the values that the flags void, as ``current_morphometry`` does.
    sersic
        ``SersicSettings(n=1)`` fixes the 2D fit's index, and ``SersicSettings(n=(0.5, 2))`` bounds it.

    Returns
    -------
    Morphometry
        A value that could not be measured, or cannot be trusted, is NaN, and ``MorphFlag(result.flags)`` says why.

    Raises
    ------
    InvalidInputError
        If an argument has the wrong shape, type or range.
    """
    band = band_from_arrays(
        image, psf, pixel_scale=pixel_scale, sigma=sigma, gain=gain, mask=mask, position=position, zeropoint=zeropoint
    )
    galaxy = prepare_galaxy(GalaxyImages(bands=(band,)), preparation or PreparationSettings())
    rows = measure_kind(galaxy, "morphometry", settings or MorphometrySettings(), raw, {"sersic": sersic}, maps=maps)
    return in_callers_unit(rows[0], band)


def measure_maps(galaxy: PreparedGalaxy, recipe: Recipe) -> tuple[Morphometry, ...]:
    """Each band's raw values and maps by a run's recipe, without the slow errors that come from resampling."""
    return Measurer(galaxy).results(replace(recipe, own=replace(recipe.own, resamples=0)), maps=True)


def measure_prepared(
    galaxy: PreparedGalaxy, settings: MorphometrySettings, *, maps: bool = False, raw: bool = False
) -> tuple[Morphometry, ...]:
    """One result for each band, in order, all within the reference band's region."""
    return measure_kind(galaxy, "morphometry", settings, raw, maps=maps)
