"""What morphometry gives for one band. Each described field is a column of the catalog."""

from dataclasses import dataclass

from morphology.columns import column, measured


@dataclass(frozen=True, slots=True, kw_only=True)
class Morphometry:
    """A value that could not be measured is NaN, and ``flags`` says why."""

    band: str
    flags: int = column("Quality bits, which flag_names(flags) spells out; 0 is a clean measurement.")
    psf_fwhm_arcsec: float = measured("FWHM of the PSF [arcsec].")
    rp_arcsec: float = measured("Petrosian radius, as a semi-major axis [arcsec].")
    r50_arcsec: float = measured("Semi-major axis holding half the light within 2 Rp [arcsec].")
    petro_mag: float = measured("AB magnitude within 2 Rp, not corrected for extinction [mag].")
    q: float = measured("Axis ratio from the moments.")
    c1: float = measured("Concentration log10(R80/R20).")
    c2: float = measured("Concentration log10(R90/R50).")
    a1: float = measured("Asymmetry, as a sum of absolute differences.")
    a2: float = measured("Asymmetry, as 1 - Pearson's correlation.")
    a3: float = measured("Asymmetry, as 1 - Spearman's correlation.")
    s1: float = measured("Smoothness, as a sum of absolute differences.")
    s3: float = measured("Smoothness, as 1 - Spearman's correlation.")
    gini: float = measured("Gini coefficient of the region.")
    m20: float = measured("Second moment of the brightest 20% of the region's light.")
    entropy: float = measured("Entropy H of the region's pixel values.")
    sigma_psi: float = measured("Spirality: the spread of the gradient's direction in the polar image [rad].")
    sersic_n: float = measured("Index of the 2D Sersic fit.")
    sersic_n_err: float = measured("Error of sersic_n, the sky's share included.")
    sersic_re_arcsec: float = measured("Half-light semi-major axis of the 2D Sersic fit [arcsec].")
    sersic_re_arcsec_err: float = measured("Error of sersic_re_arcsec, the sky's share included [arcsec].")
    sersic_q: float = measured("Axis ratio of the 2D Sersic fit.")
    snr: float = measured("S/N as in Ferrari et al.: the 2D fit's intensity at Re over the sky's sigma.")
    snr_per_pixel: float = measured("Mean S/N of a pixel in the region.")
