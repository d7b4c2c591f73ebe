"""The fixed-width table of CDS and the AAS journals, with its byte-by-byte description.

Astropy reads these. Its writer gives a whole column the same decimals, and can wrap a description so that its own
reader finds a column in it, so only the units are left to astropy.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TextIO

from astropy.units import Unit

from catalog.export.digits import decimals_in, is_plain, rounded_column
from catalog.export.notes import FRAME
from catalog.export.printed import Texts, raised_flags, whole_columns
from catalog.export.text import ascii_escaped
from catalog.queries import Result, ResultColumn
from morphology.errors import InvalidInputError

MOST_VALUES, LONGEST_TEXT, LONGEST_LABEL = 12_000_000, 2000, 40
WIDTH = 80
RULE, DOUBLE_RULE = "-" * WIDTH, "=" * WIDTH

_WHAT = "a machine-readable table"
_IN_SI = {"Angstrom": "0.1nm", "1e-17 erg/(s cm2)": "10-20W/m2"}  # the standard has neither Angstrom nor erg
_UNBROKEN = "\0"
_PLAIN_MARKS = str.maketrans("\u2018\u2019“”–—−øØłŁß", "''\"\"---oOlLs")


@dataclass(frozen=True, slots=True)
class _Field:
    column: ResultColumn
    form: str  # Fortran's, such as F6.3
    cells: list[str]  # all of its width
    width: int


class FixedTable:
    def __init__(self, result: Result) -> None:
        texts = whole_columns(result, _WHAT, MOST_VALUES // len(result.columns))
        self._labels = _labels(result.columns)
        self._fields = [_field(column, texts) for column in result.columns]
        self._flags = raised_flags(result.columns, texts)
        self.rows = len(self._fields[0].cells)
        self.width = sum(field.width + 1 for field in self._fields) - 1

    def lines(self) -> Iterator[str]:
        return map(" ".join, zip(*(field.cells for field in self._fields), strict=True))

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
            words += " (1)" if column.is_flags else " (1 is true, 0 false)" if column.dtype == "bool" else ""
            may_be_blank = "? " if " " * field.width in field.cells else ""
            first = f" {place} {field.form:6} {unit:7} {label:{label_width}} {may_be_blank}"
            yield from wrapped(words, first, len(heading))
            start = end + 2
        yield RULE
        if any(field.column.is_flags for field in self._fields):
            yield from wrapped(
                "The sum of 2^bit over the flags that are raised. Read it as a 64-bit integer, since a floating-point "
                f"number would lose bits. {'The bits in this table are:' if self._flags else 'No row has a flag.'}",
                "Note (1): ",
            )
            for bit, line in self._flags.items():
                yield from wrapped(line, f"{bit:6} = ", 9)
        if any("\\" in cell for field in self._fields if field.form[0] == "A" for cell in field.cells):
            yield from wrapped(r"Text is escaped as in Python: \xf6 is U+00F6, and \\ is a backslash.", "Note (G1): ")


def write_mrt(result: Result, file: TextIO, name: str) -> None:
    table, provenance = FixedTable(result), result.provenance
    facts = [f"Made by morphcat {provenance['morphcat']} on {provenance['date']} UTC."]
    facts += [f"Positions are {FRAME}."] * any(column.is_position for column in result.columns)
    title = "SIMULATED galaxies, which were not observed" if provenance["simulated"] else "Galaxy morphology"
    head = ["Title:", "Authors:", f"Table: {title}", DOUBLE_RULE, *table.description(ascii_escaped(name)[:46])]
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


def _field(column: ResultColumn, texts: dict[str, Texts]) -> _Field:
    own = texts[column.name]
    if column.dtype.startswith("float"):
        return _floats(column, rounded_column(column, own, texts.get(column.rounded_by)))
    if column.dtype == "string":
        letter, cells = "A", [_text(text) if text else "" for text in own]
    else:
        letter, cells = "I", [{None: "", "t": "1", "f": "0"}.get(text, text) or "" for text in own]
    if (width := max(map(len, cells), default=0) or 1) > LONGEST_TEXT:
        raise InvalidInputError(
            f"Column {column.name} has text of {width:,} characters, and {_WHAT} takes {LONGEST_TEXT:,}. "
            "Shorten it with left(x, 80), or write a .fits file."
        )
    padded = str.ljust if letter == "A" else str.rjust
    return _Field(column, f"{letter}{width}", [padded(cell, width) for cell in cells], width)


def _text(text: str) -> str:
    """Readers drop spaces at either end, and take a run of dashes for the end of the description."""
    return re.sub("^ | $|^[-=](?=[-=]{5})", lambda found: f"\\x{ord(found[0]):02x}", ascii_escaped(text))


def _floats(column: ResultColumn, numbers: list[Decimal | None]) -> _Field:
    """Each has its own decimals, and a point, without which Fortran would put one in. The points line up."""
    finite = [number for number in numbers if number is not None and number.is_finite()]
    if all(map(is_plain, finite)):
        letter, style, decimals = "F", "zf", max(map(decimals_in, finite), default=0)
    else:
        letter, style, decimals = "E", "ze", max(len(number.as_tuple().digits) for number in finite) - 1

    def parts(number: Decimal | None) -> tuple[str, str]:
        if number is None or not number.is_finite():
            return "" if number is None else "Inf" if number > 0 else "-Inf", ""
        digits, e, power = format(number, style).partition("e")
        whole, _, fraction = digits.partition(".")
        return whole, f".{fraction}{e}{power}"

    split = list(map(parts, numbers))
    left, right = (max((len(each[side]) for each in split), default=0) or 1 for side in (0, 1))
    cells = [whole.rjust(left) + rest.ljust(right) for whole, rest in split]
    return _Field(column, f"{letter}{left + right}.{decimals}", cells, left + right)
