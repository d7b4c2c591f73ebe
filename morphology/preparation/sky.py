"""The sky's level, noise and uncertainty, from unmasked pixels in a wide annulus round the galaxy."""

from dataclasses import dataclass
from math import log, pi, sqrt

import numpy as np
from numba import njit
from numpy.typing import NDArray

from morphology.preparation.ellipse import Axes, Box, Ellipse
from morphology.preparation.profile import RadialProfile

ANCHORS = np.array([0.25, 0.5, 1.0])
_SLIGHT = 0.01  # of the brightness at the last anchor
_SECTORS = 16
_CLIP_SIGMA = 4.5
_ANNULUS_PIXELS = 12_000  # enough to fix the sky to 1% of a pixel's noise
_FEWEST_PIXELS, _SPARE, _MOST_SHARE = 200, 1.25, 0.3  # with some to spare for clipping, but not most of the image
_INNER_RP, _HALO_Q, _WIDTH = 4, 0.4, 1.6  # a disc has ended by 4 Rp, and no halo is flatter than 0.4
_CRAMPED_RP, _AMPLE_SHARE, _LEAST_SHARE = 3, 0.25, 0.08  # a small cutout gives up sky pixels to stay off the galaxy
_LEAST_SIGMA, _MOST_SIGMA, _MOST_CORRELATION = 0.5, 1.5, 0.5  # beyond these, the galaxy's slope is being measured
_HUBER_SIGMA, _PATCH_SHARE = 2, 0.25  # the region is a few sectors large, so it averages a few patches
_ANCHOR_SHARE, _WINGS_DOUBT, _MOST_WINGS = 0.7, 0.25, 1.5  # the anchor clears the annulus; real haloes vary this much
_LEAST_FALL = 1.4  # ln I(Rp / 2) / I(Rp) for n = 4; a flatter profile is noise or a ring, and would run away
_TAN_SECTOR = 0.4142  # of 22.5 degrees
_SECTOR = np.dtype([(name, np.float64) for name in ("count", "total", "squares", "pairs", "differences")])


@dataclass(frozen=True, slots=True, kw_only=True)
class Sky:
    level: float
    sigma: float  # noise of one pixel
    error: float  # uncertainty of the level under the galaxy
    correlation: float  # of the noise in adjacent pixels
    growth: float  # the noise of a sum over many pixels, over what independent ones would give
    scarce: bool  # the annulus is small, or had to start inside 2 Rp


def sky_annulus_pix(rp_pix: float, q: float) -> tuple[float, float]:
    """Where the sky is taken if the image is large enough. It clears a thin galaxy's rounder halo too."""
    inner = _INNER_RP * rp_pix / min(q / _HALO_Q, 1.0)
    return inner, max(_WIDTH * inner, sqrt(inner**2 + _ANNULUS_PIXELS / (pi * q)))


def measure_sky(
    pixels: NDArray[np.float32],
    mask: NDArray[np.bool_],
    ellipse: Ellipse,
    profile: RadialProfile,
    rp_pix: float,
    noise: float,
    growth: float,
) -> Sky:
    """``profile`` is that of these pixels out to the end of the annulus, and the last two are first guesses."""
    inner, outer = sky_annulus_pix(rp_pix, ellipse.q)
    cramped = min(_CRAMPED_RP * rp_pix, _radius_leaving(profile, _LEAST_SHARE))
    inner = min(inner, max(_radius_leaving(profile, _AMPLE_SHARE), cramped))
    first = min(int(profile.radii_pix.searchsorted(inner)), profile.brightness.size - 1)
    weights = profile.pixels[first:]
    if not weights.any():
        return Sky(level=0.0, sigma=noise, error=noise, correlation=0.0, growth=growth, scarce=True)
    weights = weights / weights.sum()
    mean = float(weights @ profile.brightness[first:])
    spread = sqrt(weights @ (profile.brightness[first:] - mean) ** 2)
    sums = np.zeros(_SECTORS, _SECTOR)
    limits = (float(profile.edges_pix[first]), outer, mean, _CLIP_SIGMA * max(noise, spread))
    _sum_sectors(pixels, mask, ellipse.axes, ellipse.box(outer, pixels.shape), limits, sums)
    sums = sums[sums["count"] > 1]
    counts, totals = sums["count"], sums["total"]
    if not counts.size:
        return Sky(level=mean, sigma=noise, error=noise, correlation=0.0, growth=growth, scarce=True)
    means, count = totals / counts, float(counts.sum())
    variance = max(float((sums["squares"] - totals * means).sum()) / (count - counts.size), 0.0)
    # The galaxy's own slope swells the scatter where the annulus lies on it; resampling swells it by less than this.
    sigma = min(max(sqrt(variance), _LEAST_SIGMA * noise), _MOST_SIGMA * noise)
    correlation = 1 - float(sums["differences"].sum()) / max(2 * variance * float(sums["pairs"].sum()), 1e-300)
    correlation = min(correlation, _MOST_CORRELATION) if correlation > 3 / sqrt(count) else 0.0
    growth = max(growth, 1 + 2 * correlation)
    ordered = sorted(means.tolist())
    median = 0.5 * (ordered[means.size // 2] + ordered[(means.size - 1) // 2])
    offset, variance_of_level = _combine(means, (sigma * growth) ** 2 / counts, median)
    expected = _expected_wings(profile, mean + offset, rp_pix, inner, first, weights)
    wings, wings_error = _confirmed_wings(expected, profile.brightness[first:], weights, sqrt(variance_of_level))
    return Sky(
        level=mean + offset - wings,
        sigma=sigma,
        error=sqrt(variance_of_level + wings_error**2),
        correlation=correlation,
        growth=growth,
        scarce=inner < 2 * rp_pix or count < _FEWEST_PIXELS,
    )


def sector_means(
    pixels: NDArray[np.float32], mask: NDArray[np.bool_], ellipse: Ellipse, inner_pix: float, outer_pix: float, sky: Sky
) -> NDArray[np.float64]:
    """The level above the sky in each sector of an annulus; NaN where there are no pixels."""
    sums, limits = np.zeros(_SECTORS, _SECTOR), (inner_pix, outer_pix, sky.level, 2 * _CLIP_SIGMA * sky.sigma)
    _sum_sectors(pixels, mask, ellipse.axes, ellipse.box(outer_pix, pixels.shape), limits, sums)
    return sums["total"] / np.where(sums["count"] > 0, sums["count"], np.nan)


def _radius_leaving(profile: RadialProfile, share: float) -> float:
    """The radius beyond which this share of the profile's pixels lie, and at least the fewest that serve."""
    inside = np.add.accumulate(profile.pixels)
    wanted = max(share * inside[-1], min(_SPARE * _FEWEST_PIXELS, _MOST_SHARE * inside[-1]))
    return float(profile.edges_pix[inside.searchsorted(inside[-1] - wanted)])


@njit(cache=True, nogil=True, error_model="numpy")
def _combine(means: NDArray[np.float64], variances: NDArray[np.float64], level: float) -> tuple[float, float]:
    """The sectors' common level and its variance, with sectors in a star's halo weighted down (Huber).

    Scatter beyond the pixels' noise is patchiness of the sky. The patch under the galaxy is as unknown as any, so
    part of that scatter stays in the error however many sectors there are.
    """
    excess = total = 0.0
    for _ in range(5):
        total = robust_total = shift = chi_squared = 0.0
        for k in range(means.size):
            weight, deviation = 1 / (variances[k] + excess), means[k] - level
            robust = weight / max(abs(deviation) * np.sqrt(weight) / _HUBER_SIGMA, 1.0)
            total += weight
            robust_total += robust
            shift += robust * deviation
            chi_squared += robust * deviation**2
        level += shift / robust_total
        excess = max(excess + (chi_squared - shift**2 / robust_total - (means.size - 1)) / total, 0.0)
    return level, 1 / total + excess * _PATCH_SHARE


def _expected_wings(
    profile: RadialProfile, level: float, rp_pix: float, inner_pix: float, first: int, weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The galaxy's light in the annulus's rings, by the Sersic law through its profile at 1/4, 1/2 and 1 anchor."""
    anchor_pix = min(2 * rp_pix, _ANCHOR_SHARE * inner_pix)
    radii, wings = anchor_pix * ANCHORS, np.zeros(weights.size)
    if radii[0] < 0.5:
        return wings
    measured = profile.mean_between(0.85 * radii, 1.15 * radii) - level
    scaled = profile.radii_pix[first:] / anchor_pix
    wings = sersic_wings(measured, scaled, anchor_pix / rp_pix)
    for _ in range(3):  # the wings lower the sky, which raises the wings
        if not (lowered := float(weights @ wings)) > _SLIGHT * measured[-1] > 0:
            break
        wings = sersic_wings(measured + lowered, scaled, anchor_pix / rp_pix)
    return wings


def sersic_wings(brightness: NDArray[np.float64], scaled: NDArray[np.float64], anchor_rp: float) -> NDArray[np.float64]:
    """The Sersic law through a brightness at each of ANCHORS, at radii in units of the last; zero if there is none."""
    inner, middle, outer = brightness.tolist()
    if not inner > middle > outer > 0:
        return np.zeros(scaled.size)
    far = max(log(middle / outer), _LEAST_FALL * min(anchor_rp, 1.0) ** 2)
    power = min(max(log(far / log(inner / middle), 2), 0.25), 2.0)  # 1 / n
    return middle * np.exp(-far / (1 - 0.5**power) * (scaled**power - 0.5**power))


def _confirmed_wings(
    expected: NDArray[np.float64], brightness: NDArray[np.float64], weights: NDArray[np.float64], level_error: float
) -> tuple[float, float]:
    """The wings' mean light in the annulus and its error, scaled to the slope that the annulus really shows.

    The extrapolation is taken to be good to 50%. A truncated disc, or a ring at the anchor, makes it far too high,
    and then the flat annulus overrules it.
    """
    mean = float(weights @ expected)
    if not mean > 1e-6 * level_error:
        return 0.0, 0.0
    slope = (expected - mean) / mean
    prior_precision = 4 * (level_error / mean) ** 2
    precision = prior_precision + float(weights @ slope**2)
    if not precision > 0:
        return mean, 0.5 * mean
    wings = (prior_precision * mean + float((weights * slope) @ brightness)) / precision
    wings = min(max(wings, 0.0), _MOST_WINGS * mean)
    return wings, sqrt(level_error**2 / precision + (_WINGS_DOUBT * wings) ** 2)


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _sum_sectors(
    image: NDArray[np.float32],
    mask: NDArray[np.bool_],
    axes: Axes,
    box: Box,
    limits: tuple[float, float, float, float],
    sums: NDArray[np.void],
) -> None:
    """By sector: pixels, their sum and sum of squares about a guess, adjacent pairs and their squared differences."""
    x0, y0, c, s, q = axes
    c_minor, s_minor = c / q, s / q
    top, bottom, left, right = box
    inner, outer, guess, clip = limits
    width = max(right - left, 0)
    sectors, sectors_above = np.full(width, -1, np.int32), np.full(width, -1, np.int32)
    for y in range(top, bottom):
        row, above, hidden = image[y, left:right], image[max(y - 1, 0), left:right], mask[y, left:right]
        sectors, sectors_above = sectors_above, sectors
        for i in range(width):
            u, v = (left + i - x0) * c + (y - y0) * s, (y - y0) * c_minor - (left + i - x0) * s_minor
            along, across, radius_squared = abs(u), abs(v), u * u + v * v
            sector = 8 * (u > 0) + 4 * (v > 0) + (across > along)
            sector += int(across > _TAN_SECTOR * along) + int(along < _TAN_SECTOR * across)
            free = (radius_squared >= inner**2) & (radius_squared < outer**2) & (abs(row[i] - guess) <= clip)
            sectors[i] = sector if free & (not hidden[i]) else -1
        i = 0
        while i < width:
            sector, start = sectors[i], i
            total = squares = pairs = differences = 0.0
            while i < width and sectors[i] == sector:
                if sector >= 0:
                    value = row[i] - guess
                    total += value
                    squares += value * value
                    if i > 0 and sectors[i - 1] >= 0:
                        pairs += 1.0
                        differences += np.float64(row[i] - row[i - 1]) ** 2
                    if sectors_above[i] >= 0:
                        pairs += 1.0
                        differences += np.float64(row[i] - above[i]) ** 2
                i += 1
            if sector >= 0:
                sums[sector]["count"] += i - start
                sums[sector]["total"] += total
                sums[sector]["squares"] += squares
                sums[sector]["pairs"] += pairs
                sums[sector]["differences"] += differences
