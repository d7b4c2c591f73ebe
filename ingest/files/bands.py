"""One row of a table as a band of a galaxy: finding the galaxy on its image, and cutting it out."""

import math
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from astropy.wcs import WCS, NoConvergence
from numpy.typing import NDArray

from catalog.messages import log
from ingest.conventions import first
from ingest.cutting import Placement, locate, place_pixel, sky_position, stamp_around
from ingest.extinction import extinction_per_ebv
from ingest.files.companions import Companions
from ingest.files.extent import half_width_pix
from ingest.files.fits_files import OpenFiles
from ingest.files.headers import listed_bands
from ingest.files.names import last_word, parse_name, standard_band
from ingest.files.options import Options
from ingest.files.planes import Plane
from ingest.files.psfs import assumed_psf, psf_from_image, psf_from_stars, psf_of_width
from ingest.files.rows import ImageRow
from ingest.files.zeropoints import in_nanomaggies, is_in_magnitudes, zeropoint_mag
from ingest.surveys import SURVEYS
from morphology.bands import AB_MINUS_VEGA
from morphology.checks import check_band
from morphology.errors import InvalidInputError
from morphology.images import MAX_SIDE_PIX, BandImage
from morphology.pictures import check_linear
from morphology.resampling import on_square_pixels
from morphology.units import in_ordinary_unit

Position = tuple[float, float]

_STAMP_SIDE_PIX = 1024  # an image this small, with the galaxy near its middle, is kept whole
_NEAR_THE_MIDDLE = 0.15  # of a side
_SAME_SCALE = 0.02
_AT_THE_REFERENCE_PIX = 5  # so near a WCS's reference pixel, its direction hardly matters
_ADVICE = "If the galaxy is at the image's centre, leave ra and dec empty or use --centred."


@dataclass(frozen=True, slots=True)
class Reading:
    """What the rows of one job share. ``notes`` counts what the user should hear about once for the whole table."""

    options: Options
    files: OpenFiles
    centred: bool
    notes: Counter[str]

    @classmethod
    def of(cls, options: Mapping[str, Any], scratch: Path) -> "Reading":
        """With options as ``ingest_files`` takes them, and a folder to unpack files in."""
        return cls(Options.checked(options), OpenFiles(scratch), bool(options.get("centred")), Counter())

    def say_notes(self, subject: str) -> None:
        """Tell them of one image, where their counts mean nothing."""
        for note in self.notes:
            log.info("The %s is read %s.", subject, note if note.startswith("with") else f"as one {note}")


def bands_in_file(row: ImageRow, files: OpenFiles) -> dict[str | None, list[Plane]]:
    """The bands that a row stands for, each with the images that it may be. None is a band that nothing names."""
    if row.plane:
        listed = bands_in_file(replace(row, plane=None), files)
        return {band: [chip] for band, chips in listed.items() for chip in chips if chip.title == row.plane}
    planes = files.open(row.image.path).candidates(row.image.hdu, "image")
    wanted = listed_bands(row.band or "", len(planes))
    stated: dict[str | None, list[Plane]] = {}
    for plane in planes:
        stated.setdefault(plane.band, []).append(plane)
    if len(stated) > 1 and not (None in stated and len(stated) == 2):
        stated.pop(None, None)
        known = {plane.label: chips for chips in stated.values() for plane in chips} | stated
        if strangers := [band for band in wanted if band not in known]:
            raise InvalidInputError(f"{row.image} has no band {strangers[0]}, only {', '.join(map(str, stated))}.")
        return {band: known[band] for band in wanted} if wanted else stated
    if len(wanted) == len(planes) > 1:
        return {band: [plane] for band, plane in zip(wanted, planes, strict=True)}
    if planes[0].depth > 1:
        raise InvalidInputError(
            f"{row.image} is a cube ({planes[0].size}) whose header does not name the band of each plane. "
            f"Name all {planes[0].depth} in order, as in --band g,r,i."
        )
    if len(wanted) > 1:
        raise InvalidInputError(f"{len(wanted)} bands are named, but {row.image} has {len(planes)} images.")
    band = wanted[0] if wanted else planes[0].band
    if not wanted and (band is None or band.isdecimal()):  # a bare number says less than the file's name does
        of_survey = (survey.band(planes[0].header, last_word(row.image.path)) for survey in SURVEYS)
        band = parse_name(row.image.path).band or first(of_survey) or band
    return {band: stated.get(band, planes)}


class RowImage:
    """A row with one band of its file opened."""

    def __init__(
        self, row: ImageRow, band: str | None, chips: list[Plane], position_deg: Position | None, job: Reading
    ) -> None:
        self.band, self.is_band_stated = band or "r", band is not None
        self.row = job.options.fill(row, self.band)
        self.position_deg = position_deg  # as the user gave it
        self.centred, self.notes = job.centred, job.notes
        self.plane = self._choose_chip(chips)
        self.shape, self.header = self.plane.shape, self.plane.header
        self.wcs = self._usable_wcs()
        self.has_north = self.wcs is not None and not self.header.cosine_of_lost_rotation
        self._wcs_fault = first(survey.misplaced_wcs(self.header, self.shape) for survey in SURVEYS)
        self.middle = (self.shape[1] - 1) / 2, (self.shape[0] - 1) / 2
        self.pixel = None if self.centred else row.pixel
        file = job.files.open(row.image.path)
        self.companions = Companions(self.row, self.band, self.plane, file, job.files, job.notes)

    @property
    def locates(self) -> bool:
        """Whether the WCS, and not a pixel or the image's centre, says where the galaxy is."""
        return not (self.wcs is None or self.centred or (self._wcs_fault and self.position_deg is None))

    def own_position(self) -> Position | None:
        """Where on the sky the row's pixel is, or else the image's middle."""
        if self.wcs is None or not self.locates:
            return None
        pixel = self._on_image(self.pixel) if self.pixel else self.middle
        if not self._can_place(self.wcs, pixel):
            return None
        ra, dec = map(float, sky_position(self.wcs, *pixel))
        return (ra % 360, dec) if math.isfinite(ra + dec) else None

    def place(self, position_deg: Position | None) -> None:
        """Find the point that all the galaxy's bands share, and settle the pixel scale there."""
        self.radec_deg = position_deg if self.wcs is not None and (self.locates or self.position_deg) else None
        if self.wcs is not None and self.locates and position_deg:
            placement = self._located(self.wcs, position_deg)
        else:
            x_pix, y_pix = self._on_image(self.pixel) if self.pixel else self.middle
            placement = Placement(x_pix=x_pix, y_pix=y_pix, to_sky=np.eye(2))
            if self.wcs is not None:
                placement = place_pixel(self.wcs, x_pix, y_pix)
                if self.has_north and not self.centred:
                    self.notes[
                        "with the WCS of the frame it was cut from: used for direction and scale, not position"
                    ] += 1
            elif self.position_deg and not self.centred and not self.pixel:
                if self.row.on_mosaic:
                    raise InvalidInputError(f"{self.plane.title} has no WCS to find ra and dec by. Give x and y.")
                self.notes["with a position but no WCS: the galaxy is taken to be at the centre"] += 1
        if not math.isfinite(placement.pixel_scale_arcsec):
            raise InvalidInputError(f"The WCS of {self.plane.title} puts its centre off the sky. Mend or remove it.")
        self.pixel_scale_arcsec = self._stated_scale(placement.pixel_scale_arcsec)
        stretch = self.pixel_scale_arcsec / placement.pixel_scale_arcsec
        self.placement = replace(placement, to_sky=placement.to_sky * stretch)
        if is_in_magnitudes(self.header):
            self.plane.linearising = partial(in_nanomaggies, self.pixel_scale_arcsec)
            self.notes["in magnitudes: made linear"] += 1

    @property
    def is_frame(self) -> bool:
        """Whether the galaxy has to be cut out of a larger field."""
        if not (self.pixel or (self.locates and self.position_deg)):
            return False
        (x, y), (height, width) = self.middle, self.shape
        offset = max(abs(self.placement.x_pix - x) / width, abs(self.placement.y_pix - y) / height)
        return self.row.on_mosaic or max(self.shape) > _STAMP_SIDE_PIX or offset > _NEAR_THE_MIDDLE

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
        pixels = stamp.cut(self.plane)
        if not np.fmin.reduce(pixels, axis=None) < np.fmax.reduce(pixels, axis=None):
            raise InvalidInputError(f"{self.plane.title} is blank there: every pixel is NaN or has the same value.")
        check_linear(pixels, self.plane.title)
        psf, psf_origin, psf_assumed = self.psf()
        band = BandImage(
            band=self.band,
            image=pixels,
            psf=psf,
            psf_assumed=psf_assumed,
            sigma=self.companions.sigma(stamp, pixels),
            gain=self.row.gain,
            mask=self.companions.mask(stamp, pixels),
            pixel_scale_arcsec=scale,
            x_pix=stamp.placement.x_pix,
            y_pix=stamp.placement.y_pix,
            to_sky=stamp.placement.to_sky if self.has_north else None,
            radec_deg=self.radec_deg,
            zeropoint_mag=self._zeropoint_mag(scale, pixels),
            extinction_mag=self.row.extinction,
            ebv_mag=self.row.ebv,
        )
        check_band(band)
        if band.mask is not None and band.mask.all():
            raise InvalidInputError("The mask covers every pixel. It must be 0 where a pixel is good.")
        return self._measurable(band), psf_origin

    def _zeropoint_mag(self, scale: float, pixels: NDArray[Any]) -> float | None:
        if self.row.zeropoint is not None:
            return self.row.zeropoint
        named = self.band if self.is_band_stated else ""
        band = named if standard_band(named) in AB_MINUS_VEGA else self.plane.band or named
        misfit = first(survey.misfit_zeropoint(self.header, pixels) for survey in SURVEYS)
        if isinstance(found := misfit or zeropoint_mag(self.header, band, scale), str):
            self.notes[f"with no magnitudes, since {found} (give one in AB with --zeropoint)"] += 1
            return None
        return found

    def _measurable(self, band: BandImage) -> BandImage:
        band = in_ordinary_unit(band)
        if band.divided_by != 1:
            self.notes[
                "with values beyond single precision: stored divided by a power of ten, magnitudes unchanged"
            ] += 1
        if (square := on_square_pixels(band)) is not band:
            self.notes["with oblong or skewed pixels: resampled to square ones"] += 1
        if band.ebv_mag and band.extinction_mag is None and extinction_per_ebv(band.band) is None:
            self.notes[f"in {band.band}, whose wavelength is not known: not corrected for ebv (give --extinction)"] += 1
        if not self.is_band_stated:
            self.notes["with no band stated anywhere: taken as r (name another with --band)"] += 1
        return square

    def _choose_chip(self, chips: list[Plane]) -> Plane:
        """Among several images of one band, the one that has the position farthest from its edges."""
        margins = {}
        for chip in chips if len(chips) > 1 else ():
            with suppress(InvalidInputError, NoConvergence):
                if self.position_deg and not self.centred and chip.header.wcs:
                    at = locate(chip.header.wcs, *self.position_deg)
                    if at.is_on(chip.shape):
                        margins[chip] = min(*at.pixel, *np.subtract(chip.shape, at.pixel) - 1)
        if margins:
            return max(margins, key=margins.__getitem__)
        if len(chips) > 1:
            self.notes["in a file with several images: the first is used (name another as FILE[2])"] += 1
        return chips[0]

    def _usable_wcs(self) -> WCS | None:
        try:
            wcs = self.header.wcs
        except InvalidInputError as error:
            if self.position_deg and not self.centred and not self.row.pixel:
                raise InvalidInputError(f"The WCS of {self.plane.title} is broken: {error}. {_ADVICE}") from error
            self.notes[f"with a broken WCS, which is ignored: {error}"] += 1
            return None
        if wcs and self.header.cosine_of_lost_rotation:
            self.notes["whose WCS has lost its PC1_2 and PC2_1: the scale is CDELT's, and north is not known"] += 1
        return wcs

    def _can_place(self, wcs: WCS, pixel: Position) -> bool:
        return self.has_north or math.dist(pixel, wcs.wcs.crpix - 1) <= _AT_THE_REFERENCE_PIX

    def _on_image(self, pixel: Position) -> Position:
        height, width = self.shape
        if not (-0.5 <= pixel[0] < width - 0.5 and -0.5 <= pixel[1] < height - 0.5):
            raise InvalidInputError(
                f"x = {pixel[0]:g}, y = {pixel[1]:g}, counted from 0, is off the {width} x {height} pixels of "
                f"{self.plane.title}. If the galaxy is at the image's centre, use --centred."
            )
        return pixel

    def _located(self, wcs: WCS, position_deg: Position) -> Placement:
        try:
            placement = locate(wcs, *position_deg)
            stamp_around(self.shape, placement, 0)
            if not self._can_place(wcs, (placement.x_pix, placement.y_pix)):
                raise InvalidInputError("Its WCS has lost its PC1_2 and PC2_1, and cannot place the position.")
        except (InvalidInputError, NoConvergence) as error:
            fault = str(error) if isinstance(error, InvalidInputError) else "The position is far off the image."
            if self.position_deg is None:
                fault = "The galaxy's place in its other band is off this image. Use --centred to ignore the WCS."
            elif self._wcs_fault:
                fault += f" {self._wcs_fault} {_ADVICE}"
            else:
                fault += " Check ra, dec and the WCS." + ("" if self.row.on_mosaic else f" {_ADVICE}")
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

    def psf(self) -> tuple[NDArray[Any], str, bool]:
        """The PSF, where it came from, and whether it is only assumed."""
        scale = self.pixel_scale_arcsec
        if plane := self.companions.psf(
            (self.placement.x_pix, self.placement.y_pix), self.radec_deg or self.position_deg
        ):
            psf, changes = psf_from_image(plane, self.header, scale, self.row.psf_oversampling)
            self.notes.update(f"with the PSF {change}" for change in changes)
            return psf, ", ".join([plane.title, *changes]), False
        stated = (self.row.psf_fwhm, None) if self.row.psf_fwhm else self.header.seeing_arcsec(scale)
        asks_for_profile = stated and self.row.psf_beta
        if not asks_for_profile and (stack := psf_from_stars(self.plane, self.placement, stated and stated[0] / scale)):
            self.notes["with a PSF built from its stars"] += 1
            return stack.psf, f"{stack.stars} stars of the image, FWHM {stack.fwhm_pix * scale:.3g} arcsec", False
        if stated is None:
            raise InvalidInputError(
                "It has no PSF, and too few stars to build one. "
                "Give a PSF image (psf, --psf) or the seeing in arcsec (psf_fwhm, --psf-fwhm)."
            )
        (fwhm, keyword), beta = stated, self.row.psf_beta
        if keyword:
            self.notes[f"with the seeing taken from the header's {keyword}"] += 1
        self.notes["with a PSF assumed from its width alone, which widens the errors of fitted sizes and profiles"] += 1
        origin = (f"Moffat, beta {beta:g}" if beta else "Typical wings") + f", FWHM {fwhm:.4g} arcsec"
        scale = float(f"{scale:.5g}")  # a WCS gives each place on a mosaic a scale of its own
        psf = psf_of_width(fwhm, scale, beta) if beta else assumed_psf(fwhm, scale)
        return psf, origin + (f", from {keyword}" if keyword else ""), True
