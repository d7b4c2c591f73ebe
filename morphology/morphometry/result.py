"""What morphometry gives for one band. Each described field is a column of the catalog."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from morphology.columns import (
    ANGLE,
    AXIS_RATIO,
    BRIGHTNESS,
    CHI2,
    FLAGS,
    FLUX,
    INDEX,
    MAGNITUDE,
    NOTE,
    PIXELS,
    SEEING,
    SIZE,
    SKY,
    SNR,
    Nature,
)
from morphology.topics import Topic

_DIRECTION, _PITCH = Nature(INDEX.ucd, "rad"), Nature(INDEX.ucd, "deg")
_AREA_SHARE = Nature("phys.angArea;arith.ratio")


def _standard(name: str, nature: Nature = INDEX) -> Any:
    return nature(f"{name} as it would be measured in the reference depth, seeing and sampling.")


def _resampled(name: str, nature: Nature = INDEX) -> Any:
    return nature.error(f"Error of {name}; NULL unless morphometry.resamples is set.")


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class MorphometryMaps:
    """What lies behind one band's values. Images have the cutout's shape; a map that could not be made is None."""

    image: NDArray[np.float64] = BRIGHTNESS.unstored()  # less the sky, with its neighbours still in it
    filled: NDArray[np.float32] = BRIGHTNESS.unstored()  # less the sky, with masked pixels taken from the profile
    mask: NDArray[np.bool_]
    region: NDArray[np.bool_]  # the ellipse of 2 Rp
    profile_radius_pix: NDArray[np.float64] | None = None  # semi-major axes
    profile_intensity: NDArray[np.float64] | None = BRIGHTNESS.unstored(None)
    profile_error: NDArray[np.float64] | None = BRIGHTNESS.unstored(None)  # less the sky's, which all rings share
    polar: NDArray[np.float32] | None = BRIGHTNESS.unstored(None)  # [radius to 2 Rp, angle from the major axis]
    model: NDArray[np.float32] | None = BRIGHTNESS.unstored(None)  # the 2D Sersic fit, blurred by the PSF
    residual: NDArray[np.float64] | None = BRIGHTNESS.unstored(None)  # the image less the model and the fit's own sky


@dataclass(frozen=True, slots=True, kw_only=True)
class Morphometry:
    """The sizes, indices and Sersic fit of one band.

    A value that could not be measured is NaN, and ``flags`` says why. Most indices are measured in "the region", which
    is the ellipse of twice the reference band's Petrosian radius.
    """

    TOPICS: ClassVar = {
        Topic.ELLIPSE: "[xy]_pix [xy]_peak_pix [xy]_light_pix q angle_deg pa_deg",
        Topic.RADII: "rp_* r[0-9]0_arcsec",
        Topic.PETROSIAN_FLUX: "petro_*",
        Topic.INDICES: "[acs][123] [xy]_a[13]_pix gini* m20 entropy psi sigma_psi cas_? lotz_* multimode intensity "
        "deviation *_asymmetry g2",
        Topic.STANDARD_INDICES: "*_std",
        Topic.BAR_AND_ARMS: "disc_q lopsidedness bar_* arm_strength pitch_angle_deg",
        Topic.SERSIC_INDEX: "sersic_n",
        Topic.SERSIC_SIZE: "snr sersic_[aifmpqrxy]*",
        Topic.PROFILE_FIT: "sersic_1d_*",
    }

    band: str
    flags: int = FLAGS("Quality bits, which flag_names(flags) spells out; 0 is a clean measurement.", default=0)
    flag_notes: str | None = NOTE("What raised the flags in this band, with its number: a line for each.", default=None)
    psf_fwhm_arcsec: float = SEEING("FWHM of the PSF.", "PSF FWHM")
    sky: float = SKY("Sky level of one pixel, in the image's unit.")
    sky_err: float = SKY.error("Uncertainty of the sky under the galaxy, in the image's unit.")
    sky_sigma: float = SKY.error("Noise of one sky pixel, in the image's unit.")
    snr: float = SNR("S/N as in Ferrari et al.: the 2D fit's intensity at Re over the sky's sigma.", "S/N at Rₑ")
    snr_per_pixel: float = SNR("Mean S/N of a pixel in the region.")
    snr_within_rp: float = SNR("Mean S/N of a pixel inside Rp.", "S/N of a pixel within Rₚ")
    masked_share: float = _AREA_SHARE(
        "Share of the region that is masked or was not observed.", "Share of the region masked"
    )

    x_pix: float = PIXELS("Column of the ellipses' centre in the cutout, from 0.")
    y_pix: float = PIXELS("Row of the ellipses' centre in the cutout, from 0.")
    x_peak_pix: float = PIXELS("Column of the brightest point inside Rp.")
    y_peak_pix: float = PIXELS("Row of the brightest point inside Rp.")
    x_light_pix: float = PIXELS("Column of the region's centre of light.")
    y_light_pix: float = PIXELS("Row of the region's centre of light.")
    q: float = AXIS_RATIO("Axis ratio from the moments, with the seeing in it.", "Axis ratio")
    angle_deg: float = ANGLE("Direction of the major axis in the cutout, from +x towards +y.")
    pa_deg: float = ANGLE(
        "Position angle of the major axis, east of north; NULL for an image with no WCS.", "Position angle, E of N"
    )

    rp_arcsec: float = SIZE("Petrosian radius, as a semi-major axis.", "Petrosian radius")
    rp_arcsec_err: float = SIZE.error("Error of rp_arcsec, the sky's share included.")
    region_arcsec: float = SIZE("Semi-major axis of the region: twice the reference band's Rp.")
    r20_arcsec: float = SIZE("Semi-major axis holding 20% of the region's light.")
    r50_arcsec: float = SIZE("Semi-major axis holding half the region's light.", "Half-light radius")
    r50_arcsec_err: float = SIZE.error("Error of r50_arcsec, the sky's share included.")
    r80_arcsec: float = SIZE("Semi-major axis holding 80% of the region's light.")
    r90_arcsec: float = SIZE("Semi-major axis holding 90% of the region's light.")
    petro_flux: float = FLUX("Light in the region, in the image's unit.")
    petro_flux_err: float = FLUX.error("Error of petro_flux, the sky's share included.")
    petro_mag: float = MAGNITUDE(
        "AB magnitude of the region, not corrected for extinction; NULL without a zero point.", "Petrosian AB"
    )
    petro_mag_err: float = MAGNITUDE.error("Error of petro_mag, the sky's share included.")
    c1: float = INDEX("Concentration log10(R80/R20).", "Concentration C₁")
    c1_err: float = INDEX.error("Error of c1, the sky's share included.")
    c2: float = INDEX("Concentration log10(R90/R50).", "Concentration C₂")
    c2_err: float = INDEX.error("Error of c2, the sky's share included.")

    a1: float = INDEX("Asymmetry, as a sum of absolute differences.", "Asymmetry A₁")
    a2: float = INDEX("Asymmetry, as 1 - Pearson's correlation.")
    a3: float = INDEX("Asymmetry, as 1 - Spearman's correlation.", "Asymmetry A₃")
    x_a1_pix: float = PIXELS("Column of the centre that minimises a1, also used for a2.")
    y_a1_pix: float = PIXELS("Row of the centre that minimises a1, also used for a2.")
    x_a3_pix: float = PIXELS("Column of the centre that minimises a3.")
    y_a3_pix: float = PIXELS("Row of the centre that minimises a3.")
    s1: float = INDEX("Smoothness, as a sum of absolute differences.", "Smoothness S₁")
    s2: float = INDEX("Smoothness, as 1 - Pearson's correlation.")
    s3: float = INDEX("Smoothness, as 1 - Spearman's correlation.", "Smoothness S₃")
    gini: float = INDEX("Gini coefficient of the region.", "Gini (Morfometryka)")
    m20: float = INDEX("Second moment of the brightest 20% of the region's light.", "M₂₀ (Morfometryka)")
    entropy: float = INDEX("Entropy H of the region's pixel values.", "Entropy H")
    psi: float = _DIRECTION("Mean direction of the gradient in the polar image; pi/2 is radial.")
    sigma_psi: float = _DIRECTION(
        "Spirality: the spread of the gradient's direction in the polar image.", "Spirality σψ"
    )

    c1_std: float = _standard("c1")
    a3_std: float = _standard("a3")
    s3_std: float = _standard("s3")
    entropy_std: float = _standard("entropy")
    sigma_psi_std: float = _standard("sigma_psi", _DIRECTION)

    rp_circular_arcsec: float = SIZE("Petrosian radius in circular apertures.")
    cas_c: float = INDEX(
        "Conselice's concentration 5 log10(r80/r20), in circles out to 1.5 circular Rp.", "Conselice's C"
    )
    cas_a: float = INDEX("Conselice's asymmetry, corrected for noise.", "Conselice's A")
    cas_s: float = INDEX(
        "Conselice's smoothness as in Lotz et al., with no factor 10, corrected for noise.", "Conselice's S"
    )
    lotz_gini: float = INDEX("Gini coefficient on the segmentation of Lotz et al.", "Gini (Lotz)")
    lotz_m20: float = INDEX("M20 on the segmentation of Lotz et al.", "M₂₀ (Lotz)")
    gini_m20_bulge: float = INDEX(
        "Bulge statistic F(G, M20) of lotz_gini and lotz_m20; positive for early types.", "Gini-M₂₀ bulge statistic"
    )
    gini_m20_merger: float = INDEX(
        "Merger statistic S(G, M20) of the same; positive above the merger line.", "Gini-M₂₀ merger statistic"
    )
    multimode: float = INDEX(
        "Multimode M: the area of the second largest bright clump over the largest's.", "Multimode M"
    )
    intensity: float = INDEX("Intensity I: the light round the second peak over that round the first.", "Intensity I")
    deviation: float = INDEX(
        "Deviation D: the first peak's distance from the centre of light, over the radius.", "Deviation D"
    )
    outer_asymmetry: float = INDEX("Asymmetry outside the half-light ellipse, corrected for noise.", "Outer asymmetry")
    shape_asymmetry: float = INDEX("Asymmetry of the outline one sigma above the sky, from 0 to 2.", "Shape asymmetry")
    g2: float = INDEX("Gradient pattern asymmetry G2 inside Rp, from 0 to 2.")

    disc_q: float = AXIS_RATIO("Axis ratio of the outer isophotes, by which the disc is deprojected.")
    lopsidedness: float = INDEX(
        "Relative amplitude of the disc's first Fourier mode, from 0.5 to 1.1 Rp.", "Lopsidedness"
    )
    bar_strength: float = INDEX("Relative amplitude of the second Fourier mode that keeps its phase.", "Bar strength")
    bar_length_arcsec: float = SIZE("Deprojected semi-major axis of the bar; NULL if there is no bar.", "Bar length")
    arm_strength: float = INDEX("Relative amplitude of the strongest spiral of two to four arms.", "Arm strength")
    pitch_angle_deg: float = _PITCH("Pitch angle of that spiral; NULL if there are no arms.", "Pitch angle")

    a1_err: float = _resampled("a1")
    a2_err: float = _resampled("a2")
    a3_err: float = _resampled("a3")
    s1_err: float = _resampled("s1")
    s2_err: float = _resampled("s2")
    s3_err: float = _resampled("s3")
    gini_err: float = _resampled("gini")
    m20_err: float = _resampled("m20")
    entropy_err: float = _resampled("entropy")
    sigma_psi_err: float = _resampled("sigma_psi", _DIRECTION)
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
    bar_length_arcsec_err: float = _resampled("bar_length_arcsec", SIZE)
    arm_strength_err: float = _resampled("arm_strength")
    pitch_angle_deg_err: float = _resampled("pitch_angle_deg", _PITCH)

    sersic_n: float = INDEX("Index of the 2D Sersic fit.", "Sérsic n")
    sersic_n_err: float = INDEX.error("Error of sersic_n, the sky's share included.")
    sersic_re_arcsec: float = SIZE("Half-light semi-major axis of the 2D Sersic fit.", "Sérsic Rₑ")
    sersic_re_arcsec_err: float = SIZE.error("Error of sersic_re_arcsec, the sky's share included.")
    sersic_intensity: float = BRIGHTNESS("The 2D fit's light in one pixel at Re, in the image's unit.")
    sersic_intensity_err: float = BRIGHTNESS.error("Error of sersic_intensity, the sky's share included.")
    sersic_flux: float = FLUX("Total light of the 2D fit, in the image's unit.")
    sersic_flux_err: float = FLUX.error("Error of sersic_flux, the sky's share included.")
    sersic_mag: float = MAGNITUDE("Total AB magnitude of the 2D fit, not corrected for extinction.", "Sérsic AB")
    sersic_mag_err: float = MAGNITUDE.error("Error of sersic_mag, the sky's share included.")
    sersic_q: float = AXIS_RATIO("Axis ratio of the 2D Sersic fit.", "Sérsic axis ratio")
    sersic_q_err: float = AXIS_RATIO.error("Error of sersic_q.")
    sersic_angle_deg: float = ANGLE("Direction of the 2D fit's major axis in the cutout, from +x towards +y.")
    sersic_angle_deg_err: float = ANGLE.error("Error of sersic_angle_deg and of sersic_pa_deg.")
    sersic_pa_deg: float = ANGLE("Position angle of the 2D fit, east of north; NULL for an image with no WCS.")
    sersic_x_pix: float = PIXELS("Column of the 2D fit's centre.")
    sersic_x_pix_err: float = PIXELS.error("Error of sersic_x_pix.")
    sersic_y_pix: float = PIXELS("Row of the 2D fit's centre.")
    sersic_y_pix_err: float = PIXELS.error("Error of sersic_y_pix.")
    sersic_chi2: float = CHI2("Chi-squared per pixel of the 2D fit, in the region.", "χ² per pixel")

    sersic_1d_n: float = INDEX("Index of the Sersic fit to the profile, with the seeing in it.")
    sersic_1d_n_err: float = INDEX.error("Error of sersic_1d_n, the sky's share included.")
    sersic_1d_re_arcsec: float = SIZE("Half-light semi-major axis of the fit to the profile.")
    sersic_1d_re_arcsec_err: float = SIZE.error("Error of sersic_1d_re_arcsec, the sky's share included.")
    sersic_1d_intensity: float = BRIGHTNESS("The profile fit's light in one pixel at Re, in the image's unit.")
    sersic_1d_intensity_err: float = BRIGHTNESS.error("Error of sersic_1d_intensity, the sky's share included.")

    maps: MorphometryMaps | None = field(default=None, repr=False, compare=False)  # only on request; never stored


@dataclass(frozen=True, slots=True, kw_only=True)
class StandardIndices:
    """The part of a band's morphometry that a trained network gives."""

    band: str
    flags: int = FLAGS("Quality bits of the preparation, which flag_names(flags) spells out.", default=0)
    c1_std: float = _standard("c1")
    a3_std: float = _standard("a3")
    s3_std: float = _standard("s3")
    entropy_std: float = _standard("entropy")
    sigma_psi_std: float = _standard("sigma_psi", _DIRECTION)
