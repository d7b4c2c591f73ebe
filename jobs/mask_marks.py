"""The ways in which a user points at pixels of a cutout: arrays, circles, region files and FITS images."""

import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

from catalog.cutout_format import encode
from morphology.errors import InvalidInputError
from morphology.images import BandImage
from morphology.preparation.repairs import checked_marks, circles

Mark = NDArray[Any] | tuple[float, float, float] | str | os.PathLike[str]
"""An array of the cutout's shape, a circle as (x, y, radius) or "x,y,radius", a DS9 region file, or a FITS image."""
Marks = Mark | Sequence[Mark] | None


def cutout_header(band: BandImage) -> fits.Header:
    """The band's filter, calibration and WCS, as its stored file has them."""
    return fits.HDUList.fromstring(encode([band]))[1].header.copy(strip=True)


def marked_pixels(option: str, marks: Marks, band: BandImage) -> NDArray[np.bool_]:
    """The pixels that any of the marks covers."""
    pixels = np.zeros(band.image.shape, np.bool_)
    if marks is None:
        return pixels
    several = isinstance(marks, list | tuple) and not _is_circle(marks)
    for mark in marks if several else [marks]:  # type: ignore[union-attr]
        pixels |= _pixels(option, mark, band)
    return pixels


def _is_circle(mark: Any) -> bool:
    return len(mark) == 3 and all(isinstance(part, int | float | np.number) for part in mark)


def _pixels(option: str, mark: Any, band: BandImage) -> NDArray[np.bool_]:
    if isinstance(mark, str | os.PathLike) and (path := Path(mark).expanduser()).is_file():
        is_regions = path.suffix.lower() in (".reg", ".ds9")
        return _regions(path, band) if is_regions else checked_marks(str(path), _image(path), band)
    if isinstance(mark, str | os.PathLike):
        try:
            x, y, radius = map(float, str(mark).strip("() ").replace(",", " ").split())
        except ValueError:
            raise InvalidInputError(f"{option} {str(mark)!r} is neither a file nor a circle x,y,radius.") from None
        mark = x, y, radius
    if not (isinstance(mark, list | tuple) and _is_circle(mark)):
        return checked_marks(option, mark, band)
    if not (inside := circles(band.image.shape, [mark])).any():
        raise _misses(f"The circle {tuple(mark)}", band)
    return inside


def _image(path: Path) -> NDArray[Any]:
    """The file's MASK extension, as an export has, or else its first image."""
    try:
        with warnings.catch_warnings(action="ignore"), fits.open(path, memmap=False) as units:
            images = [unit for unit in units if unit.is_image and unit.size]
            return next((unit for unit in images if unit.name == "MASK"), images[0]).data
    except (OSError, IndexError, TypeError, ValueError) as error:
        raise InvalidInputError(f"{path} holds no whole FITS image. A DS9 region file's name ends in .reg.") from error


def _regions(path: Path, band: BandImage) -> NDArray[np.bool_]:
    from astropy.wcs import WCS
    from regions import Regions, SkyRegion

    try:
        with warnings.catch_warnings(action="error", category=UserWarning):  # the parser only warns of what it skips
            # A cutout's physical coordinates, in which DS9 saves by default, are its image coordinates.
            text = re.sub(r"(?im)^\s*physical\b", "image", path.read_text("utf-8-sig"))
            shapes = Regions.parse(text, format="ds9")
    except Exception as error:
        raise InvalidInputError(f"{path} cannot be read as DS9 regions in image or sky coordinates: {error}") from error
    wcs, (inside, excluded) = WCS(cutout_header(band)), np.zeros((2, *band.image.shape), np.bool_)
    for shape in shapes:
        if isinstance(shape, SkyRegion) and not wcs.has_celestial:
            raise InvalidInputError(f"The {band.band} cutout has no WCS; save {path} in image coordinates.")
        try:
            covered = (shape.to_pixel(wcs) if isinstance(shape, SkyRegion) else shape).to_mask().to_image(inside.shape)
        except NotImplementedError:
            raise InvalidInputError(
                f"{path} has a point, line or text; only shapes with an area mark pixels."
            ) from None
        if covered is not None:
            (inside if shape.meta.get("include", True) else excluded)[covered != 0] = True
    if not inside.any():
        raise _misses(str(path), band)
    return inside & ~excluded


def _misses(what: str, band: BandImage) -> InvalidInputError:
    height, width = band.image.shape
    return InvalidInputError(
        f"{what} covers no pixel of the {band.band} cutout, which is {width} by {height}. Pixel coordinates are the "
        "cutout's, not those of the image it was cut from; `morphcat mask NAME --export FILE` writes it."
    )
