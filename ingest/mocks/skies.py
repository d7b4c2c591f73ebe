"""Where a mock is put: at a random place on a mosaic, or in noise like that of one of the catalog's images."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ingest.cutting import locate, stamp_around
from ingest.files.bands import Reading, RowImage, bands_in_file
from ingest.files.images import mosaic_rows
from ingest.mocks.design import Design
from ingest.mocks.originals import Original
from morphology.errors import InvalidInputError, MorphcatError
from morphology.injecting import Sky

_MOST_TRIES = 10_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Place:
    """One point of the sky, in every band."""

    scales_arcsec: dict[str, float]  # by band
    sky: Callable[[str, int], Sky]  # of a band, so many pixels to each side
    origin: str
    main_band: str | None = None
    redshift: float | None = None
    radec_deg: tuple[float, float] | None = None
    truth: dict[str, Any] = field(default_factory=dict)


def place_like(original: Original, rng: np.random.Generator) -> Place:
    skies = original.skies
    offsets = {band: tuple(rng.uniform(-0.5, 0.5, 2)) for band in skies}
    return Place(
        scales_arcsec={band: sky.band.pixel_scale_arcsec for band, sky in skies.items()},
        sky=lambda band, half_width_pix: skies[band].emptied(half_width_pix, offsets[band]),
        origin=original.name,
        main_band=original.main_band if original.main_band in skies else None,
        redshift=original.redshift,
    )


class Mosaic:
    """The images of one field, read as `ingest files` reads them."""

    def __init__(self, design: Design, scratch: Path) -> None:
        self.job = Reading.of(design.mosaic, scratch)
        self.images: dict[str, RowImage] = {}
        rows = mosaic_rows(design.mosaic["image"])
        if design.band and len(rows) > 1:
            raise InvalidInputError("--band cannot name several images. Give each its own, as in --image g=FILE.")
        for row in (each.with_blanks({"band": design.band}) for each in rows):
            for band, chips in bands_in_file(row, self.job.files).items():
                image = RowImage(row, band, chips, None, self.job)
                if self.images.setdefault(image.band, image) is not image:
                    raise InvalidInputError(f"Two images are in band {image.band}. Make a set of mocks for each.")
        first, *others = self.images.values()
        if any(
            each.has_north != first.has_north or not (each.has_north or each.shape == first.shape) for each in others
        ):
            raise InvalidInputError("The images cannot be aligned: they need a WCS each, or else to be of one size.")

    def place(self, rng: np.random.Generator) -> Place:
        """Any point that every band observed. Stars, galaxies and edges are not avoided."""
        first = next(iter(self.images.values()))
        for _ in range(_MOST_TRIES):
            y_pix, x_pix = rng.uniform(-0.5, np.subtract(first.shape, 0.5)).tolist()
            for image in self.images.values():
                image.pixel = x_pix, y_pix
            radec_deg = first.own_position()
            if all(_is_observed(image, radec_deg) for image in self.images.values()):
                return Place(
                    scales_arcsec={band: image.pixel_scale_arcsec for band, image in self.images.items()},
                    sky=self._sky,
                    origin=first.plane.title,
                    radec_deg=radec_deg,
                    truth={"mosaic_x_pix": x_pix, "mosaic_y_pix": y_pix},
                )
        raise MorphcatError(f"Hardly any of {first.plane.title} is observed in every band.")

    def _sky(self, band: str, half_width_pix: int) -> Sky:
        image = self.images[band]
        return Sky.real(image.cut(2 * half_width_pix * image.pixel_scale_arcsec)[0])


def _is_observed(image: RowImage, radec_deg: tuple[float, float] | None) -> bool:
    """Place the image at the point, unless that is off it or in a blank area."""
    if radec_deg and image.wcs and not locate(image.wcs, *radec_deg).is_on(image.shape):
        return False
    image.place(radec_deg)
    near = stamp_around(image.shape, image.placement, 2).cut(image.plane)
    return bool(np.fmin.reduce(near, axis=None) < np.fmax.reduce(near, axis=None))
