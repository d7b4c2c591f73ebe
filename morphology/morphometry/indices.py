"""Every index that reads a region's pixels, and their errors by resampling."""

from dataclasses import replace
from math import exp, isnan, nan, sqrt

import numpy as np

from morphology.morphometry.asymmetry import asymmetries
from morphology.morphometry.clumps import clump_indices
from morphology.morphometry.comparing import Ranking
from morphology.morphometry.distribution import entropy, gini, m20_and_centre
from morphology.morphometry.fourier import fourier_indices
from morphology.morphometry.gradients import g2
from morphology.morphometry.literature import conselice_indices, lotz_indices
from morphology.morphometry.outskirts import outskirt_asymmetries
from morphology.morphometry.photometry import pixel_sigma
from morphology.morphometry.region import REGION_RP, Region
from morphology.morphometry.settings import MorphometrySettings
from morphology.morphometry.smoothness import smoothnesses
from morphology.morphometry.spirality import spirality
from morphology.preparation.cropping import Crop
from morphology.preparation.ellipse import ellipse_of
from morphology.preparation.filtering import filtered

INDICES = (
    *("a1", "a2", "a3", "s1", "s2", "s3", "gini", "m20", "entropy", "sigma_psi"),
    *("cas_a", "cas_s", "lotz_gini", "lotz_m20", "gini_m20_bulge", "gini_m20_merger"),
    *("multimode", "intensity", "deviation", "outer_asymmetry", "shape_asymmetry", "g2"),
)
DISC_INDICES = ("lopsidedness", "bar_strength", "bar_length_arcsec", "arm_strength", "pitch_angle_deg")
_WIDTH_DOUBT = 0.1  # of an assumed PSF
_RESAMPLED_RP = 4.0  # no index reads further out


def measure_indices(region: Region, settings: MorphometrySettings) -> dict[str, float]:
    """An index that is undefined is NaN, or left out."""
    # A pixel's counterpart across a shifted centre can lie just outside the region, and needs a rank too.
    shifted_pix = min(3 * region.drift_pix / region.ellipse.q, region.rp_pix + 3 * region.drift_pix)
    ranking = Ranking(region.pixels, region.radii <= REGION_RP * region.rp_pix + shifted_pix)
    ranks = ranking.among(region.off_core.weights)
    aperture = region.petrosian
    ascending, weights = ranking.ascending(aperture.inside, aperture.weights)
    m20, x_light, y_light = m20_and_centre(region.pixels, aperture.inside, ascending)
    return {
        **asymmetries(region, ranking, ranks),
        **smoothnesses(region, ranks),
        **spirality(region),
        **_about_conselices_centre(region),
        **lotz_indices(region),
        **clump_indices(region, ranking.falling),
        **fourier_indices(region),
        **region.in_band("light", x_light, y_light),
        **region.in_band("peak", *region.peak),
        "gini": gini(ascending, weights),
        "m20": m20,
        "entropy": entropy(ascending, weights, settings.entropy_bins),
        "masked_share": aperture.lost / max(int(np.count_nonzero(aperture.inside)), 1),
    }


def resampled_errors(region: Region, rp_error: float, settings: MorphometrySettings) -> dict[str, float]:
    """Each index's scatter over copies with fresh noise, a sky drawn from its error and Rp from its relative error."""
    rng, band, names = np.random.default_rng(settings.seed), region.band, (*INDICES, *DISC_INDICES)
    correlation = region.noise_correlation
    side = (1 - sqrt(1 - 2 * correlation**2)) / (2 * correlation) if correlation else 0.0
    taps = np.array([side, 1.0, side]) / sqrt(1 + 2 * side**2)
    crop = Crop.around(ellipse_of(band), *[_RESAMPLED_RP * band.rp_pix + 4 * region.drift_pix] * 2)
    pixels, mask, centre = crop.of(band.pixels, 0.0), crop.of(band.mask, True), crop.inward(ellipse_of(band))
    region.profile.paint(pixels, mask, centre, band.rp_pix)
    sigma = pixel_sigma(band, crop)
    band = replace(band, mask=mask, x_pix=centre.x_pix, y_pix=centre.y_pix, sky_sigma=sqrt(2) * band.sky_sigma)
    draws = np.empty((settings.resamples, len(names)))
    for draw in draws:
        noise = filtered(rng.standard_normal(pixels.shape, np.float32), taps) * sigma * ~mask
        # An error of Rp can be wild where the profile is flat.
        growth = exp(np.clip(rng.normal(0.0, rp_error if rp_error > 0 else 0.0), -0.2, 0.2))
        sky = rng.normal(0.0, band.sky_error)
        noisier = replace(band, pixels=(pixels + noise + sky).astype(np.float32), rp_pix=growth * band.rp_pix)
        if band.source.psf_assumed:
            noisier = replace(noisier, psf_fwhm_pix=band.psf_fwhm_pix * exp(rng.normal(0.0, _WIDTH_DOUBT)))
        values = measure_indices(Region.of(noisier, region.profile.less(-sky), region.circular_rp_pix), settings)
        draw[:] = [values.get(name, nan) for name in names]
    errors = {}
    for name, column in zip(names, draws.T, strict=True):
        defined = column[np.isfinite(column)]
        errors[f"{name}_err"] = float(defined.std(ddof=1)) if 2 * defined.size > column.size else nan
    return errors


def _about_conselices_centre(region: Region) -> dict[str, float]:
    if isnan(region.circular_rp_pix):
        return {}
    values, turn = conselice_indices(region)
    gradients = g2(region.pixels, turn.pixels, (region.radii <= region.rp_pix) & turn.usable)
    return {**values, **outskirt_asymmetries(region, turn), "g2": gradients}
