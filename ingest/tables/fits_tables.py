"""A FITS file's table, with its missing values masked as the standard has them."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from astropy.table import MaskedColumn, Table, vstack
from numpy.typing import NDArray

from ingest.tables.table import NUMBER, check_row_count


def read_fits_table(path: Path) -> tuple[Table, list[str]] | None:
    """The first table that has rows, and what the user should hear of the others. None if an image comes first."""
    with fits.open(path, character_as_bytes=True) as hdus:
        if (first := next((hdu for hdu in hdus if not hdu.is_image or len(hdu.shape) >= 2), hdus[0])).is_image:
            return None
        # Source Extractor writes a table for each chip, and in FITS_LDAC the chip's header before it.
        tables = [hdu for hdu in hdus if not hdu.is_image and hdu.name != "LDAC_IMHEAD" and hdu.header["NAXIS2"]]
        first = tables[0] if tables else first
        parts = [hdu for hdu in tables if hdu.name == first.name] if first.name.endswith("OBJECTS") else []
        check_row_count(sum(hdu.header["NAXIS2"] for hdu in parts or [first]), str(path))
        if len(parts) < 2:
            return _table(first), [f"Of its {len(tables)} tables, only the first was read."] * (len(tables) > 1)
        table = vstack(list(map(_table, parts)), metadata_conflicts="silent")
    table.remove_columns([name for name in table.colnames if re.fullmatch(r"NUMBER|[XY]\w*_IMAGE\w*", name)])
    return table, [f"The catalogs of {len(parts)} chips were joined, without their numbers and pixel positions."]


def _table(hdu: Any) -> Table:
    """astropy takes a blank integer for 0, and compares TNULL with the values once they are scaled or parsed."""
    stored, nulls = np.asarray(hdu.data), {}
    remarks = {name: hdu.header.comments[f"TTYPE{number}"] for number, name in enumerate(hdu.columns.names, 1)}
    for number, column in enumerate(hdu.columns, 1):
        nulls[column.name] = _nulls(hdu, number, stored[column.name], hdu.data[column.name])
        column.null = column.disp = None
    table = Table.read(hdu)
    for name in filter(nulls.__contains__, table.colnames):
        if nulls[name].any():
            table[name] = MaskedColumn(table[name], mask=nulls[name])
        table[name].info.description = table[name].info.description or remarks[name]
    return table


def _nulls(hdu: Any, number: int, stored: NDArray[Any], values: NDArray[Any]) -> NDArray[np.bool_]:
    written = str(hdu.header.get(f"TNULL{number}", "")).strip()  # astropy drops one in quotes, or on floats
    if isinstance(hdu, fits.TableHDU):
        return np.isin(np.char.strip(stored), [b"", written.encode()])
    if hdu.columns[number - 1].format.endswith("L"):
        return stored == 0
    if not re.match(NUMBER, written) or values.dtype.kind not in "iuf":
        return np.zeros(0, bool)
    null = int(written) if written.lstrip("+-").isdecimal() else float(written)
    nulls = stored == null
    return values == null if values.dtype.kind == "u" and not nulls.any() else nulls  # as astropy writes them
