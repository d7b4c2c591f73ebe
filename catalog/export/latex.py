"""A table for a paper. It needs no package, so it goes into any journal's class with \\input."""

import re
import textwrap
import unicodedata
from decimal import Decimal
from io import StringIO
from pathlib import Path
from typing import TextIO

from astropy.table import Table
from astropy.units import Unit

from catalog.export.digits import is_plain, rounded_column
from catalog.export.notes import FRAME, flag_lines, flags_for
from catalog.export.printed import Texts, column_batches, raised_bits
from catalog.export.text import ascii_escaped
from catalog.messages import log
from catalog.queries import Result, ResultColumn
from morphology.errors import InvalidInputError

MOST_ROWS, MOST_COLUMNS = 2000, 30
WIDEST_ROW = 1500  # characters; TeX cannot measure much more than this
PAGE_ROWS, PAGE_NOTES, PAGE_WIDTH = 40, 20, 110  # the last in characters, across both columns of a journal

_WHAT = "a LaTeX table"
_SHRUNK_TO_FIT = (  # ends the box that holds the tabular
    r"}\ifdefined\resizebox\ifdim\wd2>\linewidth\setbox2=\hbox{\resizebox{\linewidth}{!}{\box2}}\fi\fi\usebox2"
)
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon "
_GREEK += "phi chi psi omega"
_IN_MATH = {chr(0x3B1 + place): rf"\{name}" for place, name in enumerate(_GREEK.split())} | {"\u03bf": "o"}
_IN_MATH |= {letter: "\\" + _IN_MATH[letter.lower()][1:].capitalize() for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"}
_IN_MATH |= {"$": r"\$", "<": "<", ">": ">", "|": "|", "\\": r"\backslash", "{": r"\{", "}": r"\}", "−": "-"}
_IN_MATH |= {"±": r"\pm", "×": r"\times", "°": r"^\circ", "\u2032": "'", "″": "''", "☉": r"\odot", "★": r"\star"}
_IN_MATH |= {"≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "²": "^2", "³": "^3"}
_LETTERS = dict(zip("ßøØłŁæÆœŒ\u0131", ("ss", "o", "O", "l", "L", "ae", "AE", "oe", "OE", "i"), strict=True))
_SPELT = (
    {character: f"{{${math}$}}" for character, math in _IN_MATH.items()}
    | {character: rf"{{\{name}}}" for character, name in _LETTERS.items()}
    | {character: rf"\{character}" for character in "&%#_"}
    | {character: f"{{{character}}}" for character in "[]*"}  # which could be read as part of the \\ before a row
    | {character: rf"\texttt{{\char{ord(character)}}}" for character in '"~^'}
    | {unicodedata.lookup(f"GREEK CAPITAL LETTER {name}"): name[0] for name in ("ALPHA", "BETA", "EPSILON", "ZETA")}
    | dict(zip("\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a7", "HIKMNOPTX", strict=True))
    | {"–": "{--}", "—": "{---}", "\u2018": "{`}", "\u2019": "{'}", "“": "{``}", "”": "{''}", "`": "{`}"}
)
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308", "`'^~=u.\"", strict=True))
_ACCENTS |= dict(zip("\u030a\u030b\u030c\u0323\u0327", "rHvdc", strict=True))


def escaped(text: str) -> str:
    """ASCII that prints as the text does. What LaTeX's own fonts lack is named, as in [U+661F]."""
    spelt = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"\0(.)(?=\0\1)", r"\1{}", spelt).replace("\0", "")


def _character(character: str) -> str:
    if character in _SPELT:
        return _SPELT[character]
    if character in "-'":
        return f"\0{character}"  # marked, since two in a row would make a ligature
    if " " <= character <= "~":
        return character
    if character.isspace():
        return " "
    base, *marks = list(unicodedata.normalize("NFKD", character))
    if len(marks) == 1 and marks[0] in _ACCENTS and base.isascii() and base.isalpha():
        dotless = "\\i" if base == "i" and _ACCENTS[marks[0]] not in "dc" else base
        return f"\\{_ACCENTS[marks[0]]}{{{dotless}}}"
    if not marks and base != character:  # such as the micro sign, or a subscript
        return _character(base)
    return f"{{[}}U+{ord(character):04X}{{]}}"


def write_latex(result: Result, file: TextIO, path: Path) -> None:
    """A value and its error share a column. Each page of rows is a float, since a tabular cannot break."""
    errors = {column.error for column in result.columns}
    shown = [column for column in result.columns if column.name not in errors]
    if len(shown) > MOST_COLUMNS:
        raise InvalidInputError(
            f"The query has {len(shown)} columns besides errors, and {_WHAT} takes {MOST_COLUMNS}. Name those that "
            "the paper needs, or write a .mrt file."
        )
    texts: dict[str, Texts] = {column.name: () for column in result.columns}
    for batch in column_batches(result, _WHAT):
        if result.rows_read > MOST_ROWS:
            raise InvalidInputError(f"Select fewer rows or write a .mrt file: {_WHAT} takes {MOST_ROWS:,} rows.")
        texts = {name: (*texts[name], *values) for name, values in batch.items()}
    cells = {escaped(column.name): _cells(column, result, texts) for column in shown}
    if len(cells) < len(shown):
        raise InvalidInputError("Two columns' names would print alike. Rename one with AS.")
    if (width := sum(max(len(_printed(cell)) for cell in [key, *each]) for key, each in cells.items())) > WIDEST_ROW:
        raise InvalidInputError(
            f"The rows would be {width:,} characters wide, and {_WHAT} takes {WIDEST_ROW:,}. Shorten the text with "
            "left(x, 40)."
        )
    if width + 2 * len(cells) > PAGE_WIDTH:
        log.warning(
            "The table is wider than a page. LaTeX shrinks it if graphicx is loaded; fewer columns read better."
        )
    provenance = result.provenance
    said = f"{path.name}, made by morphcat {provenance['morphcat']} on {provenance['date']} UTC: {provenance['query']}"
    file.writelines(f"% {line}\n" for line in textwrap.wrap(ascii_escaped(" ".join(said.split())), 110))

    caption = "Simulated galaxies, which were not observed." if provenance["simulated"] else "Galaxy morphology."
    caption += f" Positions are {FRAME}." * any(column.is_position for column in shown)
    units = {key: f"({Unit(c.unit):latex_inline})" for key, c in zip(cells, shown, strict=True) if c.unit}
    style = {"tabletype": "table*", "header_start": r"\hline", "header_end": r"\hline", "data_end": r"\hline"}
    style |= {"col_align": "".join("l" if each.dtype == "string" or each.is_flags else "r" for each in shown)}
    table = Table(cells, dtype=[str] * len(cells))
    for start in range(0, len(table) or 1, PAGE_ROWS):
        file.write("\\clearpage\n" if start else "")
        preamble = r"\addtocounter{table}{-1}" * bool(start) + rf"\caption{{{caption}}}\centering\setbox2=\hbox{{%"
        own = {"preamble": preamble, "tablefoot": _SHRUNK_TO_FIT}
        page = StringIO()
        latexdict = style | own | ({"units": units} if units else {})
        table[start : start + PAGE_ROWS].write(page, format="ascii.latex", latexdict=latexdict)
        file.write(page.getvalue())
    raised = raised_bits(text for column in shown if column.is_flags for text in texts[column.name])
    notes = [rf"\noindent {escaped(line)}\par" for line in flag_lines(shown, raised).values()]
    for start in range(0, len(notes), PAGE_NOTES):  # floats keep their order, so these follow the table
        lines = r"\begin{table*}\footnotesize", *notes[start : start + PAGE_NOTES], r"\end{table*}"
        file.writelines(f"{line}\n" for line in lines)


def _printed(cell: str) -> str:
    return re.sub(r"\\[a-zA-Z]+", "x", cell).replace("{", "").replace("}", "")


def _cells(column: ResultColumn, result: Result, texts: dict[str, Texts]) -> list[str]:
    own = texts[column.name]
    if column.dtype.startswith("float"):
        values = rounded_column(column, own, texts.get(column.rounded_by))
        errors: list[Decimal | None] = [None] * len(own)
        for other in result.columns:
            if other.name == column.error:
                errors = rounded_column(other, texts[other.name], texts[other.name])
        return list(map(_with_error, values, errors))
    if column.is_flags:
        names = (flags_for([column], int(text or 0)).values() for text in own)
        return [escaped(", ".join(str(flag.name) for flag in raised)) for raised in names]
    if column.dtype == "string":
        return [escaped(text or "") for text in own]
    return [{None: "", "t": "yes", "f": "no"}.get(text, f"${text}$") for text in own]


def _with_error(value: Decimal | None, error: Decimal | None) -> str:
    if value is None:
        return ""
    numbers, power = [value] if error is None else [value, error], 0
    if not all(map(is_plain, numbers)):
        power = max(number.adjusted() for number in numbers if number.is_finite())
    if not all(is_plain(number.scaleb(-power)) for number in numbers):  # too far apart to share a power of ten
        return "$" + r" \pm ".join(_scaled([n], 0 if is_plain(n) else n.adjusted()) for n in numbers) + "$"
    return f"${_scaled(numbers, power)}$"


def _scaled(numbers: list[Decimal], power: int) -> str:
    written = r" \pm ".join(f"{number.scaleb(-power):zf}".replace("Infinity", r"\infty") for number in numbers)
    return rf"{f'({written})' if len(numbers) > 1 else written} \times 10^{{{power}}}" if power else written
