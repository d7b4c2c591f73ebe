"""Opening a user's table. The format is told from the content, and only compression from the file's name."""

import io
import os
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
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
        raise InvalidInputError(f"In --column NAME=HEADING, NAME is one of {', '.join(known)}; not {min(unknown)!r}.")
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser().absolute()
        table = _read_file(path, [*known, *chosen.values()])
        table.origin, table.folder = os.path.normpath(path), path.parent
    else:
        table = _from_astropy(source)
    check_row_count(len(table), table.origin)
    if not len(table):
        raise InvalidInputError(f"{table.origin} has no rows under its headings ({table.listing()}).")
    for heading in chosen.values():
        if not table.headed(heading):
            raise InvalidInputError(f"{table.origin} has no column {heading!r}. Its columns are {table.listing()}.")
    table.chosen, table.known = chosen, known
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
                raise InvalidInputError(f"{path} is a workbook or a zip archive. Save it as CSV, with IDs as text.")
            for name, pattern in _ASTROPY_FORMATS.items():
                if re.search(pattern, opening):
                    return _read_with_astropy(path, name)
            room = MAX_TEXT_BYTES + 1 - len(opening)
            if path.stat().st_size > MAX_TEXT_BYTES or len(rest := file.read(room)) == room:
                raise InvalidInputError(f"{path} is over the limit of 1 GB of text. Split it, or save it as FITS.")
        return _read_delimited(io.TextIOWrapper(io.BytesIO(opening + rest), "utf-8-sig").read(), path, wanted)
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
    if not (description := re.match(r"# %ECSV.*\n((?:#.*\n)*)", text)):
        return read_text(text, str(path), wanted)
    # astropy would refuse the whole of an ECSV file for one bad cell.
    facts, comments = _described(re.sub(r"(?m)^##.*|^# ?", "", description[1]))
    table = read_text("\n" * description[0].count("\n") + text[description.end() :], str(path), facts)
    return _masks_applied(table).described(facts, comments)


def _read_parquet(path: Path) -> UserTable:
    """astropy would turn IDs into floats wherever one is missing."""
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(path)
    names, description = file.schema_arrow.names, (file.schema_arrow.metadata or {}).get(b"table_meta_yaml")

    def load(name: str) -> pa.Array:
        return file.read([name]).column(0).combine_chunks()

    columns = [Column(name, partial(load, name)) for name in names]
    table = _masks_applied(UserTable(columns=columns, row_numbers=range(1, file.metadata.num_rows + 1)))
    return table.described(*_described(description.decode())) if description else table


def _masks_applied(table: UserTable) -> UserTable:
    """astropy may keep a masked column's mask in a column beside it."""
    masks = {column.heading: column for column in table.columns if column.heading.endswith(".mask")}

    def masked(load: Callable[[], pa.Array], mask: Column) -> pa.Array:
        return pc.if_else(mask.values.cast(pa.bool_()), None, load())

    table.columns = [column for column in table.columns if column.heading not in masks]
    for column in table.columns:
        if mask := masks.get(f"{column.heading}.mask"):
            column.load = partial(masked, column.load, mask)
    return table


def _described(yaml: str) -> tuple[dict[str, dict[str, str]], list[str]]:
    """Each column's unit and remark, and the comments, from the description that astropy gives ECSV and Parquet."""
    from astropy.table.meta import get_header_from_yaml

    header = get_header_from_yaml(yaml.split("\n"))
    meta, facts = header.get("meta", {}), {}
    for entry in header["datatype"]:
        sky = meta.get("__serialized_columns__", {}).get(str(entry["name"]).rpartition(".")[0], {})
        frame = f"{sky.get('frame', '')} {sky.get('equinox', '')}"
        remark = f"{frame} {entry.get('description', '')} {_stated_frame(meta)}"
        facts[str(entry["name"])] = {"unit": entry.get("unit", ""), "remark": remark}
    return facts, _comments(meta)


def _comments(meta: Mapping[str, Any]) -> list[str]:
    stated = (value for key, value in meta.items() if str(key).lower() in ("comments", "title", "description"))
    return [str(line) for value in stated for line in (value if isinstance(value, list) else [value])]


def _stated_frame(meta: Mapping[str, Any]) -> str:
    """What a table's FITS or IPAC keywords say of its positions."""
    ipac = meta["keywords"] if isinstance(meta.get("keywords"), dict) else {}
    cards = {**meta, **{key: card.get("value") for key, card in ipac.items() if isinstance(card, dict)}}
    stated = {str(key).upper(): value for key, value in cards.items()}
    return f"{stated.get('RADESYS') or stated.get('RADECSYS') or ''} equinox {stated.get('EQUINOX', '')}"


def _read_with_astropy(path: Path, name: str) -> UserTable:
    from astropy.table import Table

    if name == "fits":
        from ingest.tables.fits_tables import read_fits_table

        if not (found := read_fits_table(path)):
            raise NoTableError(f"{path} is a FITS image, not a table.")
        return replace(_from_astropy(found[0]), notes=found[1])
    if name != "votable":
        return _from_astropy(Table.read(path, format=name))
    from astropy.io import votable

    document = votable.parse(path, table_number=0, verify="ignore")
    first = document.get_first_table()
    systems = {each.ID: f"{each.system} equinox {each.equinox or ''}" for each in document.iter_coosys()}
    frames = {field.name: {"remark": systems.get(field.ref, "")} for field in first.fields}
    return _from_astropy(first.to_table(use_names_over_ids=True)).described(frames)


def _from_astropy(source: Any) -> UserTable:
    from astropy.table import Table

    table, columns, arrays = Table(source, copy=False), [], []
    for name, values in table.columns.items():
        if hasattr(values, "icrs"):
            position = values.icrs
            parts = {f"{name}.ra": position.ra.deg, f"{name}.dec": position.dec.deg}
            columns += [Column(heading, partial(_as_arrow, part), "deg", "ICRS") for heading, part in parts.items()]
        elif values.shape[1:] in ((), (1,)):
            remark = f"{values.info.description or ''} {_stated_frame(table.meta)}"
            columns.append(Column(name, partial(_as_arrow, values), str(getattr(values, "unit", None) or ""), remark))
        else:
            arrays.append(name)
    return UserTable(
        columns=columns, row_numbers=range(1, len(table) + 1), arrays=arrays, comments=_comments(table.meta)
    )


def _as_arrow(column: Any) -> pa.Array:
    values = np.asarray(getattr(column, "unmasked", column))
    mask, values = np.broadcast_to(getattr(column, "mask", False), values.shape).flatten(), values.ravel()
    if values.dtype.kind in "biuf":
        return pa.array(values.astype(values.dtype.newbyteorder("=")), mask=mask)
    cells = values.tolist()
    if values.dtype.kind == "S":
        cells = [cell.partition(b"\0")[0].decode(errors="replace") for cell in cells]  # NUL ends FITS text
    return pa.array([None if cell is None else str(cell) for cell in cells], pa.string(), mask=mask)
