"""The 2D Sersic fit: weighted, through the band's PSF, with the sky's level refined alongside."""

from dataclasses import replace
from math import cos, exp, isfinite, log, nan, pi, sin, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.ellipse import Ellipse
from morphology.preparation.prepare import ellipse_of
from morphology.preparation.registration import PixelMap
from morphology.preparation.result import PreparedBand, PreparedGalaxy
from morphology.sersic.cells import bin_band
from morphology.sersic.law import MAX_INDEX, MIN_INDEX, log_flux_factor, log_flux_factor_slope
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X, Y, galaxy_of, pack, unpack_ellipse
from morphology.sersic.rendering import Renderer
from morphology.sersic.result import FitStatus, SersicFit
from morphology.sersic.search import AMPLITUDE, Bounds, Problem, Vector
from morphology.sersic.solver import Solution, solve

MIN_Q = 0.05
MIN_SIZE_PIX = 0.1  # of Rn sqrt(q)
MAX_SIZE_RP = 10.0

_REACH_RP = 6.0
_MIN_REACH_CORES = 4.0  # in half-sides of the renderer's core
_PATCH_SIDES_RP = (2 / 3, 2.0)  # the scales on which the sky's patchiness is measured
_CLEAR_RP = 3.0  # and how far from the centre
_FAINT_SNR = 100.0  # within Rp; a band below this keeps the reference band's centre and ellipse
_PIXELS_PER_STRIP = 1 << 18
_FAILED = SersicFit(status=FitStatus.FAILED)


def fit_sersic(band: PreparedBand) -> SersicFit:
    """Fit one band with every parameter free. A galaxy that cannot be fitted gives FAILED, and never raises."""
    return _fit(band, None)


def fit_sersic_bands(galaxy: PreparedGalaxy) -> tuple[SersicFit, ...]:
    """Fit every band. One too faint to fix its own centre, q and angle takes them from the reference band's fit."""
    reference = fit_sersic(galaxy.reference)
    fits = []
    for band in galaxy.bands:
        if band is galaxy.reference:
            fits.append(reference)
        elif reference.status is not FitStatus.FAILED and _is_faint(band):
            fits.append(_fit(band, _carry_shape(reference, galaxy.reference, band)))
        else:
            fits.append(fit_sersic(band))
    return tuple(fits)


def sersic_image(fit: SersicFit, band: PreparedBand) -> NDArray[np.float32]:
    """The fitted galaxy through the band's PSF, on its pixels and without ``sky_offset``; NaN if the fit failed."""
    image = np.full(band.pixels.shape, nan, np.float32)
    if fit.status is FitStatus.FAILED:
        return image
    renderer = Renderer(band.psf, band.psf_fwhm_pix, band.x_pix, band.y_pix)
    galaxy, _ = galaxy_of(_parameters_of(fit, renderer))
    for start in range(0, image.size, _PIXELS_PER_STRIP):
        rows, columns = np.divmod(np.arange(start, min(start + _PIXELS_PER_STRIP, image.size)), band.pixels.shape[1])
        image.reshape(-1)[start : start + rows.size] = fit.flux * renderer.pixels(galaxy, columns, rows)
    return image


def _fit(band: PreparedBand, held: SersicFit | None) -> SersicFit:
    if not isfinite(band.rp_pix + band.x_pix + band.y_pix + band.q + band.angle_rad):
        return _FAILED
    noise = _noise(band)
    renderer = Renderer(band.psf, band.psf_fwhm_pix, band.x_pix, band.y_pix)
    cells = bin_band(band, renderer, max(_REACH_RP * band.rp_pix, _MIN_REACH_CORES * renderer.core_half_pix), noise)
    start = _start(band, renderer) if held is None else _parameters_of(held, renderer)
    free = start.size if held is None else SHEAR_1
    kept_rows = [*range(free), -1]

    def model(parameters: Vector) -> Vector:
        galaxy, chain = galaxy_of(np.concatenate([parameters, start[free:]]))
        return chain[kept_rows] @ renderer.rows(galaxy, cells.x, cells.y, cells.starts, cells.blurs)

    problem = Problem(
        model=model,
        values=cells.mean,
        inverse_error=cells.inverse_error,
        bounds=_bounds(band, start, free),
        sky_error=band.sky_error,
        refine_sky=True,
        patchings=tuple(cells.patching(side * band.rp_pix, _CLEAR_RP * band.rp_pix) for side in _PATCH_SIDES_RP),
    )
    solution = _search(problem, start[:free])
    if solution is None:
        return _FAILED
    fit = _describe(solution, np.concatenate([solution.parameters, start[free:]]), renderer)
    if held is not None:
        errors = {name: getattr(held, name) for name in ("q_err", "angle_err_rad", "x_err_pix", "y_err_pix")}
        fit = replace(fit, shape_held=True, **errors)
    return replace(fit, chi2_reduced=_chi2_per_pixel(fit, band, renderer, noise))


def _search(problem: Problem, start: Vector) -> Solution | None:
    """A star draws the search into a false minimum, the steepest profile of least size, so a flat one is tried too."""
    solution = solve(problem, start)
    if solution is None or solution.parameters[LOG_SIZE] > log(1.01 * MIN_SIZE_PIX):
        return solution
    flat = solve(problem, np.concatenate([[log(0.5)], solution.parameters[LOG_SIZE:]]))
    return flat if flat is not None and flat.chi2 < solution.chi2 else solution


def _noise(band: PreparedBand) -> float:
    """The sky's sigma, or for a noiseless image a level that the model's own precision can meet."""
    return band.sky_sigma if band.sky_sigma > 0 else 1e-4 * float(np.abs(band.pixels).max()) or 1.0


def _start(band: PreparedBand, renderer: Renderer) -> Vector:
    """Rp is about 2.1 Rn for most n; the PSF's width is taken off each axis in quadrature."""
    seen, blur = band.rp_pix / 2.1, band.psf_fwhm_pix / 2
    major, minor = (sqrt(max(axis**2 - blur**2, 0.25 * axis**2)) for axis in (seen, seen * max(band.q, 0.1)))
    return pack(
        1.8, major, minor / major, band.angle_rad, band.x_pix - renderer.origin_x, band.y_pix - renderer.origin_y
    )


def _parameters_of(fit: SersicFit, renderer: Renderer) -> Vector:
    return pack(fit.n, fit.re_pix, fit.q, fit.angle_rad, fit.x_pix - renderer.origin_x, fit.y_pix - renderer.origin_y)


def _bounds(band: PreparedBand, start: Vector, free: int) -> Bounds:
    max_shear, wander = -log(MIN_Q) / 2, max(band.rp_pix / 2, band.psf_fwhm_pix)
    lower = [log(MIN_INDEX), log(MIN_SIZE_PIX), -2 * max_shear, -2 * max_shear, start[X] - wander, start[Y] - wander]
    upper = [
        log(MAX_INDEX),
        log(MAX_SIZE_RP * max(band.rp_pix, 1.0)),
        2 * max_shear,
        2 * max_shear,
        start[X] + wander,
        start[Y] + wander,
    ]
    return Bounds(
        lower=np.array(lower[:free]),
        upper=np.array(upper[:free]),
        stride=np.array([0.8, 0.8, 0.4, 0.4, wander / 2, wander / 2][:free]),
        disc=(SHEAR_1, SHEAR_2, max_shear) if free > SHEAR_2 else None,
    )


def _describe(solution: Solution, parameters: Vector, renderer: Renderer) -> SersicFit:
    """Turn the solver's parameters and their covariance into the usual ones and their errors."""
    n, flux = exp(parameters[LOG_N]), solution.amplitude
    re_pix, q, angle_rad = unpack_ellipse(parameters)
    intensity = flux * exp(-2 * parameters[LOG_SIZE] - log_flux_factor(n))
    along, across = np.array([[cos(2 * angle_rad), sin(2 * angle_rad)], [-sin(2 * angle_rad), cos(2 * angle_rad)]])
    gradients = np.zeros((8, parameters.size + 1))
    gradients[0, LOG_N] = n
    gradients[1, [LOG_SIZE, SHEAR_1, SHEAR_2]] = re_pix, *(re_pix * along)
    gradients[2, [LOG_N, LOG_SIZE, AMPLITUDE]] = -intensity * log_flux_factor_slope(n), -2 * intensity, intensity
    gradients[3, AMPLITUDE] = flux
    gradients[4, [SHEAR_1, SHEAR_2]] = -2 * q * along
    gradients[5, [SHEAR_1, SHEAR_2]] = across / max(-log(q), 1e-9)
    gradients[6, X] = gradients[7, Y] = 1.0
    fitted = [*range(solution.parameters.size), AMPLITUDE]
    n_err, re_err, intensity_err, flux_err, q_err, angle_err, x_err, y_err = solution.errors(gradients[:, fitted])
    return SersicFit(
        status=FitStatus.AT_BOUND if solution.at_bound else FitStatus.OK,
        intensity=intensity,
        intensity_err=intensity_err,
        re_pix=re_pix,
        re_err_pix=re_err,
        n=n,
        n_err=n_err,
        flux=flux,
        flux_err=flux_err,
        q=q,
        q_err=q_err,
        angle_rad=angle_rad,
        angle_err_rad=min(angle_err, pi / 2),
        x_pix=float(parameters[X]) + renderer.origin_x,
        x_err_pix=x_err,
        y_pix=float(parameters[Y]) + renderer.origin_y,
        y_err_pix=y_err,
        sky_offset=solution.sky,
    )


def _usable_within(band: PreparedBand, radius_pix: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows and columns of the unmasked pixels inside the band's ellipse of this semi-major axis."""
    ellipse = ellipse_of(band)
    top, bottom, left, right = ellipse.box(radius_pix, band.pixels.shape)
    free = ~band.mask[top:bottom, left:right]
    rows, columns = np.nonzero(
        free & (ellipse.moved_to(band.x_pix - left, band.y_pix - top).radii(free.shape) < radius_pix)
    )
    return rows + top, columns + left


def _chi2_per_pixel(fit: SersicFit, band: PreparedBand, renderer: Renderer, noise: float) -> float:
    rows, columns = _usable_within(band, 2 * band.rp_pix)
    galaxy, _ = galaxy_of(_parameters_of(fit, renderer))
    residuals = band.pixels[rows, columns] - fit.flux * renderer.pixels(galaxy, columns, rows) - fit.sky_offset
    errors = np.full(rows.size, noise) if band.source.sigma is None else band.source.sigma[rows, columns]
    known = (errors > 0) & np.isfinite(errors)
    pulls = residuals[known] / errors[known]
    freedom = pulls.size - (3 if fit.shape_held else 7)
    return float(pulls @ pulls) / freedom if freedom > 0 else nan


def _is_faint(band: PreparedBand) -> bool:
    if not isfinite(band.rp_pix):
        return False
    rows, columns = _usable_within(band, band.rp_pix)
    return float(band.pixels[rows, columns].sum()) < _FAINT_SNR * _noise(band) * sqrt(rows.size)


def _carry_shape(fit: SersicFit, source: PreparedBand, target: PreparedBand) -> SersicFit:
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
    )
