"""From a galaxy's images to one normalised, oriented row of shapelets for each band."""

from dataclasses import replace
from math import atan2, degrees, isfinite, nan

import numpy as np

from morphology.cosmology import kpc_per_arcsec
from morphology.images import FWHM_PER_SIGMA, BandImage
from morphology.preparation.flags import MorphFlag
from morphology.preparation.result import PreparedBand, PreparedGalaxy
from morphology.shapelets.bands import BandFit, SkyBand
from morphology.shapelets.coefficients import SIGN_ORDER, axis_signs, coefficient_count, flipped, flux
from morphology.shapelets.flags import ShapeletFlag
from morphology.shapelets.matched import fit_matched
from morphology.shapelets.paper import fit_paper
from morphology.shapelets.quality import assess
from morphology.shapelets.result import Shapelets
from morphology.shapelets.settings import ShapeletSettings

_AB_ZERO_JY = 10 ** (23 - 48.6 / 2.5)


def decompose_prepared(galaxy: PreparedGalaxy, settings: ShapeletSettings) -> tuple[Shapelets, ...]:
    """One row for each band, in the order given. What cannot be decomposed has no values, and flags that say why."""
    kpc = nan if galaxy.redshift is None else kpc_per_arcsec(galaxy.redshift)
    fwhm, unit = settings.target
    target_arcsec = fwhm / kpc if unit == "kpc" else fwhm
    bands = [band for band in galaxy.bands if _has_galaxy(band)]
    flags = ShapeletFlag.PSF_TOO_WIDE if any(_psf_fwhm_arcsec(band) > target_arcsec for band in bands) else 0
    obstacles = _obstacles(galaxy, target_arcsec)
    if obstacles:
        return tuple(_empty_row(band, settings, flags | obstacles) for band in galaxy.bands)

    registered = all(band.source.to_sky is not None for band in galaxy.bands)
    placed = [SkyBand.place(band, registered, target_arcsec) for band in bands]
    fits = _fit(placed, bands.index(galaxy.reference), settings, galaxy.redshift if unit == "kpc" else None)
    total = sum(flux(fit.vector) * _calibration(fit.band.prepared.source) for fit in fits)
    rows = {fit.band.prepared: _row(fit, total, kpc, registered, settings, flags) for fit in fits if total > 0}
    return tuple(rows.get(band) or _empty_row(band, settings, flags | ShapeletFlag.NO_LIGHT) for band in galaxy.bands)


def _has_galaxy(band: PreparedBand) -> bool:
    return not band.flags & MorphFlag.NO_SOURCE and isfinite(band.rp_pix) and not band.mask.all()


def _psf_fwhm_arcsec(band: PreparedBand) -> float:
    return band.psf_fwhm_pix * band.source.pixel_scale_arcsec


def _obstacles(galaxy: PreparedGalaxy, target_arcsec: float) -> int:
    """The flags of whatever prevents a decomposition."""
    sources = [band.source for band in galaxy.bands]
    widest_arcsec = min(max(source.image.shape) * source.pixel_scale_arcsec for source in sources)
    found = {
        ShapeletFlag.NO_REDSHIFT: not isfinite(target_arcsec),
        ShapeletFlag.NO_ZEROPOINT: len(sources) > 1 and any(source.zeropoint_mag is None for source in sources),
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


def _row(fit: BandFit, total: float, kpc: float, registered: bool, settings: ShapeletSettings, flags: int) -> Shapelets:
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
        position_angle_deg=degrees(atan2(east, north)) % 180 if registered else nan,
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
