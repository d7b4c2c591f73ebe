"""What the user says about each image in the cells of a table."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from catalog.galaxies import GalaxyRecord
from catalog.survey_ids import ID_COLUMNS
from ingest.files.fits_files import FileRef
from ingest.files.names import galaxy_name
from ingest.tables import UserTable, names, object_ids, positions
from ingest.tables.headings import key_of
from ingest.tables.units import REDSHIFT
from morphology.checks import GAIN_RANGE
from morphology.errors import InvalidInputError

MAX_IMAGE_ROWS = 5_000_000
REDSHIFT_RANGE = (-1.0, 20.0)

FILES = ("image", "psf", "sigma", "variance", "weight", "mask", "segmentation")


def _number(low: float, high: float, unit: str = "") -> Any:
    return field(default=None, metadata={"unit": unit, "within": (low, high)})


@dataclass(frozen=True, slots=True, kw_only=True)
class ImageRow:
    """One image of one galaxy. The fields are named after the table's columns, and angles on the image are arcsec."""

    where: str = field(default="", compare=False)
    record: GalaxyRecord = field(default_factory=GalaxyRecord)  # the name, IDs and position
    stored_name: str | None = None  # for a nameless row, that of the galaxy which already has its file
    pixel: tuple[float, float] | None = None  # (x, y), from 0
    band: str | None = None  # or several, with commas
    image: FileRef = FileRef(Path())  # noqa: RUF009
    plane: str | None = None  # the title of the only one of its bands and chips to take
    on_mosaic: bool = False  # the image is that of the whole table
    nearby: tuple[FileRef, ...] = ()  # files that nobody named, to fall back on
    psf: FileRef | None = None
    sigma: FileRef | None = None
    variance: FileRef | None = None
    weight: FileRef | None = None
    mask: FileRef | None = None
    segmentation: FileRef | None = None
    segment: float | None = _number(1, 2**53)
    psf_fwhm: float | None = _number(1e-4, 3600, "arcsec")
    psf_beta: float | None = _number(1.1, 100)
    psf_oversampling: float | None = _number(0.2, 20)
    gain: float | None = _number(*GAIN_RANGE)
    pixel_scale: float | None = _number(1e-3, 360, "arcsec")
    zeropoint: float | None = _number(-100, 100, "mag")
    extinction: float | None = _number(0, 50, "mag")
    ebv: float | None = _number(0, 9, "mag")
    cutout_size: float | None = _number(0.1, 36000, "arcsec")
    redshift: float | None = _number(*REDSHIFT_RANGE, REDSHIFT)

    def with_blanks(self, values: Mapping[str, Any]) -> "ImageRow":
        """The row with these values where it has none."""
        blanks = {name: value for name, value in values.items() if value is not None and getattr(self, name) is None}
        return replace(self, **blanks) if blanks else self

    @property
    def files(self) -> list[FileRef]:
        return [*filter(None, (getattr(self, name) for name in FILES)), *self.nearby]


NUMBERS = {each.name: tuple(each.metadata.values()) for each in fields(ImageRow) if each.metadata}
"""Each number's unit and range."""

COLUMNS = ("name", *ID_COLUMNS, "ra", "dec", "x", "y", "number", "band", *FILES, *NUMBERS)


def rows_of_table(table: UserTable, mosaics: Sequence[ImageRow] = ()) -> tuple[list[ImageRow], dict[str, str]]:
    """The rows that can be tried, and the reason for each of the rest. One with no image is on the ``mosaics``."""
    if not mosaics and not table.find("image"):
        missing = table.missing("the images' paths", "image")
        raise InvalidInputError(
            f"{missing} If the galaxies lie on one image, give that with --image. To fetch them from an archive, "
            "use `morphcat build` with --survey."
        )
    if (count := len(table) * max(len(mosaics), 1)) > MAX_IMAGE_ROWS:
        raise InvalidInputError(f"{table.origin} lists {count:,} images; the limit is {MAX_IMAGE_ROWS:,}. Split it.")
    cells: dict[str, list[Any]] = {"record": records_of(table), "pixel": _pixels(table), "band": table.words("band")}
    if mosaics and "ra" not in table.used and not any(cells["pixel"]):
        raise table.missing("the galaxies' positions on the image, as ra and dec or as x and y", "x")
    for name in FILES:
        # A catalog of sources may well have a number called sigma or weight.
        if not _holds_numbers(table, name) and table.find(name):
            cells[name] = [written and FileRef.parse(written, table.folder) for written in table.words(name)]
    for name in filter(table.find, NUMBERS):
        cells[name] = cells_of(table.numbers(name, *NUMBERS[name]))
    numbers = table.words("number") if any(cells["pixel"]) else [None] * len(table)

    if "image" in cells and "ra" not in table.used and not any(cells["pixel"]):
        _check_no_position_is_missed(table, cells["image"])
    rows_on = Counter(filter(None, cells.get("image", ())))  # a stamp names its one galaxy
    rows, refused = [], {}
    for index, values in enumerate(zip(*cells.values(), strict=True)):
        given = {name: value for name, value in zip(cells, values, strict=True) if value is not None}
        row, is_placed = ImageRow(where=table.where(index), **given), given["record"].ra is not None or "pixel" in given
        if index in table.problems or not ("image" in given or (mosaics and is_placed)):
            fault = "It has no position on the image." if mosaics else "It names no image."
            refused[row.where] = table.problems.get(index, fault)
            continue
        if row.pixel and not row.record.title and row.record.ra is None and rows_on[given.get("image")] != 1:
            field_name = galaxy_name(row.image.path, row.band) if "image" in given else _field_name(table, mosaics)
            own = re.sub(r"\.0*$", "", numbers[index] or "") or "x{:.0f}_y{:.0f}".format(*row.pixel)
            row = replace(row, record=replace(row.record, name=f"{field_name}_{own}"))
        row = replace(row, redshift=None) if row.redshift == -1 else row
        rows += [row] if "image" in given else [_on_mosaic(row, mosaic, len(mosaics) > 1) for mosaic in mosaics]
    return rows, refused


def records_of(table: UserTable) -> list[GalaxyRecord]:
    """Each row's name, IDs and position."""
    ids = object_ids(table)
    aliases = zip(names(table, ids).to_pylist(), *(column.tolist() for column in ids.values()), strict=True)
    return [
        GalaxyRecord(name=name, ids={era: value for era, value in zip(ids, own, strict=True) if value}, ra=ra, dec=dec)
        for (name, *own), ra, dec in zip(aliases, *map(cells_of, positions(table)), strict=True)
    ]


def _check_no_position_is_missed(table: UserTable, images: list[FileRef | None]) -> None:
    """Rows that share an image and have no position would all be the galaxy at its centre."""
    unused = {heading.casefold(): heading for heading in table.unused()}
    pairs = [(x, unused[y]) for key, x in unused.items() if "x" in key and (y := key.replace("x", "y", 1)) in unused]
    if pairs and len(set(zip(images, table.words("band"), strict=True))) < len(images):
        x, y = pairs[0]
        raise InvalidInputError(
            f"Rows of {table.origin} share an image and have no positions. If {x} and {y} are those, in pixels "
            f"from 0, add --column x={x} --column y={y}. Otherwise remove them."
        )


def _on_mosaic(row: ImageRow, mosaic: ImageRow, one_of_several: bool) -> ImageRow:
    where = f"{row.where}, {mosaic.where}" if one_of_several else row.where
    band = mosaic.band if one_of_several else mosaic.band or row.band
    return replace(row, where=where, image=mosaic.image, band=band, nearby=mosaic.nearby, on_mosaic=True)


def _field_name(table: UserTable, mosaics: Sequence[ImageRow]) -> str:
    """The table's own name where it has one, since that stays the same as its bands arrive."""
    path = Path(table.origin)
    return path.stem if path.is_file() else galaxy_name(mosaics[0].image.path, mosaics[0].band)


def _pixels(table: UserTable) -> list[tuple[float, float] | None]:
    x_column, y_column = table.find("x"), table.find("y")
    if not (x_column and y_column):  # alone, y is a band's magnitude
        if x_column and "ra" not in table.used:
            raise table.missing("y, which is half of a position", "y")
        table.used.pop("x" if x_column else "y", None)
        return [None] * len(table)
    # Source Extractor counts from 1.
    x, y = (
        table.numbers(name, "pix") - ("image" in key_of(column.heading))
        for name, column in (("x", x_column), ("y", y_column))
    )
    table.refuse(np.isnan(x) & ~np.isnan(y), y_column, "but the row has no x.")
    table.refuse(np.isnan(y) & ~np.isnan(x), x_column, "but the row has no y.")
    return [None if math.isnan(sum(pair)) else pair for pair in zip(x.tolist(), y.tolist(), strict=True)]


def _holds_numbers(table: UserTable, name: str) -> bool:
    column = None if name == "image" or name in table.chosen else table.headed(name)
    if column is None:
        return False
    values, unreadable = table.parse_numbers(column)
    return bool(np.isfinite(values).any() and not unreadable.any())


def cells_of(numbers: Any) -> list[float | None]:
    return [None if math.isnan(value) else value for value in numbers.tolist()]
