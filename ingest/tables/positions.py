"""A table's positions, from degrees or sexagesimal."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from ingest.tables.table import Column, UserTable, flags, floats, plain_characters

_SEXAGESIMAL = (
    r"^(?P<sign>[-+]?) ?(?P<whole>\d{1,3}) ?(?P<mark>[:hd° ]) *(?P<minutes>\d{1,2}(?:[.,]\d*)?)"
    r"(?: ?[:m'\x{2032} ] *(?P<seconds>\d{1,2}(?:[.,]\d*)?))?[ms\"'\x{2032}]{0,2}$"
)


def positions(table: UserTable) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each row's (ra, dec) in degrees, or NaN in both."""
    ra_column, dec_column = table.find("ra"), table.find("dec")
    if not ra_column and not dec_column:
        return np.full(len(table), np.nan), np.full(len(table), np.nan)
    if not ra_column or not dec_column:
        absent = "dec" if ra_column else "ra"
        raise table.missing(f"{absent}, which is half of a position", absent)
    ra, dec = _degrees(table, ra_column, is_ra=True), _degrees(table, dec_column, is_ra=False)
    table.refuse(np.abs(ra) > 360, ra_column, "which is not a right ascension in degrees.")
    table.refuse(np.abs(dec) > 90, dec_column, "which is not a declination in degrees. Are ra and dec swapped?")
    table.refuse(np.isnan(dec) & ~np.isnan(ra), ra_column, "but the row has no declination.")
    table.refuse(np.isnan(ra) & ~np.isnan(dec), dec_column, "but the row has no right ascension.")
    sound = (np.abs(ra) <= 360) & (np.abs(dec) <= 90)
    return np.where(sound, ra % 360, np.nan), np.where(sound, dec, np.nan)


def _degrees(table: UserTable, column: Column, is_ra: bool) -> NDArray[np.float64]:
    values, other = table.parse_numbers(column)
    if np.isfinite(values).any():
        values *= table.factor(column, "deg")
    if other.any():
        parts = pc.extract_regex(plain_characters(column.text.filter(other)), _SEXAGESIMAL)
        sign, whole, mark, minutes, seconds = parts.flatten()
        whole, minutes, seconds = (
            floats(pc.if_else(pc.equal(part, ""), "0", pc.replace_substring(part, ",", ".")))
            for part in (whole, minutes, seconds)
        )
        negative, marked_hours = flags(pc.equal(sign, "-")), flags(pc.equal(mark, "h"))
        in_hours = is_ra & ~flags(pc.match_substring_regex(mark, "[d°]"))
        sound = (minutes < 60) & (seconds <= 60) & np.where(in_hours, (whole < 24) & ~negative, ~marked_hours)
        angle = np.where(negative, -1, 1) * np.where(in_hours, 15, 1) * (whole + minutes / 60 + seconds / 3600)
        values[other] = np.where(sound, angle, np.nan)
        form = "hours:minutes:seconds" if is_ra else "degrees:minutes:seconds"
        table.refuse(other & np.isnan(values), column, f"which is neither decimal degrees nor {form}.")
    return values
