"""Fitting any number of Sersic profiles and point sources to one band or to several at once.

The parts are described on the first band's pixels. Each band sees them on its own grid and through its own PSF, and
has its own fluxes and sky.
"""

from cmath import phase
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import cos, log, sin, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.bands import wavelength_um
from morphology.preparation.registration import PixelMap
from morphology.sersic.algebra import Vector, identity
from morphology.sersic.parameters import LOG_N, LOG_SIZE, SHEAR_1, X, Y
from morphology.sersic.parts import Part
from morphology.sersic.ring import draw_ring
from morphology.sersic.scene import Scene
from morphology.sersic.search import TOLERANCE, Bounds, Drawn, Prior, Problem, Term
from morphology.sersic.solver import solve
from morphology.sersic.stage_fit import StageFit, View

_REGISTRATION_FWHM = 0.1  # how far the centre is expected to move between bands
_TREND, _STEEPEST_TREND = 1.0, 5.0  # a prior's sigma, and the limit, for each term of ln n and ln size in ln wavelength
_BANDS_PER_TERM = 2  # so two or three bands have a slope, and four or more a bend too
_MOST_TERMS = 2


class Stage:
    """The bands that are fitted together."""

    def __init__(self, *scenes: Scene) -> None:
        self.scenes, self.scene = scenes, scenes[0]
        self._frames = [_frame(self.scene, other) for other in scenes[1:]]

    @cached_property
    def wavelengths_um(self) -> list[float | None]:
        return [wavelength_um(scene.band.source.band) for scene in self.scenes]

    def powers(self, band_um: float | None) -> list[float]:
        """What each term of a trend is multiplied by. A band of unknown wavelength is like the first."""
        first, known = self.wavelengths_um[0], set(self.wavelengths_um) - {None}
        redder = log(band_um / first) if band_um and first else 0.0
        return [redder**power for power in range(1, min(len(known) // _BANDS_PER_TERM, _MOST_TERMS) + 1) if first]

    def fit(
        self,
        parts: Sequence[Part],
        after: StageFit | None = None,
        *,
        tolerance: float = TOLERANCE,
        trust: float = 1.0,
        resuming: bool = False,
    ) -> StageFit | None:
        """The best fit; None if there is none.

        It starts from the skies, the bands' offsets and the trends of ``after``, whose first bands are
        these. With ``resuming`` the parts are where that fit left them, so they are not drawn again.
        ``trust`` multiplies the weight of the parts' priors.
        """
        start, lower, upper = np.array([(part.start, part.lower, part.upper) for part in parts]).swapaxes(0, 1)
        free = lower < upper
        links, fixed = identity(free.size)[:, free.ravel()].reshape(len(parts), 6, -1), np.where(free, 0.0, start)
        stride, radius, mean, precision = np.zeros((4, *free.shape))
        stride[:, :X], stride[:, X:] = (0.8, 0.8, 0.4, 0.4), (upper[:, X:] - lower[:, X:]) / 4
        for index, part in enumerate(parts):
            radius[index, SHEAR_1] = -log(part.min_q) / 2
            for parameter, (usual, spread) in part.expected.items():
                mean[index, parameter], precision[index, parameter] = usual, trust / spread**2
            for parameter in part.attached:
                links[index, parameter] += links[0, parameter]
                fixed[index, parameter] += fixed[0, parameter]
        table = (
            np.array([start, lower, upper, stride, radius, mean, precision]).reshape(7, -1).compress(free.ravel(), 1)
        )
        own = links.shape[2]
        spreads = [identity(own + len(parts))]
        if len(self.scenes) > 1:
            table, spreads = self._with_differences(table, parts, free)
        skies = [0.0] * len(self.scenes)
        if after:
            extras = after.solution.best.parameters[after.views[0].links.shape[2] :][: table.shape[1] - own]
            table[0, own : own + extras.size], skies[: len(after.skies)] = extras, after.skies[: len(skies)]

        placed = [(fixed, links), *(_placed(fixed, links, *frame) for frame in self._frames)]
        views = [
            View(scene=scene, fixed=own_fixed, links=own_links, spread=spread, parts=parts)
            for scene, (own_fixed, own_links), spread in zip(self.scenes, placed, spreads, strict=True)
        ]
        problem = Problem(
            terms=[self._term(view) for view in views],
            bounds=Bounds(lower=table[1], upper=table[2], stride=table[3], radius=table[4]),
            noise_unit=self.scene.noise_unit,
            refine_sky=True,
            prior=Prior(mean=table[5], precision=table[6]) if table[6].any() else None,
            tolerance=tolerance,
        )
        drawn = after.solution.best.drawn if after and resuming else None
        if (solution := solve(problem, table[0], skies, drawn)) is None:
            return None
        best, touched = solution.best.parameters, np.zeros_like(free)
        start[free], touched[free] = best[:own], problem.bounds.touched(best)[:own]
        ended = tuple(replace(part, start=values) for part, values in zip(parts, start, strict=True))
        return StageFit(
            stage=self, views=views, solution=solution, parts=ended, touched=touched, unit=problem.noise_unit
        )

    def _with_differences(
        self, table: Vector, parts: Sequence[Part], free: NDArray[np.bool_]
    ) -> tuple[Vector, list[Vector]]:
        """Add the parameters by which bands differ to the table: each one's offset, then any trends with wavelength.

        Also gives each band's `Term.spread`.
        """
        bands, own, numbers = len(self.scenes), table.shape[1], np.cumsum(free).reshape(free.shape) - 1
        extras = []  # each one's limit, its prior's sigma, the parameters that it moves, and by how much in each band
        for band, scene in enumerate(self.scenes[1:], 1):
            pixel = scene.band.source.pixel_scale_arcsec / self.scene.band.source.pixel_scale_arcsec
            slack, wander = (
                _REGISTRATION_FWHM * scene.band.psf_fwhm_pix * pixel,
                (parts[0].upper - parts[0].lower)[X] / 2,
            )
            extras += [(wander, slack, numbers[free[:, axis], axis], identity(bands)[band]) for axis in (X, Y)]
        for powers in zip(*map(self.powers, self.wavelengths_um), strict=True) if parts[0].varies else ():
            extras += [
                (_STEEPEST_TREND, _TREND, numbers[0, [each]], powers) for each in (LOG_N, LOG_SIZE) if free[0, each]
            ]
        spreads = np.zeros((bands, own + len(parts), own + len(extras) + bands * len(parts)))
        spreads[:, :own, :own] = identity(own)
        spreads[:, own:, own + len(extras) :] = identity(bands * len(parts)).reshape(bands, len(parts), -1)
        for column, (_, _, moved, amounts) in enumerate(extras, own):
            spreads[:, moved, column] = np.reshape(amounts, (-1, 1))
        unit = self.scene.noise_unit
        more = [(0.0, -limit, limit, limit / 2, 0.0, 0.0, unit / sigma**2) for limit, sigma, _, _ in extras]
        return np.ascontiguousarray(np.hstack([table, np.transpose(more)])), list(spreads)

    def _term(self, view: View) -> Term:
        """A band whose noise is more correlated than the first's counts for that much less."""
        scene = view.scene
        return Term(
            model=partial(_draw, view),
            values=scene.cells.mean,
            inverse_error=scene.cells.inverse_error * sqrt(self.scene.noise_unit / scene.noise_unit),
            sky_error=scene.band.sky_error,
            spread=view.spread,
        )


def _draw(view: View, parameters: Vector) -> Drawn:
    values, clipped = view.parameters(parameters)
    rows, chains = view.scene.renderer.draw(values, view.scene.points)
    for index, part in enumerate(view.parts):
        if part.is_ring:
            draw_ring(rows[index], values[index], view.scene)
    if clipped:
        chains[0, LOG_N] = 0.0
    return rows, view.links.mT @ chains


def _frame(first: Scene, other: Scene) -> tuple[Vector, Vector]:
    """The matrix and the shift that turn a part's parameters on the first band's grid into those on another's."""
    to_other = PixelMap.between(first.band.source, other.band.source)
    (xx, xy), (yx, yy) = to_other.matrix.tolist()
    area = xx * yy - xy * yx
    hand = 1 if area > 0 else -1  # a mirror turns the shear the other way
    turn = 2 * phase(complex(xx + hand * yy, yx - hand * xy))
    matrix, shift = np.eye(6), np.zeros(6)
    matrix[SHEAR_1:X, SHEAR_1:X] = (cos(turn), -hand * sin(turn)), (sin(turn), hand * cos(turn))
    matrix[X:, X:], shift[LOG_SIZE] = to_other.matrix, log(abs(area)) / 2
    origin, own_origin = ((scene.renderer.origin_x, scene.renderer.origin_y) for scene in (first, other))
    shift[X:] = to_other.matrix @ origin + to_other.offset - own_origin
    return matrix, shift


def _placed(fixed: Vector, links: Vector, matrix: Vector, shift: Vector) -> tuple[Vector, Vector]:
    """A point source's ln size is minus infinity, and so must stay out of the product."""
    moved = fixed + shift
    moved[:, SHEAR_1:] = fixed[:, SHEAR_1:] @ matrix[SHEAR_1:, SHEAR_1:].T + shift[SHEAR_1:]
    return moved, matrix @ links
