"""The noise, flags, segments and PSF that go with one band's image."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

from ingest.conventions import ANY_BIT, first
from ingest.cutting import Stamp
from ingest.files import psf_sheets, psfex
from ingest.files.fits_files import NO_FILE, FileRef, FitsFile, OpenFiles
from ingest.files.headers import Header
from ingest.files.names import NOISES, is_same_band, parse_name
from ingest.files.planes import Plane
from ingest.files.rows import ImageRow
from ingest.files.zeropoints import is_in_magnitudes
from ingest.surveys import SURVEYS
from morphology.errors import InvalidInputError
from morphology.noise import check_sigma, scaled_to_sky, sky_over_sigma

_POWERS = {"sigma": 1.0, "variance": 0.5, "inverse variance": -0.5, "weight": -0.5}  # that make a sigma of each
_FITS_THE_SKY_WITHIN = 2.0
_NO_DATA_OVER_USUAL = 1e3  # Euclid and drizzle mark an empty pixel with a sigma far beyond the others and any signal
_OWN_SEGMENT_WITHIN_PIX = 2
_SATURATION_CARDS = ("SATURATE", "SATLEVEL", "SATURLEV", "SAT_LEVEL", "MAXLIN", "CELL.SATURATION")
_MOST_OVER_SATURATION = 2.0  # flat fields, and the lowest level of a stack's exposures, leave pixels above the card
_NOISE_ADVICE = "Say what it holds with sigma, variance or weight, or do without it with --sigma none."


@dataclass(frozen=True, slots=True)
class Companions:
    row: ImageRow
    band: str
    image: Plane
    file: FitsFile  # the image's
    files: OpenFiles
    notes: Counter[str]

    def psf(self, pixel: tuple[float, float], radec_deg: tuple[float, float] | None) -> Plane | None:
        """The one named, at this (x, y). Unless a width is given, also one in the image's file or beside it."""
        if self.row.psf:
            plane: Plane | None = self._modelled(self.row.psf, pixel) or self._given("psf", self.row.psf)
        else:
            plane = None if self.row.psf_fwhm else self._partner(self.file.named("psf"), "psf") or self._nearby("psf")
        if plane and psf_sheets.is_sheet(plane):
            return psf_sheets.stamp_at(plane, self.files.open(plane.path).hdus, radec_deg)
        return plane

    def sigma(self, stamp: Stamp, pixels: NDArray[Any]) -> NDArray[Any] | None:
        """Each pixel's noise, from whichever form it is given in; NaN where that says there are no data."""
        if not (found := self._noise()):
            return None
        if is_in_magnitudes(self.image.header):
            self.notes["in magnitudes, with a noise map that is therefore not used"] += 1
            return None
        plane, forms = found
        values = stamp.cut(plane)
        if not (values > 0).any():
            raise InvalidInputError(f"The {forms[0]} {plane.title} has no positive pixel there. {_NOISE_ADVICE}")
        form, sigma = forms[0], _as_sigma(pixels, values, forms[0])
        if len(forms) > 1 and not _fits_the_sky(pixels, sigma):
            # People make a sigma from a weight map, and keep its name or its header.
            fitting = (other for other in forms[1:] if _fits_the_sky(pixels, _as_sigma(pixels, values, other)))
            form = next(fitting, "weight" if forms[:2] == ["inverse variance", "weight"] else form)
            sigma = _as_sigma(pixels, values, form)
        if form != "sigma":
            self.notes[f"with the noise taken from {'an' if form[0] == 'i' else 'a'} {form} map"] += 1
        if form == "weight" and (scaled := scaled_to_sky(pixels, sigma)) is not None:
            return scaled
        check_sigma(pixels, sigma, f"As {form}, {plane.title}", _NOISE_ADVICE)
        return sigma

    def mask(self, stamp: Stamp, pixels: NDArray[Any]) -> NDArray[np.bool_] | None:
        """The user's mask, the pipeline's bad and saturated pixels, and other sources' segments."""
        parts = [self._other_segments(stamp)] if self.row.segmentation else []
        if self.row.mask != NO_FILE:
            parts += self._saturated(pixels)
            given = self._same_size("mask", self._given("mask", self.row.mask)) if self.row.mask else None
            if given:
                parts.append(self._bad_pixels(given, stamp, self._bad_bits(given)))
            own = self._partner([plane for plane in self.file.named("mask") if plane.shape == self.image.shape], None)
            if own and own is not given:
                bad = self._bad_pixels(own, stamp, bits := self._bad_bits(own))
                if bits is None and bad[stamp.placement.pixel]:
                    self.notes[
                        "with a mask extension that covers the galaxy, and is taken to mark sources and ignored"
                    ] += 1
                elif bad.any():
                    parts.append(bad)
        return np.logical_or.reduce(parts) if parts else None

    def _saturated(self, pixels: NDArray[Any]) -> list[NDArray[np.bool_]]:
        """Those that reach the header's level, if any. A card often outlives a change of unit, and is then far off."""
        level = first(map(self.image.header.positive, _SATURATION_CARDS))
        if level is None or not (saturated := pixels >= level).any():
            return []
        if pixels[saturated].max() > _MOST_OVER_SATURATION * level or saturated.mean() > 0.5:
            self.notes["with values far above the header's saturation level, which is ignored"] += 1
            return []
        self.notes["with pixels at the header's saturation level, which are masked"] += 1
        return [saturated]

    def _noise(self) -> tuple[Plane, list[str]] | None:
        """The plane, and the forms of noise that it is said to hold, most credible first."""
        given = {column: file for column in ("sigma", "variance", "weight") if (file := getattr(self.row, column))}
        if len(given) > 1:
            raise InvalidInputError(f"It has both {' and '.join(given)}. Give the noise in one form.")
        column, file = next(iter(given.items()), (None, None))
        if file == NO_FILE:
            return None
        if column and file:
            plane: Plane | None = self._same_size(column, self._given(column, file))
        else:
            in_file = ([each for each in self.file.named(form) if each.shape == self.image.shape] for form in NOISES)
            plane = next(filter(None, (self._partner(planes, "noise") for planes in in_file)), None)
            plane = plane or next(filter(None, map(self._nearby, NOISES)), None)
        if not plane:
            return None
        stated = [self._form_of_unit(plane), plane.role]
        if plane.path != self.image.path or column == "weight" or not set(stated) & set(NOISES):
            stated += [parse_name(plane.path).role, column]
        if meant := first(survey.weight_form(plane.header) for survey in SURVEYS):
            stated = [meant if form == "weight" else form for form in stated]
        return plane, list(dict.fromkeys(form for form in stated if form in _POWERS))

    def _form_of_unit(self, plane: Plane) -> str | None:
        unit, base = (
            "".join(letter for letter in written.lower() if letter not in " ()*^")
            for written in (plane.header.own("BUNIT"), self.image.header.text("BUNIT"))
        )
        return {f"{base}2": "variance", f"1/{base}2": "inverse variance", f"{base}-2": "inverse variance"}.get(unit)

    def _bad_bits(self, plane: Plane) -> int | None:
        """None for unknown flags."""
        of_file = plane.path.name if plane.path != self.image.path else ""
        name = f"{plane.hdu.name} {of_file}".upper().replace("_", " ")
        bits = first(survey.bad_bits(plane.header, name, self.image.header, self.band) for survey in SURVEYS)
        return ANY_BIT if bits is None and re.search(r"\bBPM\b", name) else bits

    def _bad_pixels(self, plane: Plane, stamp: Stamp, bits: int | None) -> NDArray[np.bool_]:
        flags = stamp.cut(plane)
        if bits is None:
            return flags != 0
        blank_is_good = any(survey.has_blank_good_flags(plane.header) for survey in SURVEYS)
        return np.nan_to_num(flags, nan=not blank_is_good).astype(np.int64) & bits != 0

    def _other_segments(self, stamp: Stamp) -> NDArray[np.bool_]:
        assert self.row.segmentation
        plane = self._given("segmentation", self.row.segmentation)
        wcs, own_wcs = (None, None) if plane.shape == self.image.shape else (self.image.header.wcs, plane.header.wcs)
        if wcs and own_wcs:
            segments = stamp.cut_from_other_grid(wcs, plane, own_wcs)
        else:
            segments = stamp.cut(self._same_size("segmentation", plane))
        segments = np.nan_to_num(segments)
        if (segments % 1).any():
            raise InvalidInputError(
                f"The segmentation {plane.title} must hold each source's whole number, and 0 on sky."
            )
        if (own := self.row.segment) is None:
            rows, columns = np.nonzero(segments > 0)
            apart = np.hypot(columns - stamp.placement.x_pix, rows - stamp.placement.y_pix)
            is_near = apart.min(initial=math.inf) <= _OWN_SEGMENT_WITHIN_PIX
            own = segments[rows, columns][apart.argmin()] if is_near else 0
        elif not (segments == own).any():
            raise InvalidInputError(
                f"{plane.title} has no segment {own:.0f} near the galaxy. Check segment and the position."
            )
        return (segments > 0) & (segments != own)

    def _given(self, role: str, given: FileRef) -> Plane:
        planes = self.files.open(given.path).candidates(given.hdu, role)
        plane = planes[0] if len(planes) == 1 else self._partner(planes, role)
        if plane is None:
            bands = ", ".join(dict.fromkeys(str(each.band) for each in planes))
            raise InvalidInputError(f"{given} has no {role} for band {self.band}, only for {bands}.")
        if plane is self.image:
            raise InvalidInputError(f"The {role} is the image itself, {plane.title}. Name its own file or HDU.")
        return plane

    def _modelled(self, given: FileRef, pixel: tuple[float, float]) -> Plane | None:
        """The image that a PSFEx file gives there. It holds a model for each of the image's chips."""
        file = self.files.open(given.path)
        hdus = [file.hdu(given.hdu)] if given.hdu else [] if file.planes else file.hdus
        if not (models := list(filter(psfex.is_model, hdus))):
            return None
        chips = self.file.named(self.image.role)
        if len(models) not in (1, len(chips)):
            raise InvalidInputError(f"{given} has the PSFs of {len(models)} chips. Name one as FILE[1].")
        model = models[chips.index(self.image) if len(models) > 1 else 0]
        image = fits.ImageHDU(psfex.model_at(model, str(given), pixel, self.image.shape).astype(np.float32))
        return Plane(image, Header(model.header), str(given), given.path, self.image.scratch)

    def _nearby(self, role: str) -> Plane | None:
        for file in self.row.nearby:
            name = parse_name(file.path)
            in_band = is_same_band(name.band or self.band, self.band) or name.band == parse_name(self.image.path).band
            if name.role != role or not in_band:
                continue
            if plane := self._partner(self.files.open(file.path).candidates(None, role), role):
                if role != "psf" and plane.shape != self.image.shape:
                    self.notes[f"with a {role} file of another size beside it, which is not used"] += 1
                    continue
                self.notes[f"with the {'PSF' if role == 'psf' else role} from a file beside it"] += 1
                return plane
        return None

    def _partner(self, planes: list[Plane], role: str | None) -> Plane | None:
        """The plane that goes with the image: by its name, its band, or its place among as many.

        It is an error if several could be the ``role``, unless that is None.
        """
        labelled = [plane for plane in planes if plane.label and plane.label == self.image.label]
        in_band = [plane for plane in planes if plane.band and plane.band in (self.band, self.image.band)]
        planes = labelled or in_band or [plane for plane in planes if not (plane.band and self.image.band)]
        if len(planes) < 2:
            return planes[0] if planes else None
        siblings = self.file.named(self.image.role)
        for chips in ([chip for chip in siblings if chip.band == self.image.band], siblings):
            if len(chips) == len(planes):
                return planes[chips.index(self.image)]
        names = (name for survey in SURVEYS for name in survey.preferred_extensions)
        if preferred := [plane for name in names for plane in planes if plane.hdu.name == name]:
            return preferred[0]
        if role:
            raise InvalidInputError(
                f"{len(planes)} images of {planes[0].path} could be the {role}. Name one as FILE[1]."
            )
        return None

    def _same_size(self, role: str, plane: Plane) -> Plane:
        if plane.shape != self.image.shape:
            sizes = [f"{width} x {height}" for height, width in (plane.shape, self.image.shape)]
            raise InvalidInputError(f"The {role} {plane.title} is {sizes[0]} pixels, but the image is {sizes[1]}.")
        return plane


def _as_sigma(pixels: NDArray[Any], values: NDArray[Any], form: str) -> NDArray[Any]:
    with np.errstate(all="ignore"):
        sigma = values if form == "sigma" else np.where(values > 0, values, np.nan) ** _POWERS[form]
    usable = sigma[(sigma > 0) & (sigma < np.inf)]
    if usable.size and usable.max() > _NO_DATA_OVER_USUAL * float(usable.min()):
        usual = max(np.quantile(usable, 0.1), np.nanmax(np.abs(pixels)))
        return np.where(sigma > _NO_DATA_OVER_USUAL * usual, np.nan, sigma)
    return sigma


def _fits_the_sky(pixels: NDArray[Any], sigma: NDArray[Any]) -> bool:
    return 1 / _FITS_THE_SKY_WITHIN < sky_over_sigma(pixels, sigma) < _FITS_THE_SKY_WITHIN
