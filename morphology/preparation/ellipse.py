"""The family of concentric ellipses on which a galaxy is measured. A radius is always a semi-major axis."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from math import atan2, ceil, cos, floor, hypot, pi, sin, sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.result import PreparedBand

MIN_AXIS_RATIO = 0.05
WEDGES = np.concatenate([np.eye(4), -np.eye(4)])  # the first is centred on the major axis
LANES = 16  # the single-precision numbers in the widest vector

Axes = tuple[float, float, float, float, float]  # centre x and y, cosine and sine of the angle, axis ratio
Matrix = Sequence[Sequence[float]] | NDArray[np.float64]  # 2 x 2
Box = tuple[int, int, int, int]  # first row, last row + 1, first column, last column + 1


@dataclass(frozen=True, slots=True)
class Ellipse:
    x_pix: float
    y_pix: float
    q: float = 1.0
    angle_rad: float = 0.0  # of the major axis, from +x towards +y
    axes: Axes = field(init=False, repr=False)  # the form in which compiled kernels take an ellipse

    def __post_init__(self) -> None:
        axes = float(self.x_pix), float(self.y_pix), cos(self.angle_rad), sin(self.angle_rad), float(self.q)
        object.__setattr__(self, "axes", axes)

    @classmethod
    def from_moments(cls, x_pix: float, y_pix: float, xx: float, xy: float, yy: float) -> Self:
        """The ellipse with these second moments; a circle if they describe none."""
        size, stretch = xx + yy, hypot(xx - yy, 2 * xy)
        if not size > 0:
            return cls(x_pix, y_pix)
        q = sqrt(max((size - stretch) / (size + stretch), MIN_AXIS_RATIO**2))
        return cls(x_pix, y_pix, q, (0.5 * atan2(2 * xy, xx - yy)) % pi)

    @property
    def from_circle(self) -> NDArray[np.float64]:
        """The matrix that turns the unit circle into the ellipse of radius one."""
        _, _, c, s, q = self.axes
        return np.array([[c, -q * s], [s, q * c]])

    def moved_to(self, x_pix: float, y_pix: float) -> "Ellipse":
        return Ellipse(x_pix, y_pix, self.q, self.angle_rad)

    def distance_to(self, other: "Ellipse") -> float:
        return hypot(self.x_pix - other.x_pix, self.y_pix - other.y_pix)

    def transformed(self, matrix: Matrix, x_pix: float, y_pix: float) -> tuple["Ellipse", float]:
        """The image of this ellipse under a linear map, placed at (x, y), and the factor by which radii grow."""
        _, _, c, s, q = self.axes
        (x_u, x_v), (y_u, y_v) = [(one * c + two * s, q * (two * c - one * s)) for one, two in matrix]
        xx, xy, yy = x_u * x_u + x_v * x_v, x_u * y_u + x_v * y_v, y_u * y_u + y_v * y_v
        return Ellipse.from_moments(x_pix, y_pix, xx, xy, yy), sqrt(0.5 * (xx + yy + hypot(xx - yy, 2 * xy)))

    def half_sides(self, radius_pix: float) -> tuple[float, float]:
        """How far the ellipse reaches along x and along y."""
        _, _, c, s, q = self.axes
        return radius_pix * hypot(c, q * s), radius_pix * hypot(s, q * c)

    def box(self, radius_pix: float, shape: tuple[int, ...]) -> Box:
        """The pixels of an image of this shape that the ellipse can touch."""
        half_x, half_y = self.half_sides(radius_pix)
        return (
            max(floor(self.y_pix - half_y), 0),
            min(ceil(self.y_pix + half_y) + 1, shape[0]),
            max(floor(self.x_pix - half_x), 0),
            min(ceil(self.x_pix + half_x) + 1, shape[1]),
        )

    def farthest_corner(self, shape: tuple[int, ...]) -> float:
        """The radius that takes in a whole image of this shape."""
        x0, y0, c, s, q = self.axes
        left, right, low, high = -0.5 - x0, shape[1] - 0.5 - x0, -0.5 - y0, shape[0] - 0.5 - y0
        return max([hypot(dx * c + dy * s, (dy * c - dx * s) / q) for dx in (left, right) for dy in (low, high)])

    def radius_at(self, x_pix: NDArray[Any], y_pix: NDArray[Any]) -> NDArray[np.float64]:
        x0, y0, c, s, q = self.axes
        dx, dy = x_pix - x0, y_pix - y0
        return np.sqrt((dx * c + dy * s) ** 2 + (dy * (c / q) - dx * (s / q)) ** 2)  # np.hypot is far slower

    def sides(self, x_pix: NDArray[Any], y_pix: NDArray[Any]) -> NDArray[np.float64]:
        """As [point, pair of opposite wedges]: 1 in the one wedge, -1 in the other, and 0 outside both."""
        x0, y0, c, s, q = self.axes
        dx, dy = x_pix - x0, y_pix - y0
        turns = np.arctan2((dy * c - dx * s) / q, dx * c + dy * s) * (len(WEDGES) / (2 * pi))
        return WEDGES[np.rint(turns).astype(np.intp)]

    def radii(self, shape: tuple[int, ...]) -> NDArray[np.float32]:
        """The radius of every pixel."""
        out = np.empty(shape, np.float32)
        _fill_radii(out, self.axes)
        return out

    def sample(self, image: NDArray[np.float32], radii_pix: NDArray[np.float64], angles: int) -> NDArray[np.float32]:
        """The deprojected polar image, as [radius, angle], by bilinear interpolation; NaN off the image.

        Angles start at the major axis, so the samples turn and mirror with the galaxy.
        """
        if min(image.shape) < 2:
            return np.full((radii_pix.size, angles), np.nan, np.float32)
        out = np.empty((radii_pix.size, angles), np.float32)
        _sample(np.ascontiguousarray(image), self.axes, radii_pix, unit_circle(angles), out)
        return out


def ellipse_of(band: PreparedBand) -> Ellipse:
    return Ellipse(band.x_pix, band.y_pix, band.q, band.angle_rad)


@cache
def unit_circle(angles: int) -> NDArray[np.float64]:
    """Cosines and sines of evenly spaced angles, as two rows."""
    theta = np.arange(angles) * (2 * pi / angles)
    return np.array([np.cos(theta), np.sin(theta)])


@kernel(nogil=True, error_model="numpy")
def row_span(axes: Axes, radius: float, y: int, width: int) -> tuple[int, int]:
    """The first column, and the last + 1, of the pixels in a row whose centres lie within a radius."""
    x0, y0, c, s, q = axes
    curvature, dy = q * q * c * c + s * s, y - y0
    room = curvature * radius * radius - dy * dy
    if not room > 0:
        return 0, 0
    middle, half = x0 + c * s * (1 - q * q) * dy / curvature, q * np.sqrt(room) / curvature
    left = int(min(max(middle - half + 1, 0.0), width))
    return left, int(min(max(middle + half + 1, left), width))


@kernel(nogil=True, error_model="numpy")
def whole_vectors(count: int) -> int:
    """A loop's length rounded up. A few spare turns on vectors cost less than a remainder taken one by one."""
    return (count + LANES - 1) // LANES * LANES


@kernel(nogil=True, error_model="numpy")
def _fill_radii(out: NDArray[np.float32], axes: Axes) -> None:
    x0, y0, c, s, q = axes
    c_minor, s_minor = c / q, s / q
    for y in range(out.shape[0]):
        row, dy = out[y], y - y0
        for x in range(row.size):
            u, v = (x - x0) * c + dy * s, dy * c_minor - (x - x0) * s_minor
            row[x] = np.sqrt(np.float32(u * u + v * v))


@kernel(nogil=True, error_model="numpy")
def _sample(
    image: NDArray[np.float32],
    axes: Axes,
    radii: NDArray[np.float64],
    circle: NDArray[np.float64],
    out: NDArray[np.float32],
) -> None:
    x0, y0, c, s, q = axes
    height, width = image.shape
    angles, one, below = circle.shape[1], np.uint64(1), np.uint64(width)
    work, places, near = np.empty((4, angles)), np.empty(angles, np.uint64), np.empty((4, angles), np.float32)
    step_x, step_y, fx, fy, flat = work[0], work[1], work[2], work[3], image.reshape(image.size)
    for j in range(angles):
        step_x[j], step_y[j] = circle[0, j] * c - q * circle[1, j] * s, circle[0, j] * s + q * circle[1, j] * c
    for k in range(radii.size):  # the look-ups stand apart, so that the other two loops run on whole vectors
        radius = radii[k]
        for j in range(angles):
            x, y = x0 + radius * step_x[j], y0 + radius * step_y[j]
            inside = (x > 0) & (x < width - 1) & (y > 0) & (y < height - 1)
            places[j] = np.uint64(np.floor(y) * width + np.floor(x) if inside else 0.0)
            fx[j], fy[j] = x - np.floor(x) if inside else np.nan, y - np.floor(y)
        for j in range(angles):
            at = places[j]
            near[0, j], near[1, j], near[2, j], near[3, j] = (
                flat[at],
                flat[at + one],
                flat[at + below],
                flat[at + below + one],
            )
        for j in range(angles):
            lower = near[0, j] + fx[j] * (near[1, j] - near[0, j])
            upper = near[2, j] + fx[j] * (near[3, j] - near[2, j])
            out[k, j] = lower + fy[j] * (upper - lower)
