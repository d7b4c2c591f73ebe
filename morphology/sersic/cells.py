"""The image as a fit sees it: single pixels in the core, and square cells that double in size with distance.

The layout is symmetric about a pixel corner, so that turning or mirroring the image gives the same cells.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from math import ceil, floor, inf, log2, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.ellipse import Axes, Ellipse
from morphology.preparation.result import PreparedBand
from morphology.sersic.solver import Patching

_CELLS_PER_RADIUS = 5.0  # a cell spans at most this fraction of the minor axis of the isophote through it
_THINNEST_LAYOUT = 0.15
_PLAINLY = 3.0  # variances this many times apart differ by more than photon noise
_NO_SIGMA = np.empty((0, 0), np.float32)

Pixels = tuple[NDArray[np.float32], NDArray[np.bool_], NDArray[np.float32], float]
"""An image, its mask, its sigma map (empty if there is none), and the error of every pixel in that case."""


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Cells:
    """Cells in runs of one size; the first run is the renderer's core. Empty cells have no weight."""

    pixels: Pixels  # of a window of the band
    galaxy: Ellipse  # in that window
    corner: tuple[int, int]  # its column and row just beyond the renderer's origin
    squares: NDArray[np.int64]  # each cell's left and bottom, counted from that corner, and its side
    x: NDArray[np.float32]  # centroid of the usable pixels, from the renderer's origin
    y: NDArray[np.float32]
    mean: NDArray[np.float64]
    inverse_error: NDArray[np.float64]  # of the mean
    starts: NDArray[np.int64]  # of each run, and the end of the last
    blurs: NDArray[np.float64]  # for each run, the variance of pixel positions along a cell's side

    def patching(self, side_pix: float, clear_pix: float) -> Patching:
        """Squares on a grid centred on the origin, numbered ring by ring. The galaxy ends ``clear_pix`` out."""
        numbers, first_clear = np.empty(self.x.size, np.intp), (2 * round(clear_pix / side_pix - 0.5) + 1) ** 2
        count = _number_patches(self.x, self.y, np.float32(side_pix), numbers)
        return Patching(numbers=numbers, count=count, first_clear=first_clear)

    def pixel_sums(self, model: NDArray[np.float64], sky: float, radius_pix: float) -> tuple[float, int]:
        """Chi-squared over the single usable pixels inside this radius, and their number.

        The rows of ``model`` are each cell's mean and its derivatives by the model's x and y.
        """
        cells = *self.pixels, *self.corner, self.squares, self.x, self.y
        return _pixel_sums(*cells, model, float(sky), self.galaxy.axes, float(radius_pix))


def bin_band(
    band: PreparedBand, neighbours: Sequence[Ellipse], core_half_pix: int, reach_pix: float, noise: float
) -> Cells:
    """Bin the unmasked pixels within ``reach_pix``, finely near the galaxy and near each of these neighbours.

    ``noise`` is every pixel's error if there is no sigma map.
    """
    column, row, margin = floor(band.x_pix) + 1, floor(band.y_pix) + 1, ceil(reach_pix * (1 + 1 / _CELLS_PER_RADIUS))
    left, bottom = max(column - margin, 0), max(row - margin, 0)
    window, corner = np.s_[bottom : max(row + margin, 0), left : max(column + margin, 0)], (column - left, row - bottom)
    pixels = (
        np.require(band.pixels[window], np.float32, ["C", "W"]),
        np.require(band.mask[window], np.bool_, ["C", "W"]),
        _NO_SIGMA if band.source.sigma is None else np.require(band.source.sigma[window], np.float32, ["C", "W"]),
        noise,
    )
    galaxy = Ellipse(band.x_pix - left, band.y_pix - bottom, band.q, band.angle_rad)
    axes = np.array([source.axes for source in (galaxy, *neighbours)])
    axes[:, :2] -= column - 0.5, row - 0.5
    axes[0, :2], axes[:, 4] = 0.0, np.maximum(axes[:, 4], _THINNEST_LAYOUT)
    runs = _layout(pixels[0].shape, corner, axes, core_half_pix, reach_pix)
    starts, squares = np.array([0, *accumulate(map(len, runs))]), np.concatenate(runs)
    table = np.zeros((4, len(squares)))
    _average(*pixels, *corner, squares, table)
    return Cells(
        pixels=pixels,
        galaxy=galaxy,
        corner=corner,
        squares=squares,
        x=table[0].astype(np.float32),
        y=table[1].astype(np.float32),
        mean=table[2],
        inverse_error=table[3],
        starts=starts,
        blurs=(squares[starts[:-1], 2] ** 2 - 1) / 12,
    )


def _layout(
    shape: tuple[int, ...], corner: tuple[int, int], axes: NDArray[np.float64], core_half_pix: int, reach_pix: float
) -> list[NDArray[np.int64]]:
    """The squares of each run. ``axes`` holds each source's ellipse, placed from the origin."""
    side = 2 ** max(2, int(log2(reach_pix / _CELLS_PER_RADIUS)))
    squares = _grid(ceil(reach_pix / side)) * side
    squares = squares[np.hypot(squares[:, 0] + side / 2, squares[:, 1] + side / 2) < reach_pix]
    runs = [_grid(core_half_pix)]
    while len(squares):
        whole, quarters = np.empty_like(squares), np.empty((4 * len(squares), 3), np.int64)
        kept, split = _divide(squares, axes, core_half_pix, *corner, shape[0], shape[1], whole, quarters)
        if kept:
            runs.append(whole[:kept])
        squares = quarters[:split]
    return runs


@cache
def _grid(half_side: int) -> NDArray[np.int64]:
    """Squares of side one, row by row."""
    bottom, left = np.indices((2 * half_side, 2 * half_side)).reshape(2, -1) - half_side
    return np.column_stack([left, bottom, np.ones_like(left)])


@kernel(nogil=True, error_model="numpy")
def _number_patches(x: NDArray[np.float32], y: NDArray[np.float32], side: np.float32, numbers: NDArray[np.intp]) -> int:
    """Returns the highest number + 1."""
    highest = 0
    for i in range(x.size):
        column, row = int(np.rint(x[i] / side)), int(np.rint(y[i] / side))
        ring = max(abs(column), abs(row))
        along = 2 * ring + column + row
        numbers[i] = 4 * ring * ring + (along if column >= row else -along)
        highest = max(highest, numbers[i])
    return highest + 1


@kernel(nogil=True, error_model="numpy")
def _divide(
    squares: NDArray[np.int64],
    axes: NDArray[np.float64],
    core_half_pix: int,
    corner_x: int,
    corner_y: int,
    height: int,
    width: int,
    whole: NDArray[np.int64],
    quarters: NDArray[np.int64],
) -> tuple[int, int]:
    """Keep the squares that are small enough and quarter the others; count both. Those not needed are dropped."""
    kept = split = 0
    for i in range(squares.shape[0]):
        left, bottom, side = squares[i, 0], squares[i, 1], squares[i, 2]
        x, y = left + side / 2, bottom + side / 2
        from_core = max(abs(x), abs(y)) - core_half_pix
        if from_core <= -side / 2 or not (-side < left + corner_x < width and -side < bottom + corner_y < height):
            continue
        fits = from_core >= side / 2
        for k in range(axes.shape[0]):
            dx, dy, c, s = x - axes[k, 0], y - axes[k, 1], axes[k, 2], axes[k, 3]
            along, across = axes[k, 4] * (dx * c + dy * s), dy * c - dx * s
            fits &= sqrt(along * along + across * across) >= side * _CELLS_PER_RADIUS
        if fits or side == 1:
            whole[kept, 0], whole[kept, 1], whole[kept, 2] = left, bottom, side
            kept += 1
            continue
        half = side >> 1
        for k in range(4):
            quarters[split, 0], quarters[split, 1] = left + (k & 1) * half, bottom + (k >> 1) * half
            quarters[split, 2] = half
            split += 1
    return kept, split


@kernel(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"})
def _average(
    image: NDArray[np.float32],
    mask: NDArray[np.bool_],
    sigma: NDArray[np.float32],
    noise: float,
    corner_x: int,
    corner_y: int,
    squares: NDArray[np.int64],
    table: NDArray[np.float64],
) -> None:
    """Fill the rows of ``table`` with each cell's x, y, mean and inverse error.

    A sigma map made from the pixels themselves favours those that fell low, which lowers a weighted fit by about an
    electron per pixel. So means are unweighted, and a small cell takes its variance from the pixels round it unless
    the two plainly differ.
    """
    height, width = image.shape
    mapped = sigma.size > 0
    for cell in range(squares.shape[0]):
        x0, y0, side = corner_x + squares[cell, 0], corner_y + squares[cell, 1], squares[cell, 2]
        count = sum_x = sum_y = 0
        light = variance = 0.0
        for y in range(max(y0, 0), min(y0 + side, height)):
            for x in range(max(x0, 0), min(x0 + side, width)):
                row, column = np.uint64(y), np.uint64(x)  # unsigned, they need no test for a negative index
                error = np.float64(sigma[row, column]) if mapped else noise
                good = (not mask[row, column]) & (error > 0) & (error < inf)
                value = np.float64(image[row, column])
                count += good
                sum_x += x if good else 0
                sum_y += y if good else 0
                light += value if good else 0.0
                variance += error * error if good else 0.0
        if count == 0:
            table[0, cell], table[1, cell] = squares[cell, 0] + side / 2, squares[cell, 1] + side / 2
            continue
        rim_count, rim_variance = 0, 0.0
        if mapped and side <= 2:
            rim_count, rim_variance = -count, -variance
            for y in range(max(y0 - 1, 0), min(y0 + side + 1, height)):
                for x in range(max(x0 - 1, 0), min(x0 + side + 1, width)):
                    row, column = np.uint64(y), np.uint64(x)
                    error = np.float64(sigma[row, column])
                    if not mask[row, column] and 0 < error < inf:
                        rim_count += 1
                        rim_variance += error * error
        variance /= count
        if rim_count and variance / _PLAINLY < rim_variance / rim_count < variance * _PLAINLY:
            variance = rim_variance / rim_count
        table[0, cell], table[1, cell] = sum_x / count - corner_x + 0.5, sum_y / count - corner_y + 0.5
        table[2, cell], table[3, cell] = light / count, sqrt(count / variance)


@kernel(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"})
def _pixel_sums(
    image: NDArray[np.float32],
    mask: NDArray[np.bool_],
    sigma: NDArray[np.float32],
    noise: float,
    corner_x: int,
    corner_y: int,
    squares: NDArray[np.int64],
    cell_x: NDArray[np.float32],
    cell_y: NDArray[np.float32],
    model: NDArray[np.float64],
    sky: float,
    axes: Axes,
    radius_pix: float,
) -> tuple[float, int]:
    """Across a cell the model is taken to fall exponentially, which is right to a few parts in a thousand."""
    height, width = image.shape
    centre_x, centre_y, c, s, q = axes
    c_minor, s_minor = c / q, s / q
    chi2, count = 0.0, 0
    for cell in range(squares.shape[0]):
        x0, y0, side = corner_x + squares[cell, 0], corner_y + squares[cell, 1], squares[cell, 2]
        middle_x, middle_y = cell_x[cell] + corner_x - 0.5, cell_y[cell] + corner_y - 0.5
        dx, dy = middle_x - centre_x, middle_y - centre_y
        along, across = dx * c + dy * s, dy * c_minor - dx * s_minor
        if sqrt(along * along + across * across) > radius_pix + 1.5 * side / q:
            continue
        slope_x, slope_y = -model[1, cell], -model[2, cell]
        steepness = slope_x * slope_x + slope_y * slope_y
        bend = 0.5 / max(model[0, cell], side * sqrt(steepness) / 2, 1e-200)
        level = model[0, cell] + sky - bend * steepness * (side * side - 1) / 12
        for y in range(max(y0, 0), min(y0 + side, height)):
            for x in range(max(x0, 0), min(x0 + side, width)):
                row, column = np.uint64(y), np.uint64(x)
                error = np.float64(sigma[row, column]) if sigma.size else noise
                dx, dy = x - centre_x, y - centre_y
                along, across = dx * c + dy * s, dy * c_minor - dx * s_minor
                good = (
                    (along * along + across * across < radius_pix * radius_pix)
                    & (not mask[row, column])
                    & (error > 0)
                    & (error < inf)
                )
                rise = slope_x * (x - middle_x) + slope_y * (y - middle_y)
                pull = (image[row, column] - level - rise * (1 + bend * rise)) / error
                chi2 += pull * pull if good else 0.0
                count += good
    return chi2, count
