"""A galaxy made ready to measure: sky removed, neighbours masked, centre and ellipse found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from morphology.images import BandImage

if TYPE_CHECKING:
    from morphology.preparation.profile import RadialProfile

_SMALLEST_RP_FWHM, _SMALLEST_RP_PIX = 2.0, 4.0


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class PreparedBand:
    """One band, on the pixel grid of ``source.image``. The geometry is the reference band's, carried over."""

    source: BandImage
    pixels: NDArray[np.float32]  # less the sky and finite; masked pixels are filled from the galaxy's profile
    mask: NDArray[np.bool_]  # neighbours, bad pixels and the caller's mask
    psf: NDArray[np.float64]  # odd-sized, centred, with unit sum
    psf_fwhm_pix: float
    sky: float
    sky_sigma: float  # noise of one pixel
    sky_error: float  # uncertainty of ``sky``
    x_pix: float
    y_pix: float
    q: float
    angle_rad: float  # of the major axis, from +x towards +y
    rp_pix: float  # the reference band's Petrosian radius; NaN with NO_SOURCE
    flags: int  # MorphFlag bits
    shared_sky_error: float = 0.0  # the part of ``sky_error`` that sources' wings cause, much alike in every band
    noise_correlation: float = 0.0  # between adjacent pixels, up to 0.5; above zero in resampled images
    broad_noise: float = 1.0  # the noise of a sum over many pixels, over what independent ones would give
    doubling_light: float | None = None  # the light that doubles the sky's variance, if only the pixels told it
    psf_width_doubt: float = 0.0  # the share by which the image's stars are wider or narrower than the PSF, if they are
    neighbours: NDArray[np.bool_] | None = None  # the pixels of ``mask`` that hold good data, and other sources' light
    observed: NDArray[np.float32] | None = None  # ``pixels`` before they were filled; both are None with NO_SOURCE
    profile: "RadialProfile | None" = None  # of ``pixels`` on the ellipse; None with NO_SOURCE
    part: tuple[slice, slice] | None = None  # of a large frame, the window that was read; the rest is zero and masked

    @property
    def is_resolved(self) -> bool:
        return self.rp_pix >= max(_SMALLEST_RP_FWHM * self.psf_fwhm_pix, _SMALLEST_RP_PIX)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class PreparedGalaxy:
    """Every band, in the order given."""

    bands: tuple[PreparedBand, ...]
    reference: PreparedBand
    redshift: float | None
