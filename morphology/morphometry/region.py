"""The part of a band that the indices read: a crop round the Petrosian region, whole even past the image's edge."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphology.preparation.ellipse import Ellipse
from morphology.preparation.prepare import FILL_REACH_RP, ellipse_of
from morphology.preparation.profile import RadialProfile
from morphology.preparation.result import PreparedBand

REGION_RP = 2.0
CAS_APERTURE_RP = 1.5  # in circular Petrosian radii
SHIFT_REACH_PIX = 5  # of the kernel that shifts an image by part of a pixel


@dataclass(frozen=True, kw_only=True, eq=False)
class Region:
    pixels: NDArray[np.float32]  # filled from the profile where not usable
    usable: NDArray[np.bool_]  # observed and not masked
    left_pix: int  # where the crop starts in the band's image
    top_pix: int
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
            ceil(max(REGION_RP * side, round_pix, 1.3 * side + 0.45 * band.rp_pix)) + margin_pix
            for side in ellipse.half_sides(band.rp_pix)
        )
        left, top = round(band.x_pix) - half_x, round(band.y_pix) - half_y
        ellipse = ellipse.moved_to(band.x_pix - left, band.y_pix - top)
        shape = (2 * half_y + 1, 2 * half_x + 1)
        source, target = _overlap(band.pixels.shape, left, top, shape)
        pixels, usable = np.empty(shape, np.float32), np.zeros(shape, np.bool_)
        if band.pixels[source].shape != shape:
            off_image = np.ones(shape, np.bool_)
            off_image[target] = False
            profile.paint(pixels, off_image, ellipse, FILL_REACH_RP * band.rp_pix)
        pixels[target] = band.pixels[source]
        np.logical_not(band.mask[source], out=usable[target])
        return cls(
            pixels=pixels,
            usable=usable,
            left_pix=left,
            top_pix=top,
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
    def inside(self) -> NDArray[np.bool_]:
        return self.radii <= REGION_RP * self.rp_pix

    @cached_property
    def measured(self) -> NDArray[np.bool_]:
        """The region's usable pixels."""
        return self.inside & self.usable

    @cached_property
    def off_core(self) -> NDArray[np.bool_]:
        """The region's usable pixels, less a central disc one PSF FWHM across."""
        return self.measured & (self.distances > 0.5 * self.fwhm_pix)

    def in_band(self, name: str, x_pix: float, y_pix: float) -> dict[str, float]:
        """A named point of the crop as columns, in the coordinates of the band's image."""
        return {f"x_{name}_pix": x_pix + self.left_pix, f"y_{name}_pix": y_pix + self.top_pix}

    def crop(self, image: NDArray[np.float32]) -> NDArray[np.float32]:
        """The same crop of another image on the band's grid, with zeros past its edges."""
        source, target = _overlap(image.shape, self.left_pix, self.top_pix, self.pixels.shape)
        out = np.zeros_like(self.pixels)
        out[target] = image[source]
        return out


def _overlap(
    image_shape: tuple[int, ...], left: int, top: int, shape: tuple[int, ...]
) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """The pixels that an image and a crop of it share, as slices of each."""
    height, width = image_shape
    return (
        np.s_[max(top, 0) : min(top + shape[0], height), max(left, 0) : min(left + shape[1], width)],
        np.s_[max(-top, 0) : min(height - top, shape[0]), max(-left, 0) : min(width - left, shape[1])],
    )
