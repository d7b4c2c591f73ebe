"""Opening a user's table. The format is told from the content, and only compression from the file's name."""

from __future__ import annotations

import io
import os
import re
import warnings
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.tables.table import Column, UserTable, check_row_count
from ingest.tables.text import read_text
from morphology.errors import InvalidInputError

if TYPE_CHECKING:
    from astropy.table import Table

TableSource: TypeAlias = "str | os.PathLike[str] | Table"

MAX_TEXT_BYTES = 1_000_000_000

_ASTROPY_FORMATS = {
    "fits": rb"\ASIMPLE  =",
    "votable": rb"\A[^<]{0,10}<(?s:.*)<VOTABLE|\A\s*<VOTABLE",
    "ascii.mrt": rb"(?m)^Byte-by-byte Description",
    "ascii.ipac": rb"\A(\\.*\n|\s*\n)*\|.*\n\|[ -]*(char|double|int|long|float|real)\b",
    "ascii.sextractor": rb"\A# +1 [A-Z_]+\b.*\n# +\d+ [A-Z_]+",
}
_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class NoTableError(InvalidInputError):
    """A FITS file is an image, not a table."""


def read_table(source: TableSource, columns: Mapping[str, str] | None = None, known: Collection[str] = ()) -> UserTable:
    """Read a file or an astropy Table. ``columns`` gives the table's own heading for any of the ``known`` columns."""
    chosen = dict(columns or {})
    if unknown := chosen.keys() - set(known):
        raise InvalidInputError(
            f"--column takes NAME=HEADING, where NAME is one of {', '.join(known)}; not {min(unknown)!r}."
        )
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser().absolute()
        table = _read_file(path, [*known, *chosen.values()])
        table.origin, table.folder = os.path.normpath(path), path.parent
    else:
        from astropy.table import Table

        table = _from_astropy(source if isinstance(source, Table) else Table(source))
    check_row_count(len(table), table.origin)
    if not len(table):
        raise InvalidInputError(f"{table.origin} has no rows under its headings ({table.listing()}).")
    for heading in chosen.values():
        if not table.headed(heading):
            raise InvalidInputError(f"{table.origin} has no column {heading!r}. Its columns are {table.listing()}.")
    table.chosen = chosen
    return table


def _read_file(path: Path, wanted: Collection[str]) -> UserTable:
    if path.is_dir() or not path.exists():
        raise InvalidInputError(f"{path} is a folder, not a table." if path.is_dir() else f"There is no file {path}.")
    try:
        with pa.input_stream(path) as file, warnings.catch_warnings(action="ignore"):
            opening = file.read(1 << 16)
            if opening.startswith(b"PAR1"):
                return _read_parquet(path)
            if opening.startswith(_SPREADSHEETS):
                raise InvalidInputError(
                    f"{path} is a workbook or a zip archive. Save the table as CSV, with SDSS IDs as text."
                )
            for name, pattern in _ASTROPY_FORMATS.items():
                if re.search(pattern, opening):
                    return _read_with_astropy(path, name)
            content = io.BytesIO()
            block, size = opening, path.stat().st_size
            while block and max(size, content.tell()) <= MAX_TEXT_BYTES:
                content.write(block)
                block = file.read(1 << 22)
        if block:
            raise InvalidInputError(
                f"{path} is over the limit of 1 GB of text. Split it, or save it as FITS or Parquet."
            )
        content.seek(0)
        with io.TextIOWrapper(content, encoding="utf-8-sig") as decoder:
            text = decoder.read()
        return _read_delimited(text, path, wanted)
    except InvalidInputError:
        raise
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(f"Line {line} of {path} is not UTF-8 text. Save the table as UTF-8 CSV.") from error
    except Exception as error:  # the readers of six formats and three compressions share no base class
        raise InvalidInputError(f"Cannot read {path} as a table: {error}") from error


def _read_delimited(text: str, path: Path, wanted: Collection[str]) -> UserTable:
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InvalidInputError(f"Line {line} of {path} holds a NUL byte, so it is not text. Save it as UTF-8 CSV.")
    if not text.startswith("# %ECSV"):
        return read_text(text, str(path), wanted)
    description = re.match(r"(#.*\n)*", text)
    lines = description[0].splitlines() if description else []
    units = _described_units([line[2:] for line in lines[1:] if not line.startswith("##")])
    return _with_units(read_text("\n" * len(lines) + text.split("\n", len(lines))[-1], str(path), units), units)


def _read_parquet(path: Path) -> UserTable:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(path)
    check_row_count(file.metadata.num_rows, str(path))

    def load(name: str) -> pa.Array:
        try:
            return file.read([name]).column(0).combine_chunks()
        except (OSError, pa.ArrowException) as error:
            raise InvalidInputError(f"Cannot read column {name!r} of {path}: {error}") from error

    columns = [Column(name, partial(load, name)) for name in file.schema_arrow.names]
    table = UserTable(columns=columns, row_numbers=np.arange(file.metadata.num_rows) + 1)
    description = (file.schema_arrow.metadata or {}).get(b"table_meta_yaml")
    if not description:
        return table
    # astropy keeps a masked column's mask in a column beside it.
    for column in columns:
        if f"{column.heading}.mask" in file.schema_arrow.names:
            column.load = partial(_blanked, column.load, partial(load, f"{column.heading}.mask"))
    table.columns = [column for column in columns if not column.heading.endswith(".mask")]
    return _with_units(table, _described_units(description.decode().splitlines()))


def _blanked(values: Any, mask: Any) -> pa.Array:
    return pc.if_else(mask(), None, values())


def _described_units(yaml_lines: list[str]) -> dict[str, str]:
    """Each column's unit, from the description that astropy writes into ECSV and Parquet files."""
    from astropy.table.meta import get_header_from_yaml

    return {str(entry["name"]): entry.get("unit", "") for entry in get_header_from_yaml(yaml_lines)["datatype"]}


def _with_units(table: UserTable, units: Mapping[str, str]) -> UserTable:
    for column in table.columns:
        column.unit = units.get(column.heading) or column.unit
    return table


def _read_with_astropy(path: Path, name: str) -> UserTable:
    from astropy.table import Table

    if name == "fits":
        from astropy.io import fits

        with fits.open(path, character_as_bytes=True) as hdus:
            first = next((hdu for hdu in hdus if not hdu.is_image or len(hdu.shape) >= 2), None)
            if first is None or first.is_image:
                raise NoTableError(f"{path} is a FITS image, not a table.")
            check_row_count(first.header["NAXIS2"], str(path))
            return _from_astropy(Table.read(first))
    options = {"table_id": 0, "use_names_over_ids": True} if name == "votable" else {}
    return _from_astropy(Table.read(path, format=name, **options))


def _from_astropy(table: Table) -> UserTable:
    columns = []
    for name, values in table.columns.items():
        if hasattr(values, "icrs"):
            position = values.icrs
            parts = {f"{name}.ra": position.ra.deg, f"{name}.dec": position.dec.deg}
            columns += [Column(heading, partial(_as_arrow, part), "deg") for heading, part in parts.items()]
        elif len(values.shape) == 1:
            columns.append(Column(name, partial(_as_arrow, values), str(getattr(values, "unit", None) or "")))
    return UserTable(columns=columns, row_numbers=np.arange(len(table)) + 1)


def _as_arrow(column: Any) -> pa.Array:
    values = np.asarray(getattr(column, "unmasked", column))
    mask = np.broadcast_to(getattr(column, "mask", False), values.shape).copy()
    if values.dtype.kind in "biuf":
        return pa.array(values.astype(values.dtype.newbyteorder("=")), mask=mask)
    if values.dtype.kind == "S":
        cells = [cell.partition(b"\0")[0].decode(errors="replace") for cell in values.tolist()]  # NUL ends FITS text
        return pa.array(cells, pa.string(), mask=mask)
    return pa.array([None if cell is None else str(cell) for cell in values.tolist()], pa.string(), mask=mask)
