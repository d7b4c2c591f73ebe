"""Preparing one band: the reference band from its own light, and any other from the reference band's geometry."""

from dataclasses import dataclass, replace
from math import hypot, inf, isnan, nan

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.bowls import without_bowl
from morphology.preparation.cores import false_core_flags, with_core
from morphology.preparation.cropping import Crop
from morphology.preparation.detection import Detection
from morphology.preparation.ellipse import Ellipse, ellipse_of
from morphology.preparation.flags import MorphFlag
from morphology.preparation.ghosts import without_ghost
from morphology.preparation.hollows import hollow_depth
from morphology.preparation.levelling import is_uneven, levelled
from morphology.preparation.moments import SHAPE_WINDOW_RP, centre_window_pix, windowed_centre, windowed_shape
from morphology.preparation.neighbours import Leftover, Neighbours, find_neighbours
from morphology.preparation.outline import Outline, outline_about
from morphology.preparation.profile import RadialProfile, radial_profile
from morphology.preparation.quality import coverage, no_petrosian, sky_flags, star_flags
from morphology.preparation.registration import PixelMap
from morphology.preparation.result import PreparedBand
from morphology.preparation.settings import PreparationSettings
from morphology.preparation.sky import Sky, measure_sky, sky_annulus_pix

_OTHER_BAND_CAUTION = 3.0  # knots are brighter in the blue, so only a glaring source is masked in one band alone
_MASKINGS, _OUTGROWN, _MOVED_RP = 3, 1.4, 0.15  # masks are judged against the outline, and made again if it changes so
_STRAY_RP, _STRAY_SIDE, _STRAY_FWHM = 0.5, 0.05, 2  # how far a knot, a loose cut or the seeing can move a position
_DRIFT_RP = 0.25  # room left in the crop for the centre and the window to move in one round
_ROUNDS, _STEADY_RP, _STEADY_Q = 4, 0.03, 0.15  # a further round would change Rp and q by less than their noise
_CENTROID_SNR, _ASTRAY_FWHM, _ASTRAY_RP = 40, 0.5, 0.1  # at this S/N, noise and colour cannot move a centre so far
_DENSE_RP = 1.25  # the first look at the profile reads every pixel only as far as Rp depends on them
_SLIGHT_SKY = 0.01  # of the mean brightness within Rp; an error under this cannot move Rp far
_SKY_ERRORS, _RUNAWAY = 2.0, 1.1  # so much more sky shortens the Rp of a well-measured galaxy by far less
_STAR_RP_FWHM = 1.3  # within a smaller Rp, carried over from a sharper band, any core would look flat
_MODE_ERROR = 0.3  # of a sample's mode, in units of the sample's noise


@dataclass(frozen=True, slots=True, eq=False)
class Reference:
    """The leading band, with what the others take from it."""

    band: PreparedBand
    ellipse: Ellipse
    neighbours: Neighbours


def prepare_about(
    detection: Detection, outline: Outline, bands: list[Detection], settings: PreparationSettings
) -> Reference:
    """The reference band, from a first outline of the galaxy."""
    fwhm_pix = detection.fwhm_pix
    for attempt in range(1, _MASKINGS + 1):
        detection, outline, left = _on_a_level_sky(detection, outline, settings, is_reference=True)
        neighbours = _neighbours(detection, bands, left, settings, None)
        mask, before = detection.masked_with(neighbours.mask), outline
        if settings.subtract_sky and attempt == 1 and (clear := without_ghost(detection, left.residual, mask, outline)):
            detection, outline = clear, outline_about(clear, outline.ellipse.x_pix, outline.ellipse.y_pix)[0]
            continue
        outline, sky, profile = _refined(detection, mask, outline, settings)
        may_level = settings.subtract_sky and attempt < _MASKINGS
        if may_level and (level := without_bowl(detection, mask, outline.ellipse, outline.rp_pix, sky, profile)):
            detection = level
            continue
        moved_pix = outline.ellipse.distance_to(before.ellipse)
        if outline.rp_pix < _OUTGROWN * before.rp_pix and moved_pix < max(fwhm_pix, _MOVED_RP * outline.rp_pix):
            break
    ellipse, rp_pix = outline.ellipse, outline.rp_pix
    flags = MorphFlag.NEIGHBOUR.because("A second peak rivals the galaxy's.") if neighbours.second_peak else 0
    if isnan(profile.petrosian_radius(fwhm_pix)):
        flags |= no_petrosian(profile, fwhm_pix, detection.source.band)
    x, y = detection.source.position_pix
    tolerance_pix = max(rp_pix, _STRAY_SIDE * min(mask.shape)) if detection.source.x_pix is None else _STRAY_RP * rp_pix
    if (stray_pix := hypot(ellipse.x_pix - x, ellipse.y_pix - y)) > max(tolerance_pix, _STRAY_FWHM * fwhm_pix):
        flags |= MorphFlag.OFF_CENTRE.because(f"The light is centred {stray_pix:.0f} pixels from the given position.")
    return Reference(_finished(detection, mask, sky, profile, ellipse, rp_pix, flags), ellipse, neighbours)


def _refined(
    detection: Detection, mask: NDArray[np.bool_], outline: Outline, settings: PreparationSettings
) -> tuple[Outline, Sky, RadialProfile]:
    """Sky, Rp, centre and shape each depend on the others, so they are measured in turn until Rp holds still."""
    ellipse, fwhm_pix = outline.ellipse, detection.fwhm_pix
    sky, profile = _sky_and_profile(detection, mask, ellipse, outline.rp_pix, settings, rough=True)
    rp_pix = _petrosian_or_limit(profile, fwhm_pix)
    for _ in range(_ROUNDS):
        reach = (SHAPE_WINDOW_RP + _DRIFT_RP) * rp_pix
        crop = Crop.around(ellipse, *(half + _DRIFT_RP * rp_pix + 2 * fwhm_pix for half in ellipse.half_sides(reach)))
        whole, before = crop.of(detection.pixels, 0.0) - np.float32(sky.level), ellipse
        profile.paint(whole, crop.of(mask, True), crop.inward(ellipse), rp_pix)
        ellipse = windowed_centre(whole, crop.inward(ellipse), centre_window_pix(rp_pix, fwhm_pix))
        ellipse, expected_pix = windowed_shape(whole, ellipse, rp_pix)
        ellipse = crop.outward(ellipse)
        sky, profile = _sky_and_profile(detection, mask, ellipse, expected_pix, settings)
        rp_pix = _sure_radius(profile, sky, fwhm_pix)
        if abs(rp_pix - expected_pix) < _STEADY_RP * rp_pix and abs(ellipse.q - before.q) < _STEADY_Q * ellipse.q:
            break
    return Outline(ellipse=ellipse, rp_pix=rp_pix), sky, profile


def prepare_other(detection: Detection, reference: Reference, settings: PreparationSettings) -> PreparedBand:
    to_band = PixelMap.between(reference.band.source, detection.source)
    ellipse, growth = to_band.ellipse(reference.ellipse)
    rp_pix = growth * reference.band.rp_pix
    height, width = detection.pixels.shape
    if detection.noise == 0 or not (-1 < ellipse.x_pix < width and -1 < ellipse.y_pix < height):
        return without_source(detection)
    carried = to_band.mask(reference.neighbours.mask, (height, width))
    outline = Outline(ellipse=ellipse, rp_pix=rp_pix)
    detection, _, left = _on_a_level_sky(detection, outline, settings, is_reference=False)
    mask = detection.masked_with(_neighbours(detection, [], left, settings, carried).mask)
    if settings.subtract_sky:
        detection = without_ghost(detection, left.residual, mask, outline) or detection
    sky, profile = _sky_and_profile(detection, mask, ellipse, rp_pix, settings)
    if settings.subtract_sky and (level := without_bowl(detection, mask, ellipse, rp_pix, sky, profile)):
        detection = level
        sky, profile = _sky_and_profile(detection, mask, ellipse, rp_pix, settings)
    inherited = reference.band.flags & (MorphFlag.NO_PETROSIAN | MorphFlag.OFF_CENTRE | MorphFlag.NEIGHBOUR).value
    band = _finished(detection, mask, sky, profile, ellipse, rp_pix, inherited)
    return replace(band, flags=band.flags | _astray_flags(band))


def _petrosian_or_limit(profile: RadialProfile, fwhm_pix: float) -> float:
    """Rp, or where there is none the radius at which the Petrosian ratio comes nearest."""
    rp_pix = profile.petrosian_radius(fwhm_pix)
    if not isnan(rp_pix):
        return rp_pix
    ratios = np.nan_to_num(profile.petrosian_ratios, nan=inf)
    return max(float(profile.radii_pix[ratios.argmin()]) if ratios.size else 0.0, fwhm_pix)


def _sure_radius(profile: RadialProfile, sky: Sky, fwhm_pix: float) -> float:
    """Rp, without any light that may as well be sky.

    Round a faint galaxy such light would widen the outline, which would then take in neighbours and lower the sky.
    """
    rp_pix = _petrosian_or_limit(profile, fwhm_pix)
    if sky.error < _SLIGHT_SKY * profile.mean_between(0.0, rp_pix):
        return rp_pix
    least_pix = profile.less(_SKY_ERRORS * sky.error, profile.noise).petrosian_radius(fwhm_pix)
    return min(rp_pix, _RUNAWAY * least_pix) if least_pix > 0 else rp_pix


def _on_a_level_sky(
    detection: Detection, outline: Outline, settings: PreparationSettings, is_reference: bool
) -> tuple[Detection, Outline, Leftover]:
    """The detection, the galaxy's outline in it, and what is left without the galaxy. Each hangs on the one before."""
    contrast = settings.neighbour_contrast * (1.0 if is_reference else _OTHER_BAND_CAUTION)
    left = Leftover.of(detection, outline, settings.detection_sigma, contrast)
    if not (settings.subtract_sky and is_uneven(detection, left.residual, outline)):
        return detection, outline, left
    level = levelled(detection, outline)
    if is_reference and level is not detection:  # the uneven sky bent the outline, and so the wings that were fitted
        outline = outline_about(level, outline.ellipse.x_pix, outline.ellipse.y_pix)[0]
        level = levelled(detection, outline)
    return level, outline, Leftover.of(level, outline, settings.detection_sigma, contrast)


def _neighbours(
    detection: Detection,
    bands: list[Detection],
    left: Leftover,
    settings: PreparationSettings,
    carried: NDArray[np.bool_] | None,
) -> Neighbours:
    if not settings.mask_neighbours:
        return Neighbours(np.zeros_like(detection.bad))
    return find_neighbours(detection, bands, left, settings.detection_sigma, carried)


def _sky_and_profile(
    detection: Detection,
    mask: NDArray[np.bool_],
    ellipse: Ellipse,
    rp_pix: float,
    settings: PreparationSettings,
    rough: bool = False,
) -> tuple[Sky, RadialProfile]:
    """The sky that is left in the detection's pixels, and their profile without it."""
    reach_pix, dense_pix = sky_annulus_pix(rp_pix, ellipse.q)[1], _DENSE_RP * rp_pix if rough else inf
    profile = radial_profile(detection.pixels, mask, ellipse, reach_pix, dense_pix)
    sky = measure_sky(detection, mask, ellipse, profile, rp_pix, rough)
    if not settings.subtract_sky:
        sky = replace(sky, level=0.0, error=0.0, scarce=False, fall=0.0)
    return sky, with_core(profile.less(sky.level, sky.sigma * sky.growth), detection.fwhm_pix)


def own_centre(band: PreparedBand) -> Ellipse:
    """The ellipse that was carried over, moved to the band's own centre if it is bright enough to tell one."""
    ellipse, window_pix = ellipse_of(band), centre_window_pix(band.rp_pix, band.psf_fwhm_pix)
    if band.profile is None or band.profile.light(window_pix) < _CENTROID_SNR * band.sky_sigma * window_pix:
        return ellipse
    return windowed_centre(band.pixels, ellipse, window_pix)


def _astray_flags(band: PreparedBand) -> int:
    """OFF_CENTRE if a band has its own centre away from the one carried over."""
    apart_pix = own_centre(band).distance_to(ellipse_of(band))
    if not apart_pix > max(_ASTRAY_FWHM * band.psf_fwhm_pix, _ASTRAY_RP * band.rp_pix):
        return 0
    return MorphFlag.OFF_CENTRE.because(f"The light is centred {apart_pix:.1f} pixels from the reference band's.")


def _finished(
    detection: Detection,
    mask: NDArray[np.bool_],
    sky: Sky,
    profile: RadialProfile,
    ellipse: Ellipse,
    rp_pix: float,
    flags: int,
) -> PreparedBand:
    observed = detection.pixels - np.float32(sky.level)
    filled, leak = observed.copy(), 0.0
    if sky.error and (depth := hollow_depth(observed, mask, ellipse, rp_pix, sky, profile, detection.level_error > 0)):
        sky = replace(sky, error=hypot(sky.error, depth))
    profile.paint(filled, mask, ellipse, rp_pix)
    if flags & MorphFlag.NO_PETROSIAN.value and profile.mean_between(0.0, rp_pix) < sky.sigma:
        flags |= MorphFlag.LOW_SNR.because("The light fades into the noise before any Petrosian radius is reached.")
    else:
        hidden, leak = coverage(detection, observed, filled, mask, ellipse, rp_pix)
        flags |= hidden | sky_flags(sky, profile, rp_pix, detection.fwhm_pix)
        flags |= false_core_flags(filled, profile, ellipse, max(rp_pix, _STAR_RP_FWHM * detection.fwhm_pix), sky.sigma)
    if not flags & MorphFlag.NO_PETROSIAN.value:
        flags |= star_flags(detection, profile, ellipse, rp_pix)
    flags |= detection.flags
    if detection.source.psf_assumed:
        flags |= MorphFlag.PSF_ASSUMED.value
    return PreparedBand(
        source=detection.source,
        pixels=filled,
        observed=observed,
        neighbours=mask ^ detection.bad,
        mask=mask,
        psf=detection.psf,
        psf_fwhm_pix=detection.fwhm_pix,
        sky=detection.sky + sky.level,
        sky_sigma=sky.sigma,
        sky_error=hypot(sky.error, detection.level_error, leak if sky.error else 0.0),
        shared_sky_error=hypot(sky.wings_doubt, leak) if sky.error else 0.0,
        x_pix=ellipse.x_pix,
        y_pix=ellipse.y_pix,
        q=ellipse.q,
        angle_rad=ellipse.angle_rad,
        rp_pix=rp_pix,
        flags=flags,
        noise_correlation=sky.correlation,
        broad_noise=sky.growth,
        profile=profile,
    )


def without_source(detection: Detection) -> PreparedBand:
    x, y = detection.source.position_pix
    observed = int(np.count_nonzero(~detection.bad))
    return PreparedBand(
        source=detection.source,
        pixels=detection.pixels,
        mask=detection.bad,
        psf=detection.psf,
        psf_fwhm_pix=detection.fwhm_pix,
        sky=detection.sky if observed else nan,
        sky_sigma=detection.noise if observed else nan,
        sky_error=_MODE_ERROR * detection.smoothed_noise if observed else nan,
        x_pix=x,
        y_pix=y,
        q=1.0,
        angle_rad=0.0,
        rp_pix=nan,
        flags=MorphFlag.NO_SOURCE.value,
    )
