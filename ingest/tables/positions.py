"""A table's positions: in degrees or sexagesimal, in one column or several, and in any of the usual frames."""

import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ingest.tables.frames import ICRS, frame_named, frames_in_comments, to_icrs
from ingest.tables.headings import split_unit
from ingest.tables.table import Column, UserTable, flags, floats, matches, plain_characters
from morphology.errors import InvalidInputError

_AXES = {"ra": "(ra|alpha)", "dec": "(dec?|decl|delta)"}
_EQUINOX = r"([bj]?\d{4}(\.\d*)?|fk[45])"
_PARTS = {
    "ra": ("(h|hh|hr|hours?)", "(m|mm|min|minutes?)", "(s|ss|sec|seconds?)"),
    "dec": ("(d|dd|deg|degrees?)", "(m|mm|(arc)?min|minutes?)", "(s|ss|(arc)?sec|seconds?)"),
}
_BOTH = rf"(ra[,/]?dec?|coord(s|inates)?){_EQUINOX}?"
_HALVES = r"^(?P<ra>[\d.]+|\d[^-+,]*?[\ds])(?:\s*,\s*|\s*)(?P<dec>[-+].*)$|^(?P<first>\d\S*?),?\s+(?P<second>\d\S*)$"
_SKY_SYSTEMS = (  # by astropy's name
    ("galactic", ("glon|gall(on)?|lii|l", "glat|gal(b|lat)|bii|b")),
    ("barycentricmeanecliptic", ("elon|ecllon", "elat|ecllat")),
    ("supergalactic", ("sgl(on)?", "sg(b|lat)")),
)
_SEXAGESIMAL = (
    r"^(?P<sign>[-+]?) ?(?P<whole>\d{1,3}) ?(?P<mark>[:hd° ]) *(?P<minutes>\d{1,2}(?:[.,]\d*)?)"
    r"(?: ?[:m'\x{2032} ] *(?P<seconds>\d{1,2}(?:[.,]\d*)?))?[ms\"'\x{2032}]{0,2}$"
)


def positions(table: UserTable) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each row's ICRS (ra, dec) in degrees, or NaN in both."""
    ra_column, dec_column, frame = _columns(table)
    if not ra_column and not dec_column:
        return np.full(len(table), np.nan), np.full(len(table), np.nan)
    if not ra_column or not dec_column:
        absent = "dec" if ra_column else "ra"
        raise table.missing(f"{absent}, which is half of a position", absent)
    ra, dec = _degrees(table, ra_column, is_ra=frame is None), _degrees(table, dec_column, is_ra=False)
    table.refuse(np.abs(ra) > 360, ra_column, "which is not a right ascension in degrees.")
    table.refuse(np.abs(dec) > 90, dec_column, "which is not a declination in degrees. Are ra and dec swapped?")
    table.refuse(np.isnan(dec) & ~np.isnan(ra), ra_column, "but the row has no declination.")
    table.refuse(np.isnan(ra) & ~np.isnan(dec), dec_column, "but the row has no right ascension.")
    sound = (np.abs(ra) <= 360) & (np.abs(dec) <= 90)
    ra, dec = np.where(sound, ra, np.nan), np.where(sound, dec, np.nan)
    ra[(ra <= 0) | (ra == 360)] %= 360
    for name, rows in ({frame: sound} if frame else _frames(table, ra_column, dec_column, sound)).items():
        if name != ICRS and rows.any():
            ra[rows], dec[rows] = to_icrs(ra[rows], dec[rows], name)
            table.notes.append(f"Positions were converted from {name.removeprefix('barycentricmean')} to ICRS.")
    return ra, dec


def _columns(table: UserTable) -> tuple[Column | None, Column | None, str | None]:
    """The longitude and latitude, and their frame unless that is equatorial."""
    ra, dec = (_equatorial(table, axis) for axis in _AXES)
    if ra or dec:
        return ra, dec, None
    if both := table.like("ra", _BOTH):
        if matches(cells := plain_characters(both.text), _HALVES).any():
            halves = [Column(both.heading, partial(_half, cells, i), both.unit, both.remark) for i in (0, 1)]
            return halves[0], halves[1], None
        del table.used["ra"]
    before = dict(table.used)
    for frame, patterns in _SKY_SYSTEMS:
        longitude, latitude = (
            table.like(axis, f"({each})(deg|rad)?") for axis, each in zip(_AXES, patterns, strict=True)
        )
        if longitude and latitude and _can_place(table, longitude, latitude):
            return longitude, latitude, frame
        table.used = dict(before)
    return None, None, None


def _can_place(table: UserTable, longitude: Column, latitude: Column) -> bool:
    """Catalogs list l and b to a hundredth of a degree, for the extinction. B is more often a magnitude."""
    if "B" in split_unit(latitude.heading):
        return False
    hundredths = 100 * np.concatenate([table.parse_numbers(each)[0] for each in (longitude, latitude)])
    is_fine = (np.abs(hundredths - np.round(hundredths)) > 1e-3).any()
    return bool(is_fine) or not any(map(table.find, ("name", "objid", "image")))


def _equatorial(table: UserTable, axis: str) -> Column | None:
    """One column, or else the hours or degrees, minutes and seconds of several, joined."""
    whole, stem = table.find(axis), _AXES[axis]
    if axis in table.chosen:
        return whole
    before = dict(table.used)
    names = (axis, f"{axis} minutes", f"{axis} seconds")
    patterns = (rf"{stem}{_EQUINOX}?{part}{_EQUINOX}?" for part in _PARTS[axis])
    first, minutes, seconds = map(table.like, names, patterns)
    sign = table.like(f"{axis} sign", rf"{stem}([-+]+|\+/-|si?gn)|sign") if axis == "dec" else None
    is_part = whole in (None, first, minutes, seconds, sign)
    if not (first and minutes and is_part) or matches(first.text, r"\.\d*[1-9]").any():
        table.used = before
        return whole or table.like(axis, f"{stem}{_EQUINOX}(deg)?")
    parts = [pc.replace_substring_regex(plain_characters(part.text), r"\.0*$", "") for part in (first, minutes)]
    parts.append(seconds.text.fill_null("0") if seconds else pa.scalar("0"))
    negative = matches(plain_characters(sign.values.cast(pa.string())), "-") if sign else np.zeros(len(table), bool)
    parts[0] = pc.if_else(negative, pc.replace_substring_regex(parts[0], "^[-+]?", "-"), parts[0])
    joined = pc.binary_join_element_wise(*parts, ":", null_handling="replace", null_replacement="?")
    return Column(first.heading, lambda: pc.if_else(first.text.is_null(), None, joined), remark=first.remark)


def _half(cells: pa.Array, index: int) -> pa.Array:
    """A cell that cannot be split is marked, so that it is refused and not read as both halves."""
    parts = pc.extract_regex(cells, _HALVES).flatten()
    unsplit = pc.binary_join_element_wise(cells, "?", "")
    return pc.coalesce(pc.binary_join_element_wise(parts[index], parts[index + 2], ""), unsplit)


def _frames(table: UserTable, ra: Column, dec: Column, sound: NDArray[np.bool_]) -> dict[str, NDArray[np.bool_]]:
    """The rows in each frame."""
    if ra.frame and dec.frame and ra.frame != dec.frame:
        raise InvalidInputError(
            f"{ra.heading!r} of {table.origin} is in {ra.frame} and {dec.heading!r} in {dec.frame}. "
            "Name a pair with --column ra=HEADING --column dec=HEADING."
        )
    stated = ra.frame or dec.frame
    if stated or not (column := table.find("equinox")):
        return {stated or _frame_of_comments(table, ra): sound}
    rows: dict[str, NDArray[np.bool_]] = {}
    for word in column.text.drop_null().unique().to_pylist():
        among = sound & flags(pc.equal(column.text, word))
        if frame := frame_named(word):
            rows[frame] = rows.get(frame, False) | among
        else:
            table.refuse(among, column, "which is not an equinox such as J2000 or B1950.")
    return rows


def _frame_of_comments(table: UserTable, ra: Column) -> str:
    """The frame that the table's title or comments state, unless they speak of other columns."""
    own = [line for line in table.comments if re.search(rf"(?<!\w){re.escape(ra.heading)}(?!\w)", line)]
    others = {column.frame for column in table.columns}
    named = frames_in_comments(own) or frames_in_comments(table.comments)
    named = {frame: line for frame, line in named.items() if frame not in others}
    if len(named) > 1:
        first, second, *_ = named
        raise InvalidInputError(
            f"The comments of {table.origin} name both {first} and {second}, as in {named[second][:80]!r}. "
            f"Say which the positions are in, with a heading such as '{ra.heading} ({first})'."
        )
    return next(iter(named), ICRS)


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
