"""Outer asymmetry (Wen et al. 2014) and shape asymmetry (Pawlik et al. 2016), which see faint tails and shells."""

from math import isnan, nan

import numpy as np
from numpy.typing import NDArray

from morphology.morphometry.aperture import Aperture
from morphology.morphometry.asymmetry import HalfTurn, half_turn
from morphology.morphometry.comparing import FEWEST_PIXELS
from morphology.morphometry.literature import asymmetry_less_noise
from morphology.morphometry.patches import patch_at
from morphology.morphometry.region import Region, Turns
from morphology.preparation.filtering import filtered

_BOXCAR = np.full(3, 1 / 3)
_FARTHEST_RP, _GROWTH = 4.0, 1.3  # the outline is followed as far as the sky's annulus, in steps of this factor


def outskirt_asymmetries(region: Region, turn: HalfTurn) -> dict[str, float]:
    """Both are about the centre of this turn, and reach as far as the galaxy is brighter than the sky's noise."""
    wide, limit_pix = region, _FARTHEST_RP * region.rp_pix
    outline, reach_pix = _outline(region, limit_pix)
    while not wide.holds(reach_pix):
        wide = region.widened(*region.ellipse.half_sides(min(_GROWTH * reach_pix, limit_pix)))
        outline, reach_pix = _outline(wide, limit_pix)
    x_pix, y_pix = (
        turn.x_pix + region.crop.left_pix - wide.crop.left_pix,
        turn.y_pix + region.crop.top_pix - wide.crop.top_pix,
    )
    if wide is not region:
        turn = half_turn(wide, x_pix, y_pix)

    shown = outline & turn.usable
    area = np.count_nonzero(shown)
    if area < FEWEST_PIXELS:
        return {"outer_asymmetry": nan, "shape_asymmetry": nan}
    shape = 2 * np.count_nonzero(shown > Turns(outline, wide.drift_pix).about(x_pix, y_pix)) / area
    half_light_pix = region.profile.radius_holding(0.5 * float(region.profile.light(reach_pix)))
    if isnan(half_light_pix):
        return {"outer_asymmetry": nan, "shape_asymmetry": shape}
    annulus = Aperture((wide.radii > half_light_pix) & (wide.radii <= reach_pix), turn.usable, wide.radii, reach_pix)
    return {"outer_asymmetry": asymmetry_less_noise(wide, turn, annulus), "shape_asymmetry": shape}


def _outline(region: Region, limit_pix: float) -> tuple[NDArray[np.bool_], float]:
    """The galaxy's patch of pixels whose 3 x 3 mean is a sigma above the sky, and the largest radius in it."""
    above = (filtered(region.pixels, _BOXCAR) > region.sky_sigma) & (region.radii <= limit_pix)
    outline = patch_at(above, *region.peak_pixel)
    return outline, float((region.radii * outline).max())
