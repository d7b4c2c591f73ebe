"""Lopsidedness, bar and arms, from the Fourier modes of the deprojected disc. Each has the noise's power taken off.

A bar is a second mode that keeps its phase as the radius grows, and an arm is a mode whose phase winds.
"""

from math import hypot, isnan, nan, radians, sqrt, tan

import numpy as np

from morphology.morphometry.disc import FLATTEST_Q, PITCHES_DEG, RADII_RP, STEP_RP, UNWINDING, Disc
from morphology.morphometry.region import Region

WEAKEST_BAR, WEAKEST_ARMS = 0.08, 0.07  # below these there is no length or pitch to give
_SURE_BAR = 2.0  # times its error, of which one is already off the strength
_SURE_ARMS = 9.0  # times the noise's power; the best of all the spirals tried seldom reaches it by chance

_LOPSIDED = (RADII_RP > 0.5) & (RADII_RP < 1.1)  # about R50 to R90 of an exponential disc
_LOPSIDED_FLOOR, _ARM_FLOOR = 0.1, 0.15  # see Disc.weights

_BAR_SPAN = 2.5  # a bar holds its phase over this factor in radius
_SHORTEST_BAR_RP, _LONGEST_SPAN_RP = 0.12, 1.0
_SPANS = ((RADII_RP[:, None] >= RADII_RP) & (RADII_RP[:, None] <= _BAR_SPAN * RADII_RP)) / RADII_RP
_SPANS /= _SPANS.sum(axis=1, keepdims=True)  # row k is the mean, even in log R, over the span that ends at ring k
_SPANS = _SPANS[RADII_RP <= _LONGEST_SPAN_RP]
_BULGE_RP, _BULGE_FWHM = 0.35, 1.5  # how far out a bulge, and the seeing, make the isophotes round on the sky
_BULGE_SHARE, _LARGEST_BULGE_MODE = 0.7, 0.56  # of the mode that wholly round isophotes would give, and at most
_BAR_END, _BAR_TWIST = 0.2, tan(radians(20))  # share of the peak, and turn of the mode's phase, at which a bar ends
_TWIST_OVERSHOOT = 0.06  # how much further out than the bar's end an arm pitched at 20 degrees has turned that far
_BAR_BLUR = 0.85  # times the FWHM along the bar, which is taken from its length in quadrature
_ARMS_START_RP, _ARMS_RAMP = 0.33, 0.15
# Warps, lumps and the ends of bars wind a little too, so of two peaks alike the tighter is the arms'.
_PREFERENCE = (abs(PITCHES_DEG) < 43) / np.sqrt(abs(np.tan(np.radians(PITCHES_DEG))))


def fourier_indices(region: Region) -> dict[str, float]:
    """Empty where the disc is too inclined or too small to deproject."""
    if region.ellipse.q < FLATTEST_Q or not region.is_resolved:
        return {}
    disc = Disc.of(region)
    if disc.ellipse.q < FLATTEST_Q or not disc.light.any():
        return {}
    bar_strength, length_rp = bar(disc)
    arm_strength, pitch_deg = arms(disc, max(_ARMS_START_RP, disc.fwhm_rp, 0.0 if isnan(length_rp) else length_rp))
    return {
        "disc_q": disc.ellipse.q,
        "lopsidedness": lopsidedness(disc),
        "bar_strength": bar_strength,
        "bar_length_arcsec": length_rp * region.rp_pix * region.band.source.pixel_scale_arcsec,
        "arm_strength": arm_strength,
        "pitch_angle_deg": pitch_deg,
    }


def lopsidedness(disc: Disc) -> float:
    """The root mean square of the first mode over the rings' mean."""
    weights = _LOPSIDED * disc.weights(_LOPSIDED_FLOOR)
    light = float(weights @ disc.light**2)
    return sqrt(max(weights @ (abs(disc.modes[1]) ** 2 - disc.variances), 0.0) / light) if light > 0 else nan


def bar(disc: Disc) -> tuple[float, float]:
    """The strength, and the semi-major axis over Rp.

    The strength is the mean relative second mode over the best span of radii, less its scatter across that phase,
    which rules out arms, and less its error, which is what choosing the best span gains from noise.
    """
    light = np.maximum(disc.modes[0].real, 3 * np.sqrt(disc.variances))
    seen, variances, q = disc.modes[2] / light, disc.variances / light**2, disc.ellipse.q
    # Deprojection draws a round bulge out along the minor axis. As much of the mode as that explains is no bar.
    bulge = np.clip(disc.fall / light * (_BULGE_SHARE * (1 - q) / (1 + q)), 0.0, _LARGEST_BULGE_MODE)
    bulge /= 1 + (RADII_RP / hypot(_BULGE_RP, _BULGE_FWHM * disc.fwhm_rp)) ** 4
    own = seen + np.minimum(np.maximum(-seen.real, 0.0), bulge)
    means, errors = _SPANS @ own, _SPANS**2 @ variances * disc.rings_per_draw
    sizes = abs(means)
    backs = means.conj() / np.maximum(sizes, 1e-12)
    across = 0.5 * (_SPANS @ (abs(own) ** 2 - variances) - (_SPANS @ own**2 * backs**2).real)
    strengths = np.sqrt(np.maximum(sizes**2 - errors, 0.0)) - np.sqrt(np.maximum(across, 0.0)) - np.sqrt(errors)
    first = min(int(RADII_RP.searchsorted(max(disc.fwhm_rp, _SHORTEST_BAR_RP))), strengths.size - 1)
    last = first + int(strengths[first:].argmax())
    if strengths[last] < max(WEAKEST_BAR, _SURE_BAR * sqrt(errors[last])):
        return max(float(strengths[last]), 0.0), nan
    return float(strengths[last]), _bar_length(disc, last, complex(backs[last]), complex(_SPANS[last] @ seen))


def _bar_length(disc: Disc, last: int, back: complex, seen: complex) -> float:
    """Where the second mode's light, per unit of log R, fades or twists away from the span that ends at ``last``."""
    if (seen * back).real > 0.7 * abs(seen):  # allowing for the bulge turns the phase, unless the bulge rules it
        back = seen.conjugate() / abs(seen)
    mode = disc.modes[2] * back * RADII_RP**2
    first = int(RADII_RP.searchsorted(RADII_RP[last] / _BAR_SPAN))
    peak = first + int(mode.real[first : last + 1].argmax())
    along, top = mode.real[peak:], np.maximum.accumulate(mode.real[peak:])
    unfaded = along - _BAR_END * top
    untwisted = _BAR_TWIST * along - abs(mode.imag[peak:]) + (np.sqrt(disc.variances) * RADII_RP**2)[peak:]
    margins = np.minimum(unfaded, untwisted)
    margins[-1] = min(margins[-1], 0.0)
    end = 1 + int((margins[1:] <= 0).argmax())
    step = margins[end - 1] / (margins[end - 1] - margins[end]) if margins[end - 1] > 0 else 0.0
    length = RADII_RP[peak + end - 1] + step * STEP_RP
    if untwisted[end] < unfaded[end] and along[end] > 0.5 * top[end]:
        length *= 1 - _TWIST_OVERSHOOT
    on_major = (1 + back.real) / 2  # the square of the cosine of the bar's angle
    blur_squared = (_BAR_BLUR * disc.blur_rp) ** 2 * (on_major + (1 - on_major) / disc.ellipse.q**2)
    return sqrt(max(length**2 - blur_squared, length**2 / 4))


def arms(disc: Disc, start_rp: float) -> tuple[float, float]:
    """The relative amplitude and the pitch of the strongest logarithmic spiral of two to four arms beyond a radius.

    Noise, and whatever does not wind, give a spiral and its mirror image equal power. Only the excess counts.
    """
    weights = np.clip((RADII_RP / start_rp - 1) / _ARMS_RAMP, 0, 1) / RADII_RP * disc.weights(_ARM_FLOOR)
    lit, falling = weights * disc.light, weights * disc.fall
    light, fall = float(lit @ disc.light), float(falling @ disc.fall)
    if not (light > 0 and fall > 0):
        return nan, nan
    # What is left of an error in the inclination is fitted beside the two-armed spirals.
    second = disc.modes[2] - disc.fall * (falling @ disc.modes[2] / fall)
    terms = (lit * np.array([second, *disc.modes[3:], disc.fall])).astype(np.complex64)
    powers = abs(np.array([UNWINDING[m] @ terms[m - 2] for m in UNWINDING])).astype(np.float64) ** 2
    excess = powers - powers[:, ::-1]
    which, k = divmod(int((excess * _PREFERENCE).argmax()), PITCHES_DEG.size)
    strength = sqrt(max(excess[which, k], 0.0)) / light
    if strength < WEAKEST_ARMS or excess[which, k] < _SURE_ARMS * disc.rings_per_draw * (lit**2 @ disc.variances):
        return strength, nan
    if which == 0:
        powers[0] /= np.maximum(light - abs(UNWINDING[2] @ terms[-1]) ** 2 / fall, 0.02 * light)
    return strength, _pitch_at_peak(powers[which].tolist(), k)


def _pitch_at_peak(powers: list[float], k: int) -> float:
    """Climb from the k-th spiral to a peak. NaN if that lies beyond the pitches tried."""
    half = len(powers) // 2
    while 0 < k % half < half - 1:
        before, here, after = powers[k - 1 : k + 2]
        if here >= max(before, after):
            step = 0.5 * (before - after) / min(before - 2 * here + after, -1e-300)
            return abs(float(PITCHES_DEG[k] + 0.5 * step * (PITCHES_DEG[k + 1] - PITCHES_DEG[k - 1])))
        k += 1 if after > before else -1
    return nan
