"""From a galaxy's images to one normalised, oriented row of shapelets for each band."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import atan2, degrees, isfinite, nan
from numbers import Real
from typing import Any

import numpy as np

from morphology.arrays import band_from_arrays, in_callers_unit
from morphology.cosmology import kpc_per_arcsec
from morphology.errors import InvalidInputError
from morphology.images import FWHM_PER_SIGMA, BandImage, GalaxyImages
from morphology.preparation.flags import MorphFlag
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.result import PreparedBand, PreparedGalaxy
from morphology.preparation.settings import PreparationSettings
from morphology.shapelets.bands import BandFit, SkyBand
from morphology.shapelets.coefficients import SIGN_ORDER, axis_signs, coefficient_count, flipped, flux
from morphology.shapelets.flags import ShapeletFlag
from morphology.shapelets.matched import fit_matched
from morphology.shapelets.paper import fit_paper
from morphology.shapelets.quality import assess
from morphology.shapelets.result import Shapelets
from morphology.shapelets.settings import ShapeletSettings

_AB_ZERO_JY = 10 ** (23 - 48.6 / 2.5)
_DEFAULTS = ShapeletSettings()


def decompose(
    image: Any,
    psf: Any = None,
    *,
    pixel_scale: Any = None,
    redshift: float | None = None,
    zeropoint: Any = None,
    extinction: Any = None,
    sigma: Any = None,
    mask: Any = None,
    position: Any = None,
    to_sky: Any = None,
    route: str = _DEFAULTS.route,
    n_max: int = _DEFAULTS.n_max,
    resolution: str = _DEFAULTS.resolution,
    preparation: PreparationSettings | None = None,
) -> Any:
    """Decompose one galaxy into shapelets. Its sky and neighbours are found here, and no array is changed.

    Parameters
    ----------
    image
        ``image[y, x]`` in any linear unit, with or without its sky; NaN marks what was not observed. For several
        bands, a dict from band to image: each argument from ``psf`` to ``to_sky``, the redshift aside, is then a dict
        too, or one value for all bands. A ``GalaxyImages`` carries all of those itself.
    psf
        The PSF on the image's pixel grid, pixel response included. It need not be centred or normalised.
    pixel_scale
        Arcseconds per pixel.
    redshift
        Needed for a resolution in kpc.
    zeropoint
        The AB magnitude of one image unit, needed for several bands.
    extinction
        The Galactic extinction in magnitudes.
    sigma
        The noise of each pixel.
    mask
        Non-zero where a pixel must not be used.
    position
        The (x, y) of one point of the galaxy, counted from 0. By default the bands are centred on one another.
    to_sky
        The 2 x 2 matrix from a pixel offset to arcseconds east and north. By default the bands are parallel.
    route
        "matched" or "paper".
    n_max
        The highest order.
    resolution
        The FWHM to bring the PSF to, such as "2kpc" or "1.5arcsec".

    Returns
    -------
    Shapelets, or a dict of them by band unless ``image`` is one array
        Where there are no coefficients, or doubtful ones, ``ShapeletFlag(result.flags)`` says why.

    Raises
    ------
    InvalidInputError
        If an argument has the wrong shape, type or range, or one of several bands has no zero point.
    """
    settings = ShapeletSettings(route=route, n_max=n_max, resolution=resolution)
    per_band = {
        "psf": psf,
        "pixel_scale": pixel_scale,
        "zeropoint": zeropoint,
        "extinction": extinction,
        "sigma": sigma,
        "mask": mask,
        "position": position,
        "to_sky": to_sky,
    }
    galaxy = _galaxy_of(image, redshift, {name: value for name, value in per_band.items() if value is not None})
    if lacking := _uncalibrated(galaxy.bands):
        raise InvalidInputError(
            f"There is no zero point for {', '.join(lacking)}. Bands are normalised by their summed flux, which raw "
            "counts cannot give: pass a zero point for every band, or decompose one band at a time."
        )
    measured = decompose_prepared(prepare_galaxy(galaxy, preparation or PreparationSettings()), settings)
    rows = list(map(in_callers_unit, measured, galaxy.bands))
    return {row.band: row for row in rows} if isinstance(image, Mapping | GalaxyImages) else rows[0]


def decompose_prepared(galaxy: PreparedGalaxy, settings: ShapeletSettings) -> tuple[Shapelets, ...]:
    """One row for each band, in the order given. What cannot be decomposed has no values, and flags that say why."""
    kpc = nan if galaxy.redshift is None else kpc_per_arcsec(galaxy.redshift)
    fwhm, unit = settings.target
    target_arcsec = fwhm / kpc if unit == "kpc" else fwhm
    bands = [band for band in galaxy.bands if _has_galaxy(band)]
    flags = ShapeletFlag.PSF_TOO_WIDE if any(_psf_fwhm_arcsec(band) > target_arcsec for band in bands) else 0
    if galaxy.reference.flags & MorphFlag.STAR_LIKE.value:  # in a faint band, noise alone can give that flag
        flags |= ShapeletFlag.CONFUSED
    obstacles = _obstacles(galaxy, target_arcsec)
    if obstacles:
        return tuple(_empty_row(band, settings, flags | obstacles) for band in galaxy.bands)

    placed = [SkyBand.place(band, galaxy.reference.source, target_arcsec) for band in bands]
    fits = _fit(placed, bands.index(galaxy.reference), settings, galaxy.redshift if unit == "kpc" else None)
    total = sum(flux(fit.vector) * _calibration(fit.band.prepared.source) for fit in fits)
    oriented = galaxy.reference.source.to_sky is not None
    rows = {fit.band.prepared: _row(fit, total, kpc, oriented, settings, flags) for fit in fits if total > 0}
    return tuple(rows.get(band) or _empty_row(band, settings, flags | ShapeletFlag.NO_LIGHT) for band in galaxy.bands)


def _galaxy_of(image: Any, redshift: float | None, per_band: dict[str, Any]) -> GalaxyImages:
    """The galaxy that the arguments of :func:`decompose` describe."""
    if not isinstance(redshift, Real | None):
        raise InvalidInputError(f"redshift is {redshift!r}; give a number.")
    if isinstance(image, GalaxyImages):
        if per_band:
            raise InvalidInputError(f"A GalaxyImages carries its own {', '.join(per_band)}; set them on its bands.")
        return image if redshift is None else replace(image, redshift=redshift)
    images = image if isinstance(image, Mapping) else {"r": image}
    bands = []
    for band, pixels in images.items():
        given = {name: _for_band(value, band) for name, value in per_band.items()}
        if missing := [name for name in ("psf", "pixel_scale") if given.get(name) is None]:
            raise InvalidInputError(f"The {band} image needs its {' and '.join(missing)}.")
        bands.append(band_from_arrays(pixels, band=band, **given))
    for name, value in per_band.items():
        if isinstance(value, Mapping) and (strangers := [str(band) for band in value if band not in images]):
            raise InvalidInputError(f"{name} names {', '.join(strangers)}, but the bands are {list(images)}.")
    return GalaxyImages(bands=tuple(bands), redshift=redshift)


def _for_band(argument: Any, band: str) -> Any:
    return argument.get(band) if isinstance(argument, Mapping) else argument


def _uncalibrated(sources: Sequence[BandImage]) -> list[str]:
    """The bands whose lack of a zero point prevents a common normalisation."""
    return [source.band for source in sources if source.zeropoint_mag is None and len(sources) > 1]


def _has_galaxy(band: PreparedBand) -> bool:
    return not band.flags & MorphFlag.NO_SOURCE.value


def _psf_fwhm_arcsec(band: PreparedBand) -> float:
    return band.psf_fwhm_pix * band.source.pixel_scale_arcsec


def _obstacles(galaxy: PreparedGalaxy, target_arcsec: float) -> int:
    """The flags of whatever prevents a decomposition."""
    sources = [band.source for band in galaxy.bands]
    widest_arcsec = min(max(source.image.shape) * source.pixel_scale_arcsec for source in sources)
    found = {
        ShapeletFlag.NO_REDSHIFT: not isfinite(target_arcsec),
        ShapeletFlag.NO_ZEROPOINT: bool(_uncalibrated(sources)),
        ShapeletFlag.NO_LIGHT: not _has_galaxy(galaxy.reference),
        ShapeletFlag.TARGET_TOO_WIDE: target_arcsec > widest_arcsec,
    }
    return sum(flag for flag, holds in found.items() if holds)


def _fit(bands: list[SkyBand], reference: int, settings: ShapeletSettings, redshift: float | None) -> list[BandFit]:
    """Run the route, then give every band's axes the reference band's signs."""
    order = max(settings.n_max, SIGN_ORDER)
    if settings.route == "paper":
        fits = fit_paper(bands, bands[reference], order, redshift)
    else:
        fits = fit_matched(bands, bands[reference], order)
    signs, count = axis_signs(fits[reference].vector), coefficient_count(settings.n_max)
    return [replace(fit, vector=flipped(fit.vector[:count], signs), frame=fit.frame.times(signs)) for fit in fits]


def _calibration(source: BandImage) -> float:
    """Janskys per unit of the pixels, before Galactic extinction; 1 for a lone band without a zero point."""
    if source.zeropoint_mag is None:
        return 1.0
    return _AB_ZERO_JY * 10 ** (-0.4 * (source.zeropoint_mag - (source.extinction_mag or 0.0)))


def _empty_row(band: PreparedBand, settings: ShapeletSettings, flags: int) -> Shapelets:
    fwhm = _psf_fwhm_arcsec(band)
    return Shapelets(band=band.source.band, flags=int(flags), n_max=settings.n_max, psf_fwhm_arcsec=fwhm)


def _row(fit: BandFit, total: float, kpc: float, oriented: bool, settings: ShapeletSettings, flags: int) -> Shapelets:
    source, quality = fit.band.prepared.source, assess(fit)
    normalisation = float(total / _calibration(source))
    to_jy = nan if source.zeropoint_mag is None else _calibration(source)
    held = float(flux(fit.vector))
    on_cutout = fit.band.plane.locate(fit.frame)
    (x, y), ((x1, x2), (y1, y2)) = on_cutout.centre.tolist(), on_cutout.axes.tolist()
    scale1, scale2 = fit.frame.scales.tolist()
    east, north = fit.frame.axes[:, 0]
    return Shapelets(
        band=source.band,
        flags=int(flags | fit.flags | quality.flags),
        n_max=settings.n_max,
        coefficients=(fit.vector / normalisation).astype(np.float32),
        flux_share=held / normalisation,
        flux_jy=held * to_jy,
        flux_err_jy=quality.flux_error * to_jy,
        normalisation=normalisation,
        x_pix=x,
        y_pix=y,
        angle_deg=degrees(on_cutout.angle_rad) % 180,
        position_angle_deg=degrees(atan2(east, north)) % 180 if oriented else nan,
        scale1_arcsec=scale1,
        scale2_arcsec=scale2,
        scale1_kpc=scale1 * kpc,
        scale2_kpc=scale2 * kpc,
        axis1_x_pix=x1,
        axis1_y_pix=y1,
        axis2_x_pix=x2,
        axis2_y_pix=y2,
        psf_fwhm_arcsec=_psf_fwhm_arcsec(fit.band.prepared),
        resolution_arcsec=fit.band.sigma_arcsec * FWHM_PER_SIGMA,
        snr=quality.snr,
        captured_share=quality.captured_share,
        residual=quality.residual,
    )
