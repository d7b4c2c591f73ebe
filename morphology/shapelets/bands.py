"""A band as both routes receive it, and as both hand it back."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphology.images import FWHM_PER_SIGMA, BandImage
from morphology.preparation.registration import PixelMap
from morphology.preparation.result import PreparedBand
from morphology.shapelets.basis import reach
from morphology.shapelets.frames import Frame, Plane, determinant
from morphology.shapelets.matching import MARGIN_SIGMAS, match_psf

SHARPEST_SHARE_OF_PSF = 0.85
"""An image is never sharpened past this share of its own FWHM; more would give ringing and noise."""

APERTURE_RP = 3.0
"""The galaxy's light is summed within this many Petrosian radii."""

_LEAST_SIGMA_PIX = 0.5
_SCALE_PER_RP = 0.35  # the adaptive sigma of an exponential disc
_TAIL = 2.0  # this many scales past its reach, a basis is below 1% at any order and 1e-4 at order 15


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class MatchedImage:
    """Part of a band at the target resolution."""

    plane: Plane
    noise: float  # of one of its pixels
    window: tuple[slice, slice]  # the part of the band that it was made from


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class SkyBand:
    """A prepared band placed on the sky, with the resolution it is to be brought to."""

    prepared: PreparedBand
    plane: Plane
    sigma_arcsec: float  # of the target Gaussian
    petrosian: Frame  # the ellipse of one Petrosian radius
    aperture: Frame  # the ellipse that holds the galaxy's light at the target resolution

    @classmethod
    def place(cls, band: PreparedBand, reference: BandImage, target_fwhm_arcsec: float) -> Self:
        """Where the reference band has no orientation on the sky, its pixel axes stand for east and north."""
        scale = band.source.pixel_scale_arcsec
        to_sky = PixelMap.between(band.source, reference).matrix
        if reference.to_sky is not None:
            to_sky = reference.to_sky @ to_sky
        to_sky = to_sky * (scale / abs(determinant(to_sky)) ** 0.5)
        least_fwhm_pix = max(SHARPEST_SHARE_OF_PSF * band.psf_fwhm_pix, _LEAST_SIGMA_PIX * FWHM_PER_SIGMA)
        axes = to_sky @ Frame.from_scales(band.rp_pix, band.rp_pix * band.q, band.angle_rad).axes
        petrosian = Frame.from_covariance(axes @ axes.T)
        sigma_arcsec = max(target_fwhm_arcsec, least_fwhm_pix * scale) / FWHM_PER_SIGMA
        return cls(
            prepared=band,
            plane=Plane(pixels=band.pixels, origin_pix=np.array([band.x_pix, band.y_pix]), to_sky=to_sky),
            sigma_arcsec=sigma_arcsec,
            petrosian=petrosian,
            aperture=petrosian.times(APERTURE_RP).blurred(MARGIN_SIGMAS * sigma_arcsec),
        )

    @property
    def psf_sigma_arcsec(self) -> float:
        return self.prepared.psf_fwhm_pix * self.plane.pixel_scale_arcsec / FWHM_PER_SIGMA

    @property
    def broad_sky_sigma(self) -> float:
        """The noise per pixel that gives the right error for a sum over many, if adjacent pixels are correlated."""
        return self.prepared.sky_sigma * self.prepared.broad_noise

    def first_guess(self, sigma_arcsec: float) -> Frame:
        """Roughly the galaxy's adaptive moments, seen through a Gaussian."""
        return self.petrosian.times(_SCALE_PER_RP).blurred(sigma_arcsec)

    def largest_scale(self, sigma_arcsec: float) -> float:
        """Moments larger than this, seen through a Gaussian, belong to something other than the galaxy."""
        return float(self.petrosian.blurred(2 * sigma_arcsec).scales[0])

    def window(self, frame: Frame, n_max: int) -> tuple[slice, slice]:
        """The pixels that a basis and the aperture cover."""
        return self.plane.window(frame.times(reach(n_max) + _TAIL), self.aperture)

    def matched(self, frame: Frame, n_max: int) -> MatchedImage:
        """The pixels that a basis and the aperture cover, at the target resolution."""
        window = self.window(frame, n_max)
        plane, noise = match_psf(self.plane, window, self.prepared.psf, self.sigma_arcsec, n_max)
        return MatchedImage(plane=plane, noise=noise * self.broad_sky_sigma, window=window)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class BandFit:
    """A route's answer for one band, in the unit of its pixels and before the axes' signs are fixed."""

    band: SkyBand
    frame: Frame
    vector: NDArray[np.float64]
    image: MatchedImage  # what the vector should look like
    flags: int = 0
