"""A galaxy's centre that is saturated, masked or dead: the light that it held, and whether the rest can do without."""

from dataclasses import replace
from math import log

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.ellipse import Ellipse
from morphology.preparation.flags import MorphFlag
from morphology.preparation.moments import windowed_centre
from morphology.preparation.profile import RadialProfile

_SEEN = 0.5  # of a ring's pixels. Saturation takes the brightest, so what is left of a ring with fewer is too faint
_SOFTENING_FWHM = 0.7  # the core radius that seeing gives a cusp
_STEEPEST = 3.0  # as a star's wings fall
_FLAT_SIGMA, _NOISELESS = 200.0, 1e5  # no galaxy so bright lacks a peak, but a model may
_TOP_RP, _SHOULDER_RP, _LEAST_FALL = 0.15, (0.3, 0.4), 1.2  # even a Gaussian falls by 1.35 between these
_WINGS_RP, _OFF_CENTRE_RP = (0.7, 0.9), 0.14  # the cores of most galaxies lie nearer to the middle of their wings
_HOLLOW = 0.76  # of the peak; a lopsided galaxy keeps more at that middle, and a star has lost it


def with_core(profile: RadialProfile, fwhm_pix: float) -> RadialProfile:
    """The profile, with any lost rings at its centre continued inwards as a power law that the seeing has softened."""
    first = int((profile.pixels > _SEEN * profile.areas).argmax())
    hole_pix = float(profile.edges_pix[first])
    if hole_pix < 1 or hole_pix + 2 * fwhm_pix > profile.edges_pix[-1]:
        return profile
    edges = hole_pix + fwhm_pix * np.array([0.0, 0.5, 1.25])
    near, far = profile.mean_between(edges[:-1], edges[1:]).tolist()
    if not near > far > 0:
        return profile
    softening = (_SOFTENING_FWHM * fwhm_pix) ** 2
    at_near, at_far = (0.5 * (edges[:-1] ** 2 + edges[1:] ** 2) + softening).tolist()
    power = min(log(near / far) / log(at_far / at_near), _STEEPEST / 2)
    brightness = profile.brightness.copy()
    brightness[:first] = near * (at_near / (profile.radii_pix[:first] ** 2 + softening)) ** power
    return replace(profile, brightness=brightness)


def false_core_flags(
    pixels: NDArray[np.float32], profile: RadialProfile, ellipse: Ellipse, rp_pix: float, sky_sigma: float
) -> int:
    """Flags for a brilliant source with no peak in its middle, like a saturated star that was interpolated over."""
    shoulder = float(profile.mean_between(*(share * rp_pix for share in _SHOULDER_RP)))
    if not _FLAT_SIGMA * sky_sigma < shoulder < _NOISELESS * sky_sigma:
        return 0
    wings = profile.mean_between(*(share * rp_pix for share in _WINGS_RP))
    middle = windowed_centre(pixels, ellipse, 2 * rp_pix, wings)
    if off_centre := middle.distance_to(ellipse) > _OFF_CENTRE_RP * rp_pix:
        top, bottom, left, right = ellipse.box(rp_pix, pixels.shape)
        off_centre = middle.sample(pixels, np.zeros(1), 1).item() < _HOLLOW * pixels[top:bottom, left:right].max()
    if not (off_centre or profile.mean_between(0.0, _TOP_RP * rp_pix) < _LEAST_FALL * shoulder):
        return 0
    form, sigmas = "lopsided" if off_centre else "flat", shoulder / sky_sigma
    note = f"The core is {form} at {sigmas:.0f} times the sky's noise, as a saturated star's is."
    return MorphFlag.DAMAGED.because(note)
