"""Arms, knots and dust: what departs from the galaxy's mean profile, on three scales and in four radial zones."""

from functools import cache
from itertools import pairwise
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.hubble.frame import CELLS_PER_RP, MIDDLE, SIDE, Features, Frame, gathering, zone_weights
from morphology.preparation.ellipse import Axes

SIGMAS = (0.0, 1.1, 2.2, 4.4)  # a scale lies between two of these Gaussians
ZONES_RP = (0.08, 0.35, 0.7, 1.1, 1.55)
_FAINTEST = np.array([0.008, 0.012, 0.015])  # on each scale, the contrast that counts as smooth
_FLATTEST = 0.004  # likewise, for the slope of the contrast
_DIM = 0.3  # added to the light that contrast is relative to, so that noise does not rule the outskirts
_RINGS = int(ZONES_RP[-1] * CELLS_PER_RP)
_ZONES = zone_weights(np.arange(_RINGS) + 0.5, ZONES_RP)  # [zone, ring]

# What `_sum_rings` adds up over the cells of a ring, on one scale.
_TERMS = (
    *("area", "seen", "gain_squared", "peak", "odd", "even", "odd_size", "even_size", "sign", "skew", "knots"),
    *("opposed", "outward", "radial", "winding"),  # of the direction of the light's slope
    *("outward_power", "around_power", "winding_power", "major_power", "minor_power"),  # of the contrast's slope
)
_SUMS = np.dtype([(name, np.float64) for name in _TERMS])


@cache
def _blurs() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Down and across. On so small an image, products of matrices are quicker than filters."""
    down = np.array([gathering(np.arange(float(SIDE)), sigma, SIDE) for sigma in SIGMAS[1:]])
    return down, down.transpose(0, 2, 1).copy()


def smoothings(image: NDArray[np.float32]) -> NDArray[np.float32]:
    """The image under each of ``SIGMAS``."""
    down, across = _blurs()
    out = np.empty((len(SIGMAS), SIDE, SIDE), np.float32)
    out[0] = image
    np.matmul(down @ image, across, out=out[1:])
    return out


def texture_features(
    frame: Frame, lights: NDArray[np.float32], residual: NDArray[np.float32], radii: NDArray[np.float32]
) -> tuple[Features, float]:
    """The features, each as [scale, zone], and the share of the zones that is hidden.

    Contrast is split into the parts that are odd and even under a half turn: knots and dust are both, while bars and
    grand arms are even. Mean sizes and mean directions stand beside mean squares, as a star sways them less.
    """
    lacking, residuals = float(frame.noise_lacking), smoothings(residual)
    noises = np.array(
        [[frame.noise_between(*pair), lacking * frame.noise_of_slope(pair[0])] for pair in pairwise(SIGMAS)]
    )
    rings = np.zeros((len(noises), _RINGS), _SUMS)
    _sum_rings(lights, residuals, frame.seen, radii, frame.ellipse.axes, noises, lacking, rings)
    sums = (_ZONES @ rings.view((np.float64, len(_TERMS)))).transpose(2, 0, 1).copy()  # [term, scale, zone]
    area, seen = sums[:2]
    mean = dict(zip(_TERMS, sums / (seen + 1e-3), strict=True))

    noise, slope_noise = noises.T[:, :, None] * mean["gain_squared"]
    odd, smooth = mean["odd"] - (1 - lacking) * noise, _FAINTEST[:, None] ** 2
    least, least_slope = smooth + 0.15 * noise, _FLATTEST**2 + slope_noise
    cubed = (np.maximum(0.5 * odd + mean["even"], 0.0) + noise + smooth) ** 1.5
    in_disc = mean["outward_power"] + mean["around_power"] + least_slope
    on_sky = mean["major_power"] + mean["minor_power"] + least_slope
    # Arms wind either way, so the sense that prevails counts as positive.
    sense = -1.0 if mean["winding"].sum() < 0 else 1.0
    features = {
        "odd_power": odd / least,
        "even_power": mean["even"] / least,
        "odd_size": 5 * mean["odd_size"],
        "even_size": 5 * mean["even_size"],
        "contrast_sign": mean["sign"],
        "contrast_skew": mean["skew"] / cubed,
        "knots": mean["knots"] / cubed,
        "peakedness": mean["peak"] / 0.03,
        "light_astray": 50 * (1 + mean["outward"]),
        "light_unopposed": 50 * (1 + mean["opposed"]),
        "light_radial": mean["radial"],
        "light_winding": sense * mean["winding"],
        "contrast_radial": ((mean["outward_power"] - mean["around_power"]) / in_disc)[1:],
        "contrast_winding": (sense * mean["winding_power"] / in_disc)[1:],
        "contrast_along_major": ((mean["major_power"] - mean["minor_power"]) / on_sky)[1:],
    }
    return features, 1 - seen.sum() / area.sum()


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _sum_rings(
    lights: NDArray[np.float32],
    residuals: NDArray[np.float32],
    seen: NDArray[np.float32],
    radii: NDArray[np.float32],
    axes: Axes,
    noises: NDArray[np.float64],
    lacking: float,
    rings: NDArray[Any],
) -> None:
    """Add each cell's terms to ``rings[scale, ring]``. A cell counts as far as it and the cell opposite were seen."""
    _, _, c, s, q = axes
    for y, x in np.ndindex(SIDE, SIDE):
        if radii[y, x] >= _RINGS:
            continue
        far_y, far_x, radius = SIDE - 1 - y, SIDE - 1 - x, max(float(radii[y, x]), 0.5)
        share = seen[y, x] * seen[far_y, far_x]
        gain = 1 / (max(0.5 * (lights[2, y, x] + lights[2, far_y, far_x]), 0.0) + _DIM)  # turns light into contrast
        major, minor = _turned(x - MIDDLE, y - MIDDLE, c, s)
        cos, sin = major / radius, minor / (q * radius)  # of the cell's direction in the plane of the disc
        for k in range(len(SIGMAS) - 1):
            ring, noise, slope_noise = rings[k, int(radius)], noises[k, 0] * gain * gain, noises[k, 1]
            ring["area"] += 1
            ring["seen"] += share
            ring["gain_squared"] += share * gain * gain
            ring["peak"] += share * gain * (lights[k, y, x] - lights[k + 1, y, x])

            detail = gain * (residuals[k, y, x] - residuals[k + 1, y, x])
            opposite = gain * (residuals[k, far_y, far_x] - residuals[k + 1, far_y, far_x])
            odd, even = 0.5 * (detail - opposite), 0.5 * (detail + opposite)
            floor = _FAINTEST[k] ** 2 + (1 + lacking) * noise
            per_least = 1 / (_FAINTEST[k] ** 2 + 2 * noise)
            ring["odd"] += share * 2 * odd * odd
            ring["even"] += share * detail * opposite
            ring["odd_size"] += share * (sqrt((2 * odd * odd + floor) * per_least) - 1)
            ring["even_size"] += share * (sqrt((2 * even * even + floor) * per_least) - 1)
            ring["sign"] += share * detail / sqrt(detail * detail + floor)
            ring["skew"] += share * detail * detail * detail
            ring["knots"] += share * 2 * odd * odd * even

            # As in gradient pattern analysis (Rosa et al. 2018), a regular galaxy's opposite slopes cancel.
            (right, up), (far_right, far_up) = _slope(lights, k, y, x), _slope(lights, k, far_y, far_x)
            steepness = 0.5 * (right * right + up * up + far_right * far_right + far_up * far_up)
            ring["opposed"] += share * (right * far_right + up * far_up) / (steepness + 2 * slope_noise + 1e-8)
            major, minor = _turned(right, up, c, s)
            per_size = 1 / sqrt(major * major + q * q * minor * minor + slope_noise + 1e-8)
            outward, around = _turned(per_size * major, per_size * q * minor, cos, sin)
            ring["outward"] += share * outward
            ring["radial"] += share * (outward * outward - around * around)
            ring["winding"] += share * 2 * outward * around

            if k == 0:  # on the finest scale, the mean square of the slope is mostly noise
                continue
            right, up = _slope(residuals, k, y, x)
            major, minor = _turned(gain * right, gain * up, c, s)
            outward, around = _turned(major, q * minor, cos, sin)
            ring["outward_power"] += share * outward * outward
            ring["around_power"] += share * around * around
            ring["winding_power"] += share * 2 * outward * around
            ring["major_power"] += share * major * major
            ring["minor_power"] += share * minor * minor


@kernel(fastmath=True)
def _turned(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    """A vector's parts along a direction and across it."""
    return x * cos + y * sin, y * cos - x * sin


@kernel(fastmath=True)
def _slope(images: NDArray[np.float32], k: int, y: int, x: int) -> tuple[float, float]:
    return 0.5 * (images[k, y, x + 1] - images[k, y, x - 1]), 0.5 * (images[k, y + 1, x] - images[k, y - 1, x])
