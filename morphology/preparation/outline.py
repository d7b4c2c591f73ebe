"""A first centre, shape and size for the galaxy, found before any neighbour is masked.

Only the fainter of each pair of opposite points is used, which drops whatever is not symmetric about the centre.
"""

from dataclasses import dataclass
from math import hypot, isnan

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Ellipse, unit_circle
from morphology.preparation.moments import SHAPE_WINDOW_RP, centre_window_pix, reshaped, windowed_centre
from morphology.preparation.profile import RadialProfile, ring_middles

_ANGLES = 64
_RESOLVED_FWHM = 3  # a smaller galaxy has no knots to be misled by
_SHOULDER_RP, _FLAT_TOP, _SAME_LEVEL = (0.25, 0.35), 0.85, 0.1  # even an exponential has halved by this annulus
_PLATEAU_RP, _HOST_RP, _PARTNER_RP = 1.5, 0.6, 0.3  # windows that span a plateau or a knot's host; a shift to a partner
_MORE_LIGHT = 1.05  # another centre must gather more light than noise could give it
_ROUNDS, _STEADY_SHAPE, _STEADY_RP = 6, 0.02, 0.1  # masks need the outline no better than this
_UNBOUNDED, _REACH_RP = 0.8, 3  # without a crossing, Rp is this share of what was seen; rings reach well past it


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline:
    ellipse: Ellipse
    rp_pix: float


def rough_outline(detection: Detection, peak: tuple[int, int]) -> Outline:
    """The outline about a peak or, if that is only a knot, about the middle of the galaxy that holds it."""
    start = windowed_centre(detection.pixels, Ellipse(*peak), centre_window_pix(0.0, detection.fwhm_pix))
    if hypot(start.x_pix - peak[0], start.y_pix - peak[1]) > 1.0:  # drawn off by a neighbour or a bad column
        start = Ellipse(*peak)
    outline, profile = outline_about(detection, start.x_pix, start.y_pix)
    if profile is None or outline.rp_pix < _RESOLVED_FWHM * detection.fwhm_pix:
        return outline
    top = float(detection.smoothed[peak[::-1]])
    ceiling = 2 * top  # so that a star cannot pull far
    shoulder = profile.mean_between(*(share * outline.rp_pix for share in _SHOULDER_RP))
    flat_topped = shoulder > _FLAT_TOP * top - 2 * detection.smoothed_noise
    middle: Ellipse | None
    if flat_topped:  # the peak is wherever the noise put it, and only a wide window finds the middle
        middle = windowed_centre(
            detection.pixels, Ellipse(start.x_pix, start.y_pix), _PLATEAU_RP * outline.rp_pix, ceiling
        )
        level = float(middle.sample(detection.smoothed, np.zeros(1), 1)[0, 0])
        if not abs(level - top) < _SAME_LEVEL * top + 3 * detection.smoothed_noise:  # drawn off by a neighbour
            return outline
    else:
        middle = _middle_of_host(detection, ceiling, outline)
    if middle is None or middle.distance_to(start) < 0.5 * detection.fwhm_pix:
        return outline
    other, other_profile = outline_about(detection, middle.x_pix, middle.y_pix)
    if other_profile is None or other.rp_pix < 0.5 * outline.rp_pix:
        return outline
    area_radius = (1.0 if flat_topped else 0.5) * outline.rp_pix * outline.ellipse.q**0.5
    here, there = (each.light(area_radius / each.q**0.5) for each in (profile, other_profile))
    return other if there > _MORE_LIGHT * here else outline


def _middle_of_host(detection: Detection, ceiling: float, outline: Outline) -> Ellipse | None:
    """Where the light round a peak leads, if that is elsewhere."""
    middle = windowed_centre(detection.pixels, outline.ellipse, _HOST_RP * outline.rp_pix, ceiling)
    if middle.distance_to(outline.ellipse) < detection.fwhm_pix:
        return None
    middle = windowed_centre(
        detection.pixels, middle, centre_window_pix(0.5 * outline.rp_pix, detection.fwhm_pix), ceiling
    )
    if detection.source.x_pix is not None and middle.distance_to(outline.ellipse) > _PARTNER_RP * outline.rp_pix:
        return None  # a stated position may well mean the fainter of a pair
    return middle


def outline_about(detection: Detection, x_pix: float, y_pix: float) -> tuple[Outline, RadialProfile | None]:
    """The outline about a point, and the profile of the light that is symmetric about it."""
    ellipse, rp_pix, profile = Ellipse(x_pix, y_pix), 0.0, None
    reach_pix = 0.5 * max(detection.smoothed.shape)
    for _ in range(_ROUNDS):
        radii = ring_middles(reach_pix)
        rings = np.empty((4, radii.size))
        if not (
            seen := _symmetric_rings(ellipse.sample(detection.smoothed, radii, _ANGLES), unit_circle(_ANGLES), rings)
        ):
            break
        profile = RadialProfile(ellipse.q, rings[0], rings[1])
        previous_pix, rp_pix = rp_pix, profile.petrosian_radius(detection.fwhm_pix)
        if isnan(rp_pix):
            rp_pix = _UNBOUNDED * min(reach_pix, radii[seen - 1])
        # Second moments under a window that ends at this radius: whole, and under cos and sin of twice the angle.
        window = np.maximum(1 - (radii / (SHAPE_WINDOW_RP * rp_pix)) ** 2, 0.0) ** 2
        total, _, cosines, sines = (rings @ (window * radii**2 * profile.areas)).tolist()
        if not total > 0:
            break
        e1, e2 = cosines / total, sines / total
        ellipse = reshaped(ellipse, e1, e2)
        reach_pix = min(_REACH_RP * rp_pix, ellipse.farthest_corner(detection.smoothed.shape))
        if hypot(e1, e2) < _STEADY_SHAPE and abs(rp_pix - previous_pix) < _STEADY_RP * rp_pix:
            break
    return Outline(ellipse=ellipse, rp_pix=max(rp_pix, 1.0)), profile


@kernel(nogil=True, error_model="numpy")
def _symmetric_rings(polar: NDArray[np.float32], circle: NDArray[np.float64], rings: NDArray[np.float64]) -> int:
    """Of the fainter in each opposite pair: the mean, the count, and the means under cos and sin of twice the angle.

    A ring that was not seen takes the mean of the last that was, or the first. Returns the last that was, + 1.
    """
    seen, half = 0, polar.shape[1] // 2
    for k in range(polar.shape[0]):
        total = count = cosines = sines = seen_cosines = seen_sines = 0.0
        for j in range(half):
            one, other = polar[k, j], polar[k, j + half]
            value = one if one < other or other != other else other
            if value == value:
                total, count = total + value, count + 1
                cosines, sines = cosines + value * circle[0, 2 * j], sines + value * circle[1, 2 * j]
                seen_cosines, seen_sines = seen_cosines + circle[0, 2 * j], seen_sines + circle[1, 2 * j]
        mean = total / count if count else rings[0, k - 1] if seen else 0.0
        rings[0, k], rings[1, k] = mean, count
        rings[2, k], rings[3, k] = (cosines - mean * seen_cosines) / half, (sines - mean * seen_sines) / half
        if count:
            for inner in range(0 if seen else k):
                rings[0, inner] = mean
            seen = k + 1
    return seen
