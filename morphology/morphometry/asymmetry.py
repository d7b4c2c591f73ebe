"""Asymmetry: the galaxy against itself turned half round, about the centre where they agree best.

Interpolation smooths noise, most of all midway between pixels, so a search that interpolates is drawn there. The
centre is therefore sought among whole and half pixels, about which a turn is exact, and refined by a paraboloid.
"""

from dataclasses import dataclass, replace
from math import pi, sin
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from morphology.morphometry.aperture import Aperture
from morphology.morphometry.comparing import Ranking, compare, paraboloid_vertex, rank_decorrelation
from morphology.morphometry.region import SHIFT_REACH_PIX, Region, turned_about_middle
from morphology.preparation.cropping import Crop
from morphology.preparation.filtering import filtered


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class HalfTurn:
    x_pix: float
    y_pix: float
    pixels: NDArray[np.float32]  # the turned image
    usable: NDArray[np.bool_]  # where a pixel and its counterpart both are
    taps: tuple[NDArray[np.float64], NDArray[np.float64]]  # that interpolated it, along y and x

    def paired(self, aperture: Aperture) -> Aperture:
        return replace(aperture, usable=self.usable)


def asymmetries(region: Region, ranking: Ranking, ranks: NDArray[np.float32]) -> dict[str, float]:
    """A1 to A3 and their centres. ``ranks`` is the ranking among the region's off-core pixels."""
    turn = best_half_turn(region, region.off_core)
    by_value = compare(region.pixels, turn.pixels, turn.paired(region.off_core).weights)
    rank_turn = best_half_turn(region, region.off_core, ranks)
    paired = rank_turn.paired(region.off_core)
    if paired.lost:
        ranks = ranking.among(paired.weights)
    return {
        "a1": by_value.relative_difference,
        "a2": by_value.decorrelation,
        "a3": rank_decorrelation(ranks, rank_turn.pixels, paired.weights),
        **region.in_band("a1", turn.x_pix, turn.y_pix),
        **region.in_band("a3", rank_turn.x_pix, rank_turn.y_pix),
    }


def best_half_turn(region: Region, aperture: Aperture, ranks: NDArray[np.float32] | None = None) -> HalfTurn:
    """The half turn that minimises the absolute differences, or the squared differences of ``ranks`` if given."""
    # Twice the centre is the sum of a pixel's coordinates and its counterpart's.
    start = round(2 * region.ellipse.x_pix), round(2 * region.ellipse.y_pix)
    image = region.pixels if ranks is None else ranks
    backwards = region.backwards[0] if ranks is None else turned_about_middle(ranks)
    paired = region.usable & turned_exactly(region.backwards[1], start[0] / 2, start[1] / 2)
    weights = (aperture.inside & paired).astype(np.float32)
    reach = 2 * region.drift_pix
    costs = np.full((2 * reach + 1, 2 * reach + 1), -1.0)
    row, column = _descend(image, backwards, weights, start[0] - reach, start[1] - reach, ranks is not None, costs)
    around = costs[row - 1 : row + 2, column - 1 : column + 2]
    # A sum of absolute differences rises like a hyperbola, whose square is a parabola.
    step_x, step_y = paraboloid_vertex(around**2 if ranks is None else around)
    return half_turn(region, (start[0] - reach + column + step_x) / 2, (start[1] - reach + row + step_y) / 2)


def half_turn(region: Region, x_pix: float, y_pix: float) -> HalfTurn:
    taps = _lanczos(round(2 * y_pix) - 2 * y_pix), _lanczos(round(2 * x_pix) - 2 * x_pix)
    return HalfTurn(
        x_pix=x_pix,
        y_pix=y_pix,
        pixels=filtered(turned_exactly(region.backwards[0], x_pix, y_pix), *taps),
        usable=region.usable & turned_exactly(region.backwards[1], x_pix, y_pix),
        taps=taps,
    )


def turned_exactly(backwards: NDArray[Any], x_pix: float, y_pix: float) -> NDArray[Any]:
    """The image turned about the nearest whole or half pixel, given it turned about its middle; else zero."""
    height, width = backwards.shape
    return Crop(width - 1 - round(2 * x_pix), height - 1 - round(2 * y_pix), (height, width)).of(backwards, 0)


def _lanczos(shift_pix: float) -> NDArray[np.float64]:
    """Taps that read an image ``shift_pix`` further along, and keep most of its noise."""
    # In plain floats, which are quicker than an array so short.
    phases = [pi * (offset - shift_pix - 1e-9) for offset in range(-SHIFT_REACH_PIX, SHIFT_REACH_PIX + 1)]
    taps = [sin(phase) * sin(phase / SHIFT_REACH_PIX) / (phase * phase) for phase in phases]
    taps[0 if shift_pix > 0 else -1] = 0.0
    return np.array(taps) / sum(taps)


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _descend(
    image: NDArray[np.float32],
    backwards: NDArray[np.float32],
    weights: NDArray[np.float32],
    first_sum_x: int,
    first_sum_y: int,
    squared: bool,
    costs: NDArray[np.float64],
) -> tuple[int, int]:
    """Walk from the middle of ``costs`` to a minimum, filling in the cells round each one visited."""
    height, width = image.shape
    last = costs.shape[0] - 1
    row = column = last // 2
    while True:
        best_row, best_column = row, column
        for i in range(row - 1, row + 2):
            for j in range(column - 1, column + 2):
                if costs[i, j] < 0:
                    dx, dy = first_sum_x + j - (width - 1), first_sum_y + i - (height - 1)
                    first, end = max(dy * width + dx, 0), image.size + min(dy * width + dx, 0)
                    # The weights are zero near the crop's edges, so rows may run on into one another.
                    one, weight = image.ravel()[first:end], weights.ravel()[first:end]
                    other = backwards.ravel()[first - dy * width - dx :]
                    total = 0.0
                    for k in range(one.size):
                        difference = abs(one[k] - other[k])
                        total += weight[k] * difference * (difference if squared else np.float32(1))
                    costs[i, j] = total
        for i in range(max(row - 1, 1), min(row + 2, last)):
            for j in range(max(column - 1, 1), min(column + 2, last)):
                if costs[i, j] < costs[best_row, best_column]:
                    best_row, best_column = i, j
        if best_row == row and best_column == column:
            return row, column
        row, column = best_row, best_column
