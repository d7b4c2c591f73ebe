"""A band as the 2D fits see it, and the fit to it of any number of Sersic profiles and point sources."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import cos, exp, inf, log, nan, pi, sin, sqrt
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.ellipse import Ellipse, ellipse_of
from morphology.preparation.result import PreparedBand
from morphology.sersic.algebra import Vector, identity, solve_definite
from morphology.sersic.cells import bin_band
from morphology.sersic.gaussians import BY_LOG_N, BY_X, BY_Y, ROWS, VALUE
from morphology.sersic.law import MAX_INDEX, MIN_INDEX, log_flux_factor, log_flux_factor_slope
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, SHEAR_2, X, Y, galaxy_of, pack, unpack_ellipse
from morphology.sersic.psf_mixture import doubt_sizes
from morphology.sersic.rendering import Renderer
from morphology.sersic.result import FitStatus, SersicFit
from morphology.sersic.search import TOLERANCE, Bounds, Drawn, Prior, Problem
from morphology.sersic.solver import Solution, errors, solve

MIN_Q = 0.05
MIN_SIZE_PIX = 0.1  # of Rn sqrt(q)
MAX_SIZE_RP = 10.0

FLUX = 6
"""Where a part's flux follows its parameters in a covariance."""

FIRST_ORDER_MARGIN = 1.25
"""A gain of chi-squared that is worked out to first order falls short of a new fit's by up to this factor."""

_REACH_RP = 6.0
_MIN_REACH_CORES = 4.0  # in half-sides of the renderer's core
_PATCH_SIDES_RP = (2 / 3, 2.0)  # the scales on which the sky's patchiness is measured
_CLEAR_RP = 3.0  # and how far from the centre
_CHI2_RP, _OUTSKIRTS_RP = 2.0, 0.7
_GROWTH_RINGS, _GROWTH_SIGMA = 16, 4.0
_MOST_DOUBTS = 3.0  # standard deviations of the PSF; a bright galaxy's bulge would pass for an error of thirty
_LOG_GAIN_DOUBT = 0.8  # the scatter between the gain that real images show and the one in their noise maps
_VALUE_AND_SLOPES = np.array([VALUE, BY_X, BY_Y])
_ATTACHMENT = np.array([LOG_SIZE, X, Y])


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Part:
    """One profile to be fitted: where its parameters start, and their ranges. Those with no range are held."""

    start: Vector
    lower: Vector
    upper: Vector
    min_q: float = MIN_Q
    attached: bool = False  # its ln size and its centre are counted from the first part's
    expected: dict[int, tuple[float, float]] = field(default_factory=dict)  # a prior's mean and sigma, by parameter

    @classmethod
    def near(cls, start: Vector, rp_pix: float, wander_pix: float) -> Self:
        """A Sersic profile with every parameter free."""
        x, y, shear = start[X], start[Y], -log(MIN_Q)  # the shear's limit is a circle well inside this square
        lower = [log(MIN_INDEX), log(MIN_SIZE_PIX), -shear, -shear, x - wander_pix, y - wander_pix]
        upper = [log(MAX_INDEX), log(MAX_SIZE_RP * max(rp_pix, 1.0)), shear, shear, x + wander_pix, y + wander_pix]
        return cls(start=start, lower=np.array(lower), upper=np.array(upper))

    def holding(self, *parameters: int) -> Self:
        lower, upper, held = self.lower.copy(), self.upper.copy(), list(parameters)
        lower[held] = upper[held] = self.start[held]
        return replace(self, lower=lower, upper=upper)


_POINT = pack(1.0, 0.0, 1.0, 0.0, 0.0, 0.0)
NUCLEUS = Part(start=_POINT, lower=_POINT, upper=_POINT, attached=True)


class Scene:
    """The cells of a band that has a galaxy in it, and the renderer of its PSF."""

    def __init__(self, band: PreparedBand, neighbours: Sequence[Ellipse] = ()) -> None:
        """``neighbours`` are other sources that will be fitted, and so need small cells."""
        self.band, self.renderer = band, Renderer(band.psf, band.psf_fwhm_pix, band.x_pix, band.y_pix)
        # A noiseless image gets a level of noise that the model's own precision can meet.
        self.noise = float(band.sky_sigma if band.sky_sigma > 0 else 1e-4 * np.abs(band.pixels).max() or 1.0)
        reach_pix = max(_REACH_RP * band.rp_pix, _MIN_REACH_CORES * self.renderer.core_half_pix)
        self.cells = bin_band(band, neighbours, self.renderer.core_half_pix, reach_pix, self.noise)
        self.points = self.cells.x, self.cells.y, self.cells.starts, self.cells.blurs
        self.patchings = [self.cells.patching(side * band.rp_pix, _CLEAR_RP * band.rp_pix) for side in _PATCH_SIDES_RP]

    @cached_property
    def noise_unit(self) -> float:
        """How many times the stated variance of a sum over many pixels falls short, where their noise is correlated."""
        if self.band.broad_noise <= 1:
            return 1.0
        counted = self.cells.inverse_error > 0
        stated = np.median(self.cells.squares[counted, 2] / self.cells.inverse_error[counted])
        return max(float(self.band.broad_noise * self.noise / stated) ** 2, 1.0)

    @cached_property
    def sides(self) -> Vector:
        """`Ellipse.sides` of the outer cells, where light that is not the galaxy's shows most."""
        outer = self.radii_pix > _OUTSKIRTS_RP * self.band.rp_pix
        return ellipse_of(self.band).moved_to(0.0, 0.0).sides(self.cells.x, self.cells.y) * outer[:, None]

    @cached_property
    def radii_pix(self) -> Vector:
        return ellipse_of(self.band).moved_to(0.0, 0.0).radius_at(self.cells.x, self.cells.y)

    def free_part(self, start: Vector) -> Part:
        """The galaxy as one Sersic profile."""
        return Part.near(start, self.band.rp_pix, max(self.band.rp_pix / 2, self.band.psf_fwhm_pix))

    def light(self, parameters: Vector) -> NDArray[np.float32]:
        """A profile of unit flux, in the cells."""
        rows = np.zeros((1, self.cells.x.size), np.float32)
        self.renderer.add_rows(rows, galaxy_of(parameters)[0], *self.points)
        return rows.ravel()

    def fit(
        self, parts: Sequence[Part], *, sky: float = 0.0, tolerance: float = TOLERANCE, drawn: Drawn | None = None
    ) -> "SceneFit | None":
        """The best fit, starting from this sky; None if there is none. ``drawn`` is the start's model, if known."""
        start, lower, upper = np.array([(part.start, part.lower, part.upper) for part in parts]).swapaxes(0, 1)
        free = lower < upper
        links = identity(free.size)[:, free.ravel()].reshape(len(parts), 6, -1)
        fixed = np.where(free, 0.0, start)
        stride, radius, mean, precision = np.zeros((4, *free.shape))
        stride[:, :X], stride[:, X:] = (0.8, 0.8, 0.4, 0.4), (upper[:, X:] - lower[:, X:]) / 4
        for index, part in enumerate(parts):
            radius[index, SHEAR_1] = -log(part.min_q) / 2
            for parameter, (usual, spread) in part.expected.items():
                mean[index, parameter], precision[index, parameter] = usual, spread**-2
            if part.attached:
                links[index, _ATTACHMENT] += links[0, _ATTACHMENT]
                fixed[index, _ATTACHMENT] += fixed[0, _ATTACHMENT]

        def model(parameters: Vector) -> Drawn:
            rows = np.zeros((len(parts), ROWS, self.cells.x.size), np.float32)
            chain = np.empty((len(parts), parameters.size, ROWS))
            for index, values in enumerate(fixed + links @ parameters):
                galaxy, own_chain = galaxy_of(values)
                np.dot(links[index].T, own_chain, out=chain[index])
                self.renderer.add_rows(rows[index], galaxy, *self.points)
            return rows, chain

        problem = Problem(
            model=model,
            values=self.cells.mean,
            inverse_error=self.cells.inverse_error,
            bounds=Bounds(lower=lower[free], upper=upper[free], stride=stride[free], radius=radius[free]),
            sky_error=self.band.sky_error,
            noise_unit=self.noise_unit,
            refine_sky=True,
            prior=Prior(mean=mean[free], precision=precision[free]) if any(part.expected for part in parts) else None,
            tolerance=tolerance,
        )
        if (solution := solve(problem, start[free], sky, drawn)) is None:
            return None
        best, touched = solution.best, np.zeros_like(free)
        start[free], touched[free] = best.parameters, problem.bounds.touched(best.parameters)
        return SceneFit(
            scene=self,
            solution=solution,
            parts=tuple(replace(part, start=ended) for part, ended in zip(parts, start, strict=True)),
            parameters=fixed + links @ best.parameters,
            links=links,
            touched=touched,
            unit=self.noise_unit,
        )


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Addition:
    """What a point source at the centre would do to a fit, to first order."""

    flux: float
    flux_err: float
    gain: float  # of chi-squared
    log_n_change: float  # of the first part
    leftover: Vector  # of a unit flux, as from `Solution.leftover`


@dataclass(frozen=True, kw_only=True, eq=False)
class SceneFit:
    scene: Scene
    solution: Solution
    parts: tuple[Part, ...]  # each starts where this fit left it
    parameters: Vector  # [part, parameter], with attached parts in their own right
    links: Vector  # [part, parameter, the solver's parameter]: the derivatives of those
    touched: NDArray[np.bool_]  # [part, parameter]: which ended on a bound
    unit: float  # the rise of chi-squared that marks one standard deviation
    log_n_doubt: float = 0.0  # one sigma of the first part's true ln n, where that was held

    @property
    def fluxes(self) -> Vector:
        return self.solution.best.amplitudes

    @property
    def sky(self) -> float:
        return self.solution.best.sky

    @cached_property
    def chi2(self) -> float:
        """The cells' chi-squared, less what the likely errors of an assumed PSF would explain."""
        if not self.doubts:
            return self.solution.best.chi2
        leftovers = np.array([self.solution.leftover(doubt) for doubt in self.doubts])
        pulls = leftovers @ self.solution.best.design[-1]
        precision = leftovers @ leftovers.T + self.scene.noise_unit * identity(pulls.size)
        wanted = solve_definite(precision, pulls)
        granted = _MOST_DOUBTS / max(sqrt(wanted @ wanted), _MOST_DOUBTS)
        return self.solution.best.chi2 - FIRST_ORDER_MARGIN * granted * (2 - granted) * float(pulls @ wanted)

    @property
    def cost(self) -> float:
        """`chi2`, and the priors' share."""
        return self.chi2 + self.solution.best.cost - self.solution.best.chi2

    @cached_property
    def doubts(self) -> list[Vector]:
        """The change of the model for one sigma of each error of an assumed or doubtful PSF: width, then wings."""
        scene, source = self.scene, self.scene.band.source
        if not (source.psf_assumed or scene.band.psf_width_doubt):
            return []
        sizes = doubt_sizes(scene.band.psf_fwhm_pix * source.pixel_scale_arcsec, scene.band.psf_width_doubt)
        by_part = [scene.renderer.doubts(sizes, galaxy_of(each)[0], *scene.points) for each in self.parameters]
        return list(self.fluxes @ np.array(by_part, np.float64).swapaxes(0, 1))

    @property
    def index_doubt(self) -> Vector:
        """The change of the model for one `log_n_doubt`."""
        change: Vector = self.log_n_doubt * self.fluxes[0] * self.solution.best.drawn[0][0, BY_LOG_N]
        return change

    @property
    def weight_doubts(self) -> list[Vector]:
        """The light that would move the fit as one sigma of the sources' own noise does, if that was estimated."""
        if (doubling := self.scene.band.doubling_light) is None:
            return []
        cells, best = self.scene.cells, self.solution.best
        model = self.fluxes @ best.drawn[0][:, VALUE]
        return [_LOG_GAIN_DOUBT * np.abs(model) / (np.abs(model) + doubling) * (cells.mean - model - best.sky)]

    @property
    def misfit(self) -> float:
        """The cells' chi-squared per degree of freedom, or the scene's `noise_unit` if that is more."""
        return max(self.chi2 / self.solution.freedom, self.scene.noise_unit)

    @cached_property
    def covariances(self) -> Vector:
        """`Solution.covariances`, as [estimate, part, parameter or `FLUX`, part, parameter or `FLUX`]."""
        scene, (parts, _, count) = self.scene, self.links.shape
        spread = np.zeros((parts, FLUX + 1, count + parts))
        spread[:, :FLUX, :count], spread[:, FLUX, count:] = self.links, identity(parts)
        spread = spread.reshape(-1, count + parts)
        doubts = [*self.doubts, *self.weight_doubts, *([self.index_doubt] if self.log_n_doubt else [])]
        covariances = spread @ self.solution.covariances(self.unit, scene.patchings, doubts, scene.sides) @ spread.T
        return covariances.reshape(3, parts, FLUX + 1, parts, FLUX + 1)

    def describe(self, part: int) -> SersicFit:
        """Turn a part's parameters and their covariance into the usual ones and their errors."""
        parameters, flux, renderer = self.parameters[part], float(self.fluxes[part]), self.scene.renderer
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
            self.covariances[:, part, :, part], gradients
        )
        return SersicFit(
            status=FitStatus.AT_BOUND if self.touched[part].any() else FitStatus.OK,
            limits=self._limits(part, n, q),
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
            sky_offset=self.sky,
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
            for each in (areas * cells.mean, -weights * self.solution.best.design[-1], weights**2)
        )
        beyond = np.abs(gaps) - _GROWTH_SIGMA * np.sqrt(variances * self.scene.noise_unit)
        return float(gaps[worst] / light[-1]) if beyond[worst := beyond.argmax()] > 0 < light[-1] else 0.0

    def chi2_per_pixel(self) -> float:
        """Per degree of freedom, over the single pixels within 2 Rp."""
        band, best = self.scene.band, self.solution.best
        model = (self.fluxes @ best.drawn[0].take(_VALUE_AND_SLOPES, 1).reshape(len(self.parts), -1)).reshape(3, -1)
        chi2, count = self.scene.cells.pixel_sums(model, self.sky, _CHI2_RP * band.rp_pix)
        return chi2 / freedom if (freedom := count - best.downhill.size) > 0 else nan

    @cached_property
    def nucleus(self) -> Addition:
        """The score test for a point source, which costs no further fit."""
        parameters = self.parameters[0].copy()
        parameters[LOG_SIZE] = -inf
        point = self.scene.light(parameters)
        leftover = self.solution.leftover(point)
        pull, precision = float(leftover @ self.solution.best.design[-1]), float(leftover @ leftover) + 1e-200
        flux, flux_err = pull / precision, sqrt(self.unit / precision)
        by_flux = float(self.links[0, LOG_N] @ self.solution.response(point)[: self.links.shape[2]])
        return Addition(flux=flux, flux_err=flux_err, gain=flux * pull, log_n_change=-flux * by_flux, leftover=leftover)
