"""A finished fit to one band or several: its values, their errors, and how well it matches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import cos, exp, inf, log, nan, pi, sin, sqrt
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from morphology.sersic.algebra import ON_BOUND, Vector, identity, solve_definite
from morphology.sersic.gaussians import BY_LOG_N, BY_X, BY_Y, VALUE
from morphology.sersic.law import log_flux_factor, log_flux_factor_slope
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X, Y, unpack_ellipse
from morphology.sersic.parts import Part
from morphology.sersic.psf_mixture import doubt_sizes
from morphology.sersic.result import FitStatus, SersicFit
from morphology.sersic.scene import Scene
from morphology.sersic.solver import Solution, errors

if TYPE_CHECKING:
    from morphology.sersic.stage import Stage

FLUX = 6
"""Where a part's flux follows its parameters in a covariance."""

FIRST_ORDER_MARGIN = 1.25
"""A gain of chi-squared that is worked out to first order falls short of a new fit's by up to this factor."""

_CHI2_RP = 2.0
_GROWTH_RINGS, _GROWTH_SIGMA = 16, 4.0
_MOST_DOUBTS = 3.0  # standard deviations of the PSF; a bright galaxy's bulge would pass for an error of thirty
_LOG_GAIN_DOUBT = 0.8  # the scatter between the gain that real images show and the one in their noise maps
_VALUE_AND_SLOPES = np.array([VALUE, BY_X, BY_Y])


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class View:
    """The parts as one band sees them, with attached ones in their own right."""

    scene: Scene
    parts: Sequence[Part]
    fixed: Vector  # [part, parameter]
    links: Vector  # [part, parameter, the band's own parameter]: what each of those adds
    spread: Vector  # as in `Term`

    def parameters(self, solvers: Vector) -> tuple[Vector, bool]:
        """[part, parameter], and whether a trend with wavelength had to stop at the limit of the first part's n."""
        values = self.fixed + self.links @ (self.spread[: self.links.shape[2], : solvers.size] @ solvers)
        first, wanted = self.parts[0], values[0, LOG_N]
        if first.varies:
            values[0, LOG_N] = min(max(wanted, first.lower[LOG_N]), first.upper[LOG_N])
        return values, wanted != values[0, LOG_N]

    def gradients(self, part: int) -> Vector:
        """Of a part's parameters and then its `FLUX`, by the problem's unknowns."""
        return np.concatenate([self.links[part] @ self.spread[: self.links.shape[2]], self.flux_gradients[part, None]])

    @property
    def flux_gradients(self) -> Vector:
        return self.spread[self.links.shape[2] :]


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Addition:
    """What a point source at the centre would do to a fit, to first order."""

    fluxes: Vector  # in each band
    errors: Vector
    gain: float  # of chi-squared
    log_n_change: float  # of the first part
    light: NDArray[np.float32]  # of a unit flux, in the first band's cells


@dataclass(frozen=True, kw_only=True, eq=False)
class StageFit:
    """Where no band is named, a value is the first band's."""

    stage: "Stage"
    views: Sequence[View]
    solution: Solution
    parts: tuple[Part, ...]  # each starts where this fit left it
    touched: NDArray[np.bool_]  # [part, parameter]: which ended on a bound
    unit: float  # the rise of chi-squared that marks one standard deviation
    log_n_doubt: float = 0.0  # one sigma of the first part's true ln n, where that was held

    @property
    def scene(self) -> Scene:
        return self.stage.scene

    @cached_property
    def placed(self) -> list[Vector]:
        """Each band's [part, parameter]."""
        return [view.parameters(self.solution.best.parameters)[0] for view in self.views]

    @property
    def parameters(self) -> Vector:
        return self.placed[0]

    @property
    def fluxes(self) -> Vector:
        """[band, part]."""
        return self.solution.best.amplitudes

    @cached_property
    def signals(self) -> Vector:
        """The square of the model's signal-to-noise in each band."""
        own, products = self.views[0].links.shape[2], self.solution.best.products
        return np.array([flux @ each[own:-2, own:-2] @ flux for flux, each in zip(self.fluxes, products, strict=True)])

    @cached_property
    def band_weights(self) -> Vector:
        """They turn the bands' fluxes into shares of the light, in which each band counts by its `signals`."""
        weights: Vector = self.signals / self.signals.sum() / np.maximum(self.fluxes.sum(axis=1), 1e-300)
        return weights

    @property
    def shares(self) -> Vector:
        """Each part's share of the light, over all the bands."""
        return self.band_weights @ self.fluxes

    @property
    def skies(self) -> Sequence[float]:
        return self.solution.best.skies

    def residuals(self, band: int = 0) -> Vector:
        """Of each cell, over its error."""
        weighted: Vector = self.solution.best.designs[band][-1]
        return weighted

    def model(self, band: int = 0) -> Vector:
        """Of each cell, without the sky."""
        light: Vector = self.fluxes[band] @ self.solution.best.drawn[band][0][:, VALUE]
        return light

    @cached_property
    def chi2(self) -> float:
        """The cells' chi-squared, less what the likely errors of an assumed PSF would explain."""
        if not any(map(len, self.psf_doubts)):
            return self.solution.best.chi2
        pulls, precision, _ = self.solution.trying(self.psf_doubts)
        wanted = solve_definite(precision + self.scene.noise_unit * identity(pulls.size), pulls)
        most = _MOST_DOUBTS * sqrt(pulls.size / 2)
        granted = most / max(sqrt(wanted @ wanted), most)
        return self.solution.best.chi2 - FIRST_ORDER_MARGIN * granted * (2 - granted) * float(pulls @ wanted)

    @property
    def cost(self) -> float:
        """`chi2`, and the priors' share."""
        return self.chi2 + self.solution.best.cost - self.solution.best.chi2

    @cached_property
    def psf_doubts(self) -> list[Vector]:
        """In each band, the change of the model for one sigma of an assumed or doubtful PSF's width, then its wings."""
        doubts = [np.empty((0, scene.cells.x.size)) for scene in self.stage.scenes]
        for index, scene in enumerate(self.stage.scenes):
            if (band := scene.band).source.psf_assumed or band.psf_width_doubt:
                sizes = doubt_sizes(band.psf_fwhm_pix * band.source.pixel_scale_arcsec, band.psf_width_doubt)
                by_part = [scene.renderer.doubts(sizes, each, scene.points) for each in self.placed[index]]
                fluxes = self.fluxes[index] * [not part.is_ring for part in self.parts]
                doubts[index] = fluxes @ np.array(by_part, np.float64).swapaxes(0, 1)
        return doubts

    @cached_property
    def index_shift(self) -> Vector:
        """The change of the unknowns for one `log_n_doubt`."""
        changes = (
            flux[0] * rows[0, BY_LOG_N] for flux, (rows, _) in zip(self.fluxes, self.solution.best.drawn, strict=True)
        )
        shift: Vector = self.log_n_doubt * np.sum(
            list(map(self.solution.response, changes, range(len(self.views)))), axis=0
        )
        return shift

    @property
    def misfit(self) -> float:
        """The cells' chi-squared per degree of freedom, or the scene's `noise_unit` if that is more."""
        return max(self.chi2 / self.solution.freedom, self.scene.noise_unit)

    @cached_property
    def covariances(self) -> Vector:
        """`Solution.covariances`, with the doubts of the PSFs, of a held index, and of any estimated sources' noise."""
        shifts = [self.index_shift] if self.log_n_doubt else []
        for band, scene in enumerate(self.stage.scenes):
            lights = list(self.psf_doubts[band])
            if (doubling := scene.band.doubling_light) is not None:
                size = np.abs(model := self.model(band))
                lights.append(
                    _LOG_GAIN_DOUBT * size / (size + doubling) * (scene.cells.mean - model - self.skies[band])
                )
            shifts += [self.solution.response(light, band) for light in lights]
        return self.solution.covariances(self.unit, [scene.layout for scene in self.stage.scenes], shifts)

    def describe(self, part: int, band: int = 0) -> SersicFit:
        """Turn a part's parameters and their covariance into the usual ones and their errors."""
        parameters, flux, view = self.placed[band][part], float(self.fluxes[band, part]), self.views[band]
        n, (re_pix, q, angle_rad) = exp(parameters[LOG_N]), unpack_ellipse(parameters)
        per_flux = exp(-2 * parameters[LOG_SIZE] - log_flux_factor(n))
        intensity, c, s = flux * per_flux, cos(2 * angle_rad), sin(2 * angle_rad)
        twice_shear = max(-log(q), 1e-9)
        gradients = np.zeros((8, FLUX + 1))
        gradients[0, LOG_N] = n
        gradients[1, LOG_SIZE:X] = re_pix, re_pix * c, re_pix * s
        gradients[2, :SHEAR_1], gradients[2, FLUX] = (-intensity * log_flux_factor_slope(n), -2 * intensity), per_flux
        gradients[4, SHEAR_1], gradients[4, SHEAR_2] = -2 * q * c, -2 * q * s
        gradients[5, SHEAR_1], gradients[5, SHEAR_2] = -s / twice_shear, c / twice_shear
        gradients[3, FLUX] = gradients[6, X] = gradients[7, Y] = 1.0
        n_err, re_err, intensity_err, flux_err, q_err, angle_err, x_err, y_err = errors(
            self.covariances, gradients @ view.gradients(part)
        )
        own, limits = self.parts[part], self._limits(part, n, q)
        return SersicFit(
            status=FitStatus.AT_BOUND if limits else FitStatus.OK,
            limits=limits,
            index_held=own.index_chosen and not own.lower[LOG_N] + ON_BOUND < log(n) < own.upper[LOG_N] - ON_BOUND,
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
            x_pix=float(parameters[X]) + view.scene.renderer.origin_x,
            x_err_pix=x_err,
            y_pix=float(parameters[Y]) + view.scene.renderer.origin_y,
            y_err_pix=y_err,
            sky_offset=self.skies[band],
        )

    def _limits(self, part: int, n: float, q: float) -> tuple[str, ...]:
        touched, own = self.touched[part], self.parts[part]
        if not touched.any():
            return ()
        end = np.where(own.start - own.lower < own.upper - own.start, "lower", "upper")
        words = {
            LOG_N: f"index reached its {end[LOG_N]} limit of {n:.2g}",
            LOG_SIZE: f"size reached its {end[LOG_SIZE]} limit",
            SHEAR_1: f"axis ratio reached its lower limit of {q:.2g}",
            X: "centre moved as far in x as it may",
            Y: "centre moved as far in y as it may",
        }
        if own.index_chosen:
            del words[LOG_N]
        return tuple(said for parameter, said in words.items() if touched[parameter])

    def growth_gap(self) -> float:
        """The fit's curve of growth less the image's, where they differ most beyond the noise.

        It is a share of the light within 2 Rp, and masked cells count in neither.
        """
        cells, band = self.scene.cells, self.scene.band
        areas = np.square(cells.squares[:, 2]) * (cells.inverse_error > 0)
        weights = areas / np.maximum(cells.inverse_error, 1e-300)
        rings = np.minimum(self.scene.radii_pix * (_GROWTH_RINGS / (_CHI2_RP * band.rp_pix)), _GROWTH_RINGS)
        light, gaps, variances = (
            np.bincount(rings.astype(np.intp), each, _GROWTH_RINGS + 1)[:-1].cumsum()
            for each in (areas * cells.mean, -weights * self.residuals(), weights**2)
        )
        beyond = np.abs(gaps) - _GROWTH_SIGMA * np.sqrt(variances * self.scene.noise_unit)
        return float(gaps[worst] / light[-1]) if beyond[worst := beyond.argmax()] > 0 < light[-1] else 0.0

    def chi2_per_pixel(self, band: int = 0) -> float:
        """Per degree of freedom, over the single pixels within 2 Rp."""
        view, rows = self.views[band], self.solution.best.drawn[band][0].take(_VALUE_AND_SLOPES, 1)
        model = (self.fluxes[band] @ rows.reshape(len(self.parts), -1)).reshape(3, -1)
        chi2, count = view.scene.cells.pixel_sums(model, self.skies[band], _CHI2_RP * view.scene.band.rp_pix)
        return chi2 / freedom if (freedom := count - len(view.spread)) > 0 else nan

    @cached_property
    def nucleus(self) -> Addition:
        """The score test for a point source, which costs no further fit."""
        points = []
        for scene, placed in zip(self.stage.scenes, self.placed, strict=True):
            parameters = placed[0].copy()
            parameters[LOG_SIZE] = -inf
            points.append(scene.light(parameters)[None])
        pulls, precision, responses = self.solution.trying(points)
        covariance = solve_definite(precision + 1e-200 * identity(pulls.size), identity(pulls.size))
        fluxes = covariance @ pulls
        return Addition(
            fluxes=fluxes,
            errors=np.sqrt(self.unit * covariance.diagonal()),
            gain=float(fluxes @ pulls),
            log_n_change=-float(fluxes @ responses @ self.views[0].gradients(0)[LOG_N]),
            light=points[0][0],
        )
