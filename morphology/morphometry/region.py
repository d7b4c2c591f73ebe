"""The part of a band that the indices read: a crop round the Petrosian region, whole even past the image's edge."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphology.morphometry.aperture import Aperture
from morphology.preparation.cropping import Crop
from morphology.preparation.ellipse import Ellipse
from morphology.preparation.prepare import ellipse_of
from morphology.preparation.profile import RadialProfile
from morphology.preparation.result import PreparedBand

REGION_RP = 2.0
CAS_APERTURE_RP = 1.5  # in circular Petrosian radii
SHIFT_REACH_PIX = 5  # of the kernel that shifts an image by part of a pixel


@dataclass(frozen=True, kw_only=True, eq=False)
class Region:
    pixels: NDArray[np.float32]  # filled from the profile where not usable
    usable: NDArray[np.bool_]  # observed and not masked
    crop: Crop
    ellipse: Ellipse  # in the crop's coordinates
    rp_pix: float
    circular_rp_pix: float  # NaN where there is none
    drift_pix: int  # how far a centre of symmetry may lie from the ellipse's, along each axis
    fwhm_pix: float
    sky_sigma: float
    noise_correlation: float

    @classmethod
    def of(cls, band: PreparedBand, profile: RadialProfile, circular_rp_pix: float) -> Self:
        ellipse = ellipse_of(band)
        drift_pix = max(ceil(0.08 * band.rp_pix), 2)
        # Room for the region's mirror image about any allowed centre, and for the widest smoothing.
        margin_pix = 2 * drift_pix + SHIFT_REACH_PIX + 2
        round_pix = CAS_APERTURE_RP * circular_rp_pix if circular_rp_pix > 0 else 0.0
        half_x, half_y = (
            max(REGION_RP * side, round_pix, 1.3 * side + 0.45 * band.rp_pix) + margin_pix
            for side in ellipse.half_sides(band.rp_pix)
        )
        crop = Crop.around(ellipse, half_x, half_y)
        pixels, hidden, ellipse = crop.of(band.pixels, 0.0), crop.of(band.mask, True), crop.inward(ellipse)
        profile.paint(pixels, hidden, ellipse, band.rp_pix)
        return cls(
            pixels=pixels,
            usable=~hidden,
            crop=crop,
            ellipse=ellipse,
            rp_pix=band.rp_pix,
            circular_rp_pix=circular_rp_pix,
            drift_pix=drift_pix,
            fwhm_pix=band.psf_fwhm_pix,
            sky_sigma=band.sky_sigma,
            noise_correlation=band.noise_correlation,
        )

    @cached_property
    def radii(self) -> NDArray[np.float32]:
        return self.ellipse.radii(self.pixels.shape)

    @cached_property
    def distances(self) -> NDArray[np.float32]:
        """From the centre, in circles."""
        return Ellipse(self.ellipse.x_pix, self.ellipse.y_pix).radii(self.pixels.shape)

    @cached_property
    def petrosian(self) -> Aperture:
        return Aperture(self.radii <= REGION_RP * self.rp_pix, self.usable, self.radii, REGION_RP * self.rp_pix)

    @cached_property
    def off_core(self) -> Aperture:
        """The region less a central disc one PSF FWHM across."""
        return replace(self.petrosian, inside=self.petrosian.inside & (self.distances > 0.5 * self.fwhm_pix))

    def in_band(self, name: str, x_pix: float, y_pix: float) -> dict[str, float]:
        """A named point of the crop as columns, in the coordinates of the band's image."""
        return {f"x_{name}_pix": x_pix + self.crop.left_pix, f"y_{name}_pix": y_pix + self.crop.top_pix}
