"""Holding a galaxy against what light can do: it has no finer detail than a star, a peak, and no cliffs.

This finds a blurred cosmic ray, a column of the wrong response, a saturated core that was then flat-fielded,
resampled or set to zero, or a patch that was replaced with noise, though no single pixel of them stands out.
"""

from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np
import scipy  # which loads its parts on first use: most images need none of them
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.ellipse import Ellipse, ellipse_of
from morphology.preparation.filtering import blurred
from morphology.preparation.flags import MorphFlag
from morphology.preparation.inputs import grown
from morphology.preparation.profile import RadialProfile
from morphology.preparation.result import PreparedBand
from morphology.topics import Topic

_MIDDLE_RP, _MIDDLE_FWHM = 0.4, 2.0  # the part that sets the index, the bulge and the type
_FWHM_PER_STEP = 3.6
_NUCLEUS_STEPS = 2.5  # a sharp peak alone may be a nucleus under a PSF that was given too wide
_FINE_NOISE, _COARSE_NOISE = 140, 12  # the sums of the squared weights of each difference, along both axes
_NOISE_MARGIN, _NOISE_SIGMA = 2.5, 5.0  # the stated variance may be this much too low
_ROUGH_MARGIN = 4.0  # over the median roughness; drizzling leaves some everywhere, in proportion to the light
_STAR_MARGIN = 2.0  # in power; undersampled stars differ so with their place in a pixel
_HARMFUL = 0.5  # the rms of the finer detail, over that of the light
_SHARPEST = 0.05  # pixels with this share of the sharpest one's power go with it

_TRIED_FWHM = np.array([0.6, 0.8, 1.0, 1.3, 1.7, 2.2, 3.0])  # the radii of core that are tried
_TRIED_RP = 0.35  # a galaxy whose index is 0.3 is flat on larger scales
_ZONES = np.array([[0.0, 0.6, 1.5], [0.6, 1.2, 2.1]])  # where top, shoulder and slope begin and end, in that radius
_GAUSSIAN_RISE = 0.27  # of ln brightness from shoulder to top, over that from slope to shoulder: 0.3, less a margin
_RIM = 1.4  # the damage reaches beyond the radius at which it shows most
_ZONE_NOISE, _SURE_SIGMA = 1.1, 2.0  # the first is of top less shoulder, for a radius of one pixel
_BRIGHT_SIGMA, _FLAT = 10.0, 0.04  # under one real galaxy in a hundred lacks so much of its peak

_LIT_SIGMA, _DARK_SIGMA, _DARK_SHARE, _DARK_BLUR_PIX = 2.0, 0.8, 0.05, 0.8  # the share is of the profile's brightness
_HOLE_PIXELS, _RIM_PIX, _BEYOND_PIX = 10, (1.5, 3), (3.5, 6)
_CLIFF_SIGMA, _CLIFF_RATIO, _PLATEAU = 3.5, 8.0, 0.65  # beside a true gap, the light doubles from the rim to beyond it
_TWIN_SHARE = 0.3  # of the profile's brightness

_PASSED_OVER = sum(flag.value for flag in MorphFlag if flag.voids is Topic.ALL or flag is MorphFlag.ODD_NOISE)


class Damage(NamedTuple):
    where: NDArray[np.bool_]
    note: str


def find_damage(band: PreparedBand) -> Damage | None:
    if band.profile is None or band.flags & _PASSED_OVER:
        return None
    return _holed(band, band.profile) or _too_sharp(band) or _too_flat(band, band.profile)


def _holed(band: PreparedBand, profile: RadialProfile) -> Damage | None:
    """If bare sky lies within the galaxy, and the light round it starts at once and rises no further."""
    noise, ellipse = band.sky_sigma, ellipse_of(band)
    lit_pix = profile.radii_pix[profile.brightness > _LIT_SIGMA * noise].max(initial=0)
    if not (noise > 0 and lit_pix):
        return None
    top, bottom, left, right = ellipse.box(min(lit_pix, 2 * band.rp_pix) + _BEYOND_PIX[1], band.mask.shape)
    box = np.s_[top:bottom, left:right]
    pixels, expected = band.pixels[box].copy(), np.zeros(band.mask[box].shape, np.float32)
    highest_beyond = np.maximum.accumulate(profile.brightness[::-1])[::-1].copy()  # reaches past a central hole
    ellipse = ellipse.moved_to(band.x_pix - left, band.y_pix - top)
    replace(profile, brightness=highest_beyond).paint(expected, ~band.mask[box], ellipse, band.rp_pix)
    lit = expected > _LIT_SIGMA * noise
    dark = blurred(pixels, _DARK_BLUR_PIX) < _DARK_SIGMA * noise + _DARK_SHARE * expected
    dark |= (pixels < _LIT_SIGMA * noise) & (expected > _BRIGHT_SIGMA * noise)  # where a blur would fill a small hole
    if np.count_nonzero(lit & dark) < _HOLE_PIXELS:
        return None
    patches, _ = scipy.ndimage.label(lit & dark)
    extents = scipy.ndimage.find_objects(patches)
    where, highest = np.zeros(band.mask.shape, np.bool_), 0.0
    for index in np.flatnonzero(np.bincount(patches.ravel())[1:] >= _HOLE_PIXELS):
        near = tuple(slice(max(each.start - _BEYOND_PIX[1], 0), each.stop + _BEYOND_PIX[1]) for each in extents[index])
        away = scipy.ndimage.distance_transform_edt(patches[near] != index + 1)
        rim, beyond = (pixels[near][lit[near] & (away > low) & (away <= high)] for low, high in (_RIM_PIX, _BEYOND_PIX))
        if min(rim.size, beyond.size) < _HOLE_PIXELS:
            continue
        floor, height = pixels[near][away == 0].mean(), float(np.median(rim))
        least = max(_CLIFF_SIGMA * noise * band.broad_noise, _CLIFF_RATIO * floor, _PLATEAU * np.median(beyond))
        if height > least and not _has_twin(patches == index + 1, pixels, expected, ellipse):
            where[box][near] |= away <= np.where(dark[near], _BEYOND_PIX[1], _RIM_PIX[1])
            highest = max(highest, height / noise)
    if not highest:
        return None
    note = f"In {where.sum()} pixels the galaxy drops at once to the sky, from up to {highest:.0f} times its noise."
    return Damage(where, note)


def _has_twin(
    patch: NDArray[np.bool_], pixels: NDArray[np.float32], expected: NDArray[np.float32], ellipse: Ellipse
) -> bool:
    """Whether another place across the centre is dim too, as the gaps between two arms are."""
    across = np.rint(2 * np.array([ellipse.y_pix, ellipse.x_pix]) - np.argwhere(patch)).astype(int)
    there = tuple(across.clip(0, np.array(patch.shape) - 1).T)
    return bool(np.mean((pixels[there] < _TWIN_SHARE * expected[there]) & ~patch[there]) > 0.5)


def _too_sharp(band: PreparedBand) -> Damage | None:
    """If the middle has more fine detail, for its coarser detail, than the PSF has."""
    step = max(round(band.psf_fwhm_pix / _FWHM_PER_STEP), 1)
    reach_pix = max(_MIDDLE_RP * band.rp_pix, _MIDDLE_FWHM * band.psf_fwhm_pix)
    top, bottom, left, right = Ellipse(band.x_pix, band.y_pix).box(reach_pix + 2 * step, band.mask.shape)
    box, given = np.s_[top:bottom, left:right], band.source.sigma
    if not (unit := float(band.pixels[box].max(initial=0))):
        return None
    noise = np.full(band.mask[box].shape, band.sky_sigma) if given is None else np.ma.getdata(given)[box]
    pixels, sigma = (np.divide(each, unit, dtype=np.float64, order="C") for each in (band.pixels[box], noise))
    fine, coarse, light, variance, squares = _powers(pixels, sigma, band.mask[box].copy(), step)
    y, x = np.unravel_index(pixels.argmax(), pixels.shape)
    beside_peak = fine[Ellipse(float(x), float(y)).radii(fine.shape) > _NUCLEUS_STEPS * step]
    excess = beside_peak.sum() - _FINE_NOISE * _NOISE_MARGIN * (variance + _NOISE_SIGMA * sqrt(2 * squares))
    if not excess > _HARMFUL**2 * light:
        return None
    seen = (fine > 0) & (pixels > 0)
    roughness = (fine[seen] - _FINE_NOISE * sigma[seen] ** 2) / pixels[seen] ** 2
    excess -= _ROUGH_MARGIN * np.median(roughness).clip(0) * light
    star = np.pad(band.psf, 4 * step)
    star_fine, star_coarse, *_ = _powers(star, star, np.zeros(star.shape, np.bool_), step)
    excess -= _STAR_MARGIN * star_fine.sum() / star_coarse * max(coarse - _COARSE_NOISE * variance, 0.0)
    if not excess > _HARMFUL**2 * light:
        return None
    where = np.zeros(band.mask.shape, np.bool_)
    where[box] = grown(fine > _SHARPEST * fine.max())
    note = f"Near the centre, detail finer than the PSF allows has {sqrt(excess / light):.0%} of the light's rms."
    return Damage(where, note)


def _too_flat(band: PreparedBand, profile: RadialProfile) -> Damage | None:
    """If the centre falls short of the Gaussian that follows the light round it, as no index above 0.5 does."""
    radii = band.psf_fwhm_pix / sqrt(band.q) * _TRIED_FWHM
    radii = radii[radii < _TRIED_RP * band.rp_pix]
    top, shoulder, slope = profile.mean_between(*_ZONES[:, :, None] * radii)
    with np.errstate(all="ignore"):
        kept = top / (shoulder * (shoulder / slope) ** _GAUSSIAN_RISE)
        lack = 1 - kept - _SURE_SIGMA * _ZONE_NOISE * profile.noise / (shoulder * radii * sqrt(band.q))
    lack = np.where((shoulder > _BRIGHT_SIGMA * profile.noise) & (slope > 0), lack, 0.0)
    if not lack.max(initial=0) > _FLAT:
        return None
    radius_pix, share = radii[lack.argmax()], 1 - kept[lack.argmax()]
    where = ellipse_of(band).radii(band.mask.shape) < _RIM * radius_pix
    note = f"The core, {radius_pix:.1f} pixels in radius, lacks {share:.0%} of the peak that the light round it needs."
    return Damage(where, note)


@kernel(nogil=True, error_model="numpy")
def _powers(
    pixels: NDArray[np.float64], sigma: NDArray[np.float64], mask: NDArray[np.bool_], step: int
) -> tuple[NDArray[np.float64], float, float, float, float]:
    """Each pixel's squared fourth differences. Then the sums of the squares of the second differences at twice the
    step, of the light, of sigma and of the variance.
    """
    fine = np.zeros_like(pixels)
    coarse = light = variance = squares = 0.0
    for y in range(2 * step, pixels.shape[0] - 2 * step):
        for x in range(2 * step, pixels.shape[1] - 2 * step):
            if mask[y, x]:
                continue
            light += pixels[y, x] ** 2
            variance += sigma[y, x] ** 2
            squares += sigma[y, x] ** 4
            for dy, dx in ((0, step), (step, 0)):
                near, far = ((y - dy, x - dx), (y + dy, x + dx)), ((y - 2 * dy, x - 2 * dx), (y + 2 * dy, x + 2 * dx))
                if not (mask[near[0]] or mask[near[1]] or mask[far[0]] or mask[far[1]]):
                    beside, beyond = pixels[near[0]] + pixels[near[1]], pixels[far[0]] + pixels[far[1]]
                    fine[y, x] += (6 * pixels[y, x] - 4 * beside + beyond) ** 2
                    coarse += (2 * pixels[y, x] - beyond) ** 2
    return fine, coarse, light, variance, squares
