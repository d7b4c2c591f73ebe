"""What morphometry gives for one band. Each described field is a column of the catalog."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphology.columns import column, measured

_STANDARD = "as it would be measured in the reference depth, seeing and sampling"


def _resampled(name: str, unit: str = "") -> Any:
    return measured(f"Error of {name}; NULL unless morphometry.resamples is set{unit}.")


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class MorphometryMaps:
    """What lies behind one band's values. Images have the cutout's shape; a map that could not be made is None."""

    image: NDArray[np.float64]  # less the sky, with its neighbours still in it
    filled: NDArray[np.float32]  # less the sky, with masked pixels taken from the profile
    mask: NDArray[np.bool_]
    region: NDArray[np.bool_]  # the ellipse of 2 Rp
    profile_radius_pix: NDArray[np.float64] | None = None  # semi-major axes
    profile_intensity: NDArray[np.float64] | None = None
    profile_error: NDArray[np.float64] | None = None  # without the sky's error, which all rings share
    polar: NDArray[np.float32] | None = None  # [radius to 2 Rp, angle from the major axis]
    model: NDArray[np.float32] | None = None  # the 2D Sersic fit, blurred by the PSF
    residual: NDArray[np.float64] | None = None  # the image less the model and the fit's own sky


@dataclass(frozen=True, slots=True, kw_only=True)
class Morphometry:
    """A value that could not be measured is NaN, and ``flags`` says why.

    The region is the ellipse of twice the reference band's Petrosian radius.
    """

    band: str
    flags: int = column("Quality bits, which flag_names(flags) spells out; 0 is a clean measurement.")
    psf_fwhm_arcsec: float = measured("FWHM of the PSF [arcsec].")
    sky: float = measured("Sky level of one pixel, in the image's unit.")
    sky_err: float = measured("Uncertainty of the sky under the galaxy, in the image's unit.")
    sky_sigma: float = measured("Noise of one sky pixel, in the image's unit.")
    snr: float = measured("S/N as in Ferrari et al.: the 2D fit's intensity at Re over the sky's sigma.")
    snr_per_pixel: float = measured("Mean S/N of a pixel in the region.")
    snr_within_rp: float = measured("Mean S/N of a pixel inside Rp.")
    masked_share: float = measured("Share of the region that is masked or was not observed.")

    x_pix: float = measured("Column of the ellipses' centre in the cutout, from 0 [pix].")
    y_pix: float = measured("Row of the ellipses' centre in the cutout, from 0 [pix].")
    x_peak_pix: float = measured("Column of the brightest point inside Rp [pix].")
    y_peak_pix: float = measured("Row of the brightest point inside Rp [pix].")
    x_light_pix: float = measured("Column of the region's centre of light [pix].")
    y_light_pix: float = measured("Row of the region's centre of light [pix].")
    q: float = measured("Axis ratio from the moments, with the seeing in it.")
    angle_deg: float = measured("Direction of the major axis in the cutout, from +x towards +y [deg].")
    pa_deg: float = measured("Position angle of the major axis, east of north; NULL for an image with no WCS [deg].")

    rp_arcsec: float = measured("Petrosian radius, as a semi-major axis [arcsec].")
    rp_arcsec_err: float = measured("Error of rp_arcsec, the sky's share included [arcsec].")
    region_arcsec: float = measured("Semi-major axis of the region: twice the reference band's Rp [arcsec].")
    r20_arcsec: float = measured("Semi-major axis holding 20% of the region's light [arcsec].")
    r50_arcsec: float = measured("Semi-major axis holding half the region's light [arcsec].")
    r50_arcsec_err: float = measured("Error of r50_arcsec, the sky's share included [arcsec].")
    r80_arcsec: float = measured("Semi-major axis holding 80% of the region's light [arcsec].")
    r90_arcsec: float = measured("Semi-major axis holding 90% of the region's light [arcsec].")
    petro_flux: float = measured("Light in the region, in the image's unit.")
    petro_flux_err: float = measured("Error of petro_flux, the sky's share included.")
    petro_mag: float = measured(
        "AB magnitude of the region, not corrected for extinction; NULL without a zero point [mag]."
    )
    petro_mag_err: float = measured("Error of petro_mag, the sky's share included [mag].")
    c1: float = measured("Concentration log10(R80/R20).")
    c1_err: float = measured("Error of c1, the sky's share included.")
    c2: float = measured("Concentration log10(R90/R50).")
    c2_err: float = measured("Error of c2, the sky's share included.")

    a1: float = measured("Asymmetry, as a sum of absolute differences.")
    a2: float = measured("Asymmetry, as 1 - Pearson's correlation.")
    a3: float = measured("Asymmetry, as 1 - Spearman's correlation.")
    x_a1_pix: float = measured("Column of the centre that minimises a1, also used for a2 [pix].")
    y_a1_pix: float = measured("Row of the centre that minimises a1, also used for a2 [pix].")
    x_a3_pix: float = measured("Column of the centre that minimises a3 [pix].")
    y_a3_pix: float = measured("Row of the centre that minimises a3 [pix].")
    s1: float = measured("Smoothness, as a sum of absolute differences.")
    s2: float = measured("Smoothness, as 1 - Pearson's correlation.")
    s3: float = measured("Smoothness, as 1 - Spearman's correlation.")
    gini: float = measured("Gini coefficient of the region.")
    m20: float = measured("Second moment of the brightest 20% of the region's light.")
    entropy: float = measured("Entropy H of the region's pixel values.")
    psi: float = measured("Mean direction of the gradient in the polar image; pi/2 is radial [rad].")
    sigma_psi: float = measured("Spirality: the spread of the gradient's direction in the polar image [rad].")

    c1_std: float = measured(f"c1 {_STANDARD}.")
    a3_std: float = measured(f"a3 {_STANDARD}.")
    s3_std: float = measured(f"s3 {_STANDARD}.")
    entropy_std: float = measured(f"entropy {_STANDARD}.")
    sigma_psi_std: float = measured(f"sigma_psi {_STANDARD} [rad].")

    rp_circular_arcsec: float = measured("Petrosian radius in circular apertures [arcsec].")
    cas_c: float = measured("Conselice's concentration 5 log10(r80/r20), in circles out to 1.5 circular Rp.")
    cas_a: float = measured("Conselice's asymmetry, corrected for noise.")
    cas_s: float = measured("Conselice's smoothness as in Lotz et al., with no factor 10, corrected for noise.")
    lotz_gini: float = measured("Gini coefficient on the segmentation of Lotz et al.")
    lotz_m20: float = measured("M20 on the segmentation of Lotz et al.")
    gini_m20_bulge: float = measured("Bulge statistic F(G, M20) of lotz_gini and lotz_m20; positive for early types.")
    gini_m20_merger: float = measured("Merger statistic S(G, M20) of the same; positive above the merger line.")
    multimode: float = measured("Multimode M: the area of the second largest bright clump over the largest's.")
    intensity: float = measured("Intensity I: the light round the second peak over that round the first.")
    deviation: float = measured("Deviation D: the first peak's distance from the centre of light, over the radius.")
    outer_asymmetry: float = measured("Asymmetry outside the half-light ellipse, corrected for noise.")
    shape_asymmetry: float = measured("Asymmetry of the outline one sigma above the sky, from 0 to 2.")
    g2: float = measured("Gradient pattern asymmetry G2 inside Rp, from 0 to 2.")

    disc_q: float = measured("Axis ratio of the outer isophotes, by which the disc is deprojected.")
    lopsidedness: float = measured("Relative amplitude of the disc's first Fourier mode, from 0.5 to 1.1 Rp.")
    bar_strength: float = measured("Relative amplitude of the second Fourier mode that keeps its phase.")
    bar_length_arcsec: float = measured("Deprojected semi-major axis of the bar; NULL if there is no bar [arcsec].")
    arm_strength: float = measured("Relative amplitude of the strongest spiral of two to four arms.")
    pitch_angle_deg: float = measured("Pitch angle of that spiral; NULL if there are no arms [deg].")

    a1_err: float = _resampled("a1")
    a2_err: float = _resampled("a2")
    a3_err: float = _resampled("a3")
    s1_err: float = _resampled("s1")
    s2_err: float = _resampled("s2")
    s3_err: float = _resampled("s3")
    gini_err: float = _resampled("gini")
    m20_err: float = _resampled("m20")
    entropy_err: float = _resampled("entropy")
    sigma_psi_err: float = _resampled("sigma_psi", " [rad]")
    cas_a_err: float = _resampled("cas_a")
    cas_s_err: float = _resampled("cas_s")
    lotz_gini_err: float = _resampled("lotz_gini")
    lotz_m20_err: float = _resampled("lotz_m20")
    gini_m20_bulge_err: float = _resampled("gini_m20_bulge")
    gini_m20_merger_err: float = _resampled("gini_m20_merger")
    multimode_err: float = _resampled("multimode")
    intensity_err: float = _resampled("intensity")
    deviation_err: float = _resampled("deviation")
    outer_asymmetry_err: float = _resampled("outer_asymmetry")
    shape_asymmetry_err: float = _resampled("shape_asymmetry")
    g2_err: float = _resampled("g2")
    lopsidedness_err: float = _resampled("lopsidedness")
    bar_strength_err: float = _resampled("bar_strength")
    bar_length_arcsec_err: float = _resampled("bar_length_arcsec", " [arcsec]")
    arm_strength_err: float = _resampled("arm_strength")
    pitch_angle_deg_err: float = _resampled("pitch_angle_deg", " [deg]")

    sersic_n: float = measured("Index of the 2D Sersic fit.")
    sersic_n_err: float = measured("Error of sersic_n, the sky's share included.")
    sersic_re_arcsec: float = measured("Half-light semi-major axis of the 2D Sersic fit [arcsec].")
    sersic_re_arcsec_err: float = measured("Error of sersic_re_arcsec, the sky's share included [arcsec].")
    sersic_intensity: float = measured("The 2D fit's light in one pixel at Re, in the image's unit.")
    sersic_intensity_err: float = measured("Error of sersic_intensity, the sky's share included.")
    sersic_flux: float = measured("Total light of the 2D fit, in the image's unit.")
    sersic_flux_err: float = measured("Error of sersic_flux, the sky's share included.")
    sersic_mag: float = measured("Total AB magnitude of the 2D fit, not corrected for extinction [mag].")
    sersic_mag_err: float = measured("Error of sersic_mag, the sky's share included [mag].")
    sersic_q: float = measured("Axis ratio of the 2D Sersic fit.")
    sersic_q_err: float = measured("Error of sersic_q.")
    sersic_angle_deg: float = measured("Direction of the 2D fit's major axis in the cutout, from +x towards +y [deg].")
    sersic_angle_deg_err: float = measured("Error of sersic_angle_deg and of sersic_pa_deg [deg].")
    sersic_pa_deg: float = measured("Position angle of the 2D fit, east of north; NULL for an image with no WCS [deg].")
    sersic_x_pix: float = measured("Column of the 2D fit's centre [pix].")
    sersic_x_pix_err: float = measured("Error of sersic_x_pix [pix].")
    sersic_y_pix: float = measured("Row of the 2D fit's centre [pix].")
    sersic_y_pix_err: float = measured("Error of sersic_y_pix [pix].")
    sersic_chi2: float = measured("Chi-squared per pixel of the 2D fit, in the region.")

    sersic_1d_n: float = measured("Index of the Sersic fit to the profile, with the seeing in it.")
    sersic_1d_n_err: float = measured("Error of sersic_1d_n, the sky's share included.")
    sersic_1d_re_arcsec: float = measured("Half-light semi-major axis of the fit to the profile [arcsec].")
    sersic_1d_re_arcsec_err: float = measured("Error of sersic_1d_re_arcsec, the sky's share included [arcsec].")
    sersic_1d_intensity: float = measured("The profile fit's light in one pixel at Re, in the image's unit.")
    sersic_1d_intensity_err: float = measured("Error of sersic_1d_intensity, the sky's share included.")

    maps: MorphometryMaps | None = field(default=None, repr=False, compare=False)  # only on request; never stored
