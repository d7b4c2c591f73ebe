"""The flags that preparation can raise: edges, masks, neighbours and the sky."""

from math import inf, pi

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Axes, Ellipse, row_span, unit_circle
from morphology.preparation.flags import MorphFlag
from morphology.preparation.profile import PETROSIAN_RATIO, RadialProfile, radial_profile
from morphology.preparation.sky import Sky, sector_means

# The shares that the flags' meanings state.
_NEIGHBOUR_LIGHT, _BLENDED_LIGHT, _MASKED_AREA, _HIDDEN_LIGHT, _HIDDEN_AREA, _SKY_LIGHT = 0.1, 0.5, 0.2, 0.3, 0.5, 0.05
_STAR_LIKE_SIZE, _STAR_R50_FWHM = 1.15, 1.5  # no PSF has a larger R50, so most galaxies need no comparison
_CORE_RP, _CORE_PIX = 0.1, 1.5  # the part that fixes the centre and the Sersic index
_FILLED_AREA, _BEYOND_CORE = 0.25, 2.0  # a dead column takes less of the core; the second is in core radii
_MOAT_AREA, _RAISED_LIGHT = 1.25, 0.01  # 2 to 3 Rp over the region's area; a raised sky that takes less is harmless
_PAST_LIMIT, _RAY_STEPS = 1.25, 100  # a ray starts beyond the region, so that a gap on its rim is no edge
_LEAK_LIGHT, _LEAK_SHARE = 0.02, 0.25  # of the galaxy's light, to matter; and the most that escapes a mask, of its own
_OVERFULL = 0.15  # a disc that ends just inside the image falls by less
_SMALL_FWHM, _SMALL_OVERFULL = 15, 0.05  # an image that reaches no further may show only a bulge, with its disc for sky
_SEEN = 0.9  # of a ring's pixels; further out, rings run off the image
_RAYS, _CUT_RAYS = 64, 3  # fewer than the second may only be following a dead row or column
_ZONE_FIELDS = ("area", "masked_area", "bad_area", "light", "hidden_light", "foreign_light")
_ZONE = np.dtype([(name, np.float64) for name in _ZONE_FIELDS])


def coverage(
    detection: Detection,
    observed: NDArray[np.float32],
    filled: NDArray[np.float32],
    mask: NDArray[np.bool_],
    ellipse: Ellipse,
    rp_pix: float,
) -> tuple[int, float]:
    """Flags for what hides the galaxy, and the doubt in its background from neighbours' wings that the masks missed."""
    flags = 0
    reach = np.empty(_RAYS)
    _observed_reach(detection.missing, ellipse.axes, unit_circle(_RAYS), 2.0 * rp_pix, reach)
    if (edge_rp := np.sort(reach)[_CUT_RAYS - 1] / rp_pix) < 2:
        place = f"comes within {edge_rp:.1f} Rp of" if edge_rp >= 0.05 else "runs through"
        cut = np.mean(reach < 2 * rp_pix)
        note = f"An edge or a gap {place} the centre, and ends the data inside 2 Rp in {cut:.0%} of directions."
        flags |= (MorphFlag.EDGE if edge_rp < 1 else MorphFlag.OUTSKIRTS_CUT).because(note)
    sums, core_pix = np.zeros(4, _ZONE), max(detection.fwhm_pix, _CORE_RP * rp_pix, _CORE_PIX)
    limits = (core_pix, _BEYOND_CORE * core_pix, rp_pix, 2.0 * rp_pix)
    _sum_zones(observed, filled, mask, detection.bad, ellipse.axes, limits, sums)
    core, round_core, inner, region = (dict(zip(_ZONE_FIELDS, zone, strict=True)) for zone in sums.tolist())
    if (share := region["foreign_light"] / (abs(region["light"]) or inf)) > _NEIGHBOUR_LIGHT:
        flags |= MorphFlag.NEIGHBOUR.because(f"Masked neighbours add {share:.0%} to the light within 2 Rp.")
    if (share := inner["foreign_light"] / (abs(inner["light"]) or inf)) > _BLENDED_LIGHT:
        flags |= MorphFlag.BLENDED.because(f"Masked neighbours add {share:.0%} to the light within Rp.")
    if (share := _masked_share(region)) > _MASKED_AREA:
        flags |= MorphFlag.MASKED.because(f"{share:.0%} of the pixels within 2 Rp are masked or hold no data.")
    # The pixels round a few bad ones still fix the profile, as those round a neighbour, which have its wings, do not.
    holed = core["bad_area"] > _FILLED_AREA * core["area"]
    middle, middle_pix = (round_core, limits[1]) if holed else (core, core_pix)
    hidden = {
        "the light within Rp": (inner["hidden_light"] / inner["light"] if inner["light"] > 0 else 0.0, _HIDDEN_LIGHT),
        f"the area within {middle_pix:.1f} pixels of the centre": (_masked_share(middle), _HIDDEN_AREA),
        "the pixels within 2 Rp": (_masked_share(region), _HIDDEN_AREA),
    }
    if parts := [f"{share:.0%} of {part}" for part, (share, most) in hidden.items() if share > most]:
        flags |= MorphFlag.HEAVILY_MASKED.because(f"Masks or saturation hide {' and '.join(parts)}.")
    elif holed:
        flags |= MorphFlag.CORE_FILLED.because(
            f"Within {core_pix:.1f} pixels of the centre, {core['bad_area']:.0f} of {core['area']:.0f} pixels are "
            f"masked as spoilt, but {1 - _masked_share(middle):.0%} of the area within {middle_pix:.1f} is sound."
        )
    leak = 0.0
    if region["foreign_light"] > _LEAK_LIGHT * abs(region["light"]):
        levels = sector_means(filled, mask, ellipse, rp_pix, 2.0 * rp_pix, 0.0, inf)
        leak = _LEAK_SHARE * region["foreign_light"] / region["area"]
        if (levels := levels[levels == levels]).size > 1:  # what escapes makes the outskirts uneven
            leak = min(leak, float(levels.std()))
    return flags, leak


def _masked_share(zone: dict[str, float]) -> float:
    return zone["masked_area"] / max(zone["area"], 1.0)


def no_petrosian(profile: RadialProfile, fwhm_pix: float, band: str) -> int:
    """NO_PETROSIAN, with how near the ratio came. Other bands inherit the note, so it names its own."""
    ratios = profile.petrosian_ratios[: np.flatnonzero(profile.pixels > _SEEN * profile.areas).max(initial=0) + 1]
    radii = profile.radii_pix[: ratios.size]
    least, at_pix = min(((a, b) for a, b in zip(ratios, radii, strict=True) if b > fwhm_pix and a == a), default=(0, 0))
    note = "there is too little light at the centre for the Petrosian ratio to fall through 0.2."
    if least > PETROSIAN_RATIO:
        note = f"the Petrosian ratio falls only to {least:.2f}, {at_pix:.0f} pixels from the centre, and Rp needs 0.2."
    return MorphFlag.NO_PETROSIAN.because(f"In band {band} {note}")


def star_flags(detection: Detection, profile: RadialProfile, ellipse: Ellipse, rp_pix: float) -> int:
    """STAR_LIKE if R50 is little more than the PSF's own, on the same ellipses."""

    def r50_pix(of: RadialProfile) -> float:
        return of.radius_holding(0.5 * float(of.light(2 * rp_pix)))

    if not r50_pix(profile) < _STAR_R50_FWHM * detection.fwhm_pix:
        return 0
    psf = detection.psf.astype(np.float32)
    on_psf = ellipse.moved_to(psf.shape[1] // 2, psf.shape[0] // 2)
    star = radial_profile(psf, np.zeros(psf.shape, np.bool_), on_psf, 2 * rp_pix)
    ratio = r50_pix(profile) / r50_pix(star)
    return MorphFlag.STAR_LIKE.because(f"R50 is {ratio:.2f} times the PSF's.") if ratio < _STAR_LIKE_SIZE else 0


def sky_flags(sky: Sky, profile: RadialProfile, rp_pix: float, fwhm_pix: float) -> int:
    """Flags for a sky that is poorly known, that sinks round the galaxy as an over-subtracted one does, or that
    stands above the rest of the image, as it does on a halo or on the disc round a bright nucleus.
    """
    flags = 0
    if sky.scarce:
        note = f"The sky is taken from {sky.pixels:,.0f} free pixels, from {sky.inner_pix / rp_pix:.1f} Rp outwards."
        flags |= MorphFlag.LITTLE_SKY.because(note if sky.pixels else "No pixel is free to give the sky.")
    most = _SMALL_OVERFULL if profile.edges_pix[-1] * profile.q**0.5 < _SMALL_FWHM * fwhm_pix else _OVERFULL
    if sky.fall and (share := sky.fall / abs(profile.mean_between(0.0, rp_pix))) > most:
        note = f"The light still falls at the image's edge, by {share:.0%} of the galaxy's mean brightness."
        flags |= MorphFlag.NO_SKY.because(note)
    area, light = pi * profile.q * (2 * rp_pix) ** 2, float(profile.light(2 * rp_pix))
    doubt = sky.error
    if profile.edges_pix[-1] > 3 * rp_pix:
        moat_error = sky.sigma * sky.growth / (_MOAT_AREA * area) ** 0.5
        doubt = max(doubt, -float(profile.mean_between(2 * rp_pix, 3 * rp_pix)) - 2 * moat_error)
    if doubt * area > _SKY_LIGHT * light:
        share = doubt * area / (abs(light) or inf)
        flags |= MorphFlag.SKY_UNCERTAIN.because(f"The sky's error is {share:.0%} of the light within 2 Rp.")
    elif sky.level > sky.sigma + _RAISED_LIGHT * light / area:
        note = f"The sky by the galaxy stands {sky.level / sky.sigma:.1f} times its noise above the rest of the image."
        flags |= MorphFlag.SKY_UNCERTAIN.because(note)
    return flags


@kernel(nogil=True, error_model="numpy")
def _observed_reach(
    missing: NDArray[np.bool_], axes: Axes, circle: NDArray[np.float64], limit: float, reach: NDArray[np.float64]
) -> None:
    """Along each ray, the radius beyond which nothing was observed as far as ``limit`` and a little past it."""
    x0, y0, c, s, q = axes
    height, width = missing.shape
    for j in range(reach.size):
        step_x, step_y = circle[0, j] * c - q * circle[1, j] * s, circle[0, j] * s + q * circle[1, j] * c
        radius = (_PAST_LIMIT + 1e-9) * limit  # so that rounding does not decide the steps that land on Rp and 2 Rp
        while radius > 0:
            x, y = x0 + radius * step_x + 0.5, y0 + radius * step_y + 0.5
            if 0 <= x < width and 0 <= y < height and not missing[int(y), int(x)]:
                break
            radius -= limit / _RAY_STEPS
        reach[j] = radius


@kernel(nogil=True, error_model="numpy", fastmath=True)
def _sum_zones(
    observed: NDArray[np.float32],
    filled: NDArray[np.float32],
    mask: NDArray[np.bool_],
    bad: NDArray[np.bool_],
    axes: Axes,
    radii: tuple[float, ...],
    sums: NDArray[np.void],
) -> None:
    """Within each radius: all, masked and bad area, the galaxy's light, its masked part, and the neighbours' light."""
    for k in range(len(radii)):
        masked_area = bad_area = light = hidden_light = foreign_light = 0.0
        for y in range(mask.shape[0]):
            left, right = row_span(axes, radii[k], y, mask.shape[1])
            sums[k]["area"] += right - left
            for x in range(np.uint64(left), np.uint64(right)):
                masked_area += mask[y, x]
                bad_area += bad[y, x]
                light += filled[y, x]
                hidden_light += filled[y, x] * mask[y, x]
                foreign_light += (observed[y, x] - filled[y, x]) * (not bad[y, x])
        sums[k]["masked_area"], sums[k]["bad_area"], sums[k]["light"] = masked_area, bad_area, light
        sums[k]["hidden_light"], sums[k]["foreign_light"] = hidden_light, foreign_light
