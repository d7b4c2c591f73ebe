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
    scale1_arcsec: float = measured("Scale g1 of the basis along the major axis [arcsec].")
    scale2_arcsec: float = measured("Scale g2 of the basis along the minor axis [arcsec].")
    scale1_kpc: float = measured("g1 at the galaxy's distance [kpc].")
    scale2_kpc: float = measured("g2 at the galaxy's distance [kpc].")
    psf_fwhm_arcsec: float = measured("FWHM of the observed PSF [arcsec].")
    snr: float = measured("The order-zero coefficient over its noise.")
