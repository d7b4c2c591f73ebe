"""Every index that reads a region's pixels, and their errors by resampling."""

from dataclasses import replace
from math import exp, nan, sqrt

import numpy as np
from numpy.typing import NDArray

from morphology.morphometry.asymmetry import asymmetries, paraboloid_vertex
from morphology.morphometry.comparing import Ranking
from morphology.morphometry.distribution import entropy, gini, m20_and_centre
from morphology.morphometry.literature import conselice_indices, lotz_indices
from morphology.morphometry.region import REGION_RP, Region
from morphology.morphometry.settings import MorphometrySettings
from morphology.morphometry.smoothness import smoothnesses
from morphology.morphometry.spirality import spirality
from morphology.preparation.filtering import filtered, gaussian_taps

INDICES = (
    *("a1", "a2", "a3", "s1", "s2", "s3", "gini", "m20", "entropy", "sigma_psi"),
    *("cas_a", "cas_s", "lotz_gini", "lotz_m20"),
)
_PEAK_SMOOTHING = gaussian_taps(1.0)


def measure_indices(region: Region, settings: MorphometrySettings) -> dict[str, float]:
    # A pixel's counterpart across a shifted centre can lie just outside the region, and needs a rank too.
    shifted_pix = min(3 * region.drift_pix / region.ellipse.q, region.rp_pix + 3 * region.drift_pix)
    ranking = Ranking(region.pixels, region.radii <= REGION_RP * region.rp_pix + shifted_pix)
    ranks = ranking.among(region.off_core.weights)
    aperture = region.petrosian
    m20, x_light, y_light = m20_and_centre(region.pixels, aperture.inside)
    return {
        **asymmetries(region, ranking, ranks),
        **smoothnesses(region, ranks),
        **spirality(region),
        **conselice_indices(region),
        **lotz_indices(region),
        **region.in_band("light", x_light, y_light),
        **region.in_band("peak", *_peak(region)),
        "gini": gini(region.pixels, aperture.weights),
        "m20": m20,
        "entropy": entropy(region.pixels, aperture.weights, settings.entropy_bins),
        "masked_share": aperture.lost / max(int(np.count_nonzero(aperture.inside)), 1),
    }


def resampled_errors(
    region: Region, sigma: NDArray[np.float32] | float, sky_error: float, rp_error: float, settings: MorphometrySettings
) -> dict[str, float]:
    """Each index's scatter over copies with fresh noise, a sky drawn from its error and Rp from its relative error."""
    rng = np.random.default_rng(settings.seed)
    correlation = region.noise_correlation
    side = (1 - sqrt(1 - 2 * correlation**2)) / (2 * correlation) if correlation else 0.0
    taps = np.array([side, 1.0, side]) / sqrt(1 + 2 * side**2)
    draws = np.empty((settings.resamples, len(INDICES)))
    for draw in draws:
        noise = filtered(rng.standard_normal(region.pixels.shape, np.float32), taps) * sigma
        # The crop has room for a region only a little larger.
        growth = exp(np.clip(rng.normal(0.0, rp_error if rp_error > 0 else 0.0), -0.2, 0.05))
        pixels = (region.pixels + noise * region.usable + rng.normal(0.0, sky_error)).astype(np.float32)
        noisier = replace(region, pixels=pixels, rp_pix=growth * region.rp_pix, sky_sigma=sqrt(2) * region.sky_sigma)
        values = measure_indices(noisier, settings)
        draw[:] = [values[name] for name in INDICES]
    errors = {}
    for name, column in zip(INDICES, draws.T, strict=True):
        defined = column[np.isfinite(column)]
        errors[f"{name}_err"] = float(defined.std(ddof=1)) if 2 * defined.size > column.size else nan
    return errors


def _peak(region: Region) -> tuple[float, float]:
    """The brightest point inside Rp, after smoothing by one pixel."""
    top, bottom, left, right = region.ellipse.box(region.rp_pix, region.pixels.shape)
    smoothed = filtered(region.pixels[top - 4 : bottom + 4, left - 4 : right + 4], _PEAK_SMOOTHING)
    within = np.where(region.radii[top:bottom, left:right] <= region.rp_pix, smoothed[4:-4, 4:-4], -np.inf)
    row, column = divmod(int(within.argmax()), within.shape[1])
    step_x, step_y = paraboloid_vertex(-smoothed[row + 3 : row + 6, column + 3 : column + 6].astype(np.float64))
    return left + column + step_x, top + row + step_y
