"""One row of a table as a band of a galaxy: finding the galaxy on its image, and cutting it out."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from astropy.wcs import WCS, NoConvergence
from numpy.typing import NDArray

from ingest.cutting import Placement, Stamp, locate, place_pixel, sky_position, stamp_around
from ingest.files.extent import half_width_pix
from ingest.files.fits_files import FileRef, OpenFiles, Plane
from ingest.files.folders import name_and_band
from ingest.files.psfs import psf_from_image, psf_of_width
from ingest.files.rows import ImageRow
from morphology.checks import check_band
from morphology.errors import InvalidInputError
from morphology.images import MAX_SIDE_PIX, BandImage

Position = tuple[float, float]

_STAMP_SIDE_PIX = 1024  # an image this small, with the galaxy near its middle, is kept whole
_NEAR_THE_MIDDLE = 0.15  # of a side
_SAME_SCALE = 0.02
_ADVICE = "If the galaxy is at the image's centre, leave ra and dec empty or use --centred."


@dataclass(eq=False)
class RowImage:
    """A row with its image opened. ``notes`` counts what the user should hear about once for the whole table."""

    row: ImageRow
    files: OpenFiles
    position_deg: Position | None  # as the user gave it
    centred: bool
    notes: Counter[str]

    def __post_init__(self) -> None:
        self.file = self.files.open(self.row.image.path)
        self.chips = self.file.candidates(self.row.image.hdu, "image")
        self.plane = self._choose_chip()
        self.shape, self.header = self.plane.shape, self.plane.header
        self.wcs = self._usable_wcs()
        self.band = self.row.band or self.header.band or name_and_band(self.row.image.path, None)[1] or "r"
        self.middle = (self.shape[1] - 1) / 2, (self.shape[0] - 1) / 2

    @property
    def locates(self) -> bool:
        """Whether the WCS, and not the image's centre, says where the galaxy is."""
        of_parent = self.position_deg is None and self.header.is_parent_frames(self.shape)
        return not (self.wcs is None or self.centred or of_parent)

    def position_of_middle(self) -> Position | None:
        if self.wcs is None or not self.locates:
            return None
        ra, dec = map(float, sky_position(self.wcs, *self.middle))
        return (ra % 360, dec) if math.isfinite(ra + dec) else None

    def place(self, position_deg: Position | None) -> None:
        """Find the point that all the galaxy's bands share, and settle the pixel scale there."""
        self.radec_deg = position_deg if self.wcs is not None and (self.locates or self.position_deg) else None
        if self.wcs is None:
            placement = Placement(x_pix=self.middle[0], y_pix=self.middle[1], to_sky=np.eye(2))
            if self.position_deg and not self.centred:
                self.notes["with a position but no WCS: the galaxy is taken to be at the centre"] += 1
        elif self.locates and position_deg:
            placement = self._located(self.wcs, position_deg)
        else:
            placement = place_pixel(self.wcs, *self.middle)
            if not self.centred:
                self.notes["with the WCS of the frame it was cut from: used for direction and scale, not position"] += 1
        if not math.isfinite(placement.pixel_scale_arcsec):
            raise InvalidInputError(f"The WCS of {self.plane.title} puts its centre off the sky. Mend or remove it.")
        self.pixel_scale_arcsec = self._stated_scale(placement.pixel_scale_arcsec)
        stretch = self.pixel_scale_arcsec / placement.pixel_scale_arcsec
        self.placement = replace(placement, to_sky=placement.to_sky * stretch)

    @property
    def is_frame(self) -> bool:
        """Whether the galaxy has to be cut out of a larger field."""
        located = self.locates and self.position_deg is not None
        offsets = np.subtract((self.placement.x_pix, self.placement.y_pix), self.middle) / self.shape[::-1]
        return located and (max(self.shape) > _STAMP_SIDE_PIX or abs(offsets).max() > _NEAR_THE_MIDDLE)

    def found_size_arcsec(self) -> float:
        return 2 * half_width_pix(self.plane, self.placement) * self.pixel_scale_arcsec

    def cut(self, size_arcsec: float | None) -> tuple[BandImage, str]:
        """The band, with a side of ``size_arcsec`` or else whole, and where its PSF came from."""
        scale = self.pixel_scale_arcsec
        half_width = max(self.shape) if size_arcsec is None else round(size_arcsec / scale / 2)
        stamp = stamp_around(self.shape, self.placement, half_width)
        height, width = stamp.rows.stop - stamp.rows.start, stamp.columns.stop - stamp.columns.start
        if max(height, width) > MAX_SIDE_PIX:
            raise InvalidInputError(
                f"The cutout would be {width} x {height} pixels, and the limit is {MAX_SIDE_PIX} a side. "
                "Give ra and dec to have the galaxy cut out, or a smaller --cutout-size."
            )
        psf, psf_origin = self._psf(scale)
        band = BandImage(
            band=self.band,
            image=stamp.cut(self.plane),
            psf=psf,
            sigma=self._companion("sigma", self.row.sigma, stamp),
            mask=self._companion("mask", self.row.mask, stamp),
            pixel_scale_arcsec=scale,
            x_pix=stamp.placement.x_pix,
            y_pix=stamp.placement.y_pix,
            to_sky=None if self.wcs is None else stamp.placement.to_sky,
            radec_deg=self.radec_deg,
            zeropoint_mag=self.header.zeropoint_mag(scale) if self.row.zeropoint is None else self.row.zeropoint,
            extinction_mag=self.row.extinction,
        )
        check_band(band)
        self._check_pixels(band)
        return band, psf_origin

    def _choose_chip(self) -> Plane:
        """Among several images in one file, the first in the row's band that holds the position."""
        chips = [chip for chip in self.chips if chip.header.band == self.row.band] if self.row.band else []
        if len(self.chips) > 1 and self.position_deg and not self.centred:
            for chip in chips or self.chips:
                with suppress(InvalidInputError, NoConvergence):
                    if chip.header.wcs and locate(chip.header.wcs, *self.position_deg).is_on(chip.shape):
                        return chip
        if len(chips or self.chips) > 1:
            self.notes["in a file with several images: the first is used (name another as FILE[2])"] += 1
        return (chips or self.chips)[0]

    def _usable_wcs(self) -> WCS | None:
        try:
            return self.header.wcs
        except InvalidInputError as error:
            if self.position_deg and not self.centred:
                raise InvalidInputError(f"The WCS of {self.plane.title} is broken: {error}. {_ADVICE}") from error
            self.notes[f"with a broken WCS, which is ignored: {error}"] += 1
            return None

    def _located(self, wcs: WCS, position_deg: Position) -> Placement:
        try:
            placement = locate(wcs, *position_deg)
            stamp_around(self.shape, placement, 0)
        except (InvalidInputError, NoConvergence) as error:
            fault = str(error) if isinstance(error, InvalidInputError) else "The position is far off the image."
            if self.position_deg is None:
                fault = "The centre of the galaxy's other band is off this image. Use --centred to ignore the WCS."
            elif self.header.is_parent_frames(self.shape):
                fault += f" Its WCS is still that of the SDSS frame it was cut from. {_ADVICE}"
            else:
                fault += f" Check ra, dec and the WCS. {_ADVICE}"
            raise InvalidInputError(f"{self.plane.title}: {fault}") from error
        return placement

    def _stated_scale(self, of_wcs: float) -> float:
        """The user's pixel scale outranks the WCS's, which outranks a keyword's."""
        scale = self.row.pixel_scale or (of_wcs if self.wcs else self.header.pixel_scale_arcsec)
        if scale is None:
            raise InvalidInputError(
                f"{self.plane.title} has no usable WCS or pixel scale in its header. "
                "Give one in arcsec, in a pixel_scale column or with --pixel-scale."
            )
        if self.wcs and abs(scale / of_wcs - 1) > _SAME_SCALE:
            if not self.centred:
                raise InvalidInputError(
                    f"{self.plane.title}: pixel_scale is {scale:g} arcsec but the WCS gives {of_wcs:.4g}. Leave it out "
                    "if the WCS is right, or use --centred if the WCS is wrong and the galaxy is at the image's centre."
                )
            self.notes["whose WCS has another pixel scale than the one given, which is used"] += 1
        return scale

    def _psf(self, scale: float) -> tuple[NDArray[Any], str]:
        if self.row.psf or (self.row.psf_fwhm is None and self.file.named("psf")):
            plane = self._matching_plane("psf", self.row.psf)
            return psf_from_image(plane, scale), plane.title
        stated = (self.row.psf_fwhm, None) if self.row.psf_fwhm else self.header.seeing_arcsec(scale)
        if stated is None:
            raise InvalidInputError(
                "It has no PSF. Give a PSF image (psf, --psf) or the seeing in arcsec (psf_fwhm, --psf-fwhm)."
            )
        (fwhm, keyword), beta = stated, self.row.psf_beta
        origin = ("Gaussian" if beta is None else f"Moffat, beta {beta:g}") + f", FWHM {fwhm:.4g} arcsec"
        if keyword:
            self.notes[f"with the seeing taken from the header's {keyword}"] += 1
        return psf_of_width(fwhm, scale, beta), origin + (f", from {keyword}" if keyword else "")

    def _companion(self, role: str, given: FileRef | None, stamp: Stamp) -> NDArray[Any] | None:
        # A mask extension is never taken unasked: many surveys' masks also mark the pixels where a source was found.
        if given is None and not (role == "sigma" and [p.axes for p in self.file.named(role)[:1]] == [self.plane.axes]):
            return None
        plane = self._matching_plane(role, given)
        if plane.shape != self.shape:
            sizes = [f"{width} x {height}" for height, width in (plane.shape, self.shape)]
            raise InvalidInputError(f"The {role} {plane.title} is {sizes[0]} pixels, but the image is {sizes[1]}.")
        return stamp.cut(plane)

    def _matching_plane(self, role: str, given: FileRef | None) -> Plane:
        """The HDU for a role that goes with the image's chip."""
        file = self.files.open(given.path) if given else self.file
        planes = file.candidates(given.hdu if given else None, role)
        chips = self.file.named(self.plane.role)
        if len(planes) > 1 and len(planes) != len(chips):
            raise InvalidInputError(f"{len(planes)} images of {file.path} could be the {role}. Name one as FILE[1].")
        plane = planes[chips.index(self.plane) if len(planes) > 1 else 0]
        if plane is self.plane:
            raise InvalidInputError(f"The {role} is the image itself, {plane.title}. Name its own file or HDU.")
        return plane

    def _check_pixels(self, band: BandImage) -> None:
        if not np.fmin.reduce(band.image, axis=None) < np.fmax.reduce(band.image, axis=None):
            raise InvalidInputError(f"{self.plane.title} is blank there: every pixel is NaN or has the same value.")
        if band.mask is not None and band.mask.all():
            raise InvalidInputError("The mask covers every pixel. It must be 0 where a pixel is good.")
        if band.sigma is not None and not (band.sigma > 0).any():
            raise InvalidInputError("The sigma image has no positive pixel. It must hold each pixel's noise.")
