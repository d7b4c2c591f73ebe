"""Taking bright stars off a galaxy, and telling a double star from one.

A mask wide enough for such a star's wings would hide much of the galaxy, and a narrower one would leave them on it.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, cos, dist, hypot, sin, sqrt

import numpy as np

from morphology.preparation.candidates import star_sigma_pix
from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.flags import MorphFlag
from morphology.preparation.one_band import Reference
from morphology.preparation.own_structure import CORE_FWHM
from morphology.preparation.peaks import stands_out
from morphology.preparation.points import Point, fit_points

Place = tuple[float, float]

_LEAST_SHARE = 0.15  # of the galaxy's light; for a fainter star a mask is enough
_MOST_STARS = 6
_MOST_GROWTH, _IF_ASSUMED = 0.3, 0.5  # of a star over the PSF; the cusp of a galaxy has more than the first
_PSF_ERROR, _HARMLESS = 0.1, 0.2  # of the star's light in a pixel; and the share of the galaxy's that it may reach
_USUAL_WINGS = 0.01  # of the peak at one FWHM, if wings that fall as the cube of the radius are carried inwards
_WINGS_FWHM = 5  # where a PSF's own are read
_THIN_FWHM, _ROUND_Q, _RP_PER_SIGMA = 2.0, 0.9, 2.5  # a double star's minor Rp and axis ratio are under the first two
_PARTED_FWHM, _PAIR_GROWTH, _PAIR_LIGHT = 0.9, 0.25, 0.8  # a small edge-on disc passes for a closer or wider pair


def bright_peaks(detection: Detection, galaxy: Reference) -> list[Place]:
    """The steep peaks off the galaxy's centre that, if they are stars, are bright enough to light its region."""
    band, ellipse, smoothed = galaxy.band, galaxy.ellipse, detection.smoothed
    if band.profile is None:
        return []
    least = _LEAST_SHARE * float(band.profile.light(2 * band.rp_pix)) / (2 * np.pi * star_sigma_pix(detection) ** 2)
    top, bottom, left, right = ellipse.box(2 * band.rp_pix + len(band.psf) / 2 / band.q, smoothed.shape)
    rows, columns = (smoothed[top:bottom, left:right] > max(least, detection.noise)).nonzero()
    rows, columns = rows + top, columns + left
    chosen = np.hypot(columns - ellipse.x_pix, rows - ellipse.y_pix) > CORE_FWHM * detection.fwhm_pix
    if not chosen.any():
        return []
    places, heights = (rows * smoothed.shape[1] + columns)[chosen], smoothed[rows, columns][chosen]
    around = np.add.outer(np.arange(-1, 2) * smoothed.shape[1], np.arange(-1, 2)).reshape(-1, 1)
    highest = ~(smoothed.take(places + around, mode="clip") > heights).any(axis=0)
    peaks = []
    for place in places[highest][np.argsort(-heights[highest])].tolist():
        y, x = divmod(place, smoothed.shape[1])
        gap_pix = hypot(x - ellipse.x_pix, y - ellipse.y_pix) * (1 - 2 * band.rp_pix / ellipse.radius_at(x, y))
        if gap_pix < _wings_reach_pix(detection, smoothed[y, x]) and stands_out(detection, (x, y)):
            peaks.append((x, y))
    return peaks[:_MOST_STARS]


def without_stars(
    detection: Detection, places: Sequence[Place], earlier: Sequence[Place] = ()
) -> tuple[Detection, list[Place]]:
    """The detection less the stars at any of these places, masked where that leaves doubt; and where they were."""
    stars = list(earlier)
    height, width = detection.pixels.shape
    most_growth = _IF_ASSUMED if detection.source.psf_assumed else _MOST_GROWTH
    for x, y in places:
        if not (0 <= x <= width - 1 and 0 <= y <= height - 1):
            continue
        if detection.keep is not None and detection.keep[round(y), round(x)]:
            continue
        for star in fit_points(detection, [(x, y)]):
            if abs(star.growth) < most_growth and dist((x, y), (star.x_pix, star.y_pix)) < detection.fwhm_pix:
                detection = _less(detection, star)
                stars.append((star.x_pix, star.y_pix))
    if len(stars) == len(earlier):
        return detection, stars
    away = min(dist(star, detection.source.position_pix) for star in stars) * detection.source.pixel_scale_arcsec
    which = "A star" if len(stars) == 1 else f"Each of {len(stars)} stars, the nearest"
    note = f"{which} {away:.1f} arcsec from the position was taken off, and its core masked."
    return replace(detection, flags=MorphFlag.STAR_REMOVED.because(note) | detection.flags), stars


def _wings_reach_pix(detection: Detection, peak: float) -> float:
    """Where the wings of a star with this peak sink into the noise: usual ones, or the PSF's if they are brighter."""
    psf, fwhm_pix = detection.psf, detection.fwhm_pix
    row, column = (side // 2 for side in psf.shape)
    out = min(column, round(_WINGS_FWHM * fwhm_pix))
    wings = max(_USUAL_WINGS, psf[row, column + out] / psf[row, column] * (out / fwhm_pix) ** 3 if out else 0.0)
    return float(fwhm_pix * np.cbrt(wings * peak / detection.noise))


def _less(detection: Detection, star: Point) -> Detection:
    """No PSF knows a star's core or its wings well, so both stay masked until the noise or the galaxy drowns them."""
    wings_pix = _wings_reach_pix(detection, star.flux * detection.psf.max())
    reach = ceil(max(wings_pix, max(detection.psf.shape) / 2))
    top, bottom, left, right = Ellipse(star.x_pix, star.y_pix).box(reach, detection.pixels.shape)
    box, rows, columns = np.s_[top:bottom, left:right], np.arange(top, bottom), np.arange(left, right)
    light, radii = star.image(detection, rows, columns), np.hypot(columns - star.x_pix, rows[:, None] - star.y_pix)
    pixels, bad = detection.pixels.copy(), detection.bad.copy()
    pixels[box] -= light
    doubt = np.maximum(_PSF_ERROR * light, detection.noise * (wings_pix / np.maximum(radii, detection.fwhm_pix)) ** 3)
    beneath = np.clip(detection.with_pixels(pixels, bad).smoothed[box], 0, None)
    doubtful = doubt > detection.noise + _HARMLESS * np.nan_to_num(beneath)
    bad[box] |= doubtful if detection.keep is None else doubtful & ~detection.keep[box]
    return detection.with_pixels(pixels, bad)


def double_star_flags(detection: Detection, galaxy: Reference) -> int:
    """STAR_LIKE if two points hold the source's light."""
    band, fwhm_pix = galaxy.band, detection.fwhm_pix
    may_be = band.q < _ROUND_Q and band.q * band.rp_pix < _THIN_FWHM * fwhm_pix
    if not may_be or band.profile is None or band.flags & MorphFlag.STAR_LIKE.value:
        return 0
    half_pix = band.rp_pix * sqrt(1 - band.q**2) / _RP_PER_SIGMA
    dx, dy = half_pix * cos(band.angle_rad), half_pix * sin(band.angle_rad)
    pair = fit_points(detection, [(band.x_pix - dx, band.y_pix - dy), (band.x_pix + dx, band.y_pix + dy)])
    if not pair or max(abs(star.growth) + star.growth_err for star in pair) > _PAIR_GROWTH:
        return 0
    apart_pix = dist(*((star.x_pix, star.y_pix) for star in pair))
    share = sum(star.flux for star in pair) / float(band.profile.light(2 * band.rp_pix))
    if apart_pix < _PARTED_FWHM * fwhm_pix or share < _PAIR_LIGHT:
        return 0
    apart_arcsec = apart_pix * band.source.pixel_scale_arcsec
    return MorphFlag.STAR_LIKE.because(f"The source is two points of light, {apart_arcsec:.2g} arcsec apart.")
