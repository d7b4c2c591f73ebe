"""Light below the sky beside the galaxy, as where a sky was made from dithered frames in which nobody masked it."""

from math import inf, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.ellipse import Ellipse
from morphology.preparation.profile import RadialProfile
from morphology.preparation.sky import Sky, sector_means

_ANNULI_RP = (1.2, 2.0), (2.0, 3.0)
_SUNKEN_SIGMA = 0.1  # of a pixel's noise; a level sky has no annulus so low
_SURE_SIGMA, _FEWEST_SECTORS = 3.0, 4


def hollow_depth(
    observed: NDArray[np.float32],
    mask: NDArray[np.bool_],
    ellipse: Ellipse,
    rp_pix: float,
    sky: Sky,
    profile: RadialProfile,
    was_uneven: bool,
) -> float:
    """How far the second darkest sector of an annulus lies below the sky, less its noise. As much may be gone from
    under the galaxy, where it cannot be seen.
    """
    annuli, depth = [(inner * rp_pix, outer * rp_pix) for inner, outer in _ANNULI_RP], 0.0
    if not (was_uneven or any(profile.mean_between(*each) < -_SUNKEN_SIGMA * sky.sigma for each in annuli)):
        return 0.0
    for inner, outer in annuli:
        levels = np.sort(sector_means(observed, mask, ellipse, inner, outer, 0.0, inf))
        if np.count_nonzero(levels == levels) >= _FEWEST_SECTORS:
            noise = sky.sigma * sky.growth / sqrt(pi * ellipse.q * (outer**2 - inner**2) / levels.size)
            depth = max(depth, -float(levels[1]) - _SURE_SIGMA * noise)
    return depth
