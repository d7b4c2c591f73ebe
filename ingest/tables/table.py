"""A user's table, whatever it was saved as, read a column at a time."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ingest.tables.frames import ICRS, frame_named
from ingest.tables.headings import key_of, keys_for, listed_headings, split_unit
from ingest.tables.units import REDSHIFT, conversion, inside_logarithm
from morphology.errors import InvalidInputError

Indices = NDArray[np.int64]

MAX_ROWS = 10_000_000

NO_VALUE_WORDS = ("", "-", "--", "---", "...", "nan", "-nan", "null", "none", "n/a", "na", "#n/a", "<na>", "\\n")
NO_VALUE_NUMBERS = (-99.0, -999.0, -9999.0, -99999.0)
_NO_VALUE_UNLESS_POSSIBLE = (-99.9, -99.99, -999.9, -999.99)
_FEWEST_REPEATS = 3
_DASHES = "[\N{MINUS SIGN}\N{EN DASH}]"
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


@dataclass(eq=False)
class Column:
    heading: str
    load: Callable[[], pa.Array]
    unit: str = ""
    remark: str = ""  # what the file says of it

    def __post_init__(self) -> None:
        self.unit = self.unit or split_unit(self.heading)[1]

    @property
    def frame(self) -> str | None:
        """The celestial frame that it is said to be in."""
        return frame_named(f"{self.heading} {self.unit}") or frame_named(self.remark, is_prose=True)

    @cached_property
    def values(self) -> pa.Array:
        try:
            return self.load()
        except (OSError, pa.ArrowException) as error:
            raise InvalidInputError(f"Cannot read column {self.heading!r}: {error}") from error

    @cached_property
    def text(self) -> pa.Array:
        """The cells without their padding, and null where there is no value."""
        try:
            cells = pc.utf8_trim_whitespace(self.values.cast(pa.string()))
        except pa.ArrowException as error:
            raise InvalidInputError(f"Column {self.heading!r} must hold one word or number a row.") from error
        return pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(NO_VALUE_WORDS)), None, cells)

    def at(self, rows: Indices) -> "Column":
        """With only these rows."""
        return replace(self, load=lambda: self.values.take(rows))


@dataclass(eq=False, kw_only=True)
class UserTable:
    """Columns are asked for by morphcat's names for them. A cell that cannot be read puts its row in ``problems``."""

    columns: list[Column]
    row_numbers: Indices | range  # as the user would count them
    row_word: str = "row"
    decimal_comma: bool = False
    origin: str = "a table in memory"
    folder: Path = field(default_factory=Path.cwd)  # what relative paths start from
    chosen: Mapping[str, str] = field(default_factory=dict)  # the user's own choice of heading, by column
    known: Collection[str] = ()  # the columns that its reader may ask for
    problems: dict[int, str] = field(default_factory=dict)
    used: dict[str, Column] = field(default_factory=dict)
    arrays: list[str] = field(default_factory=list)  # the headings of columns with several values a row
    comments: Sequence[str] = ()  # its titles and comments
    notes: list[str] = field(default_factory=list)  # what the user should hear of how it was read

    def __len__(self) -> int:
        return len(self.row_numbers)

    def where(self, row: int) -> str:
        return f"{self.row_word} {self.row_numbers[row]}"

    def described(self, facts: Mapping[str, Mapping[str, str]], comments: Sequence[str] = ()) -> "UserTable":
        """With each column's unit and remark, and further comments."""
        self.comments = [*self.comments, *comments]
        for column in self.columns:
            vars(column).update({name: fact for name, fact in facts.get(column.heading, {}).items() if fact})
        return self

    def unused(self) -> list[str]:
        """The headings of the columns that nothing has asked for."""
        return [column.heading for column in self.columns if column not in self.used.values()] + self.arrays

    def headed(self, heading: str) -> Column | None:
        """The column with exactly this heading, or else the leftmost whose heading differs only in spelling."""
        exact = (column for column in self.columns if column.heading == heading)
        return next(exact, None) or self._by_key.get(key_of(heading))

    def find(self, name: str) -> Column | None:
        """The column that holds one of morphcat's quantities."""
        if name in self.chosen:
            found = self.headed(self.chosen[name])
        else:
            taken = [self.headed(heading) for heading in self.chosen.values()]
            columns = (self._by_key.get(key) for key in keys_for(name) if self._is_plain(key))
            found = next((column for column in columns if column and column not in taken), None)
        if found:
            self.used[name] = found
        return found

    def like(self, name: str, pattern: str) -> Column | None:
        """The first column whose whole heading matches, in lower case and without spaces, brackets or underscores."""
        for column in self.columns:
            if re.fullmatch(pattern, re.sub(r"[\s_()\[\]]", "", column.heading.casefold())):
                self.used[name] = column
                return column
        return None

    def missing(self, what: str, example: str) -> InvalidInputError:
        """The error for a table that lacks a column it needs."""
        return InvalidInputError(
            f"{self.origin} has no column for {what}. Its columns are {self.listing()}. "
            f"Rename one, or name it with --column {example}=HEADING."
        )

    def listing(self) -> str:
        return listed_headings([column.heading for column in self.columns], most=20)

    def refuse(self, rows: NDArray[np.bool_], column: Column, why: str) -> None:
        """Mark these rows as unusable because of their cells in a column. A row keeps its first reason."""
        if (at := np.flatnonzero(rows)).size:
            for row, cell in zip(at.tolist(), column.text.take(at).to_pylist(), strict=True):
                self.problems.setdefault(row, f"{column.heading} is {(cell or '')[:60]!r}, {why}")

    def sound_rows(self) -> NDArray[np.bool_]:
        sound = np.ones(len(self), bool)
        sound[list(self.problems)] = False
        return sound

    def text(self, name: str) -> pa.Array:
        return column.text if (column := self.find(name)) else pa.nulls(len(self), pa.string())

    def words(self, name: str) -> list[str | None]:
        return self.text(name).to_pylist()

    def numbers(
        self, name: str, unit: str = "", within: Sequence[float] = (-np.inf, np.inf), *, any_size: bool = False
    ) -> NDArray[np.float64]:
        """A column in ``unit``, with NaN where it is absent, blank, unreadable or outside its range.

        The unit may be a logarithm, such as ``log(solMass)``. With ``any_size``, -99.9 is a possible value.
        """
        column = self.find(name)
        if not column:
            return np.full(len(self), np.nan)
        values, unreadable = self.parse_numbers(column, any_size=any_size)
        self.refuse(unreadable, column, "which is not a number. Correct it or leave the cell empty.")
        if (inner := inside_logarithm(unit)) is None:
            values *= self.factor(column, unit)
        else:
            values = self._logarithms(name, column, values, inner)
        low, high = within
        outside = (values < low) | (values > high)
        self.refuse(
            outside, column, f"but {name} must be from {low:g} to {high:g} {unit * (unit != REDSHIFT)}".rstrip() + "."
        )
        return np.where(outside, np.nan, values)

    def factor(self, column: Column, unit: str, stated: str | None = None) -> float:
        if (factor := conversion(column.unit if stated is None else stated, unit)) is None:
            way_out = f"Give it in {unit}" if unit not in ("", REDSHIFT) else "Give it as a pure number"
            raise InvalidInputError(f"{column.heading!r} of {self.origin} is in {column.unit!r}. {way_out}.")
        return factor

    def parse_numbers(self, column: Column, *, any_size: bool = False) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The numbers, and which cells hold something else."""
        # Single precision goes through text, so that 0.396 is the same number in every format.
        cells = column.text if column.values.type == pa.float32() else column.values
        values, unreadable = _plain_floats(cells), np.zeros(len(self), bool)
        if values is None and (values := _plain_floats(column.text)) is None:
            cells = self._respelt(column.text)
            readable = pc.match_substring_regex(cells, NUMBER)
            values, unreadable = floats(pc.if_else(readable, cells, None)), flags(pc.invert(readable))
        unreadable |= np.isinf(values)
        blanks = [blank for blank in _NO_VALUE_UNLESS_POSSIBLE if not any_size or _stands_out(blank, values)]
        return np.where(unreadable | np.isin(values, [*NO_VALUE_NUMBERS, *blanks]), np.nan, values), unreadable

    def _logarithms(self, name: str, column: Column, values: NDArray[np.float64], unit: str) -> NDArray[np.float64]:
        """Under a heading that says log, "Msun" is the unit inside the logarithm. Under another, it is the values'."""
        inner = inside_logarithm(column.unit)
        says_log = key_of(column.heading) in keys_for(name) or re.search("(?i)log|lg", column.heading)
        if inner is None and column.unit.strip("-") and not says_log:
            self.refuse(values <= 0, column, "which has no logarithm.")
            values = np.log10(np.where(values > 0, values, np.nan))
        return values + np.log10(self.factor(column, unit, inner))

    @cached_property
    def _by_key(self) -> dict[str, Column]:
        """Of two alike the first, unless it is a capital Z or a position of an old equinox."""
        ranked = sorted(self.columns, key=lambda c: split_unit(c.heading)[0] == "Z" or c.frame not in (None, ICRS))
        return {key_of(column.heading): column for column in reversed(ranked)}

    def _is_plain(self, key: str) -> bool:
        """Whether a heading can mean only one thing in this table."""
        keys, column = self._by_key.keys(), self._by_key.get(key)
        if column and key == "z":
            # Beside other bands it is a magnitude, beside x and y a coordinate, and a capital beside an age is metals.
            is_metals = column.heading[0] == "Z" and any(re.match("(log|lg)?age", other) for other in keys)
            is_metals &= not all(other.heading.isupper() for other in self.columns)
            rivals = {"g", "r", "i"} if "x" in keys and "x" in self.known else {"g", "r", "i", "y"}
            return not (keys & rivals or is_metals or re.search("(?i)mag|sun|sol|dex|pc", column.unit))
        if column and key == "age":  # as often a logarithm as not
            return bool(column.unit.strip("-")) and conversion(column.unit, "Gyr") is not None
        return True

    def _respelt(self, cells: pa.Array) -> pa.Array:
        """Cells with typeset signs, Fortran's exponents, truth values and decimal commas in their plain forms."""
        cells = plain_characters(cells)
        for word, number in (("true", "1"), ("false", "0")):
            cells = pc.if_else(pc.equal(pc.ascii_lower(cells), word), number, cells)
        if matches(cells, r"\d[dD][-+]\d").any():
            cells = pc.replace_substring_regex(cells, r"^([-+]?\d*\.\d*)[dD]([-+]\d+)$", r"\1e\2")
        commas = matches(cells, r"^[-+]?\d*,\d+([eE][-+]?\d+)?$")
        if commas.any():
            # 1,234 could be either; other cells of the column may settle it.
            settled = commas & ~matches(cells, r"^[-+]?[1-9]\d{0,2},\d{3}$")
            if (self.decimal_comma or settled.any()) and not matches(cells, r"\.").any():
                settled = commas
            cells = pc.if_else(settled, pc.replace_substring(cells, ",", "."), cells)
        return cells


def _stands_out(value: float, values: NDArray[np.float64]) -> bool:
    """Whether a value is far commoner than any near it, as only a stand-in for a blank can be."""
    if (count := np.count_nonzero(values == value)) < _FEWEST_REPEATS:
        return False
    near = values[(np.abs(values / value - 1) < 0.1) & (values != value)]
    return bool(count >= _FEWEST_REPEATS * np.unique(near, return_counts=True)[1].max(initial=0))


def check_row_count(rows: int, origin: str) -> None:
    if rows > MAX_ROWS:
        raise InvalidInputError(f"{origin} has {rows:,} rows, and the limit is {MAX_ROWS:,}. Split it.")


def plain_characters(cells: pa.Array) -> pa.Array:
    """Full-width digits, typeset minus signs and no-break spaces as ASCII."""
    unusual = pc.invert(pc.string_is_ascii(cells)).fill_null(False)
    plain = pc.replace_substring_regex(pc.utf8_normalize(cells.filter(unusual), "NFKC"), _DASHES, "-")
    return pc.replace_with_mask(cells, unusual, plain)


def floats(cells: pa.Array) -> NDArray[np.float64]:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _plain_floats(cells: pa.Array) -> NDArray[np.float64] | None:
    """The numbers if every cell is one. A failing cast is slow, so a few cells from all over are tried first."""
    try:
        floats(cells[:: len(cells) // 100 + 1])
        return floats(cells)
    except pa.ArrowException:
        return None


def flags(truths: Any) -> NDArray[np.bool_]:
    return np.array(truths.fill_null(False).to_numpy(zero_copy_only=False))


def matches(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return flags(pc.match_substring_regex(cells, pattern))
