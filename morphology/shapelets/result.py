"""What the shapelet decomposition gives for one band. Each described field is a column of the catalog."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphology.columns import column, measured


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Shapelets:
    """A value that could not be measured is NaN or None, and ``flags`` says why.

    The coefficient of order (n1, n2) is at index ``n (n + 1) / 2 + n2``, where ``n = n1 + n2``, so a lower order is
    a prefix of a higher one.
    """

    band: str
    flags: int = column("Quality bits, which flag_names(flags) spells out; 0 is a clean decomposition.")
    n_max: int = column("Highest order n1 + n2.")
    coefficients: NDArray[np.float32] | None = column(
        "f(n1, n2) sqrt(g1 g2) over the flux summed over all bands, by rising n1 + n2 and then rising n2.", None
    )
    flux_share: float = measured("This band's share of the flux summed over all bands.")
    flux_jy: float = measured("Flux held by the coefficients, corrected for Galactic extinction where known [Jy].")
    flux_err_jy: float = measured("Error of flux_jy from the sky's noise and level [Jy].")
    normalisation: float = measured("Multiplies the coefficients back into the unit of this band's pixels.")
    x_pix: float = measured("Column of the basis's centre on this band's cutout, from 0 [pix].")
    y_pix: float = measured("Row of the basis's centre on this band's cutout, from 0 [pix].")
    angle_deg: float = measured(
        "Direction of the major axis on this band's cutout, from +x towards +y, 0 to 180 [deg]."
    )
    position_angle_deg: float = measured("Direction of the major axis east of north, 0 to 180; needs a WCS [deg].")
    scale1_arcsec: float = measured("Scale g1 of the basis along the major axis [arcsec].")
    scale2_arcsec: float = measured("Scale g2 of the basis along the minor axis [arcsec].")
    scale1_kpc: float = measured("g1 at the galaxy's distance [kpc].")
    scale2_kpc: float = measured("g2 at the galaxy's distance [kpc].")
    axis1_x_pix: float = measured("Step in x on the cutout from the centre to g1 along the first axis [pix].")
    axis1_y_pix: float = measured("Step in y on the cutout from the centre to g1 along the first axis [pix].")
    axis2_x_pix: float = measured("Step in x on the cutout from the centre to g2 along the second axis [pix].")
    axis2_y_pix: float = measured("Step in y on the cutout from the centre to g2 along the second axis [pix].")
    psf_fwhm_arcsec: float = measured("FWHM of the observed PSF [arcsec].")
    resolution_arcsec: float = measured(
        "FWHM of the Gaussian PSF that the coefficients describe: the target, unless the seeing was far wider [arcsec]."
    )
    snr: float = measured("The order-zero coefficient over its sky noise.")
    captured_share: float = measured("Flux of the coefficients over the light within three Petrosian radii.")
    residual: float = measured(
        "Root mean square of the image less the reconstruction over that of the image, noise included, at the "
        "coefficients' resolution and within the reach of the basis."
    )
