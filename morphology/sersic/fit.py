"""The 2D Sersic fit: weighted, through the band's PSF, with the sky's level refined alongside."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from math import hypot, isfinite, log, nan, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.ellipse import Ellipse, ellipse_of
from morphology.preparation.flags import MorphFlag
from morphology.preparation.registration import PixelMap
from morphology.preparation.result import PreparedBand, PreparedGalaxy
from morphology.sersic.algebra import Vector
from morphology.sersic.nucleus import is_nucleated
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X, Y, pack
from morphology.sersic.parts import MIN_SIZE_PIX, Part
from morphology.sersic.rendering import Renderer
from morphology.sersic.result import FitStatus, SersicFit
from morphology.sersic.scene import Scene
from morphology.sersic.settings import Indices, SersicSettings, index_range
from morphology.sersic.stage import Stage
from morphology.sersic.stage_fit import StageFit
from morphology.topics import Topic

SPOILING = MorphFlag.voiding(Topic.SERSIC_FIT | Topic.COMPONENTS)
"""The flags of a band that is not fit to be joined with sound ones."""

_FAINT_SNR = 100.0  # within Rp; a band below this keeps the reference band's centre and ellipse
_CORE_FWHM, _N_PER_MISS, _RE_PER_MISS = 2.0, 0.8, 0.3  # the last two are of logarithms, as real galaxies give them
_PIXELS_PER_STRIP = 1 << 18
_JOINT_TOLERANCE = 0.05  # of chi-squared
_FAILED = SersicFit(status=FitStatus.FAILED)


class Groundwork:
    """The single-profile fits that several kinds start from. Each is made when it is first read."""

    def __init__(self, galaxy: PreparedGalaxy, settings: object = None, indices: Indices = None) -> None:
        self.galaxy, self.indices = galaxy, indices

    @cached_property
    def scenes(self) -> tuple[Scene | None, ...]:
        """One for each band, or None where it does not show the galaxy."""
        return tuple(_scene_of(band) for band in self.galaxy.bands)

    @cached_property
    def leader(self) -> StageFit | None:
        """The fit to the reference band."""
        return _fit_afresh(self.scenes[self.galaxy.bands.index(self.galaxy.reference)], self.indices)

    @cached_property
    def together(self) -> StageFit | None:
        """The fit to all the bands at once."""
        return self.leader and joined(self.leader, self.scenes)


def with_users_index(galaxy: PreparedGalaxy, settings: SersicSettings, groundwork: Groundwork) -> Groundwork:
    if (indices := index_range(settings.n)) is None:
        return groundwork
    bounded = Groundwork(galaxy, indices=indices)
    bounded.scenes = groundwork.scenes
    return bounded


def joined(first: StageFit, scenes: Iterable[Scene | None]) -> StageFit | None:
    """A fit to one band, carried on with the others too. The first part's size and index may change with wavelength.

    A band with a fault that the first lacks is left out, since it would spoil them all.
    """
    faults = SPOILING & ~first.scene.band.flags
    others = [scene for scene in scenes if scene and scene.band.source.band != first.scene.band.source.band]
    sound = [scene for scene in others if not scene.band.flags & faults and scene.cells.inverse_error.any()]
    if not sound:
        return first
    parts = replace(first.parts[0], varies=True), *first.parts[1:]
    return Stage(first.scene, *sound).fit(parts, first, tolerance=_JOINT_TOLERANCE)


def fit_sersic(band: PreparedBand) -> SersicFit:
    """Fit one band with every parameter free. A galaxy that cannot be fitted gives FAILED, and never raises."""
    return _described(_fit_afresh(_scene_of(band), None))


def fit_sersic_bands(groundwork: Groundwork) -> tuple[SersicFit, ...]:
    """Fit every band. One too faint to fix its own centre, q and angle takes them from the reference band's fit."""
    galaxy, leader = groundwork.galaxy, groundwork.leader
    reference, fits = _described(leader), []
    for band, scene in zip(galaxy.bands, groundwork.scenes, strict=True):
        if band is galaxy.reference:
            fits.append(reference)
        elif scene is None or leader is None:
            fits.append(_described(_fit_afresh(scene, groundwork.indices)))
        else:
            fits.append(_fit_beside(scene, carried(reference, galaxy.reference, band), groundwork.indices))
    return tuple(fits)


def sersic_image(fit: SersicFit, band: PreparedBand) -> NDArray[np.float32]:
    """The fitted galaxy through the band's PSF, on its pixels and without ``sky_offset``; NaN if the fit failed."""
    image = np.full(band.pixels.shape, nan, np.float32)
    if fit.status is FitStatus.FAILED:
        return image
    renderer = Renderer(band.psf, band.psf_fwhm_pix, band.x_pix, band.y_pix)
    parameters = parameters_of(fit, renderer)
    for start in range(0, image.size, _PIXELS_PER_STRIP):
        rows, columns = np.divmod(np.arange(start, min(start + _PIXELS_PER_STRIP, image.size)), band.pixels.shape[1])
        image.reshape(-1)[start : start + rows.size] = fit.flux * renderer.pixels(parameters, columns, rows)
    return image


def parameters_of(fit: SersicFit, renderer: Renderer) -> Vector:
    return pack(fit.n, fit.re_pix, fit.q, fit.angle_rad, fit.x_pix - renderer.origin_x, fit.y_pix - renderer.origin_y)


def first_guess(scene: Scene, ellipse: Ellipse, seen_pix: float) -> Vector:
    """The parameters of a source with this ellipse and half-light radius, less the PSF's width in quadrature."""
    blur = scene.band.psf_fwhm_pix / 2
    major, minor = (sqrt(max(axis**2 - blur**2, 0.25 * axis**2)) for axis in (seen_pix, seen_pix * max(ellipse.q, 0.1)))
    x, y = ellipse.x_pix - scene.renderer.origin_x, ellipse.y_pix - scene.renderer.origin_y
    return pack(1.8, major, minor / major, ellipse.angle_rad, x, y)


def galaxy_part(scene: Scene) -> Part:
    """The galaxy as preparation saw it. Rp is about 2.1 Rn for most n, and concentration gives n to about 30%."""
    band = scene.band
    start = first_guess(scene, ellipse_of(band), band.rp_pix / 2.1)
    if band.profile is not None and 0 < (inner := band.profile.light(band.rp_pix / 4)) < (
        outer := band.profile.light(band.rp_pix)
    ):
        seeing = min(band.psf_fwhm_pix / (band.rp_pix * sqrt(band.q)), 0.4)
        start[LOG_N] = min(max(3.2 + 2.3 * log(inner / outer) + 1.6 * seeing, log(0.6)), log(6.0))
    return scene.free_part(start)


def carried(fit: SersicFit, source: PreparedBand, target: PreparedBand) -> SersicFit:
    """The fit's centre and ellipse on another band's pixel grid."""
    to_target = PixelMap.between(source.source, target.source)
    ellipse, growth = to_target.ellipse(Ellipse(fit.x_pix, fit.y_pix, fit.q, fit.angle_rad))
    return replace(
        fit,
        x_pix=ellipse.x_pix,
        y_pix=ellipse.y_pix,
        q=ellipse.q,
        angle_rad=ellipse.angle_rad,
        re_pix=growth * fit.re_pix,
        re_err_pix=growth * fit.re_err_pix,
    )


def _scene_of(band: PreparedBand) -> Scene | None:
    found = isfinite(band.rp_pix + band.x_pix + band.y_pix + band.q + band.angle_rad)
    return Scene(band) if found else None


def _fit_afresh(scene: Scene | None, indices: Indices) -> StageFit | None:
    return None if scene is None else _search(scene, galaxy_part(scene), indices)


def _fit_beside(scene: Scene, reference: SersicFit, indices: Indices) -> SersicFit:
    """Fit another band, starting from the reference band's fit on its grid."""
    start = parameters_of(reference, scene.renderer)
    if not _is_faint(scene):
        is_sound = reference.status is FitStatus.OK
        fit = _search(scene, replace(galaxy_part(scene), start=start), indices) if is_sound else None
        return _described(fit or _fit_afresh(scene, indices))
    fit = _search(scene, scene.free_part(start).holding(SHEAR_1, SHEAR_2, X, Y), indices)
    errors = {name: getattr(reference, name) for name in ("q_err", "angle_err_rad", "x_err_pix", "y_err_pix")}
    return _FAILED if fit is None else replace(_described(fit), shape_held=True, **errors)


def _search(scene: Scene, part: Part, indices: Indices) -> StageFit | None:
    """A star draws the search into a false minimum, the steepest profile of least size, so a flat one is tried too."""
    fit = (stage := Stage(scene)).fit([part.with_index(indices)])
    if fit is None or fit.parameters[0, LOG_SIZE] > log(1.01 * MIN_SIZE_PIX):
        return fit
    start = fit.parameters[0].copy()
    start[LOG_N] = log(0.5)
    flat = stage.fit([replace(part, start=start).with_index(indices)])
    return flat if flat is not None and flat.chi2 < fit.chi2 else fit


def _described(fit: StageFit | None) -> SersicFit:
    if fit is None:
        return _FAILED
    return replace(
        _with_core_doubt(fit),
        chi2_reduced=fit.chi2_per_pixel(),
        growth_gap=fit.growth_gap(),
        nucleus_share=float(fit.nucleus.fluxes[0] / fit.fluxes[0, 0]) if is_nucleated(fit) else 0.0,
    )


def _with_core_doubt(fit: StageFit) -> SersicFit:
    """A fit that passes under or over a lost core would have had another index, had it seen the core."""
    found, band = fit.describe(0), fit.scene.band
    if not band.flags & MorphFlag.CORE_FILLED.value:
        return found
    core = Ellipse(band.x_pix, band.y_pix).radii(band.mask.shape) < _CORE_FWHM * band.psf_fwhm_pix
    rows, columns = (core & band.mask).nonzero()
    drawn = found.flux * float(fit.scene.renderer.pixels(fit.parameters[0], columns, rows).sum())
    filled = float(band.pixels[rows, columns].sum())
    miss = log(drawn / filled) if min(drawn, filled) > 0 else 0.0
    return replace(
        found,
        n_err=hypot(found.n_err, _N_PER_MISS * miss * found.n),
        re_err_pix=hypot(found.re_err_pix, _RE_PER_MISS * miss * found.re_pix),
    )


def _is_faint(scene: Scene) -> bool:
    band, ellipse = scene.band, ellipse_of(scene.band)
    top, bottom, left, right = ellipse.box(band.rp_pix, band.pixels.shape)
    usable = ~band.mask[top:bottom, left:right]
    usable &= ellipse.moved_to(band.x_pix - left, band.y_pix - top).radii(usable.shape) < band.rp_pix
    light = float(band.pixels[top:bottom, left:right][usable].sum())
    return light < _FAINT_SNR * scene.noise * sqrt(np.count_nonzero(usable))
