"""The noise of the sources' own light, for a band whose noise map lacks it or that has none.

No galaxy is exactly a Sersic profile, so the best fit depends on how the pixels are weighted. With the sky's noise
alone, a bright core outweighs all the rest.
"""

from dataclasses import replace
from math import ceil, inf, log2
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.filtering import blurred
from morphology.preparation.flags import MorphFlag
from morphology.preparation.inputs import even_sample
from morphology.preparation.result import PreparedBand
from morphology.preparation.windows import copy_of

_RISE = 1.1  # a map that stands this much higher on the galaxy than elsewhere has its noise already
_REACH_RP, _LEAST_REACH_PIX = 1.25, 24  # takes in enough sky to show the noise without the galaxy
_MOST_SIDE = 160  # of the grid of pixels that are read
_LEVELS, _FEWEST_PIXELS = 16, 20  # each level is twice as bright as the last
_FAINT_LEVELS = 6  # up to 64 sigma; in real images, brighter light is rough in itself
_SCATTER = 2.75  # of a mean of squared differences, times the root of their number; they overlap, or it would be 1.41
USUAL_SLOPE = 0.03  # of a sky of 1,000 electrons, as SDSS's and JWST's are; it stands in where the pixels say little
_USUAL_SPREAD = 0.5  # as a share of it
_SURE = 3.0  # standard deviations by which a slope must differ from that, and not from zero, to be taken for none
_STEEP, _LOCAL_PIX = 0.1, 1.5  # beyond this slope the light is taken from the pixels round about
_QUIET = 0.6  # of the sky's variance, where the light is over 4 sigma. A linear image has all of it there, or more
_BRIGHT_SIGMAS, _FEWEST_BRIGHT = 5.0, 5  # the pixels on which a map shows its slope
_LEAST_SLOPE = 1e-3  # a map that rises less has only the sky's noise
_STEEPEST = 2.0  # a sky of a quarter of an electron gives this slope; more is the structure of a noiseless model


def with_source_noise(band: PreparedBand) -> PreparedBand:
    """The band with a sigma map that rises with the light, by its gain or else as far as its pixels show."""
    given, gain, part = band.source.sigma, band.source.gain, band.part or np.s_[:, :]
    if band.observed is None or not band.sky_sigma > 0:
        return band
    sky_sigma = band.sky_sigma
    if given is not None:
        given = np.ma.getdata(given)
        sky_sigma, on_galaxy = _typical(even_sample(given[part], 8)), _typical(given[_box(band, 1.5)])
        if not on_galaxy < _RISE * sky_sigma:
            return band
    if gain:
        per_light = 1 / (gain * sky_sigma**2)
    else:
        levels = _roughness_by_level(band, band.observed)
        if not band.flags & MorphFlag.ODD_NOISE.value and (stretched := _stretch_flags(levels)):
            return replace(band, flags=band.flags | stretched)
        per_light = _variance_slope(levels) / band.sky_sigma
    if not per_light:
        return band
    sigma = copy_of(band.observed, band)
    read = sigma[part]  # worked on in place: first the light, then the variance over the sky's
    if (
        per_light * sky_sigma > _STEEP
    ):  # a pixel's own noise would set its weight, and the fit would follow the low ones
        read[:] = blurred(np.where(band.mask[part], band.pixels[part], read), _LOCAL_PIX)
    with np.errstate(over="ignore"):
        np.maximum(read, 0, out=read)
        read *= per_light
        read += 1 if given is None else (given[part] / sky_sigma) ** 2
        np.sqrt(read, out=read)
        read *= sky_sigma
    return replace(band, source=replace(band.source, sigma=sigma), doubling_light=None if gain else 1 / per_light)


def slope_of_map(sigma: NDArray[Any] | None, light: NDArray[Any], bad: NDArray[np.bool_], sky_sigma: float) -> float:
    """The variance that a noise map gives each unit of light; 0 if it gives none, or nothing is bright enough."""
    if sigma is None or np.count_nonzero(bright := (light > _BRIGHT_SIGMAS * sky_sigma) & ~bad) < _FEWEST_BRIGHT:
        return 0.0
    floor = _typical(even_sample(sigma)[~even_sample(bright)])
    slope = float(np.median((sigma[bright].astype(np.float64) ** 2 - floor**2) / light[bright]))
    return slope if slope > _LEAST_SLOPE * sky_sigma else 0.0


def _typical(sigmas: NDArray[np.floating]) -> float:
    ordered = np.sort(sigmas[(sigmas > 0) & (sigmas < np.inf)])
    return float(ordered[ordered.size // 2]) if ordered.size else np.nan


def _box(band: PreparedBand, reach_pix: float) -> tuple[slice, slice]:
    top, bottom, left, right = Ellipse(band.x_pix, band.y_pix).box(reach_pix, band.mask.shape)
    return np.s_[top:bottom, left:right]


def _roughness_by_level(band: PreparedBand, observed: NDArray[np.float32]) -> NDArray[np.float64]:
    """`_sum_by_level`, round the galaxy."""
    box, sums = _box(band, max(_REACH_RP * band.rp_pix, _LEAST_REACH_PIX)), np.zeros((3, _LEVELS))
    pixels = observed[box] / np.float32(band.sky_sigma)
    _sum_by_level(pixels, band.mask[box].copy(), ceil(max(*pixels.shape, 1) / _MOST_SIDE), sums)
    return sums


def _stretch_flags(sums: NDArray[np.float64]) -> int:
    """DAMAGED if the galaxy is far less noisy than the sky, as in a picture that was stretched for the eye."""
    (sky_count, count), _, (sky_squares, squares) = np.add.reduceat(sums[:, :_FAINT_LEVELS], (0, 1, 2), axis=1)[:, ::2]
    if min(sky_count, count) < _FEWEST_PIXELS or not sky_squares > 0:
        return 0
    share = (squares / count) / (sky_squares / sky_count)
    if share * (1 + _SURE * _SCATTER * (1 / count + 1 / sky_count) ** 0.5) > _QUIET:
        return 0
    return MorphFlag.DAMAGED.because(
        f"The galaxy has only {share**0.5:.0%} of the sky's noise, as in a stretched picture."
    )


def _variance_slope(sums: NDArray[np.float64]) -> float:
    """How much of the sky's variance each sky sigma of light adds.

    The PSF leaves little but noise on the scale of a pixel. A bright core leaves more, so it can only lower the slope.
    """
    overall, error = _line(sums)
    if overall > _STEEPEST or overall < min(_SURE * error, USUAL_SLOPE - _SURE * error):
        return 0.0
    faint, faint_error = _line(sums[:, :_FAINT_LEVELS])
    trust = 1 / (1 + (faint_error / (_USUAL_SPREAD * max(faint, USUAL_SLOPE))) ** 2)
    return max(min(trust * faint + (1 - trust) * USUAL_SLOPE, overall + error), 0.0)


def _line(sums: NDArray[np.float64]) -> tuple[float, float]:
    """The slope of roughness against light, over the sky's roughness, and its error."""
    counts, light, squares = sums[:, (sums[0] >= _FEWEST_PIXELS) & (sums[2] > 0)]
    if counts.size < 2:
        return 0.0, inf
    light, roughness = light / counts, squares / counts
    weights = counts / (_SCATTER * roughness) ** 2
    middle, mean = (float(weights @ each / weights.sum()) for each in (light, roughness))
    precision = float(weights @ (light - middle) ** 2)
    slope = float(weights @ ((light - middle) * roughness)) / precision
    of_sky = mean - slope * middle
    return (slope / of_sky, precision**-0.5 / of_sky) if of_sky > 0 else (0.0, inf)


@kernel(nogil=True, error_model="numpy")
def _sum_by_level(pixels: NDArray[np.float32], mask: NDArray[np.bool_], step: int, sums: NDArray[np.float64]) -> None:
    """For each level of brightness, over its squares of nine good pixels: their number, mean light, and roughness.

    That is the square of the second difference along both axes, in which smooth light cancels (Immerkaer 1996).
    """
    for y in range(1, pixels.shape[0] - 1, step):
        for x in range(1, pixels.shape[1] - 1, step):
            light, difference, masked = 0.0, 0.0, False
            for i in range(y - 1, y + 2):
                left, middle, right = pixels[i, x - 1], pixels[i, x], pixels[i, x + 1]
                light += (left + middle + right) / 9
                difference += (left - 2 * middle + right) * (-2 if i == y else 1)
                masked |= mask[i, x - 1] | mask[i, x] | mask[i, x + 1]
            if not masked:
                level = int(log2(min(light, 2.0 ** (_LEVELS - 1)))) if light > 2 else 0
                sums[0, level] += 1
                sums[1, level] += light
                sums[2, level] += difference * difference
