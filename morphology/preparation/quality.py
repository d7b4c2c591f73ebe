"""The flags that preparation can raise: edges, masks, neighbours and the sky."""

from math import pi

import numpy as np
from numba import njit
from numpy.typing import NDArray

from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Axes, Box, Ellipse, unit_circle
from morphology.preparation.flags import MorphFlag
from morphology.preparation.profile import RadialProfile, radial_profile
from morphology.preparation.sky import Sky

_STAR_LIKE_SIZE = 1.15
_RAYS = 64
_CUT_RAYS = 3  # fewer may only be following a dead row or column


def coverage_flags(
    detection: Detection,
    sky_level: float,
    filled: NDArray[np.float32],
    mask: NDArray[np.bool_],
    ellipse: Ellipse,
    rp_pix: float,
) -> int:
    """Flags for what hides the galaxy. ``filled`` is the detection's pixels less ``sky_level``, and filled."""
    flags = 0
    reach = np.empty(_RAYS)
    _observed_reach(detection.missing, ellipse.axes, unit_circle(_RAYS), 2.0 * rp_pix, reach)
    if np.count_nonzero(reach < rp_pix) >= _CUT_RAYS:
        flags |= MorphFlag.EDGE.value
    elif np.count_nonzero(reach < 2 * rp_pix) >= _CUT_RAYS:
        flags |= MorphFlag.OUTSKIRTS_CUT.value
    sums = np.zeros((3, 5))
    limits = (max(detection.fwhm_pix, 0.1 * rp_pix, 1.5), rp_pix, 2.0 * rp_pix)
    box = ellipse.box(2 * rp_pix, mask.shape)
    _sum_zones(detection.pixels, sky_level, filled, mask, detection.bad, ellipse.axes, box, limits, sums)
    core, inner, region = np.add.accumulate(sums).tolist()
    area, masked_area, light, hidden_light, foreign_light = range(5)
    if region[foreign_light] > 0.1 * abs(region[light]):
        flags |= MorphFlag.NEIGHBOUR.value
    if inner[foreign_light] > 0.5 * abs(inner[light]):
        flags |= MorphFlag.BLENDED.value
    if region[masked_area] > 0.2 * region[area]:
        flags |= MorphFlag.MASKED.value
    hidden = inner[hidden_light] > 0.3 * inner[light] > 0
    if hidden or core[masked_area] > 0.5 * core[area] or region[masked_area] > 0.5 * region[area]:
        flags |= MorphFlag.HEAVILY_MASKED.value
    return flags


def is_star_like(detection: Detection, profile: RadialProfile, ellipse: Ellipse, rp_pix: float) -> bool:
    """Whether R50 is little more than the PSF's own, on the same ellipses."""

    def r50_pix(of: RadialProfile) -> float:
        return of.radius_holding(0.5 * float(of.light(2 * rp_pix)))

    if not r50_pix(profile) < 1.5 * detection.fwhm_pix:
        return False
    psf = detection.psf.astype(np.float32)
    on_psf = ellipse.moved_to(psf.shape[1] // 2, psf.shape[0] // 2)
    star = radial_profile(psf, np.zeros(psf.shape, np.bool_), on_psf, 2 * rp_pix)
    return r50_pix(profile) < _STAR_LIKE_SIZE * r50_pix(star)


def sky_flags(sky: Sky, profile: RadialProfile, rp_pix: float) -> int:
    """Flags for a sky that is poorly known, that sinks round the galaxy as an over-subtracted one does, or that
    stands above the rest of the image, as it does on a halo or on the disc round a bright nucleus.
    """
    flags = MorphFlag.LITTLE_SKY.value if sky.scarce else 0
    area, light = pi * profile.q * (2 * rp_pix) ** 2, float(profile.light(2 * rp_pix))
    doubt = sky.error
    if profile.edges_pix[-1] > 3 * rp_pix:
        moat_error = sky.sigma * (1 + 2 * sky.correlation) / (1.25 * area) ** 0.5
        doubt = max(doubt, -float(profile.mean_between(2 * rp_pix, 3 * rp_pix)) - 2 * moat_error)
    uncertain = doubt * area > 0.05 * light or sky.level > sky.sigma + 0.01 * light / area
    return flags | (MorphFlag.SKY_UNCERTAIN.value if uncertain else 0)


@njit(cache=True, nogil=True, error_model="numpy")
def _observed_reach(
    missing: NDArray[np.bool_], axes: Axes, circle: NDArray[np.float64], limit: float, reach: NDArray[np.float64]
) -> None:
    """Along each ray, the radius beyond which nothing was observed as far as ``limit`` and a little past it."""
    x0, y0, c, s, q = axes
    height, width = missing.shape
    for j in range(reach.size):
        step_x, step_y = circle[0, j] * c - q * circle[1, j] * s, circle[0, j] * s + q * circle[1, j] * c
        radius = 1.25 * limit
        while radius > 0:
            x, y = x0 + radius * step_x + 0.5, y0 + radius * step_y + 0.5
            if 0 <= x < width and 0 <= y < height and not missing[int(y), int(x)]:
                break
            radius -= limit / 100
        reach[j] = radius


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _sum_zones(
    unfilled: NDArray[np.float32],
    sky_level: float,
    filled: NDArray[np.float32],
    mask: NDArray[np.bool_],
    bad: NDArray[np.bool_],
    axes: Axes,
    box: Box,
    limits: tuple[float, float, float],
    sums: NDArray[np.float64],
) -> None:
    """In each of three zones: area, masked area, the galaxy's light, its masked part, and the neighbours' light."""
    x0, y0, c, s, q = axes
    top, bottom, left, right = box
    core, inner, region = limits
    for y in range(top, bottom):
        for x in range(left, right):
            radius_squared = ((x - x0) * c + (y - y0) * s) ** 2 + (((y - y0) * c - (x - x0) * s) / q) ** 2
            if radius_squared < region**2:
                zone = 2 if radius_squared > inner**2 else int(radius_squared > core**2)
                sums[zone, 0] += 1.0
                sums[zone, 2] += filled[y, x]
                if mask[y, x]:
                    sums[zone, 1] += 1.0
                    sums[zone, 3] += filled[y, x]
                    if not bad[y, x]:
                        sums[zone, 4] += unfilled[y, x] - sky_level - filled[y, x]
