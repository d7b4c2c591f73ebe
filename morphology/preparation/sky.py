"""The sky's level, noise and uncertainty, from unmasked pixels in a wide annulus round the galaxy."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, pi, sqrt
from operator import mul, truediv
from statistics import median

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Axes, Ellipse, row_span
from morphology.preparation.profile import RadialProfile

ANCHORS, _ANCHOR_WIDTH = (0.25, 0.5, 1.0), 0.15  # radii in even ratios fix a Sersic law in closed form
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
_FALL_SHARES, _FALL_SIGMA = np.array([[0.45, 0.65], [0.85, 1.0]]), 2.0  # of the pixels, counted from the centre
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
    fall: float = 0.0  # of the light, beyond its noise, from halfway out to the edge of an image that is that cramped
    pixels: float = 0.0  # the free ones of the annulus
    inner_pix: float = 0.0  # where it starts
    wings_doubt: float = 0.0  # the part of ``error`` that comes of extrapolating the galaxy


def sky_annulus_pix(rp_pix: float, q: float) -> tuple[float, float]:
    """Where the sky is taken if the image is large enough. It clears a thin galaxy's rounder halo too."""
    inner = _INNER_RP * rp_pix / min(q / _HALO_Q, 1.0)
    return inner, max(_WIDTH * inner, sqrt(inner**2 + _ANNULUS_PIXELS / (pi * q)))


def measure_sky(
    detection: Detection, mask: NDArray[np.bool_], ellipse: Ellipse, profile: RadialProfile, rp_pix: float, rough: bool
) -> Sky:
    """``profile`` is that of the detection's pixels out to the end of the annulus, and its noises are first guesses.

    A ``rough`` sky is taken from the profile alone, and only its level counts.
    """
    noise, growth, (inner, outer) = detection.noise, detection.noise_growth, sky_annulus_pix(rp_pix, ellipse.q)
    inner, first, count, mean, spread = _annulus(
        profile.pixels, profile.brightness, profile.edges_pix, float(rp_pix), float(inner)
    )
    if not count > 0:
        return Sky(level=0.0, sigma=noise, error=noise, correlation=0.0, growth=growth, scarce=True)
    weights, brightness = profile.pixels[first:] / count, profile.brightness[first:]
    if rough:
        expected = _expected_wings(profile, mean, rp_pix, inner, first, weights)
        wings, error = _confirmed_wings(expected, brightness, weights, 2 * noise * growth / sqrt(count))
        return Sky(level=mean - wings, sigma=noise, error=error, correlation=0.0, growth=growth, scarce=False)
    clip = _CLIP_SIGMA * max(noise + detection.photon, spread)
    sums = _sectors(detection.pixels, mask, ellipse, (profile.edges_pix[first], outer, mean, clip))
    if not (sectors := [sector for sector in sums.tolist() if sector[0] > 1]):
        return Sky(level=mean, sigma=noise, error=noise, correlation=0.0, growth=growth, scarce=True)
    counts, totals, squares, pairs, differences = zip(*sectors, strict=True)
    means, count = list(map(truediv, totals, counts)), sum(counts)
    variance = max((sum(squares) - sum(map(mul, totals, means))) / (count - len(counts)), 0.0)
    # The galaxy's own slope swells the scatter where the annulus lies on it; resampling swells it by less than this.
    sigma = min(max(sqrt(variance), _LEAST_SIGMA * noise), _MOST_SIGMA * noise)
    correlation = 1 - sum(differences) / max(2 * variance * sum(pairs), 1e-300)
    correlation = min(correlation, _MOST_CORRELATION) if correlation > 3 / sqrt(count) else 0.0
    growth = max(growth, 1 + 2 * correlation)
    offset, variance_of_level = _combine(np.array(means), (sigma * growth) ** 2 / np.array(counts), median(means))
    expected = _expected_wings(profile, mean + offset, rp_pix, inner, first, weights)
    wings, wings_error = _confirmed_wings(expected, brightness, weights, sqrt(variance_of_level))
    scarce = inner < 2 * rp_pix or count < _FEWEST_PIXELS
    fall = _outer_fall(profile, sigma * growth) if scarce else 0.0
    return Sky(
        level=mean + offset - wings,
        sigma=sigma,
        error=sqrt(variance_of_level + max(wings_error, fall / 2) ** 2),
        correlation=correlation,
        growth=growth,
        scarce=scarce,
        fall=fall,
        pixels=count,
        inner_pix=inner,
        wings_doubt=_WINGS_DOUBT * wings,
    )


def _outer_fall(profile: RadialProfile, noise: float) -> float:
    """How much fainter the image's outermost pixels are than its middle ones, less what noise could do."""
    counts, light = (np.append(0, each).cumsum() for each in (profile.pixels, profile.pixels * profile.brightness))
    ends = counts[-1] * _FALL_SHARES
    pixels = np.diff(ends).ravel()
    middle, outermost = np.diff(np.interp(ends, counts, light)).ravel() / pixels
    return max(float(middle - outermost) - _FALL_SIGMA * noise * sqrt((1 / pixels).sum()), 0.0)


def sector_means(
    pixels: NDArray[np.float32],
    mask: NDArray[np.bool_],
    ellipse: Ellipse,
    inner_pix: float,
    outer_pix: float,
    guess: float,
    clip: float,
) -> NDArray[np.float64]:
    """The level above a guess in each sector of an annulus, of the pixels within ``clip`` of it; NaN without any."""
    sums = _sectors(pixels, mask, ellipse, (inner_pix, outer_pix, guess, min(clip, 1e30)))
    return sums["total"] / np.where(sums["count"] > 0, sums["count"], np.nan)


def _sectors(
    pixels: NDArray[np.float32], mask: NDArray[np.bool_], ellipse: Ellipse, limits: tuple[float, ...]
) -> NDArray[np.void]:
    sums, work = np.zeros(_SECTORS, _SECTOR), np.full((2, pixels.shape[1] + 2), -1, np.int8)
    inner, outer, guess, clip = map(float, limits)
    _sum_sectors(pixels, mask, ellipse.axes, (inner, outer, guess, clip), work, sums)
    return sums


@kernel(nogil=True, error_model="numpy")
def _annulus(
    pixels: NDArray[np.float64], brightness: NDArray[np.float64], edges: NDArray[np.float64], rp: float, inner: float
) -> tuple[float, int, float, float, float]:
    """Where the annulus starts, its first ring, its pixels, and the mean and the spread of its rings' brightness.

    It starts at ``inner``, or in a small cutout at the radius that leaves enough of the profile's pixels beyond it.
    """
    total, inside, ample, least = pixels.sum(), 0.0, 0.0, 0.0
    fewest = min(_SPARE * _FEWEST_PIXELS, _MOST_SHARE * total)
    for k in range(pixels.size):
        inside += pixels[k]
        ample = edges[k + 1] if inside < total - max(_AMPLE_SHARE * total, fewest) else ample
        least = edges[k + 1] if inside < total - max(_LEAST_SHARE * total, fewest) else least
    inner, first = min(inner, max(ample, min(_CRAMPED_RP * rp, least))), 0
    while first < pixels.size - 1 and 0.5 * (edges[first] + edges[first + 1]) < inner:
        first += 1
    pixels, brightness = pixels[first:], brightness[first:]
    count = pixels.sum()
    mean = (pixels * brightness).sum() / count
    return inner, first, count, mean, sqrt((pixels * (brightness - mean) ** 2).sum() / count)


@kernel(nogil=True, error_model="numpy")
def _combine(means: NDArray[np.float64], variances: NDArray[np.float64], level: float) -> tuple[float, float]:
    """The sectors' common level and its variance, with sectors in a star's halo weighted down (Huber).

    Scatter beyond the pixels' noise is patchiness of the sky. The patch under the galaxy is as unknown as any, so
    part of that scatter stays in the error however many sectors there are.
    """
    excess = 0.0
    for _ in range(5):
        weights, deviations = 1 / (variances + excess), means - level
        robust = weights / np.maximum(np.abs(deviations) * np.sqrt(weights) / _HUBER_SIGMA, 1.0)
        total, shift = weights.sum(), (robust * deviations).sum() / robust.sum()
        chi_squared = (robust * (deviations - shift) ** 2).sum()
        level, excess = level + shift, max(excess + (chi_squared - (means.size - 1)) / total, 0.0)
    return level, 1 / total + excess * _PATCH_SHARE


def _expected_wings(
    profile: RadialProfile, level: float, rp_pix: float, inner_pix: float, first: int, weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The galaxy's light in the annulus's rings, by the Sersic law through its profile at 1/4, 1/2 and 1 anchor."""
    anchor_pix = min(2 * rp_pix, _ANCHOR_SHARE * inner_pix)
    if ANCHORS[0] * anchor_pix < 0.5:
        return np.zeros(weights.size)
    measured = [brightness - level for brightness in anchor_brightness(profile, anchor_pix)]
    scaled = profile.radii_pix[first:] / anchor_pix
    wings, lowered = sersic_wings(measured, scaled, anchor_pix / rp_pix), 0.0
    for _ in range(3):  # the wings lower the sky, which raises the wings
        before, lowered = lowered, float(weights @ wings)
        if not lowered - before > _SLIGHT * measured[-1] > 0:
            break
        wings = sersic_wings([each + lowered for each in measured], scaled, anchor_pix / rp_pix)
    return wings


def anchor_brightness(profile: RadialProfile, anchor_pix: float) -> list[float]:
    """The profile round each of ANCHORS."""
    radii = [float(share * anchor_pix) for share in ANCHORS]
    return [profile.mean_between((1 - _ANCHOR_WIDTH) * radius, (1 + _ANCHOR_WIDTH) * radius) for radius in radii]


def sersic_wings(brightness: Sequence[float], scaled: NDArray[np.float64], anchor_rp: float) -> NDArray[np.float64]:
    """The Sersic law through a brightness at each of ANCHORS, at radii in units of the last; zero if there is none."""
    inner, middle, outer = brightness
    if not inner > middle > outer > 0:
        return np.zeros(scaled.size)
    far = max(log(middle / outer), _LEAST_FALL * min(anchor_rp, 1.0) ** 2)
    power = min(max(log(far / log(inner / middle), 2), 0.25), 2.0)  # 1 / n
    return middle * np.exp(-far / (1 - 0.5**power) * (scaled**power - 0.5**power))


@kernel(nogil=True, error_model="numpy")
def _confirmed_wings(
    expected: NDArray[np.float64], brightness: NDArray[np.float64], weights: NDArray[np.float64], level_error: float
) -> tuple[float, float]:
    """The wings' mean light in the annulus and its error, scaled to the slope that the annulus really shows.

    The extrapolation is taken to be good to 50%. A truncated disc, or a ring at the anchor, makes it far too high,
    and then the flat annulus overrules it.
    """
    mean = (weights * expected).sum()
    if not mean > 1e-6 * level_error:
        return 0.0, 0.0
    precision = 4 * (level_error / mean) ** 2
    pull = precision * mean
    for k in range(weights.size):
        slope = (expected[k] - mean) / mean
        precision, pull = precision + weights[k] * slope**2, pull + weights[k] * slope * brightness[k]
    if not precision > 0:
        return mean, 0.5 * mean
    wings = min(max(pull / precision, 0.0), _MOST_WINGS * mean)
    return wings, sqrt(level_error**2 / precision + (_WINGS_DOUBT * wings) ** 2)


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _sum_sectors(
    image: NDArray[np.float32],
    mask: NDArray[np.bool_],
    axes: Axes,
    limits: tuple[float, float, float, float],
    work: NDArray[np.int8],
    sums: NDArray[np.void],
) -> None:
    """By sector: pixels, their sum and sum of squares about a guess, adjacent pairs and their squared differences.

    The two rows of ``work`` take turns to hold each pixel's sector, or -1, after one column of padding.
    """
    x0, y0, c, s, q = axes
    inner, outer, guess, clip = limits
    u_x, v_x, tangent, least = np.float32(c), np.float32(-s / q), np.float32(_TAN_SECTOR), np.float32(inner * inner)
    for y in range(image.shape[0]):
        work[y % 2] = -1
        left, right = row_span(axes, outer, y, image.shape[1])
        row, above, hidden = image[y, left:right], image[max(y - 1, 0), left:right], mask[y, left:right]
        sectors, sectors_above = work[y % 2, left + 1 :], work[1 - y % 2, left + 1 :]
        u_left, v_left = np.float32((left - x0) * c + (y - y0) * s), np.float32(((y - y0) * c - (left - x0) * s) / q)
        for i in range(row.size):
            u, v = u_left + np.float32(i) * u_x, v_left + np.float32(i) * v_x
            along, across = abs(u), abs(v)
            sector = 8 * (u > 0) + 4 * (v > 0) + (across > along)
            sector += int(across > tangent * along) + int(along < tangent * across)
            free = (u * u + v * v >= least) & (abs(row[i] - np.float32(guess)) <= np.float32(clip)) & (not hidden[i])
            sectors[i] = sector if free else -1
        at, end, one = np.uint64(0), np.uint64(row.size), np.uint64(1)
        while at < end:
            sector, start = sectors[at], at
            if sector < 0:
                at += one
                continue
            total = squares = differences = 0.0
            pairs, before = 0, row[at]
            while sectors[at] == sector:
                value, joined = row[at] - guess, sectors_above[at] >= 0
                total += value
                squares += value * value
                pairs += joined
                differences += np.float64(row[at] - before) ** 2 + np.float64(row[at] - above[at]) ** 2 * joined
                before = row[at]
                at += one
            sums[sector]["count"] += at - start
            sums[sector]["total"] += total
            sums[sector]["squares"] += squares
            sums[sector]["pairs"] += pairs + (at - start - 1.0)
            sums[sector]["differences"] += differences
