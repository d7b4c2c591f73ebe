"""Asymmetry: the galaxy against itself turned half round, about the centre where they agree best.

Interpolation smooths noise, most of all midway between pixels, so a search that interpolates is drawn there. The
centre is therefore sought among whole and half pixels, about which a turn is exact, and refined by a paraboloid.
"""

from dataclasses import dataclass
from math import pi, sin

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.morphometry.aperture import Aperture
from morphology.morphometry.comparing import Ranking, compare, paraboloid_vertex, rank_decorrelation
from morphology.morphometry.region import SHIFT_REACH_PIX, Region, Turns
from morphology.preparation.filtering import filtered

_BLOCK = 1024  # pixels that are summed in single precision


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class HalfTurn:
    x_pix: float
    y_pix: float
    pixels: NDArray[np.float32]  # the turned image
    usable: NDArray[np.bool_]  # where a pixel and its counterpart both are
    taps: tuple[NDArray[np.float64], NDArray[np.float64]]  # that interpolated it, along y and x

    def paired(self, aperture: Aperture) -> Aperture:
        return Aperture(aperture.inside, self.usable, aperture.radii, aperture.outer_pix)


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
    turns = region.turns[0] if ranks is None else Turns(ranks, region.drift_pix)
    paired = aperture.inside & region.paired
    reach = 2 * region.drift_pix
    costs = np.full((2 * reach + 1, 2 * reach + 1), -1.0)
    corner = turns.start((start[0] - reach) / 2, (start[1] - reach) / 2)
    row, column = _descend(image.ravel(), turns.line, paired.ravel(), corner, image.shape[1], ranks is not None, costs)
    around = costs[row - 1 : row + 2, column - 1 : column + 2]
    # A sum of absolute differences rises like a hyperbola, whose square is a parabola.
    step_x, step_y = paraboloid_vertex(around**2 if ranks is None else around)
    return half_turn(region, (start[0] - reach + column + step_x) / 2, (start[1] - reach + row + step_y) / 2)


def half_turn(region: Region, x_pix: float, y_pix: float) -> HalfTurn:
    taps = np.empty(2 * SHIFT_REACH_PIX + 1), np.empty(2 * SHIFT_REACH_PIX + 1)
    _lanczos(float(round(2 * y_pix) - 2 * y_pix), taps[0])
    _lanczos(float(round(2 * x_pix) - 2 * x_pix), taps[1])
    return HalfTurn(
        x_pix=x_pix,
        y_pix=y_pix,
        pixels=filtered(region.turns[0].about(x_pix, y_pix), *taps),
        usable=region.usable & region.turns[1].about(x_pix, y_pix),
        taps=taps,
    )


@kernel(nogil=True, error_model="numpy")
def _lanczos(shift_pix: float, taps: NDArray[np.float64]) -> None:
    """Taps that read an image ``shift_pix`` further along, and keep most of its noise."""
    total, beyond = 0.0, 0 if shift_pix > 0 else taps.size - 1
    for k in range(taps.size):
        phase = pi * (k - SHIFT_REACH_PIX - shift_pix - 1e-9)
        taps[k] = 0.0 if k == beyond else sin(phase) * sin(phase / SHIFT_REACH_PIX) / (phase * phase)
        total += taps[k]
    for k in range(taps.size):
        taps[k] /= total


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _descend(
    image: NDArray[np.float32],
    backwards: NDArray[np.float32],
    paired: NDArray[np.bool_],
    corner: int,
    width: int,
    squared: bool,
    costs: NDArray[np.float64],
) -> tuple[int, int]:
    """Walk from the middle of ``costs`` to a minimum, filling in the cells round each one visited.

    The turn of the first cell begins at ``corner`` in ``backwards``.
    """
    first, end = 0, paired.size
    while first < end and not paired[np.uint64(first)]:
        first += 1
    while first < end and not paired[np.uint64(end - 1)]:
        end -= 1
    last = costs.shape[0] - 1
    row = column = last // 2
    while True:
        best_row, best_column = row, column
        for i in range(row - 1, row + 2):
            for j in range(column - 1, column + 2):
                if costs[i, j] < 0:
                    total = 0.0
                    for start in range(first, end, _BLOCK):
                        one, counted, other = image[start:], paired[start:], backwards[start + corner - i * width - j :]
                        part = np.float32(0)
                        for k in range(min(_BLOCK, end - start)):
                            difference = np.float32(counted[k]) * abs(one[k] - other[k])
                            part += difference * (difference if squared else np.float32(1))
                        total += np.float64(part)
                    costs[i, j] = total
        for i in range(max(row - 1, 1), min(row + 2, last)):
            for j in range(max(column - 1, 1), min(column + 2, last)):
                if costs[i, j] < costs[best_row, best_column]:
                    best_row, best_column = i, j
        if best_row == row and best_column == column:
            return row, column
        row, column = best_row, best_column
