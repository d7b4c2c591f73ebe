"""A first centre, shape and size for the galaxy, found before any neighbour is masked.

Only the fainter of each pair of opposite points is used, which drops whatever is not symmetric about the centre.
"""

from dataclasses import dataclass
from math import hypot, isnan

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Ellipse, unit_circle
from morphology.preparation.moments import SHAPE_WINDOW_RP, centre_window_pix, reshaped, windowed_centre
from morphology.preparation.profile import RadialProfile, ring_middles

_ANGLES = 64


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline:
    ellipse: Ellipse
    rp_pix: float


def rough_outline(detection: Detection, peak: tuple[int, int]) -> Outline:
    """The outline about a peak or, if that is only a knot, about the middle of the galaxy that holds it."""
    start = windowed_centre(detection.pixels, Ellipse(*peak), centre_window_pix(0.0, detection.fwhm_pix))
    if hypot(start.x_pix - peak[0], start.y_pix - peak[1]) > 1.0:  # drawn off by a neighbour or a bad column
        start = Ellipse(*peak)
    outline, profile = _outline_about(detection, start.x_pix, start.y_pix)
    if profile is None or outline.rp_pix < 3 * detection.fwhm_pix:
        return outline
    top = float(detection.smoothed[peak[::-1]])
    clipped = np.minimum(detection.pixels, np.float32(2 * top))  # so that a star cannot pull far
    flat_topped = (
        profile.mean_between(0.25 * outline.rp_pix, 0.35 * outline.rp_pix) > 0.85 * top - 2 * detection.smoothed_noise
    )
    middle: Ellipse | None
    if flat_topped:  # the peak is wherever the noise put it, and only a wide window finds the middle
        middle = windowed_centre(clipped, Ellipse(start.x_pix, start.y_pix), 1.5 * outline.rp_pix)
        level = float(middle.sample(detection.smoothed, np.zeros(1), 1)[0, 0])
        if not abs(level - top) < 0.1 * top + 3 * detection.smoothed_noise:  # drawn off the plateau by a neighbour
            return outline
    else:
        middle = _middle_of_host(detection, clipped, outline)
    if middle is None or _distance(middle, start) < 0.5 * detection.fwhm_pix:
        return outline
    other, other_profile = _outline_about(detection, middle.x_pix, middle.y_pix)
    if other_profile is None or other.rp_pix < 0.5 * outline.rp_pix:
        return outline
    area_radius = (1.0 if flat_topped else 0.5) * outline.rp_pix * outline.ellipse.q**0.5
    here, there = (each.light(area_radius / each.q**0.5) for each in (profile, other_profile))
    return other if there > 1.05 * here else outline


def _middle_of_host(detection: Detection, clipped: NDArray[np.float32], outline: Outline) -> Ellipse | None:
    """Where the light round a peak leads, if that is elsewhere."""
    middle = windowed_centre(clipped, outline.ellipse, 0.6 * outline.rp_pix)
    if _distance(middle, outline.ellipse) < detection.fwhm_pix:
        return None
    middle = windowed_centre(clipped, middle, centre_window_pix(0.5 * outline.rp_pix, detection.fwhm_pix))
    if detection.source.x_pix is not None and _distance(middle, outline.ellipse) > 0.3 * outline.rp_pix:
        return None  # a stated position may well mean the fainter of a pair
    return middle


def _distance(one: Ellipse, other: Ellipse) -> float:
    return hypot(one.x_pix - other.x_pix, one.y_pix - other.y_pix)


def _outline_about(detection: Detection, x_pix: float, y_pix: float) -> tuple[Outline, RadialProfile | None]:
    """The outline about a point, and the profile of the light that is symmetric about it."""
    ellipse, rp_pix, profile = Ellipse(x_pix, y_pix), 0.0, None
    reach_pix = 0.5 * max(detection.smoothed.shape)
    cos, sin = unit_circle(_ANGLES)[:, : _ANGLES // 2]
    harmonics = np.array([cos * cos, cos * sin, sin * sin]).T
    for _ in range(6):
        radii = ring_middles(reach_pix)
        polar = ellipse.sample(detection.smoothed, radii, _ANGLES)
        polar = np.fmin(polar[:, : _ANGLES // 2], polar[:, _ANGLES // 2 :])
        seen = polar == polar
        counts = np.add.reduce(seen, axis=1)
        polar = np.where(seen, polar, np.float32(0))
        mean = np.add.reduce(polar, axis=1, dtype=np.float64) / np.maximum(counts, 1)
        (rings,) = counts.nonzero()
        if not rings.size:
            break
        profile = RadialProfile(ellipse.q, np.interp(radii, radii[rings], mean[rings]), counts)
        previous_pix, rp_pix = rp_pix, profile.petrosian_radius(detection.fwhm_pix)
        if isnan(rp_pix):
            rp_pix = 0.8 * min(reach_pix, radii[rings[-1]])
        weight = np.maximum(1 - (radii / (SHAPE_WINDOW_RP * rp_pix)) ** 2, 0) ** 2 * radii**2 * profile.areas
        uu, uv, vv = (weight @ np.where(seen, polar, mean[:, None]) @ harmonics).tolist()
        if not uu + vv > 0:
            break
        e1, e2 = (uu - vv) / (uu + vv), 2 * uv / (uu + vv)
        ellipse = reshaped(ellipse, e1, e2)
        reach_pix = min(3 * rp_pix, ellipse.farthest_corner(detection.smoothed.shape))
        if hypot(e1, e2) < 0.02 and abs(rp_pix - previous_pix) < 0.1 * rp_pix:
            break
    return Outline(ellipse=ellipse, rp_pix=max(rp_pix, 1.0)), profile
