"""What the shapelet decomposition gives for one band. Each described field is a column of the catalog."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphology.columns import ANGLE, COUNT, FLAGS, FLUX, PIXELS, SEEING, SHARE, SIZE, SNR, Nature

_FLUX_JY, _LENGTH = Nature("phot.flux.density", "Jy"), Nature("phys.size", "kpc")


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Shapelets:
    """The shapelet coefficients of one band. A value that could not be measured is NaN or None, and ``flags`` says why.

    The coefficient of order (n1, n2) is at index ``n (n + 1) / 2 + n2``, where ``n = n1 + n2``, so a lower order is
    a prefix of a higher one.
    """

    band: str
    flags: int = FLAGS("Quality bits, which flag_names(flags) spells out; 0 is a clean decomposition.", default=0)
    n_max: int = COUNT("Highest order n1 + n2.", default=0)
    coefficients: NDArray[np.float32] | None = Nature("stat.fit.param")(
        "f(n1, n2) sqrt(g1 g2) over the flux summed over all bands, by rising n1 + n2 and then rising n2.", default=None
    )
    flux_share: float = SHARE("This band's share of the flux summed over all bands.")
    flux_jy: float = _FLUX_JY("Flux held by the coefficients, corrected for Galactic extinction where known.")
    flux_err_jy: float = _FLUX_JY.error("Error of flux_jy from the sky's noise and level.")
    normalisation: float = FLUX("Multiplies the coefficients back into the unit of this band's pixels.")
    x_pix: float = PIXELS("Column of the basis's centre on this band's cutout, from 0.")
    y_pix: float = PIXELS("Row of the basis's centre on this band's cutout, from 0.")
    angle_deg: float = ANGLE("Direction of the major axis on this band's cutout, from +x towards +y, 0 to 180.")
    position_angle_deg: float = ANGLE("Direction of the major axis east of north, 0 to 180; needs a WCS.")
    scale1_arcsec: float = SIZE("Scale g1 of the basis along the major axis.", "Major scale")
    scale2_arcsec: float = SIZE("Scale g2 of the basis along the minor axis.", "Minor scale")
    scale1_kpc: float = _LENGTH("g1 at the galaxy's distance.")
    scale2_kpc: float = _LENGTH("g2 at the galaxy's distance.")
    axis1_x_pix: float = PIXELS("Step in x on the cutout from the centre to g1 along the first axis.")
    axis1_y_pix: float = PIXELS("Step in y on the cutout from the centre to g1 along the first axis.")
    axis2_x_pix: float = PIXELS("Step in x on the cutout from the centre to g2 along the second axis.")
    axis2_y_pix: float = PIXELS("Step in y on the cutout from the centre to g2 along the second axis.")
    psf_fwhm_arcsec: float = SEEING("FWHM of the observed PSF.")
    resolution_arcsec: float = SEEING(
        "FWHM of the Gaussian PSF that the coefficients describe: the target, unless the seeing was far wider.",
        "Resolution, FWHM",
    )
    snr: float = SNR("The order-zero coefficient over its sky noise.")
    captured_share: float = SHARE(
        "Flux of the coefficients over the light within three Petrosian radii.", "Share of the light captured"
    )
    residual: float = Nature("stat.fit.residual")(
        "Root mean square of the image less the reconstruction over that of the image, noise included, at the "
        "coefficients' resolution and within the reach of the basis.",
        "Relative residual",
    )
