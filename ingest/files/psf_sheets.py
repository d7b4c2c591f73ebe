"""Euclid's PSFs: a sheet of stamps, one for each source of a tile, and a table of their places."""

from dataclasses import replace

import numpy as np
from astropy.io import fits

from ingest.files.planes import Plane, reading
from ingest.sky import unit_vectors
from morphology.errors import InvalidInputError

_COLUMNS = {"ra", "dec", "x_center", "y_center"}


def is_sheet(plane: Plane) -> bool:
    return max(plane.shape) > (plane.header.positive("STMPSIZE") or np.inf)


def stamp_at(sheet: Plane, hdus: fits.HDUList, radec_deg: tuple[float, float] | None) -> Plane:
    """The stamp of the source nearest a position."""
    tables = (hdu for hdu in hdus if isinstance(hdu, fits.BinTableHDU))
    table = next((hdu for hdu in tables if _COLUMNS.issubset(map(str.lower, hdu.columns.names))), None)
    if table is None or radec_deg is None:
        lacking = "the table of their places" if table is None else "a position for the galaxy"
        raise InvalidInputError(f"{sheet.title} holds many PSFs, and none can be chosen without {lacking}.")
    with reading(sheet.title):
        if "places" not in sheet.derived:
            sheet.derived["places"] = unit_vectors(*(table.data[axis].astype(float) for axis in ("ra", "dec")))
        nearest = int(np.nanargmax(sheet.derived["places"] @ unit_vectors(*radec_deg)))
        side = int(sheet.header.number("STMPSIZE") or 1)
        row, column = (int(table.data[f"{axis}_center"][nearest] // side) * side for axis in "yx")
    stamp = fits.ImageHDU(sheet[row : row + side, column : column + side])
    return replace(sheet, hdu=stamp, title=f"{sheet.title}, stamp {nearest + 1}", derived={})
