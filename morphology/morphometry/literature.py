"""The indices as most papers define them: Conselice's (2003) CAS, and Gini and M20 of Lotz et al. (2004)."""

from math import ceil, log10, nan, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.morphometry.aperture import Aperture
from morphology.morphometry.asymmetry import HalfTurn, best_half_turn
from morphology.morphometry.comparing import FEWEST_PIXELS, Ranking, compare
from morphology.morphometry.distribution import gini, m20_and_centre
from morphology.morphometry.patches import patch_at
from morphology.morphometry.region import CAS_APERTURE_RP, Region
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.filtering import blurred, filtered
from morphology.preparation.profile import radial_profile
from morphology.preparation.result import PreparedBand

_SMOOTHING_RP = 0.25  # the boxcar behind S, and the central disc that S leaves out
_SEGMENT_SMOOTHING_RP = 0.2


def circular_rp_and_concentration(band: PreparedBand) -> tuple[float, float]:
    """The Petrosian radius in circles, and 5 log10(r80 / r20) within 1.5 times it."""
    for reach_rp in (1.7, 3.5):  # the first is nearly always enough, and far cheaper
        profile = radial_profile(band.pixels, band.mask, Ellipse(band.x_pix, band.y_pix), reach_rp * band.rp_pix)
        rp_pix = profile.petrosian_radius(band.psf_fwhm_pix)
        if CAS_APERTURE_RP * rp_pix <= reach_rp * band.rp_pix:
            light = float(profile.light(CAS_APERTURE_RP * rp_pix))
            return rp_pix, 5 * log10(profile.radius_holding(0.8 * light) / profile.radius_holding(0.2 * light))
    return nan, nan


def conselice_indices(region: Region) -> tuple[dict[str, float], HalfTurn]:
    """A and S, each less what the sky's noise alone would give, which is computed and not sampled; and A's turn."""
    rp_pix = region.circular_rp_pix
    outer_pix = CAS_APERTURE_RP * rp_pix
    aperture = Aperture(region.distances <= outer_pix, region.usable, region.radii, outer_pix / region.ellipse.q)
    turn = best_half_turn(region, aperture)
    asymmetry = asymmetry_less_noise(region, turn, turn.paired(aperture))

    boxcar = _boxcar(max(_SMOOTHING_RP * rp_pix, 2.0))
    annulus = aperture.within(region.distances > _SMOOTHING_RP * rp_pix)
    by_value = compare(region.pixels, filtered(region.pixels, boxcar), annulus.weights)
    shared = boxcar[boxcar.size // 2] + 2 * region.noise_correlation * boxcar[boxcar.size // 2 + 1]
    left = 1 - 2 * shared**2 + _variance(boxcar, region.noise_correlation) ** 2
    noise = by_value.pixels * region.sky_sigma * sqrt(max(left, 0.0) / (2 * pi))
    defined = by_value.pixels >= FEWEST_PIXELS and by_value.light > 0
    return {"cas_a": asymmetry, "cas_s": (by_value.excess - noise) / by_value.light if defined else nan}, turn


def asymmetry_less_noise(region: Region, turn: HalfTurn, paired: Aperture) -> float:
    turned = compare(region.pixels, turn.pixels, paired.weights)
    kept = _variance(turn.taps[0], region.noise_correlation) * _variance(turn.taps[1], region.noise_correlation)
    noise = turned.pixels * region.sky_sigma * sqrt(2 / pi * (1 + kept))
    return turned.relative_difference - noise / max(turned.absolute_light, 1e-300)


def lotz_indices(region: Region) -> dict[str, float]:
    """Gini and M20 over the patch where the image, blurred by Rp / 5, is brighter than it is at Rp."""
    top, bottom, left, right = region.ellipse.box(1.3 * region.rp_pix, region.pixels.shape)
    margin = ceil(0.45 * region.rp_pix) + 2
    crop = np.s_[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin]
    pixels = np.ascontiguousarray(region.pixels[crop])
    ellipse = region.ellipse.moved_to(region.ellipse.x_pix - crop[1].start, region.ellipse.y_pix - crop[0].start)
    smooth = blurred(pixels, _SEGMENT_SMOOTHING_RP * region.rp_pix)
    threshold = float(ellipse.sample(smooth, np.array([region.rp_pix]), 128).sum()) / 128
    row, column = divmod(int(np.where(region.radii[crop] <= region.rp_pix, smooth, -np.inf).argmax()), smooth.shape[1])
    patch = patch_at(smooth >= threshold, row, column)
    segment = Aperture(patch, region.usable[crop], region.radii[crop], 1.3 * region.rp_pix)
    ascending, weights = Ranking(pixels, patch).ascending(patch, segment.weights)
    if ascending.size - segment.lost < FEWEST_PIXELS:
        return {}
    g, m20 = gini(ascending, weights), m20_and_centre(pixels, patch, ascending)[0]
    return {"lotz_gini": g, "lotz_m20": m20, **gini_m20_statistics(g, m20)}


def gini_m20_statistics(g: float, m20: float) -> dict[str, float]:
    """F and S of Rodriguez-Gomez et al. (2019): the place along the sequence of bulges, and above the merger line."""
    return {"gini_m20_bulge": -0.693 * m20 + 4.95 * g - 3.96, "gini_m20_merger": 0.139 * m20 + 0.99 * g - 0.327}


def _boxcar(width_pix: float) -> NDArray[np.float64]:
    """A centred boxcar of any width, whose end pixels count in part."""
    reach = ceil(width_pix / 2 - 0.5)
    taps = np.ones(2 * reach + 1)
    taps[0] = taps[-1] = width_pix / 2 + 0.5 - reach
    return taps / width_pix


@kernel(nogil=True)
def _variance(taps: NDArray[np.float64], correlation: float) -> float:
    """What a filter leaves of unit variance, where adjacent pixels have this correlation."""
    total = taps[0] * taps[0]
    for k in range(1, taps.size):
        total += taps[k] * (taps[k] + 2 * correlation * taps[k - 1])
    return total
