"""The part of a band that the indices read: a crop round the Petrosian region, whole even past the image's edge."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from morphology.compiling import kernel
from morphology.morphometry.aperture import Aperture
from morphology.morphometry.comparing import paraboloid_vertex
from morphology.preparation.cropping import Crop
from morphology.preparation.ellipse import Ellipse, ellipse_of
from morphology.preparation.filtering import filtered, gaussian_taps
from morphology.preparation.profile import RadialProfile
from morphology.preparation.result import PreparedBand

REGION_RP = 2.0
CAS_APERTURE_RP = 1.5  # in circular Petrosian radii
SHIFT_REACH_PIX = 5  # of the kernel that shifts an image by part of a pixel
_PEAK_SMOOTHING = gaussian_taps(1.0)


class Turns:
    """A crop turned half round about any whole or half pixel that its centre may drift to, each a view of one copy.

    Rows run on into one another, which spoils only the crop's margin.
    """

    def __init__(self, image: NDArray[Any], drift_pix: int) -> None:
        self._shape, self._size = image.shape, image.size
        self._spare = (2 * drift_pix + 3) * (image.shape[1] + 1)
        self.line = np.zeros(image.size + 2 * self._spare, image.dtype)
        _reverse(image.ravel(), self.line[self._spare :])

    def start(self, x_pix: float, y_pix: float) -> int:
        """Where in ``line`` the turn about the nearest whole or half pixel begins."""
        return self._spare + self._size - 1 - round(2 * y_pix) * self._shape[1] - round(2 * x_pix)

    def about(self, x_pix: float, y_pix: float) -> NDArray[Any]:
        start = self.start(x_pix, y_pix)
        return self.line[start : start + self._size].reshape(self._shape)


@dataclass(frozen=True, kw_only=True, eq=False)
class Region:
    band: PreparedBand
    profile: RadialProfile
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
    def of(
        cls, band: PreparedBand, profile: RadialProfile, circular_rp_pix: float, holding: tuple[float, float] = (0, 0)
    ) -> Self:
        """``holding`` is the least reach from the centre, along x and y, that the crop must have room for."""
        ellipse = ellipse_of(band)
        drift_pix = max(ceil(0.08 * band.rp_pix), 2)
        round_pix = CAS_APERTURE_RP * circular_rp_pix if circular_rp_pix > 0 else 0.0
        half_x, half_y = (
            max(REGION_RP * side, round_pix, 1.3 * side + 0.45 * band.rp_pix, least) + _margin_pix(drift_pix)
            for side, least in zip(ellipse.half_sides(band.rp_pix), holding, strict=True)
        )
        crop = Crop.around(ellipse, half_x, half_y)
        pixels, hidden, ellipse = crop.of(band.pixels, 0.0), crop.of(band.mask, True), crop.inward(ellipse)
        (height, width), top, left = band.mask.shape, crop.top_pix, crop.left_pix
        if min(top, left) < 0 or top + crop.shape[0] > height or left + crop.shape[1] > width:
            profile.paint(pixels, crop.of(np.broadcast_to(False, (height, width)), True), ellipse, band.rp_pix)
        return cls(
            band=band,
            profile=profile,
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

    def holds(self, radius_pix: float) -> bool:
        """Whether the crop has room for the ellipse of this radius."""
        half_x, half_y = self.ellipse.half_sides(radius_pix)
        room_y, room_x = (side // 2 - _margin_pix(self.drift_pix) + 0.01 for side in self.pixels.shape)
        return half_x <= room_x and half_y <= room_y

    def widened(self, half_x_pix: float, half_y_pix: float) -> Self:
        return self.of(self.band, self.profile, self.circular_rp_pix, (half_x_pix, half_y_pix))

    @cached_property
    def unit(self) -> float:
        """A typical brightness, in which sums of squares stay within single precision."""
        return max(abs(float(self.profile.mean_between(0.0, self.rp_pix))), self.sky_sigma, 1e-37)

    @cached_property
    def peak(self) -> tuple[float, float]:
        """The (x, y) of the brightest point inside Rp, after smoothing by one pixel."""
        top, bottom, left, right = self.ellipse.box(self.rp_pix, self.pixels.shape)
        smoothed = filtered(self.pixels[top - 4 : bottom + 4, left - 4 : right + 4], _PEAK_SMOOTHING)
        within = np.where(self.radii[top:bottom, left:right] <= self.rp_pix, smoothed[4:-4, 4:-4], -np.inf)
        row, column = divmod(int(within.argmax()), within.shape[1])
        step_x, step_y = paraboloid_vertex(-smoothed[row + 3 : row + 6, column + 3 : column + 6].astype(np.float64))
        return left + column + step_x, top + row + step_y

    @property
    def peak_pixel(self) -> tuple[int, int]:
        """The peak's row and column."""
        return round(self.peak[1]), round(self.peak[0])

    @cached_property
    def turns(self) -> tuple[Turns, Turns]:
        """Of ``pixels`` and of ``usable``."""
        return Turns(self.pixels, self.drift_pix), Turns(self.usable, self.drift_pix)

    @cached_property
    def paired(self) -> NDArray[np.bool_]:
        """Where a pixel and its counterpart across the centre are both usable."""
        return self.usable & self.turns[1].about(self.ellipse.x_pix, self.ellipse.y_pix)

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
        return self.petrosian.within(self.distances > 0.5 * self.fwhm_pix)

    def in_band(self, name: str, x_pix: float, y_pix: float) -> dict[str, float]:
        """A named point of the crop as columns, in the coordinates of the band's image."""
        return {f"x_{name}_pix": x_pix + self.crop.left_pix, f"y_{name}_pix": y_pix + self.crop.top_pix}


def _margin_pix(drift_pix: int) -> int:
    """Room for a mirror image about any allowed centre, and for the widest smoothing."""
    return 2 * drift_pix + SHIFT_REACH_PIX + 2


@kernel(nogil=True)
def _reverse(line: NDArray[Any], out: NDArray[Any]) -> None:
    for i in range(line.size):
        out[i] = line[np.uint64(line.size - 1 - i)]
