"""The bowl that a pipeline digs round a large galaxy when it takes part of the galaxy for sky.

Beyond the galaxy the light then rises outwards on every side. That rise is fitted, and continued under the galaxy.
"""

from math import pi

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.profile import RadialProfile
from morphology.preparation.sky import ANCHORS, Sky, anchor_brightness, sector_means, sersic_wings

_MOAT_RP, _RIM_RP = 2.0, 3.0  # the bowl shows between these radii, as a fall below the sky beyond them
_MOAT_SIGMA, _MOAT_LIGHT = 5.0, 0.01  # it must be certain, and take enough of the galaxy's light to matter
_ALL_ROUND = 0.8  # of the sectors must rise; a gradient or a star's halo raises half at most
_WIDTHS = (1.0, 1.3, 1.7, 2.5, 5.0)  # of a Gaussian bowl, over the moat's radius; a narrower one cannot be seen
_AS_GOOD = 4.0  # in chi-squared; of such fits the widest is taken, since it digs least under the galaxy
_ROUNDS = 4  # the bowl hides the galaxy's wings, and the wings fill the bowl
_CLIP_SIGMA = 9.0  # leaves out only what the masks missed
_DOUBT = 0.2  # of the depth that was found


def without_bowl(
    detection: Detection, mask: NDArray[np.bool_], ellipse: Ellipse, rp_pix: float, sky: Sky, profile: RadialProfile
) -> Detection | None:
    """The detection on a level sky, or None if there is no bowl. ``profile`` has ``sky`` taken off."""
    first, rim = profile.radii_pix.searchsorted((_MOAT_RP * rp_pix, _RIM_RP * rp_pix)).tolist()
    if rim >= profile.brightness.size - 1 or profile.light(_RIM_RP * rp_pix) >= profile.light(_MOAT_RP * rp_pix):
        return None
    near, far = slice(first, rim), slice(rim, None)
    counts = [float(profile.pixels[zone].sum()) for zone in (near, far)]
    if not min(counts) > 0:
        return None
    moat, beyond = (
        profile.brightness[zone] @ profile.pixels[zone] / n for zone, n in zip((near, far), counts, strict=True)
    )
    noise, area = sky.sigma * sky.growth, pi * ellipse.q * (_MOAT_RP * rp_pix) ** 2
    certain = _MOAT_SIGMA * noise * (1 / counts[0] + 1 / counts[1]) ** 0.5
    if not beyond - moat > max(certain, _MOAT_LIGHT * profile.light(_MOAT_RP * rp_pix) / area):
        return None
    edges = profile.edges_pix[[first, rim, -1]].tolist()
    inner, outer = (
        sector_means(detection.pixels, mask, ellipse, edges[k], edges[k + 1], sky.level, _CLIP_SIGMA * sky.sigma)
        for k in (0, 1)
    )
    rises = (outer - inner)[np.isfinite(outer - inner)]
    if rises.size < inner.size // 2 or np.mean(rises > 0) < _ALL_ROUND:
        return None

    width_pix, level, depth = _fitted(profile, first, rp_pix, noise)
    if not depth > 0:
        return None
    surface = np.float32(sky.level + level) - np.float32(depth) * _shape(ellipse.radii(mask.shape), width_pix)
    note = f"The sky had a bowl round the galaxy, {depth / sky.sigma:.1f} times its noise deep, which was filled."
    return detection.less(surface, sky.level + level - depth, _DOUBT * (depth - level), note)


def _shape(radii_pix: NDArray[np.floating], width_pix: float) -> NDArray[np.float32]:
    return np.exp(-0.5 * (radii_pix / width_pix) ** 2, dtype=np.float32)


def _fitted(profile: RadialProfile, first: int, rp_pix: float, noise: float) -> tuple[float, float, float]:
    """The width, outer level and depth of the Gaussian bowl that fits the rings from ``first``, under the wings."""
    radii, weights = profile.radii_pix[first:], np.sqrt(profile.pixels[first:]) / noise
    anchors = rp_pix * np.array(ANCHORS)
    measured, fits = np.array(anchor_brightness(profile, rp_pix)), []
    for width_pix in _MOAT_RP * rp_pix * np.array(_WIDTHS):
        design = np.stack([weights, -weights * _shape(radii, width_pix)], axis=1)
        solver, level, depth = np.linalg.pinv(design), 0.0, 0.0
        for _ in range(_ROUNDS):
            wings = sersic_wings((measured - level + depth * _shape(anchors, width_pix)).tolist(), radii / rp_pix, 1.0)
            wanted = weights * (profile.brightness[first:] - wings)
            level, depth = (solver @ wanted).tolist()
        fits.append((float(np.sum((wanted - design @ (level, depth)) ** 2)), float(width_pix), level, depth))
    return next(fit[1:] for fit in reversed(fits) if fit[0] <= min(fits)[0] + _AS_GOOD)
