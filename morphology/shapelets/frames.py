"""Where a basis sits on the sky, and how that falls on a grid of pixels.

Sky coordinates are arcseconds from the galaxy's prepared centre, and are the same in every band.
"""

from dataclasses import dataclass, replace
from math import atan2, ceil, cos, floor, hypot, sin, sqrt
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphology.shapelets import basis


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Frame:
    """An ellipse with directed axes: the point (u1, u2) lies at ``centre + axes @ u``."""

    centre: NDArray[np.float64]
    axes: NDArray[np.float64]

    @classmethod
    def from_scales(cls, scale1: float, scale2: float, angle_rad: float, centre: tuple[float, float] = (0, 0)) -> Self:
        c, s = cos(angle_rad), sin(angle_rad)
        axes = np.array([[scale1 * c, -scale2 * s], [scale1 * s, scale2 * c]])
        return cls(centre=np.array(centre, dtype=np.float64), axes=axes)

    @classmethod
    def from_covariance(cls, covariance: NDArray[np.float64]) -> Self:
        minor, major = np.sqrt(np.linalg.eigvalsh(covariance))
        return cls.from_scales(major, minor, 0.5 * atan2(2 * covariance[0, 1], covariance[0, 0] - covariance[1, 1]))

    @property
    def scales(self) -> NDArray[np.float64]:
        return np.hypot(self.axes[0], self.axes[1])

    @property
    def angle_rad(self) -> float:
        """The direction of the first axis, from the first coordinate towards the second."""
        return atan2(self.axes[1, 0], self.axes[0, 0])

    def with_scales(self, scales: NDArray[np.float64]) -> Self:
        return replace(self, axes=self.axes * (scales / self.scales))

    def blurred(self, sigma: float) -> Self:
        """The frame with ``sigma`` added in quadrature to each scale."""
        return self.with_scales(np.hypot(self.scales, sigma))

    def times(self, factors: float | tuple[int, int]) -> Self:
        """The frame with its axes multiplied by a number, or by one each."""
        return replace(self, axes=self.axes * factors)

    def moved(self, offset_u: NDArray[np.float64]) -> Self:
        return replace(self, centre=self.centre + self.axes @ offset_u)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Plane:
    """Pixels, each holding its flux, and their place on the sky."""

    pixels: NDArray[np.float32]
    origin_pix: NDArray[np.float64]  # the (x, y) of the sky's origin
    to_sky: NDArray[np.float64]  # from a pixel offset to arcseconds

    @property
    def pixel_scale_arcsec(self) -> float:
        return sqrt(abs(determinant(self.to_sky)))

    def locate(self, frame: Frame) -> Frame:
        """The frame in this plane's pixels."""
        to_pixels = inverse(self.to_sky)
        return Frame(centre=self.origin_pix + to_pixels @ frame.centre, axes=to_pixels @ frame.axes)

    def project(self, frame: Frame, n_max: int) -> NDArray[np.float64]:
        placed = self.locate(frame)
        return basis.project(self.pixels, placed.centre, placed.axes, n_max)

    def draw(self, vector: NDArray[np.float64], frame: Frame) -> NDArray[np.float64]:
        placed = self.locate(frame)
        return basis.draw(vector, placed.centre, placed.axes, self.pixels.shape)

    def window(self, *ellipses: Frame) -> tuple[slice, slice]:
        """The rows and columns of the smallest box that holds the part of every ellipse that is on the image."""
        xs, ys = [], []
        for placed in map(self.locate, ellipses):
            (x, y), (width, height) = placed.centre.tolist(), placed.axes.tolist()
            xs += [x - hypot(*width), x + hypot(*width)]
            ys += [y - hypot(*height), y + hypot(*height)]
        rows, columns = (
            slice(min(max(floor(min(ends)), 0), size - 1), min(max(ceil(max(ends)), 0) + 1, size))
            for ends, size in zip((ys, xs), self.pixels.shape, strict=True)
        )
        return rows, columns

    def cropped(self, window: tuple[slice, slice]) -> Self:
        corner = window[1].start, window[0].start
        return replace(self, pixels=self.pixels[window], origin_pix=self.origin_pix - corner)

    def radii_squared(self, frame: Frame, window: tuple[slice, slice]) -> NDArray[np.float32]:
        """u1^2 + u2^2 at each pixel of a window."""
        placed = self.locate(frame)
        (xx, xy), (_, yy) = inverse(placed.axes @ placed.axes.T).tolist()
        dy, dx = (
            np.arange(span.start, span.stop, dtype=np.float32) - float(middle)
            for span, middle in zip(window, placed.centre[::-1], strict=True)
        )
        return (xx * dx + (2 * xy * dy)[:, None]) * dx + (yy * dy * dy)[:, None]


def determinant(matrix: NDArray[np.float64]) -> float:
    (a, b), (c, d) = matrix.tolist()
    return a * d - b * c


def inverse(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """The inverse of a 2 x 2 matrix, in a fraction of the time that np.linalg takes to check its argument."""
    (a, b), (c, d) = matrix.tolist()
    return np.array([[d, -b], [-c, a]]) / (a * d - b * c)
