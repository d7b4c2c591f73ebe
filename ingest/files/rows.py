"""What the user says about each image, from a table's cells and the options that fill its blanks."""

import math
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from catalog.galaxies import GalaxyRecord
from ingest.files.fits_files import FileRef
from ingest.tables import UserTable, names, positions, sdss_ids
from morphology.errors import InvalidInputError

MAX_IMAGE_ROWS = 5_000_000
REDSHIFT_RANGE = (-1.0, 20.0)


def _number(low: float, high: float, unit: str = "") -> Any:
    return field(default=None, metadata={"unit": unit, "within": (low, high)})


@dataclass(frozen=True, slots=True, kw_only=True)
class ImageRow:
    """One image of one galaxy. The fields are named after the table's columns, and angles on the image are arcsec."""

    where: str = field(default="", compare=False)
    record: GalaxyRecord = field(default_factory=GalaxyRecord)  # the name, IDs and position
    band: str | None = None
    image: FileRef = FileRef(Path())  # noqa: RUF009
    psf: FileRef | None = None
    sigma: FileRef | None = None
    mask: FileRef | None = None
    psf_fwhm: float | None = _number(1e-4, 3600, "arcsec")
    psf_beta: float | None = _number(1.1, 100)
    pixel_scale: float | None = _number(1e-3, 360, "arcsec")
    zeropoint: float | None = _number(-50, 60)
    extinction: float | None = _number(0, 50)
    cutout_size: float | None = _number(0.1, 36000, "arcsec")
    redshift: float | None = _number(*REDSHIFT_RANGE)

    def filled(self, options: dict[str, Any]) -> "ImageRow":
        """The row with options in its blanks. A row's own PSF, as a file or a width, outranks either option."""
        own_psf = self.psf is not None or self.psf_fwhm is not None
        blanks = {
            name: value
            for name, value in options.items()
            if getattr(self, name) is None and not (own_psf and name in ("psf", "psf_fwhm"))
        }
        return replace(self, **blanks) if blanks else self


FILES = ("image", "psf", "sigma", "mask")
NUMBERS = {each.name: tuple(each.metadata.values()) for each in fields(ImageRow) if each.metadata}
"""Each number's unit and range."""

COLUMNS = ("name", "objid", "dr7_objid", "ra", "dec", "band", *FILES, *NUMBERS)


def checked_options(given: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, as ``ImageRow`` holds them."""
    options = {name: value for name, value in given.items() if name in COLUMNS and value is not None}
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if name in FILES:
            options[name] = FileRef.parse(str(value), Path.cwd())
            if not options[name].path.is_file():
                raise InvalidInputError(f"{flag}: there is no file {options[name].path}.")
        elif name in NUMBERS:
            unit, (low, high) = NUMBERS[name]
            if not low <= value <= high:
                raise InvalidInputError(f"{flag} must be from {low:g} to {f'{high:g} {unit}'.strip()}, not {value:g}.")
    if "psf" in options and "psf_fwhm" in options:
        raise InvalidInputError("Give --psf or --psf-fwhm, not both.")
    return options


def rows_of_table(table: UserTable) -> tuple[list[ImageRow], dict[str, str]]:
    """The rows that can be tried, and the reason for each of the rest."""
    if not table.find("image"):
        raise table.missing("the images' paths", "image")
    if len(table) > MAX_IMAGE_ROWS:
        raise InvalidInputError(
            f"{table.origin} lists {len(table):,} images; the limit is {MAX_IMAGE_ROWS:,}. Split it."
        )
    ids = sdss_ids(table)
    aliases = zip(names(table, ids).to_pylist(), ids.objid.tolist(), ids.dr7_objid.tolist(), strict=True)
    records = [
        GalaxyRecord(name=name, objid=objid or None, dr7_objid=dr7_objid or None, ra=ra, dec=dec)
        for (name, objid, dr7_objid), ra, dec in zip(aliases, *map(_cells, positions(table)), strict=True)
    ]
    cells: dict[str, list[Any]] = {"record": records, "band": table.words("band")}
    for name in filter(table.find, FILES):
        cells[name] = [written and FileRef.parse(written, table.folder) for written in table.words(name)]
    for name in filter(table.find, NUMBERS):
        cells[name] = _cells(table.numbers(name, *NUMBERS[name]))

    rows, refused = [], {}
    for index, values in enumerate(zip(*cells.values(), strict=True)):
        row = ImageRow(where=table.where(index), **dict(zip(cells, values, strict=True)))
        if index in table.problems or row.image is None:
            refused[row.where] = table.problems.get(index, "It names no image.")
        else:
            rows.append(replace(row, redshift=None) if row.redshift == -1 else row)
    return rows, refused


def _cells(numbers: Any) -> list[float | None]:
    return [None if math.isnan(value) else value for value in numbers.tolist()]
