"""What a measurement reads: one galaxy's pixels, PSFs and calibration.

Pixels are ``image[y, x]``, 0-based and centred on integers.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_SIDE_PIX = 4096
"""The longest side of a cutout that is stored or measured."""

FWHM_PER_SIGMA = 2.3548200450309493


@dataclass(frozen=True, slots=True, kw_only=True)
class CatalogMoments:
    """A survey's adaptive moments, along the cutout's pixel axes and with the seeing in them."""

    size_pix2: float  # <x^2> + <y^2>
    e1: float  # (<x^2> - <y^2>) / size
    e2: float  # 2 <xy> / size


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class BandImage:
    """One band of one galaxy.

    ``(x_pix, y_pix)`` is the same point of the sky in every band, on or near the galaxy; None means the middle of
    the image. ``to_sky`` turns a pixel offset (dx, dy) from there into arcseconds (east, north). Where a band has no
    ``to_sky``, all bands are taken to have parallel pixel axes.
    """

    image: NDArray[Any]  # NaN where nothing was observed
    psf: NDArray[Any]  # on the image's pixel grid, pixel response included
    pixel_scale_arcsec: float
    band: str = "r"
    sigma: NDArray[Any] | None = None  # noise of each pixel, in the image's unit
    gain: float | None = None  # electrons per image unit, for the sources' own noise where ``sigma`` lacks it
    mask: NDArray[Any] | None = None  # non-zero where a pixel must not be used
    keep: NDArray[Any] | None = None  # non-zero where the user says a pixel is the galaxy's, whatever any mask says
    hide: NDArray[Any] | None = None  # non-zero where the user says it is not; apart from mask, so it can be undone
    psf_assumed: bool = False  # the PSF is a profile of a stated width, and was not measured
    x_pix: float | None = None
    y_pix: float | None = None
    to_sky: NDArray[np.float64] | None = None
    radec_deg: tuple[float, float] | None = None  # ICRS position of (x_pix, y_pix)
    zeropoint_mag: float | None = None  # AB magnitude of one image unit
    extinction_mag: float | None = None  # Galactic
    ebv_mag: float | None = None  # the galaxy's E(B-V), from which ingest works out any extinction that is not given
    divided_by: float = 1.0  # what the values were divided by, to bring huge or tiny ones within single precision
    moments: CatalogMoments | None = None

    @property
    def position_pix(self) -> tuple[float, float]:
        """The (x, y) at which to look for the galaxy."""
        height, width = self.image.shape
        return (
            (width - 1) / 2 if self.x_pix is None else self.x_pix,
            (height - 1) / 2 if self.y_pix is None else self.y_pix,
        )


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class GalaxyImages:
    """Every band of one galaxy."""

    bands: tuple[BandImage, ...]
    redshift: float | None = None
