"""CSV, ECSV and VOTable, written a batch at a time. Finite numbers pass through as PostgreSQL wrote them."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TextIO
from warnings import catch_warnings
from xml.sax.saxutils import escape, quoteattr

from catalog.export.notes import FRAME, flags_for, table_meta
from catalog.queries import Result, ResultColumn

Rewrite = Callable[[str], str]
_NO_BRACES = str.maketrans("", "", "{}")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_COOSYS = "morphcat-positions"
_VOTABLE_TYPES = {
    "bool": "boolean",
    "int16": "short",
    "int32": "int",
    "int64": "long",
    "float32": "float",
    "float64": "double",
    "string": "unicodeChar",
}


def elements(vector: str) -> str:
    """An SQL array's numbers, flattened and separated by commas."""
    return vector.translate(_NO_BRACES).replace("NULL", "NaN")


def ascii_escaped(text: str) -> str:
    """Printable ASCII, from which ``.encode().decode("unicode_escape")`` gives the text back."""
    return text.encode("unicode_escape").decode()


def write_csv(result: Result, file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(_defused(column.name) for column in result.columns)
    for rows in _rewritten(result, text=_defused, vector=lambda vector: f"[{elements(vector)}]"):
        writer.writerows(rows)


def write_ecsv(result: Result, file: TextIO) -> None:
    # ECSV's header is YAML, of which JSON is a part.
    header = ["%ECSV 1.0", "---", "datatype:"]
    header += [f"- {json.dumps(_ecsv_column(column))}" for column in result.columns]
    header += ["delimiter: ','", f"meta: {json.dumps(table_meta(result))}", "schema: astropy-2.0"]
    file.writelines(f"# {line}\n" for line in header)
    file.write(",".join(_quoted(column.name) for column in result.columns) + "\n")
    for rows in _rewritten(result, text=_quoted, vector=lambda vector: f'"[{elements(vector)}]"'):
        file.writelines(",".join(['""' if item is None else item for item in row]) + "\n" for row in rows)


def write_votable(result: Result, file: TextIO) -> None:
    file.write('<?xml version="1.0" encoding="utf-8"?>\n')
    file.write('<VOTABLE version="1.4" xmlns="http://www.ivoa.net/xml/VOTable/v1.3">\n<RESOURCE>\n')
    if any(column.is_position for column in result.columns):
        file.write(f'<COOSYS ID="{_COOSYS}" system="{FRAME}"/>\n')
    file.write("<TABLE>\n")
    for key, value in result.provenance.items():
        written = _attribute(value if isinstance(value, str) else json.dumps(value))
        file.write(f'<PARAM name="{_free(key, result)}" datatype="unicodeChar" arraysize="*" value={written}/>\n')
    file.writelines(_votable_field(column) for column in result.columns)
    file.writelines(_votable_flags(result))
    file.write("<DATA><TABLEDATA>\n")
    for rows in _rewritten(result, text=_xml, vector=_votable_numbers, number=_votable_numbers):
        file.writelines("<TR><TD>" + "</TD><TD>".join([item or "" for item in row]) + "</TD></TR>\n" for row in rows)
    file.write("</TABLEDATA></DATA>\n</TABLE>\n</RESOURCE>\n</VOTABLE>\n")


TEXT_WRITERS = {"csv": write_csv, "ecsv": write_ecsv, "votable": write_votable}


def _rewritten(
    result: Result, text: Rewrite, vector: Rewrite, number: Rewrite | None = None
) -> Iterator[Sequence[Sequence[str | None]]]:
    by_dtype: dict[str, Rewrite | None] = {"string": text, "bool": {"t": "True", "f": "False"}.__getitem__}
    by_dtype |= {"float32": number, "float64": number}
    rewrites = [
        (i, rewrite)
        for i, column in enumerate(result.columns)
        if (rewrite := vector if column.is_vector else by_dtype.get(column.dtype))
    ]
    for batch in result.batches():
        rows = [list(row) for row in batch]
        for row in rows:
            for i, rewrite in rewrites:
                if (item := row[i]) is not None:
                    row[i] = rewrite(item)
        yield rows


def _defused(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[+-][\d.]+", text)
    return "'" + text if is_formula else text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _ecsv_column(column: ResultColumn) -> dict[str, Any]:
    kind = (
        {"datatype": "string", "subtype": f"{column.dtype}[null]"} if column.is_vector else {"datatype": column.dtype}
    )
    return {"name": column.name} | kind | column.astropy_notes


def _votable_numbers(written: str) -> str:
    """Separated by spaces, with infinities spelt as the standard has them."""
    if written[0] == "{":
        written = elements(written).replace(",", " ")
    return written.replace("-Infinity", "-Inf").replace("Infinity", "+Inf") if "I" in written else written


def _xml(text: str) -> str:
    return escape(_NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text))


def _attribute(text: str) -> str:
    return quoteattr(_NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text))


def _free(name: str, result: Result) -> str:
    """A name for a PARAM, since all those of a table must differ."""
    while any(column.name == name for column in result.columns):
        name = f"provenance_{name}"
    return name


def _votable_flags(result: Result) -> Iterator[str]:
    """A GROUP and not a second table, with which astropy would no longer read the file unaided."""
    if flags := flags_for(result.columns):
        names = ", ".join(column.name for column in result.columns if column.is_flags)
        yield f'<GROUP name="flag_bits"><DESCRIPTION>The bits of {_xml(names)}, counted from 0.</DESCRIPTION>\n'
        for bit, flag in flags.items():
            name = _free(f"bit_{flag.name}", result)
            stated = f'name="{name}" datatype="short" ucd="meta.code" value="{bit}"'
            yield f"<PARAM {stated}><DESCRIPTION>{_xml(flag.account(None))}</DESCRIPTION></PARAM>\n"
        yield "</GROUP>\n"


def _votable_field(column: ResultColumn) -> str:
    from astropy.units import Unit, UnitsWarning

    size = ' arraysize="*"' if column.is_vector or column.dtype == "string" else ""
    with catch_warnings(action="ignore", category=UnitsWarning):  # VOUnit allows erg and Angstrom, but frowns on them
        facts = {"unit": column.unit and Unit(column.unit).to_string("vounit"), "ucd": column.ucd}
    facts["ref"] = _COOSYS if column.is_position else ""
    stated = "".join(f" {name}={_attribute(fact)}" for name, fact in facts.items() if fact)
    described = f"<DESCRIPTION>{_xml(column.description)}</DESCRIPTION>" if column.description else ""
    kind = _VOTABLE_TYPES[column.dtype]
    return f'<FIELD name={_attribute(column.name)} datatype="{kind}"{size}{stated}>{described}</FIELD>\n'
