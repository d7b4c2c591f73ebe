"""The light profile on elliptical rings, and the Petrosian radius."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, inf, nan, pi, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.ellipse import LANES, Axes, Ellipse, row_span, whole_vectors

PETROSIAN_RATIO = 0.2
# The ring that stands for I(R): its mean is within 1% of I(Rp) for Sersic indices of 0.5 to 4.
RING_INNER, RING_OUTER = 0.9, 1.105
_RING_AREA = RING_OUTER**2 - RING_INNER**2
_QUIET_ERROR, _SPAN_PER_ERROR, _WIDEST_SPAN = 0.008, 15.0, 0.5  # in ln R; a wider span would blur the bend
_NUCLEUS_FWHM = 2.5  # a Petrosian radius under this many PSF widths may be a nucleus's
_HOST_SIZE, _HOST_LIGHT, _HOST_BODY = 2.5, 2, (0.5, 0.8)  # a host is far larger and brighter, and no blip of noise
_CROSSINGS = 3  # a nucleus's, its host's, and one to spare for noise
_PAINTED_RP = 4.0  # where the sky's annulus starts
_SPLIT_3_PIX, _SPLIT_7_PIX = (10, 30), (3, 10)  # pixels are split to this minor axis, but to no longer a major one

# Ring k starts at _SPACING ((k + _OFFSET)^2 - _OFFSET^2): 0.2 pixels wide at the centre, 2 at a radius of 100.
_SPACING, _OFFSET = 0.01, 10.0
_EDGES_PIX = _SPACING * ((np.arange(4096) + _OFFSET) ** 2 - _OFFSET**2)
_MIDDLES_PIX = 0.5 * (_EDGES_PIX[1:] + _EDGES_PIX[:-1])
_PARTS_3, _PARTS_7 = (((np.indices((n, n)).reshape(2, -1) - n // 2) / n).astype(np.float32) for n in (3, 7))
_EDGES_SQUARED = _EDGES_PIX**2
_AREAS = pi * np.diff(_EDGES_SQUARED)


@dataclass(frozen=True, eq=False)
class RadialProfile:
    """Mean brightness of the unmasked pixels in each ring. A ring without any takes its neighbours' mean.

    Light is brightness times the ring's whole area, so what is masked or off the image counts at the ring's mean.
    """

    q: float
    brightness: NDArray[np.float64]  # per pixel
    pixels: NDArray[np.float64]  # how many stand behind each mean
    noise: float = 0.0  # of a pixel, as sums over many see it; it smooths the Petrosian ratio of a faint galaxy

    @property
    def edges_pix(self) -> NDArray[np.float64]:
        return _EDGES_PIX[: self.brightness.size + 1]

    @property
    def radii_pix(self) -> NDArray[np.float64]:
        """The middle of each ring."""
        return _MIDDLES_PIX[: self.brightness.size]

    @property
    def areas(self) -> NDArray[np.float64]:
        return self.q * _AREAS[: self.brightness.size]

    @cached_property
    def growth(self) -> NDArray[np.float64]:
        """Light within each edge."""
        growth = np.empty(self.brightness.size + 1)
        _accumulate(self.brightness, _AREAS, float(self.q), growth)
        return growth

    @cached_property
    def petrosian_ratios(self) -> NDArray[np.float64]:
        """I(R) / mean I(<R) at each ring's middle, as far out as I(R) can be measured."""
        ratios = np.empty((2, self.brightness.size))
        return ratios[1, : _petrosian_ratios(self.growth, self.noise * sqrt(pi * self.q), ratios[0], ratios[1])]

    def light(self, radius_pix: Any) -> Any:
        """Light within a radius, or within each of an array of radii."""
        if isinstance(radius_pix, float):
            return _light(self.growth, radius_pix)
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
        crossings = np.empty(_CROSSINGS)
        return crossings[
            : _crossings(self.petrosian_ratios, _MIDDLES_PIX, max(0.5 * fwhm_pix, 1.0), crossings)
        ].tolist()

    def petrosian_radius(self, fwhm_pix: float) -> float:
        """The first crossing, unless that only marks off a point-like nucleus from a host with more light; or NaN."""
        first, *later = self.crossings_pix(fwhm_pix) or [nan]
        if first < _NUCLEUS_FWHM * fwhm_pix:
            for radius in later:
                if radius > _HOST_SIZE * first and self.light(radius) > _HOST_LIGHT * self.light(first) > 0:
                    between = self.petrosian_ratios[slice(*_MIDDLES_PIX.searchsorted(np.multiply(_HOST_BODY, radius)))]
                    return radius if between.size and between.min() > PETROSIAN_RATIO else first
        return first

    def less(self, level: float, noise: float = 0.0) -> "RadialProfile":
        """The profile with a sky of this level and noise taken off."""
        return RadialProfile(self.q, self.brightness - level, self.pixels, noise)

    def paint(self, image: NDArray[np.float32], where: NDArray[np.bool_], ellipse: Ellipse, rp_pix: float) -> None:
        """Write the profile into the chosen pixels of an image. Far out it is only noise, and fades from 3 to 4 Rp."""
        _paint(image, where, ellipse.axes, self.brightness, float(rp_pix))


def ring_middles(radius_pix: float) -> NDArray[np.float64]:
    """The middles of the rings that reach a radius."""
    return _MIDDLES_PIX[: max(ceil(sqrt(radius_pix / _SPACING + _OFFSET**2) - _OFFSET), 2)]


def radial_profile(
    image: NDArray[np.float32], mask: NDArray[np.bool_], ellipse: Ellipse, radius_pix: float, dense_pix: float = inf
) -> RadialProfile:
    """The profile out to a radius, or to the last ring with an unmasked pixel.

    Beyond ``dense_pix``, one pixel stands for each two by two.
    """
    rings = ring_middles(min(radius_pix, ellipse.farthest_corner(image.shape))).size
    both, work = np.zeros((rings + 1, 2)), np.empty(max(image.shape[1] + LANES, _PARTS_7.shape[1]), np.uint32)
    _sum_rings(image, mask, ellipse.axes, float(dense_pix), _PARTS_3, _PARTS_7, work, both)
    sums, pixels = both[:-1, 0], both[:-1, 1].copy()
    if np.count_nonzero(pixels) == rings:
        return RadialProfile(ellipse.q, sums / pixels, pixels)
    (seen,) = pixels.nonzero()
    if not seen.size:
        return RadialProfile(ellipse.q, sums.copy(), pixels)
    rings = max(seen[-1] + 1, 2)
    brightness = np.interp(_MIDDLES_PIX[:rings], _MIDDLES_PIX[seen], sums[seen] / pixels[seen])
    return RadialProfile(ellipse.q, brightness, pixels[:rings])


@kernel(nogil=True, error_model="numpy")
def _edge(ring: float) -> float:
    return _SPACING * ((ring + _OFFSET) ** 2 - _OFFSET**2)


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _ring(u: np.float32, v: np.float32) -> np.float32:
    """The ring of a point, counted from 0 with a fraction, from its place along the axes in the circular frame."""
    return np.sqrt(np.sqrt(u * u + v * v) * np.float32(1 / _SPACING) + np.float32(_OFFSET**2)) - np.float32(_OFFSET)


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _sum_rings(
    image: NDArray[np.float32],
    mask: NDArray[np.bool_],
    axes: Axes,
    dense: float,
    parts_3: NDArray[np.float32],
    parts_7: NDArray[np.float32],
    rings: NDArray[np.uint32],
    sums: NDArray[np.float64],
) -> None:
    """Pixels near the centre, where rings are narrower than they are, are split into 3 x 3 or 7 x 7 parts.

    A row of ``sums`` is a ring's light and its pixels. The last takes whatever does not count.
    """
    x0, y0, c, s, q = axes
    u_x, u_y, v_x, v_y = np.float32(c), np.float32(s), np.float32(-s / q), np.float32(c / q)
    width, spare, reach = image.shape[1], np.float32(len(sums) - 1), _edge(len(sums) - 1.0)
    split_3, split_7 = min(_SPLIT_3_PIX[0] / q, _SPLIT_3_PIX[1]), min(_SPLIT_7_PIX[0] / q, _SPLIT_7_PIX[1])
    dense = min(max(dense, split_3), reach + 1)
    for y in range(image.shape[0]):
        left, right = row_span(axes, reach + 1, y, width)
        if left == right:
            continue
        dense_left, dense_right = row_span(axes, dense, y, width)
        split_left, split_right = row_span(axes, min(split_3, dense), y, width)
        u_row, v_row = (y - y0) * s - x0 * c, ((y - y0) * c + x0 * s) / q
        for side in range(4):
            start, stop = (dense_left, split_left) if side == 0 else (max(split_right, dense_left), dense_right)
            stride = 1
            if side > 1:
                if (y - round(y0)) % 2:
                    break
                start, stop = (left, dense_left) if side == 2 else (max(dense_right, left), right)
                start, stride = start + (start - round(x0)) % 2, 2
            count, row, hidden = max(stop - start + stride - 1, 0) // stride, image[y, start:], mask[y, start:]
            u_start, v_start = np.float32(u_row + start * c), np.float32(v_row - start * s / q)
            for i in range(whole_vectors(count)):
                along = np.float32(np.int32(i * stride))
                rings[i] = np.uint32(min(_ring(u_start + along * u_x, v_start + along * v_x), spare))
            for i in range(count):
                at = np.uint32(i * stride)
                k = np.uint32(spare) if hidden[at] else rings[i]
                sums[k, 0], sums[k, 1] = sums[k, 0] + row[at] * np.float64(stride**2), sums[k, 1] + stride**2
        for x in range(split_left, split_right):
            if not mask[y, x]:
                u, v = np.float32(u_row + x * c), np.float32(v_row - x * s / q)
                parts = parts_7 if u * u + v * v < split_7**2 else parts_3
                count, weight = parts.shape[1], 1 / parts.shape[1]
                for i in range(count):
                    dx, dy = parts[0, i], parts[1, i]
                    rings[i] = np.uint32(min(_ring(u + dx * u_x + dy * u_y, v + dx * v_x + dy * v_y), spare))
                light = weight * image[y, x]
                for i in range(count):
                    k = rings[i]
                    sums[k, 0], sums[k, 1] = sums[k, 0] + light, sums[k, 1] + weight


@kernel(nogil=True, error_model="numpy")
def _accumulate(
    brightness: NDArray[np.float64], areas: NDArray[np.float64], q: float, growth: NDArray[np.float64]
) -> None:
    growth[0] = light = 0.0
    for k in range(brightness.size):
        growth[k + 1] = light = light + brightness[k] * (q * areas[k])


@kernel(nogil=True, error_model="numpy")
def _crossings(ratios: NDArray[np.float64], radii: NDArray[np.float64], least: float, out: NDArray[np.float64]) -> int:
    count = 0
    for k in range(ratios.size - 1):
        if ratios[k + 1] <= PETROSIAN_RATIO < ratios[k] and radii[k + 1] >= least and count < out.size:
            share = (ratios[k] - PETROSIAN_RATIO) / (ratios[k] - ratios[k + 1])
            out[count] = radii[k] + share * (radii[k + 1] - radii[k])
            count += 1
    return count


@kernel(nogil=True, error_model="numpy")
def _light(growth: NDArray[np.float64], radius: float) -> float:
    if not abs(radius) < _edge(growth.size - 1.0):
        return growth[-1] if radius == radius else np.nan
    k = min(int(np.sqrt(abs(radius) / _SPACING + _OFFSET**2) - _OFFSET), growth.size - 2)
    inner, outer = _edge(k + 0.0) ** 2, _edge(k + 1.0) ** 2
    return growth[k] + (radius**2 - inner) / (outer - inner) * (growth[k + 1] - growth[k])


@kernel(nogil=True, error_model="numpy")
def _petrosian_ratios(
    growth: NDArray[np.float64], unit_noise: float, raw: NDArray[np.float64], out: NDArray[np.float64]
) -> int:
    """Returns how many could be measured. ``unit_noise`` is that of the light within a radius of one.

    A noisy ratio dips through 0.2 before its time, so each is averaged over a span of radii that grows with its noise.
    """
    count = 0
    for k in range(out.size):
        middle = _edge(k + 0.5) + _SPACING / 4
        if RING_OUTER * middle >= _edge(out.size + 0.0):
            break
        ring, inside = _light(growth, RING_OUTER * middle) - _light(growth, RING_INNER * middle), _light(growth, middle)
        raw[k] = ring / _RING_AREA / inside if inside > 0 else np.nan
        out[k], count = unit_noise * middle / np.sqrt(_RING_AREA) / inside, k + 1  # its error, for now
    for k in range(count):
        span = min(_SPAN_PER_ERROR * (out[k] - _QUIET_ERROR), _WIDEST_SPAN)
        # Rings are evenly spaced in the root of the radius, so this many on either side make up the span.
        reach = min(span * _edge(k + 0.5) / (_edge(k + 1.0) - _edge(k + 0.0)), k + 1.0, count - k + 0.0)
        total, weights = raw[k], 1.0
        for step in range(1, int(np.ceil(reach)) if reach > 1 else 1):
            total += (1 - step / reach) * (raw[k - step] + raw[k + step])
            weights += 2 * (1 - step / reach)
        out[k] = total / weights
    return count


@kernel(nogil=True, error_model="numpy")
def _paint(
    image: NDArray[np.float32], where: NDArray[np.bool_], axes: Axes, brightness: NDArray[np.float64], rp: float
) -> None:
    x0, y0, c, s, q = axes
    last = brightness.size - 1
    reach = min(_edge(last + 1.0), _PAINTED_RP * rp)
    height, width = image.shape
    pixels, chosen, places = image.reshape(image.size), where.reshape(image.size), np.empty(width + LANES, np.float32)
    for i in range(pixels.size):
        pixels[i] = np.float32(0) if chosen[i] else pixels[i]
    for y in range(height):
        left, right = row_span(axes, reach, y, width)
        first, end = np.int32(right), np.int32(left)
        for x in range(np.uint32(left), np.uint32(right)):
            first = min(first, np.int32(x) if where[y, x] else np.int32(width))
            end = max(end, np.int32(x + 1) if where[y, x] else np.int32(0))
        for i in range(whole_vectors(int(end - first))):
            dx = first + i - x0
            places[i] = _ring(np.float32(dx * c + (y - y0) * s), np.float32(((y - y0) * c - dx * s) * (1 / q)))
        for i in range(end - first):
            if where[y, np.uint32(first + i)]:
                place = min(max(places[i] - 0.5, 0.0), last)
                k, fade = np.uint32(min(int(place), last - 1)), min(_PAINTED_RP - _edge(place + 0.5) * (1 / rp), 1.0)
                image[y, np.uint32(first + i)] = fade * (
                    brightness[k] + (place - k) * (brightness[k + np.uint32(1)] - brightness[k])
                )
