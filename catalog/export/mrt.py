"""The fixed-width table of CDS and the AAS journals, with its byte-by-byte description.

Astropy reads these. Its writer and cdspyreadme's hold the whole table and give a whole column the same decimals, and
astropy's can wrap a description so that its own reader finds a column in it. So only the units are left to astropy.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from operator import or_
from pathlib import Path
from typing import TextIO

from astropy.units import Unit

from catalog.export.digits import is_plain, rounded_column
from catalog.export.notes import FRAME, flag_lines
from catalog.export.printed import Texts, column_batches, raised_bits
from catalog.export.spool import spooled
from catalog.export.text import ascii_escaped
from catalog.queries import Result, ResultColumn
from morphology.errors import InvalidInputError

LONGEST_TEXT, LONGEST_LABEL = 2000, 40
WIDTH = 80
RULE, DOUBLE_RULE = "-" * WIDTH, "=" * WIDTH

_WHAT = "a machine-readable table"
_IN_SI = {"Angstrom": "0.1nm", "1e-17 erg/(s cm2)": "10-20W/m2"}  # the standard has neither Angstrom nor erg
_SQL_ADVICE = re.compile(r", which flag_names\(\w+\) spells out")
_UNBROKEN = "\0"
_PLAIN_MARKS = str.maketrans("\u2018\u2019“”–—−øØłŁß", "''\"\"---oOlLs")


@dataclass(slots=True)
class _Field:
    """A column. Its floats line up on their points, and all have a power of ten if any needs one."""

    column: ResultColumn
    in_powers: bool = False
    left: int = 1  # characters before the point, which is all of an integer's or a text's
    right: int = 0
    decimals: int = 0
    has_blanks: bool = False
    has_escapes: bool = False
    bits: int = 0

    @property
    def is_float(self) -> bool:
        return self.column.dtype.startswith("float")

    @property
    def width(self) -> int:
        return self.left + max(self.right, self.is_float)

    @property
    def form(self) -> str:
        """Fortran's, such as F6.3."""
        if self.is_float:
            return f"{'E' if self.in_powers else 'F'}{self.width}.{self.decimals}"
        return f"{'A' if self.column.dtype == 'string' else 'I'}{self.width}"

    def printed(self, texts: dict[str, Texts]) -> list[str]:
        column, own = self.column, texts[self.column.name]
        if column.dtype == "string":
            return [_text(text) if text else "" for text in own]
        if not self.is_float:
            return [{"t": "1", "f": "0"}.get(text, text) if text else "" for text in own]
        cells = list(map(_number, rounded_column(column, own, texts.get(column.rounded_by))))
        self.in_powers |= "e" in "".join(cells)
        return cells

    def measure(self, cells: list[str]) -> None:
        """After every batch has been printed, and before any is padded."""
        self.has_blanks |= "" in cells
        self.has_escapes |= "\\" in "".join(cells)
        self.bits |= raised_bits(cells) if self.column.is_flags else 0
        if self.is_float:
            cells, points, rests = map(list, zip(*self._split(set(cells)), strict=True))
            self.right = max(self.right, max(map(len, rests)) + any(points))
            self.decimals = max(self.decimals, *(len(rest.partition("e")[0]) for rest in set(rests)))
        self.left = max(self.left, *map(len, cells))
        if self.left > LONGEST_TEXT:
            raise InvalidInputError(
                f"Column {self.column.name} has text of {self.left:,} characters, and {_WHAT} takes {LONGEST_TEXT:,}. "
                "Shorten it with left(x, 80), or write a .fits file."
            )

    def padded(self, cells: list[str]) -> list[str]:
        left, width = self.left, self.width
        if self.is_float:
            return [(whole.rjust(left) + point + rest).ljust(width) for whole, point, rest in self._split(cells)]
        pad = str.ljust if self.column.dtype == "string" else str.rjust
        return [pad(cell, width) for cell in cells]

    def _split(self, cells: Iterable[str]) -> list[tuple[str, str, str]]:
        if self.in_powers:
            cells = (_number(Decimal(cell), in_powers=True) if cell else "" for cell in cells)
        return [cell.partition(".") for cell in cells]


@contextmanager
def fixed_table(result: Result, folder: Path) -> Iterator["FixedTable"]:
    """Its cells wait in ``folder`` until the widths are known."""
    labels, fields = _labels(result.columns), list(map(_Field, result.columns))
    printed = ([field.printed(texts) for field in fields] for texts in column_batches(result, _WHAT))
    with spooled(printed, folder) as batches:
        for batch in batches:
            for field, cells in zip(fields, batch, strict=True):
                field.measure(cells)
        yield FixedTable(labels, fields, batches, result.rows_read)


class FixedTable:
    def __init__(self, labels: list[str], fields: list[_Field], batches: Iterable[list[list[str]]], rows: int) -> None:
        self._labels, self._fields, self._batches, self.rows = labels, fields, batches, rows
        self.width = sum(field.width + 1 for field in fields) - 1

    def lines(self) -> Iterator[str]:
        """Only while the cells are on the disk."""
        for batch in self._batches:
            yield from map(" ".join, zip(*map(_Field.padded, self._fields, batch), strict=True))

    def description(self, file_name: str) -> Iterator[str]:
        """The byte-by-byte section and its notes."""
        digits, label_width = max(len(str(self.width)), 3), min(max(5, *map(len, self._labels)), 14)
        heading = f"{'Bytes':>{2 * digits + 2}} Format Units   {'Label':{label_width}} "
        yield from (f"Byte-by-byte Description of file: {file_name}", RULE, f"{heading}Explanations", RULE)
        start = 1
        for field, label in zip(self._fields, self._labels, strict=True):
            column, end = field.column, start + field.width - 1
            place = f"{start:{digits}}-{end:{digits}}" if end > start else f"{end:{2 * digits + 1}}"
            unit = _IN_SI.get(column.unit) or (Unit(column.unit).to_string("cds") if column.unit else "---")
            words = column.description.replace(f" [{column.unit}]", "").removesuffix(".") or "Not described"
            words = _SQL_ADVICE.sub("", words).replace("NULL", "blank")
            words += " (1)" if column.is_flags else " (1 is true, 0 false)" if column.dtype == "bool" else ""
            may_be_blank = "? " if field.has_blanks else ""
            first = f" {place} {field.form:6} {unit:7} {label:{label_width}} {may_be_blank}"
            yield from wrapped(words, first, len(heading))
            start = end + 2
        yield RULE
        if flagged := [field for field in self._fields if field.column.is_flags]:
            flags = flag_lines([field.column for field in flagged], reduce(or_, (field.bits for field in flagged)))
            yield from wrapped(
                "The sum of 2^bit over the flags that are raised. Read it as a 64-bit integer, since a floating-point "
                f"number would lose bits. {'The bits in this table are:' if flags else 'No row has a flag.'}",
                "Note (1): ",
            )
            for bit, line in flags.items():
                yield from wrapped(line, f"    Bit {bit:2}: ", 12)
        if any(field.has_escapes for field in self._fields):
            yield from wrapped(r"Text is escaped as in Python: \xf6 is U+00F6, and \\ is a backslash.", "Note (G1): ")


def write_mrt(result: Result, file: TextIO, path: Path) -> None:
    provenance = result.provenance
    facts = [f"Made by morphcat {provenance['morphcat']} on {provenance['date']} UTC."]
    facts += [f"Positions are {FRAME}."] * any(column.is_position for column in result.columns)
    title = "SIMULATED galaxies, which were not observed" if provenance["simulated"] else "Galaxy morphology"
    with fixed_table(result, path.parent) as table:
        head = [
            "Title: To be filled in",
            "Authors: To be filled in",
            f"Table: {title}",
            DOUBLE_RULE,
            *table.description(ascii_escaped(path.name)[:46]),
        ]
        head += [*wrapped(f"{' '.join(facts)} The query was: {provenance['query']}", "Note (G2): "), RULE]
        for lines in (head, table.lines()):
            file.writelines(f"{line}\n" for line in lines)


def wrapped(prose: str, first: str = "", indent: int = 4) -> list[str]:
    """Lines of ASCII within the width. None but the first starts with a digit, which readers take for a byte."""
    words = re.sub(r" (?=\d)", _UNBROKEN, " ".join(_transliterated(prose).split()))
    lines = textwrap.wrap(words, WIDTH, initial_indent=first, subsequent_indent=" " * indent, break_on_hyphens=False)
    return [line.replace(_UNBROKEN, " ") for line in lines] or [first.rstrip()]


def _transliterated(prose: str) -> str:
    """Without accents, and with Greek letters as CDS writes them."""

    def spelt(found: re.Match[str]) -> str:
        name = unicodedata.name(letter := found[0], "")
        if letter.isspace() or unicodedata.combining(letter):
            return " " * letter.isspace()
        if name.startswith("GREEK") and letter.isalpha():
            word = name.split()[-1].lower().replace("lamda", "lambda")
            return f"{{{word.capitalize() if letter.isupper() else word}}}"
        return ascii_escaped(letter)

    return re.sub("[^ -~]", spelt, unicodedata.normalize("NFKD", prose).translate(_PLAIN_MARKS))


def _labels(columns: Sequence[ResultColumn]) -> list[str]:
    labels = [ascii_escaped(column.name).replace(" ", "_") for column in columns]
    for column, label in zip(columns, labels, strict=True):
        if len(label) > LONGEST_LABEL or labels.count(label) > 1:
            raise InvalidInputError(
                f"Rename column {column.name!r} with AS. In {_WHAT} each has its own label, of at most "
                f"{LONGEST_LABEL} ASCII characters with _ for a space."
            )
    return labels


def _text(text: str) -> str:
    """Readers drop spaces at either end, and take a run of dashes for the end of the description."""
    return re.sub("^ | $|^[-=](?=[-=]{5})", lambda found: f"\\x{ord(found[0]):02x}", ascii_escaped(text))


def _number(number: Decimal | None, in_powers: bool = False) -> str:
    """With a point, without which Fortran would put one in."""
    if number is None or not number.is_finite():
        return "" if number is None else "Inf" if number > 0 else "-Inf"
    digits, e, power = format(number, "ze" if in_powers or not is_plain(number) else "zf").partition("e")
    return f"{digits}{'' if '.' in digits else '.'}{e}{power}"
