"""The five SDSS bands, and the one-parameter family of galaxy colours that the simulation uses."""

import numpy as np
from numpy.typing import NDArray

BANDS = "ugriz"
R_BAND = BANDS.index("r")
WAVELENGTH_NM = np.array([355.0, 469.0, 617.0, 748.0, 893.0])
ZEROPOINT_MAG = 22.5  # pixels are in nanomaggies


def offsets_from_r_mag(g_r: float) -> NDArray[np.float64]:
    """Each band's magnitude minus r's, along the locus of nearby galaxies in SDSS colours."""
    redder = g_r - 0.4
    u_g, r_i, i_z = 1.03 + 1.3 * redder + 1.2 * redder**2, 0.24 + 0.42 * redder, 0.12 + 0.45 * redder
    return np.array([u_g + g_r, g_r, 0.0, -r_i, -r_i - i_z])


def flux_over_r(g_r: float) -> NDArray[np.float64]:
    """Each band's flux over r's."""
    return 10 ** (-0.4 * offsets_from_r_mag(g_r))


def nanomaggies(magnitude: NDArray[np.float64] | float) -> NDArray[np.float64]:
    return 10 ** (-0.4 * (np.asarray(magnitude) - ZEROPOINT_MAG))
