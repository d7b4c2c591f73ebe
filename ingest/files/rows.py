"""What the user says about each image, from a table's cells and the options that fill its blanks."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ingest.files.fits_files import FileRef
from ingest.tables import UserTable, names, positions, sdss_ids
from morphology.errors import InvalidInputError

MAX_IMAGE_ROWS = 5_000_000
REDSHIFT_RANGE = (-1.0, 20.0)

FILES = ("image", "psf", "sigma", "mask")
NUMBERS = {
    "psf_fwhm": ("arcsec", (1e-4, 3600.0)),
    "psf_beta": ("", (1.1, 100.0)),
    "pixel_scale": ("arcsec", (1e-3, 360.0)),
    "zeropoint": ("", (-50.0, 60.0)),
    "extinction": ("", (0.0, 50.0)),
    "cutout_size": ("arcsec", (0.1, 36000.0)),
    "redshift": ("", REDSHIFT_RANGE),
}
"""Each number's unit and range."""

COLUMNS = ("name", "objid", "dr7_objid", "ra", "dec", "band", *FILES, *NUMBERS)


@dataclass(frozen=True, slots=True, kw_only=True)
class ImageRow:
    """One image of one galaxy. The fields are named after the table's columns, and angles on the image are arcsec."""

    where: str = ""
    name: str | None = None
    objid: int | None = None
    dr7_objid: int | None = None
    position_deg: tuple[float, float] | None = None
    band: str | None = None
    image: FileRef = FileRef(Path())  # noqa: RUF009
    psf: FileRef | None = None
    sigma: FileRef | None = None
    mask: FileRef | None = None
    psf_fwhm: float | None = None
    psf_beta: float | None = None
    pixel_scale: float | None = None
    zeropoint: float | None = None
    extinction: float | None = None
    cutout_size: float | None = None
    redshift: float | None = None

    def filled(self, options: dict[str, Any]) -> "ImageRow":
        """The row with options in its blanks. A row's own PSF, as a file or a width, outranks either option."""
        own_psf = self.psf is not None or self.psf_fwhm is not None
        blanks = {
            name: value
            for name, value in options.items()
            if getattr(self, name) is None and not (own_psf and name in ("psf", "psf_fwhm"))
        }
        return replace(self, **blanks) if blanks else self


def checked_options(**given: Any) -> dict[str, Any]:
    """The options that were given, as ``ImageRow`` holds them."""
    options = {name: value for name, value in given.items() if value is not None}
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
    ra, dec = positions(table)
    cells: dict[str, list[Any]] = {
        "name": names(table, ids).to_pylist(),
        "objid": [value or None for value in ids.objid.tolist()],
        "dr7_objid": [value or None for value in ids.dr7_objid.tolist()],
        "position_deg": [None if math.isnan(pair[0]) else pair for pair in zip(ra.tolist(), dec.tolist(), strict=True)],
        "band": table.words("band"),
    }
    for name in filter(table.find, FILES):
        cells[name] = [written and FileRef.parse(written, table.folder) for written in table.words(name)]
    for name in filter(table.find, NUMBERS):
        cells[name] = [None if math.isnan(value) else value for value in table.numbers(name, *NUMBERS[name]).tolist()]

    rows, refused = [], {}
    for index, values in enumerate(zip(*cells.values(), strict=True)):
        row = ImageRow(where=table.where(index), **dict(zip(cells, values, strict=True)))
        if index in table.problems or row.image is None:
            refused[row.where] = table.problems.get(index, "It names no image.")
        else:
            rows.append(replace(row, redshift=None) if row.redshift == -1 else row)
    return rows, refused
