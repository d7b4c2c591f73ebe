"""A table's names and SDSS IDs. An ID has 18 or 19 digits, of which a spreadsheet keeps 15 and a float 16."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from catalog.schema.galaxies import ODD_SPACES
from catalog.survey_ids import END_OF_IDS, FIRST_DR7_ID, FIRST_DR8_ID, ID_COLUMNS
from ingest.tables.table import Column, UserTable, flags, matches, plain_characters

_MOST_OBJECTS_IN_A_FIELD = 5000
_DRESSED = r"""^(?:'|=")?(\d{18,19}|\d{1,3}(?:[,. ']\d{3}){5,6})(?:[.,]0+)?"?$"""
_IN_EXPONENT_FORM = r"^\d([.,]\d*)?[eE]\+?0?1[78]$"
_ROUNDED = (
    "an SDSS ID that lost its last digits in a spreadsheet or a floating-point column. "
    "Export the IDs again as text or 64-bit integers, or remove the column."
)

ObjectIds = dict[str, NDArray[np.int64]]
"""Each row's ID under each of ID_COLUMNS, or 0."""


def object_ids(table: UserTable) -> ObjectIds:
    """The exact IDs in a table's ID columns, or else in its names. The value tells the era, whatever the heading."""
    ids = {era: np.zeros(len(table), np.int64) for era in ID_COLUMNS}
    for name in ("name", *reversed(ID_COLUMNS)):
        if column := table.find(name):
            values, other = _read_ids(table, column)
            if name != "name" and values.any():
                table.refuse(other, column, "which is not an SDSS objID.")
            for era, own in ID_COLUMNS.items():
                np.copyto(ids[era], values, where=(values >= own.start) & (values < own.stop))
    return ids


def names(table: UserTable, ids: ObjectIds | None) -> pa.Array:
    """Each row's name or null. An objid column that holds no SDSS ID at all is the user's own numbering."""
    own_numbering = ids is not None and not any(map(np.any, ids.values()))
    return plain_spaces(_undressed(table.text("objid" if own_numbering and not table.find("name") else "name")))


def plain_spaces(cells: pa.Array) -> pa.Array:
    """No-break, thin and other typeset spaces as the plain one."""
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    return pc.replace_substring_regex(cells, re.sub(r"\\u(\w{4})", r"\\x{\1}", ODD_SPACES), " ")


def _undressed(cells: pa.Array) -> pa.Array:
    """IDs without the thousands marks, quotes and trailing .0 that programs put round them."""
    odd = pc.and_(pc.greater_equal(pc.binary_length(cells), 18), pc.invert(pc.ascii_is_decimal(cells)))
    if not pc.any(odd).as_py():
        return cells
    plain = plain_characters(cells)
    digits = pc.replace_substring_regex(pc.replace_substring_regex(plain, _DRESSED, r"\1"), r"\D", "")
    return pc.if_else(pc.match_substring_regex(plain, _DRESSED), digits, cells)


def _read_ids(table: UserTable, column: Column) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """A column's sound IDs with 0 elsewhere, and which cells hold something that is no ID at all."""
    cells = _undressed(column.text)
    whole = pc.and_(pc.ascii_is_decimal(cells), pc.less_equal(pc.binary_length(cells), 19))
    numbers = pc.if_else(whole, cells, "0").fill_null("0").cast(pa.uint64()).to_numpy()
    values = np.where((numbers >= FIRST_DR7_ID) & (numbers < END_OF_IDS), numbers, 0).astype(np.int64)
    rounded = _look_rounded(values, matches(column.text, r"\.0+$")) | matches(cells, _IN_EXPONENT_FORM)
    table.refuse(rounded, column, _ROUNDED)
    blank = flags(cells.is_null()) | flags(pc.is_in(cells, pa.array(["0", "-1", "-99", "-999", "-9999"])))
    return np.where(rounded, 0, values), (values == 0) & ~rounded & ~blank


def _look_rounded(ids: NDArray[np.int64], written_as_float: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Rounded IDs that were written out in full. A true ID can end the same way, so one alone proves little."""
    present, recent = ids > 0, ids >= FIRST_DR8_ID
    by_spreadsheet = present & (ids % np.where(recent, 10_000, 1000) == 0)
    by_float = present & (ids % np.where(recent, 256, 128) == 0)
    impossible = (ids & 0xFFFF) > _MOST_OBJECTS_IN_A_FIELD  # the low bits number the objects of a field
    rounded = ((by_spreadsheet | by_float) & impossible) | (by_float & written_as_float)
    for suspects, least in ((by_spreadsheet, 1), (by_float, 2)):
        if len(np.unique(ids[suspects])) >= least and suspects.sum() > 0.5 * present.sum():
            rounded |= suspects
    return rounded
