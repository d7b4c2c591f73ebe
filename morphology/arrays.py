"""A band made from the arrays and numbers that a caller has."""

import numpy as np
from numpy.typing import ArrayLike

from morphology.errors import InvalidInputError
from morphology.images import BandImage


def band_from_arrays(
    image: ArrayLike,
    psf: ArrayLike,
    *,
    pixel_scale: float,
    band: str = "r",
    sigma: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    position: tuple[float, float] | None = None,
    to_sky: ArrayLike | None = None,
    zeropoint: float | None = None,
    extinction: float | None = None,
) -> BandImage:
    """``sigma`` may be one number. The arrays themselves are checked when the band is prepared."""
    pixels = np.asanyarray(image)
    if position is not None and np.shape(position) != (2,):
        raise InvalidInputError(f"position is {position!r}; give the galaxy's (x, y) in pixels.")
    if sigma is not None and np.ndim(sigma) == 0:
        sigma = np.full(pixels.shape, sigma)
    return BandImage(
        image=pixels,
        psf=np.asarray(psf),
        pixel_scale_arcsec=pixel_scale,
        band=band,
        sigma=None if sigma is None else np.asanyarray(sigma),
        mask=None if mask is None else np.asanyarray(mask),
        x_pix=None if position is None else position[0],
        y_pix=None if position is None else position[1],
        to_sky=None if to_sky is None else np.asarray(to_sky, dtype=np.float64),
        zeropoint_mag=zeropoint,
        extinction_mag=extinction,
    )
