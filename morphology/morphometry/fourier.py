"""Lopsidedness, bar and arms, from the Fourier modes of the deprojected disc. Each has the noise's power taken off.

A bar is a second mode that keeps its phase as the radius grows, and an arm is a mode whose phase winds.
"""

from cmath import phase
from dataclasses import dataclass
from math import hypot, isnan, nan, radians, sqrt, tan

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.morphometry.disc import FLATTEST_Q, PITCHES_DEG, RADII_RP, RINGS, STEP_RP, UNWINDING, Disc
from morphology.morphometry.region import Region
from morphology.preparation.ellipse import Ellipse

WEAKEST_BAR, WEAKEST_ARMS = 0.08, 0.07  # below these there is no length or pitch to give
_SURE_BAR = 2.0  # times its error, of which one is already off the strength
_SURE_ARMS = 9.0  # times the noise's power; the best of all the spirals tried seldom reaches it by chance

_LOPSIDED = (RADII_RP > 0.5) & (RADII_RP < 1.1)  # about R50 to R90 of an exponential disc
_LOPSIDED_FLOOR, _ARM_FLOOR = 0.1, 0.15  # see Disc.weights

BAR_SPAN = 2.5  # a bar holds its phase over this factor in radius
_SHORTEST_BAR_RP, _LONGEST_SPAN_RP = 0.12, 1.0
_SPANS = ((RADII_RP[:, None] >= RADII_RP) & (RADII_RP[:, None] <= BAR_SPAN * RADII_RP)) / RADII_RP
_SPANS /= _SPANS.sum(axis=1, keepdims=True)  # row k is the mean, even in log R, over the span that ends at ring k
_SPANS = _SPANS[RADII_RP <= _LONGEST_SPAN_RP]
_BULGE_RP, _BULGE_FWHM = 0.35, 1.5  # how far out a bulge, and the seeing, make the isophotes round on the sky
_BULGE_SHARE, _LARGEST_BULGE_MODE = 0.7, 0.56  # of the mode that wholly round isophotes would give, and at most
_BAR_END, _BAR_TWIST = 0.2, tan(radians(20))  # share of the peak, and turn of the mode's phase, at which a bar ends
_TWIST_OVERSHOOT = 0.06  # how much further out than the bar's end an arm pitched at 20 degrees has turned that far
_BAR_BLUR = 0.85  # times the FWHM along the bar, which is taken from its length in quadrature
_ARMS_START_RP, _ARMS_RAMP = 0.33, 0.15
_ARM_SPIRALS = np.array(list(UNWINDING.values()))
# Warps, lumps and the ends of bars wind a little too, so of two peaks alike the tighter is the arms'.
_PREFERENCE = (abs(PITCHES_DEG) < 43) / np.sqrt(abs(np.tan(np.radians(PITCHES_DEG))))


@dataclass(frozen=True, slots=True)
class Bar:
    """The second mode that best keeps its phase, in the plane of the disc."""

    disc: Ellipse
    strength: float
    error: float
    length_rp: float  # the semi-major axis
    angle_rad: float  # from the disc's major axis


def deprojected(region: Region) -> Disc | None:
    """None where the disc is too inclined or too small."""
    if region.ellipse.q < FLATTEST_Q or not region.band.is_resolved:
        return None
    disc = Disc.of(region)
    return disc if disc.ellipse.q >= FLATTEST_Q and disc.light.any() else None


def fourier_indices(region: Region) -> dict[str, float]:
    """Empty where the disc cannot be deprojected."""
    if (disc := deprojected(region)) is None:
        return {}
    bar = find_bar(disc)
    length_rp = bar.length_rp if bar.strength >= max(WEAKEST_BAR, _SURE_BAR * bar.error) else nan
    arm_strength, pitch_deg = arms(disc, 0.0 if isnan(length_rp) else length_rp)
    return {
        "disc_q": disc.ellipse.q,
        "lopsidedness": lopsidedness(disc),
        "bar_strength": bar.strength,
        "bar_length_arcsec": length_rp * region.rp_pix * region.band.source.pixel_scale_arcsec,
        "arm_strength": arm_strength,
        "pitch_angle_deg": pitch_deg,
    }


def lopsidedness(disc: Disc) -> float:
    """The root mean square of the first mode over the rings' mean."""
    weights = _LOPSIDED * disc.weights(_LOPSIDED_FLOOR)
    light = float(weights @ disc.light**2)
    return sqrt(max(weights @ (abs(disc.modes[1]) ** 2 - disc.variances), 0.0) / light) if light > 0 else nan


def find_bar(disc: Disc) -> Bar:
    """The strength is the mean relative second mode over the best span of radii, less its scatter across that phase,
    which rules out arms, and less its error, which is what choosing the best span gains from noise.
    """
    first = min(int(RADII_RP.searchsorted(max(disc.fwhm_rp, _SHORTEST_BAR_RP))), len(_SPANS) - 1)
    q, bulge_rp = disc.ellipse.q, hypot(_BULGE_RP, _BULGE_FWHM * disc.fwhm_rp)
    strength, error, last, back, seen = _best_span(
        disc.modes, disc.fall, disc.variances, disc.rings_per_draw, (1 - q) / (1 + q), bulge_rp, first
    )
    if not strength > 0:
        return Bar(disc.ellipse, 0.0, error, nan, nan)
    if (seen * back).real > 0.7 * abs(seen):  # allowing for the bulge turns the phase, unless the bulge rules it
        back = seen.conjugate() / abs(seen)
    return Bar(disc.ellipse, strength, error, _bar_length(disc, last, back), phase(back) / 2)


@kernel(nogil=True, error_model="numpy")
def _best_span(
    modes: NDArray[np.complex128],
    fall: NDArray[np.float64],
    variances: NDArray[np.float64],
    rings_per_draw: float,
    flattening: float,
    bulge_rp: float,
    first: int,
) -> tuple[float, float, int, complex, complex]:
    """Its strength and error, its last ring, the turn that undoes its phase, and its mode with the bulge left in."""
    best = -np.inf, 0.0, first, 0j, 0j
    for last in range(first, _SPANS.shape[0]):
        mean = mean_square = mean_seen = 0j
        error = power = 0.0
        for k in range(last + 1):
            share = _SPANS[last, k]
            if share > 0:
                per_light = 1 / max(modes[0, k].real, 3 * sqrt(variances[k]))
                seen, variance = modes[2, k] * per_light, variances[k] * per_light * per_light
                # Deprojection draws a round bulge out along the minor axis. What that explains of the mode is no bar.
                bulge = min(max(fall[k] * per_light * _BULGE_SHARE * flattening, 0.0), _LARGEST_BULGE_MODE)
                own = seen + min(max(-seen.real, 0.0), bulge / (1 + (RADII_RP[k] / bulge_rp) ** 4))
                mean += share * own
                mean_square += share * own * own
                mean_seen += share * seen
                error += share * share * variance * rings_per_draw
                power += share * ((own * own.conjugate()).real - variance)
        size = abs(mean)
        back = mean.conjugate() * (1 / max(size, 1e-12))
        across = 0.5 * (power - (mean_square * back * back).real)
        strength = sqrt(max(size * size - error, 0.0)) - sqrt(max(across, 0.0)) - sqrt(error)
        if strength > best[0]:
            best = strength, sqrt(error), last, back, mean_seen
    return best


def _bar_length(disc: Disc, last: int, back: complex) -> float:
    """Where the second mode's light, per unit of log R, fades or twists away from the span that ends at ``last``."""
    mode = disc.modes[2] * back * RADII_RP**2
    first = int(RADII_RP.searchsorted(RADII_RP[last] / BAR_SPAN))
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


def arms(disc: Disc, bar_rp: float) -> tuple[float, float]:
    """The relative amplitude and the pitch of the strongest logarithmic spiral of two to four arms beyond a bar.

    Noise, and whatever does not wind, give a spiral and its mirror image equal power. Only the excess counts.
    """
    terms = np.empty((len(_ARM_SPIRALS) + 1, RINGS), np.complex64)
    weights, start_rp = disc.weights(_ARM_FLOOR), max(_ARMS_START_RP, disc.fwhm_rp, bar_rp)
    light, fall, noise = _arm_terms(disc.modes, disc.light, disc.fall, disc.variances, weights, start_rp, terms)
    if not (light > 0 and fall > 0):
        return nan, nan
    powers = np.square(abs(_ARM_SPIRALS @ terms[:-1, :, None])[..., 0], dtype=np.float64)
    excess = powers - powers[:, ::-1]
    which, k = divmod(int((excess * _PREFERENCE).argmax()), PITCHES_DEG.size)
    strength = sqrt(max(excess[which, k], 0.0)) / light
    if strength < WEAKEST_ARMS or excess[which, k] < _SURE_ARMS * disc.rings_per_draw * noise:
        return strength, nan
    if which == 0:
        powers[0] /= np.maximum(light - abs(UNWINDING[2] @ terms[-1]) ** 2 / fall, 0.02 * light)
    return strength, _pitch_at_peak(powers[which].tolist(), k)


@kernel(nogil=True, error_model="numpy")
def _arm_terms(
    modes: NDArray[np.complex128],
    light: NDArray[np.float64],
    fall: NDArray[np.float64],
    variances: NDArray[np.float64],
    weights: NDArray[np.float64],
    start_rp: float,
    terms: NDArray[np.complex64],
) -> tuple[float, float, float]:
    """Weigh the modes from the second up, and last the fall. Returns the powers of the light, fall and noise."""
    of_light = of_fall = noise = 0.0
    stretch = 0j
    for k in range(RINGS):
        weights[k] *= min(max((RADII_RP[k] / start_rp - 1) / _ARMS_RAMP, 0.0), 1.0) / RADII_RP[k]
        of_light += weights[k] * light[k] * light[k]
        of_fall += weights[k] * fall[k] * fall[k]
        noise += (weights[k] * light[k]) ** 2 * variances[k]
        stretch += weights[k] * fall[k] * modes[2, k]
    for k in range(RINGS):
        lit = weights[k] * light[k]
        # What is left of an error in the inclination is fitted beside the two-armed spirals.
        terms[0, k], terms[-1, k] = lit * (modes[2, k] - fall[k] / of_fall * stretch), lit * fall[k]
        for m in range(3, modes.shape[0]):
            terms[m - 2, k] = lit * modes[m, k]
    return of_light, of_fall, noise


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
