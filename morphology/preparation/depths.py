"""Noise that differs across an image: parts that are shallower, and blank parts that compression gave a faint noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy  # which loads its parts on first use: most images need none of them
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.inputs import grown

_BLOCK_PIX = 8  # a block's noise is then known to 12%
_FEWEST_BLOCKS, _FEWEST_BLANK = 36, 3
_BLANK_NOISE = 0.25  # of the sky's; it would take 16 times the exposure. Dithering leaves 0.07 or less by default
_WHITE, _BLANK_SIGMA = 0.6, 4.0  # a blank block's steps make up its scatter, as those of a smooth model do not
_PLATEAU, _LEVEL_SIGMA = (0.15, 0.35), 0.3  # quantiles that pass over the blocks astride the edge
_SKY_SIGMA = 1.0  # a block further above the darkest holds a source, which has noise of its own
_NEAREST, _UNEVEN = 0.4, 2.1  # the share of the sky's blocks that is the galaxy's own; even noise gives a ratio of 1.3


@dataclass(frozen=True, slots=True, eq=False)
class Depths:
    """The blocks of an image that are mostly good."""

    index: NDArray[np.intp]  # each one's place in the grid
    grid: tuple[int, int]
    mean: NDArray[np.float32]
    scatter: NDArray[np.float32]
    noise: NDArray[np.float32]  # from second differences

    @classmethod
    def of(cls, pixels: NDArray[np.float32], bad: NDArray[np.bool_]) -> Self:
        grid = (pixels.shape[0] - 2) // _BLOCK_PIX, (pixels.shape[1] - 2) // _BLOCK_PIX
        table = np.zeros((3, grid[0] * grid[1]), np.float32)
        _measure_blocks(pixels, bad, grid[1], np.empty((4, pixels.shape[1]), np.float32), table)
        (index,) = table[2].nonzero()
        return cls(index, grid, *table[:, index])

    def blank(self, pixels: NDArray[np.float32]) -> NDArray[np.bool_] | None:
        """The areas that are level, and far quieter than the faintest of the rest."""
        if self.index.size < _FEWEST_BLOCKS:
            return None
        quiet = self.noise < _BLANK_NOISE * _ranked(self.noise, 0.85)
        blank = quiet & (self.noise > _WHITE * self.scatter)
        if np.count_nonzero(blank) < _FEWEST_BLANK:
            return None
        faint = ~quiet & (self.mean <= _ranked(self.mean[~quiet], 0.25))
        noise, level = _ranked(self.noise[blank], 0.75), _ranked(self.mean[blank], 0.5)
        sky_noise = _ranked(self.noise[faint], 0.5)
        # The rest may be a brilliant galaxy on a quiet sky, unless its faintest part is as dark, or is level itself.
        low, high = (_ranked(self.mean[~quiet], share) for share in _PLATEAU)
        if noise > _BLANK_NOISE * sky_noise or (low > level + 3 * sky_noise and high - low > _LEVEL_SIGMA * sky_noise):
            return None
        areas, _ = scipy.ndimage.label(grown(~grown(np.abs(pixels - level) > _BLANK_SIGMA * noise)))
        seeds = areas[self._middles(blank)]
        return grown(np.isin(areas, seeds[seeds > 0]))

    def shallowest_near(self, position: tuple[float, float], shape: tuple[int, ...]) -> NDArray[np.bool_] | None:
        """If the sky round the position is in part far noisier than elsewhere, that part."""
        if self.index.size < _FEWEST_BLOCKS:
            return None
        sky = self.mean < _ranked(self.mean, 0.2) + _SKY_SIGMA * self.noise
        noise, (y, x) = self.noise[sky], self._middles(sky)
        distances = (x - position[0]) ** 2 + (y - position[1]) ** 2
        loud = _ranked(noise[distances <= _ranked(distances, _NEAREST)], 0.8)
        if noise.size < _FEWEST_BLOCKS or not loud > _UNEVEN * (quiet := _ranked(noise, 0.2)):
            return None
        blocks, part = np.zeros(self.grid, np.bool_), np.zeros(shape, np.bool_)
        blocks.flat[self.index[sky & (self.noise > quiet**0.3 * loud**0.7)]] = True
        blocks = blocks.repeat(_BLOCK_PIX, 0).repeat(_BLOCK_PIX, 1)
        part[1 : 1 + blocks.shape[0], 1 : 1 + blocks.shape[1]] = blocks
        return part

    def _middles(self, chosen: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        rows, columns = np.divmod(self.index[chosen], self.grid[1])
        return rows * _BLOCK_PIX + _BLOCK_PIX // 2, columns * _BLOCK_PIX + _BLOCK_PIX // 2


def _ranked(values: NDArray[np.number], share: float) -> float:
    """A quantile, at a tenth of the cost of NumPy's."""
    return float(np.sort(values)[int(share * values.size)])


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _measure_blocks(
    pixels: NDArray[np.float32],
    bad: NDArray[np.bool_],
    across: int,
    work: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Each block's mean, scatter and noise, which stay zero unless half its pixels can be used.

    The mean size of a five-point Laplacian is sqrt(40 / pi) times the noise.
    """
    counts, sums, squares, steps = work[0], work[1], work[2], work[3]
    for first in range(0, out.shape[1], max(across, 1)):
        work[:] = 0.0
        top = 1 + first // across * _BLOCK_PIX
        for y in range(top, top + _BLOCK_PIX):
            up, left, row, right, down = pixels[y - 1, 1:], pixels[y], pixels[y, 1:], pixels[y, 2:], pixels[y + 1, 1:]
            a, b, c, d, e = bad[y - 1, 1:], bad[y], bad[y, 1:], bad[y, 2:], bad[y + 1, 1:]
            for x in range(across * _BLOCK_PIX):
                good = np.float32(not (a[x] | b[x] | c[x] | d[x] | e[x]))
                counts[x] += good
                sums[x] += good * row[x]
                squares[x] += good * row[x] * row[x]
                steps[x] += good * abs(up[x] + left[x] + right[x] + down[x] - np.float32(4) * row[x])
        for k in range(across):
            count = total = square = step = 0.0
            for x in range(k * _BLOCK_PIX, (k + 1) * _BLOCK_PIX):
                count, total, square, step = count + counts[x], total + sums[x], square + squares[x], step + steps[x]
            if 2 * count > _BLOCK_PIX**2:
                out[0, first + k] = total / count
                out[1, first + k] = np.sqrt(max(square / count - (total / count) ** 2, 0.0))
                out[2, first + k] = step / count / np.sqrt(40 / np.pi)
