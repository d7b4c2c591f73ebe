"""The light profile on elliptical rings, and the Petrosian radius."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, nan, pi, sqrt
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from morphology.preparation.ellipse import Axes, Box, Ellipse

PETROSIAN_RATIO = 0.2
# The ring that stands for I(R): its mean is within 1% of I(Rp) for Sersic indices of 0.5 to 4.
RING_INNER, RING_OUTER = 0.9, 1.105
_NUCLEUS_FWHM = 2.5  # a Petrosian radius under this many PSF widths may be a nucleus's
_HOST_SIZE, _HOST_LIGHT, _HOST_BODY = 2.5, 2, (0.5, 0.8)  # a host is far larger and brighter, and no blip of noise
_PAINTED_RP = 4.0  # where the sky's annulus starts
_SPLIT_3_PIX, _SPLIT_7_PIX = (10, 30), (3, 10)  # pixels are split to this minor axis, but to no longer a major one

# Ring k starts at _SPACING ((k + _OFFSET)^2 - _OFFSET^2): 0.2 pixels wide at the centre, 2 at a radius of 100.
_SPACING, _OFFSET = 0.01, 10.0
_EDGES_PIX = _SPACING * ((np.arange(4096) + _OFFSET) ** 2 - _OFFSET**2)
_MIDDLES_PIX = 0.5 * (_EDGES_PIX[1:] + _EDGES_PIX[:-1])
_EDGES_SQUARED = _EDGES_PIX**2


@dataclass(frozen=True, eq=False)
class RadialProfile:
    """Mean brightness of the unmasked pixels in each ring. A ring without any takes its neighbours' mean.

    Light is brightness times the ring's whole area, so what is masked or off the image counts at the ring's mean.
    """

    q: float
    brightness: NDArray[np.float64]  # per pixel
    pixels: NDArray[np.float64]  # how many stand behind each mean

    @property
    def edges_pix(self) -> NDArray[np.float64]:
        return _EDGES_PIX[: self.brightness.size + 1]

    @property
    def radii_pix(self) -> NDArray[np.float64]:
        """The middle of each ring."""
        return _MIDDLES_PIX[: self.brightness.size]

    @cached_property
    def areas(self) -> NDArray[np.float64]:
        size = self.brightness.size
        return pi * self.q * (_EDGES_SQUARED[1 : size + 1] - _EDGES_SQUARED[:size])

    @cached_property
    def growth(self) -> NDArray[np.float64]:
        """Light within each edge."""
        growth = np.zeros(self.brightness.size + 1)
        np.add.accumulate(self.brightness * self.areas, out=growth[1:])
        return growth

    @cached_property
    def petrosian_ratios(self) -> NDArray[np.float64]:
        """I(R) / mean I(<R) at each ring's middle, as far out as I(R) can be measured."""
        ratios = np.empty(self.brightness.size)
        return ratios[: _petrosian_ratios(self.growth, _EDGES_SQUARED, _MIDDLES_PIX, ratios)]

    def light(self, radius_pix: Any) -> Any:
        """Light within a radius, or within each of an array of radii."""
        return np.interp(radius_pix * radius_pix, _EDGES_SQUARED[: self.growth.size], self.growth)

    def mean_between(self, inner_pix: Any, outer_pix: Any) -> Any:
        """Mean brightness of an annulus."""
        return (self.light(outer_pix) - self.light(inner_pix)) / (pi * self.q * (outer_pix**2 - inner_pix**2))

    def radius_holding(self, light: float) -> float:
        """The first radius within which there is this much light; NaN if there is none."""
        k = int((self.growth >= light).argmax())
        if k == 0:
            return nan
        share = (light - self.growth[k - 1]) / (self.growth[k] - self.growth[k - 1])
        return sqrt(_EDGES_SQUARED[k - 1] + share * (_EDGES_SQUARED[k] - _EDGES_SQUARED[k - 1]))

    def crossings_pix(self, fwhm_pix: float) -> list[float]:
        """The first few radii where the Petrosian ratio falls through 0.2. One well inside the PSF is only noise."""
        ratios, first = self.petrosian_ratios, max(int(_MIDDLES_PIX.searchsorted(max(0.5 * fwhm_pix, 1.0))) - 1, 0)
        (falls,) = ((ratios[first:-1] > PETROSIAN_RATIO) & (ratios[first + 1 :] <= PETROSIAN_RATIO)).nonzero()
        crossings = []
        for k in (first + falls[:3]).tolist():
            share = (ratios[k] - PETROSIAN_RATIO) / (ratios[k] - ratios[k + 1])
            crossings.append(float(_MIDDLES_PIX[k] + share * (_MIDDLES_PIX[k + 1] - _MIDDLES_PIX[k])))
        return crossings

    def petrosian_radius(self, fwhm_pix: float) -> float:
        """The first crossing, unless that only marks off a point-like nucleus from a host with more light; or NaN."""
        first, *later = self.crossings_pix(fwhm_pix) or [nan]
        if first < _NUCLEUS_FWHM * fwhm_pix:
            for radius in later:
                if radius > _HOST_SIZE * first and self.light(radius) > _HOST_LIGHT * self.light(first) > 0:
                    between = self.petrosian_ratios[slice(*_MIDDLES_PIX.searchsorted(np.multiply(_HOST_BODY, radius)))]
                    return radius if between.size and between.min() > PETROSIAN_RATIO else first
        return first

    def less(self, level: float) -> "RadialProfile":
        """The profile with a constant taken off."""
        return replace(self, brightness=self.brightness - level)

    def paint(self, image: NDArray[np.float32], where: NDArray[np.bool_], ellipse: Ellipse, rp_pix: float) -> None:
        """Write the profile into the chosen pixels of an image. Far out it is only noise, and fades from 3 to 4 Rp."""
        fade = np.minimum(np.maximum(_PAINTED_RP - self.radii_pix / rp_pix, 0.0), 1.0)
        _paint(image, where, ellipse.axes, self.brightness * fade)


def ring_middles(radius_pix: float) -> NDArray[np.float64]:
    """The middles of the rings that reach a radius."""
    return _MIDDLES_PIX[: max(ceil(sqrt(radius_pix / _SPACING + _OFFSET**2) - _OFFSET), 2)]


def radial_profile(
    image: NDArray[np.float32], mask: NDArray[np.bool_], ellipse: Ellipse, radius_pix: float
) -> RadialProfile:
    """The profile out to a radius, or to the last ring with an unmasked pixel."""
    rings = ring_middles(min(radius_pix, ellipse.farthest_corner(image.shape))).size
    sums, pixels = np.zeros((2, rings))
    _sum_rings(image, mask, ellipse.axes, ellipse.box(_EDGES_PIX[rings] + 1, image.shape), sums, pixels)
    if pixels.all():
        return RadialProfile(ellipse.q, sums / pixels, pixels)
    (seen,) = pixels.nonzero()
    if not seen.size:
        return RadialProfile(ellipse.q, sums, pixels)
    rings = max(seen[-1] + 1, 2)
    brightness = np.interp(_MIDDLES_PIX[:rings], _MIDDLES_PIX[seen], sums[seen] / pixels[seen])
    return RadialProfile(ellipse.q, brightness, pixels[:rings])


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _sum_rings(
    image: NDArray[np.float32],
    mask: NDArray[np.bool_],
    axes: Axes,
    box: Box,
    sums: NDArray[np.float64],
    pixels: NDArray[np.float64],
) -> None:
    """Pixels near the centre, where rings are narrower than they are, are split into 3 x 3 or 7 x 7 parts."""
    x0, y0, c, s, q = axes
    c_minor, s_minor = c / q, s / q
    top, bottom, left, right = box
    split_3 = np.sqrt(min(_SPLIT_3_PIX[0] / q, _SPLIT_3_PIX[1]) / _SPACING + _OFFSET**2) - _OFFSET
    split_7 = np.sqrt(min(_SPLIT_7_PIX[0] / q, _SPLIT_7_PIX[1]) / _SPACING + _OFFSET**2) - _OFFSET
    rings = np.empty(max(right - left, 0), np.int32)
    for y in range(top, bottom):
        row, hidden, dy = image[y, left:right], mask[y, left:right], y - y0
        for i in range(rings.size):
            dx = left + i - x0
            u, v = dx * c + dy * s, dy * c_minor - dx * s_minor
            rings[i] = np.int32(np.sqrt(np.sqrt(u * u + v * v) / _SPACING + _OFFSET**2) - _OFFSET)
        for i in range(rings.size):
            k = np.uint32(rings[i])
            if hidden[i]:
                continue
            if k >= split_3:
                if k < sums.size:
                    sums[k] += row[i]
                    pixels[k] += 1.0
                continue
            parts = 7 if k < split_7 else 3
            weight = 1.0 / parts**2
            for a in range(parts):
                part_y = dy + (a - parts // 2) / parts
                for b in range(parts):
                    part_x = left + i - x0 + (b - parts // 2) / parts
                    u, v = part_x * c + part_y * s, part_y * c_minor - part_x * s_minor
                    k = np.uint32(np.sqrt(np.sqrt(u * u + v * v) / _SPACING + _OFFSET**2) - _OFFSET)
                    if k < sums.size:
                        sums[k] += weight * row[i]
                        pixels[k] += weight


@njit(cache=True, nogil=True, error_model="numpy")
def _petrosian_ratios(
    growth: NDArray[np.float64],
    edges_squared: NDArray[np.float64],
    middles: NDArray[np.float64],
    out: NDArray[np.float64],
) -> int:
    """Returns how many could be measured."""
    for k in range(out.size):
        ring = inside = 0.0
        for factor, sign in ((RING_OUTER, 1.0), (RING_INNER, -1.0), (1.0, 0.0)):
            radius = factor * middles[k]
            i = int(np.sqrt(radius / _SPACING + _OFFSET**2) - _OFFSET)
            if i >= out.size:
                return k
            share = (radius**2 - edges_squared[i]) / (edges_squared[i + 1] - edges_squared[i])
            inside = growth[i] + share * (growth[i + 1] - growth[i])
            ring += sign * inside
        out[k] = ring / (RING_OUTER**2 - RING_INNER**2) / inside if inside > 0 else np.nan
    return out.size


@njit(cache=True, nogil=True, error_model="numpy")
def _paint(image: NDArray[np.float32], where: NDArray[np.bool_], axes: Axes, brightness: NDArray[np.float64]) -> None:
    x0, y0, c, s, q = axes
    last = brightness.size - 1
    reach_squared = (_SPACING * ((last + 1 + _OFFSET) ** 2 - _OFFSET**2)) ** 2
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            if where[y, x]:
                u, v = (x - x0) * c + (y - y0) * s, ((y - y0) * c - (x - x0) * s) / q
                value = 0.0
                if u * u + v * v < reach_squared:
                    place = min(max(np.sqrt(np.sqrt(u * u + v * v) / _SPACING + _OFFSET**2) - _OFFSET - 0.5, 0), last)
                    k = min(int(place), last - 1)
                    value = brightness[k] + (place - k) * (brightness[k + 1] - brightness[k])
                image[y, x] = value
