"""The image as a fit sees it: single pixels in the core, and square cells that double in size with distance.

The layout is symmetric about a pixel corner, so that turning or mirroring the image gives the same cells.
"""

from dataclasses import dataclass
from math import ceil, cos, log2, sin

import numpy as np
from numba import njit
from numpy.typing import NDArray

from morphology.preparation.result import PreparedBand
from morphology.sersic.rendering import Renderer
from morphology.sersic.search import Patching

_CELLS_PER_RADIUS = 5.0  # a cell spans at most this fraction of the minor axis of the isophote through it
_THINNEST_LAYOUT = 0.15
_LANES = 16  # runs are padded with empty cells to a multiple of this, for the sake of vector instructions
_PLAINLY = 3.0  # variances this many times apart differ by more than photon noise
_NO_SIGMA = np.empty((0, 0), np.float32)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Cells:
    """Cells in runs of one size; the first run is the renderer's core. Empty cells have no weight."""

    x: NDArray[np.float32]  # centroid of the usable pixels, from the renderer's origin
    y: NDArray[np.float32]
    mean: NDArray[np.float64]
    inverse_error: NDArray[np.float64]  # of the mean
    starts: NDArray[np.int64]  # of each run, and the end of the last
    blurs: NDArray[np.float64]  # for each run, the variance of pixel positions along a cell's side

    def patching(self, side_pix: float, clear_pix: float) -> Patching:
        """Squares on a grid centred on the origin, numbered ring by ring. The galaxy ends ``clear_pix`` out."""
        column, row = np.rint(self.x / side_pix).astype(np.intp), np.rint(self.y / side_pix).astype(np.intp)
        ring = np.maximum(np.abs(column), np.abs(row))
        numbers = 4 * ring**2 + np.where(column >= row, 1, -1) * (2 * ring + column + row)
        return Patching(numbers=numbers, first_clear=(2 * round(clear_pix / side_pix - 0.5) + 1) ** 2)


def bin_band(band: PreparedBand, renderer: Renderer, reach_pix: float, noise: float) -> Cells:
    """Bin the unmasked pixels within ``reach_pix``. ``noise`` is every pixel's error if there is no sigma map."""
    pixels = np.require(band.pixels, np.float32, ["C", "W"])
    mask = np.require(band.mask, np.bool_, ["C", "W"])
    sigma = _NO_SIGMA if band.source.sigma is None else np.require(band.source.sigma, np.float32, ["C", "W"])
    corner_x, corner_y = ceil(renderer.origin_x), ceil(renderer.origin_y)

    runs, blurs = [], []
    for side, corners in _layout(band, renderer.core_half_pix, reach_pix):
        run = np.zeros((4, -(-corners.size // _LANES) * _LANES))
        left, bottom = corners.real.astype(np.int64), corners.imag.astype(np.int64)
        run[0], run[1] = left[0], bottom[0]
        _average(run, pixels, mask, sigma, noise, corner_x, corner_y, left, bottom, side)
        runs.append(run)
        blurs.append((side**2 - 1) / 12)
    x, y, mean, inverse_error = np.concatenate(runs, axis=1)
    return Cells(
        x=x.astype(np.float32),
        y=y.astype(np.float32),
        mean=mean,
        inverse_error=inverse_error,
        starts=np.cumsum([0] + [run.shape[1] for run in runs]),
        blurs=np.array(blurs),
    )


def _layout(band: PreparedBand, core_half_pix: int, reach_pix: float) -> list[tuple[int, NDArray[np.complex128]]]:
    """Each run's side, and its cells' lower left corners as x + iy from the origin."""
    height, width = band.pixels.shape
    corner = complex(np.floor(band.x_pix) + 1, np.floor(band.y_pix) + 1)
    turn, q = complex(cos(band.angle_rad), -sin(band.angle_rad)), max(band.q, _THINNEST_LAYOUT)
    side = 2 ** max(2, int(log2(reach_pix / _CELLS_PER_RADIUS)))
    corners = _grid(ceil(reach_pix / side)) * side
    middle = corners + side * (0.5 + 0.5j)
    corners = corners[np.abs(middle) < reach_pix]
    runs = [(1, _grid(core_half_pix))]
    while corners.size:
        middle = corners + side * (0.5 + 0.5j)
        from_core = np.maximum(np.abs(middle.real), np.abs(middle.imag)) - core_half_pix
        in_image = (np.abs(middle.real + corner.real - width / 2) < (width + side) / 2) & (
            np.abs(middle.imag + corner.imag - height / 2) < (height + side) / 2
        )
        wanted = in_image & (from_core > -side / 2)
        aligned = middle * turn
        fits = (np.hypot(q * aligned.real, aligned.imag) >= side * _CELLS_PER_RADIUS) & (from_core >= side / 2)
        whole = wanted & (fits | (side == 1))
        if whole.any():
            runs.append((side, corners[whole]))
        side //= 2
        corners = (corners[wanted & ~whole, None] + side * np.array([0, 1, 1j, 1 + 1j])).ravel()
    return runs


def _grid(half_side: int) -> NDArray[np.complex128]:
    steps = np.arange(-half_side, half_side)
    return (steps + 1j * steps[:, None]).ravel()


@njit(cache=True, nogil=True, error_model="numpy")
def _average(
    run: NDArray[np.float64],
    pixels: NDArray[np.float32],
    mask: NDArray[np.bool_],
    sigma: NDArray[np.float32],
    noise: float,
    corner_x: int,
    corner_y: int,
    left: NDArray[np.int64],
    bottom: NDArray[np.int64],
    side: int,
) -> None:
    """Fill the rows of ``run`` with each cell's x, y, mean and inverse error.

    A sigma map made from the pixels themselves favours those that fell low, which lowers a weighted fit by about an
    electron per pixel. So means are unweighted, and a small cell takes its variance from the pixels round it unless
    the two plainly differ.
    """
    height, width = pixels.shape
    for cell in range(left.size):
        x0, y0 = corner_x + left[cell], corner_y + bottom[cell]
        rim = 1 if side <= 2 and sigma.size else 0
        count = rim_count = sum_x = sum_y = 0
        light = variance = rim_variance = 0.0
        for y in range(max(y0 - rim, 0), min(y0 + side + rim, height)):
            for x in range(max(x0 - rim, 0), min(x0 + side + rim, width)):
                error = float(sigma[y, x]) if sigma.size else noise
                if mask[y, x] or not 0 < error < np.inf:
                    continue
                if rim and not (x0 <= x < x0 + side and y0 <= y < y0 + side):
                    rim_count += 1
                    rim_variance += error * error
                    continue
                count += 1
                sum_x += x
                sum_y += y
                light += pixels[y, x]
                variance += error * error
        if count == 0:
            run[0, cell], run[1, cell] = left[cell] + side / 2, bottom[cell] + side / 2
            continue
        variance /= count
        if rim_count and variance / _PLAINLY < rim_variance / rim_count < variance * _PLAINLY:
            variance = rim_variance / rim_count
        run[0, cell], run[1, cell] = sum_x / count - corner_x + 0.5, sum_y / count - corner_y + 0.5
        run[2, cell], run[3, cell] = light / count, np.sqrt(count / variance)
