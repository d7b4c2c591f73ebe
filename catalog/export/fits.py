"""A FITS binary table, written a batch at a time. Astropy makes the header, but would hold all the rows at once."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.io.fits import Header
from astropy.table import Column, Table

from catalog.export.notes import table_meta
from catalog.export.spool import spooled
from catalog.export.tables import arrow_batches
from catalog.export.text import ascii_escaped
from catalog.queries import Result, ResultColumn

BLOCK_BYTES = 2880

_MOST_BYTES_AT_ONCE = 16 << 20  # one long text makes every row wide
_LARGEST_SMALL_HEAP = 2**31 - 1
_KEYWORDS = {
    "QUERY": "query",
    "MORPHCAT": "morphcat",
    "DATE": "date",
    "SIMULATE": "simulated",
    "RUNS": "current_runs",
    "RADESYS": "coordinate_system",
}


@dataclass(slots=True)
class _Field:
    """A column, which must ``see`` all its values before it can lay any out."""

    column: ResultColumn
    has_nulls: bool = False
    lengths: set[int] = field(default_factory=set)  # of its texts or vectors
    elements: int = 0  # in all its vectors

    def see(self, values: pa.Array) -> None:
        self.has_nulls |= values.null_count > 0
        if self.column.is_vector:
            self.lengths.update(values.value_lengths().drop_null().unique().to_pylist())
            self.elements += len(values.flatten())
        elif self.column.dtype == "string":
            self.lengths.add(max(map(len, _escaped(values.unique())), default=0))

    @property
    def is_ragged(self) -> bool:
        """Such vectors lie in a heap after the rows, and a row has only their length and place."""
        return self.column.is_vector and (len(self.lengths) > 1 or 0 in self.lengths)

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of one element. Astropy reads a NULL logical as false, so a column that has one becomes integers."""
        if (name := self.column.dtype) == "string":
            return np.dtype(f"S{max({1, *self.lengths})}")
        return np.dtype("int16" if name == "bool" and self.has_nulls else name).newbyteorder(">")

    @property
    def shape(self) -> tuple[int, ...]:
        return (max(self.lengths, default=1),) if self.column.is_vector and not self.is_ragged else ()

    @property
    def null(self) -> int | None:
        return int(np.iinfo(self.dtype).min) if self.has_nulls and self.dtype.kind == "i" else None

    def cells(self, values: pa.Array) -> Any:
        if self.column.is_vector:
            cells = np.full((len(values), *self.shape), np.nan, self.dtype)
            cells[np.asarray(values.is_valid())] = np.asarray(values.flatten()).reshape(-1, *self.shape)
            return cells
        if self.dtype.kind == "S":
            coded = values.fill_null("").dictionary_encode()
            return np.array(_escaped(coded.dictionary), self.dtype)[np.asarray(coded.indices)]
        if self.dtype.kind == "b":
            return np.where(values, ord("T"), ord("F"))
        return values if self.null is None else values.cast(self.dtype.name).fill_null(self.null)


def write_fits(result: Result, path: Path) -> None:
    with spooled(arrow_batches(result), path.parent) as batches:
        save_fits(result, batches, path)


def save_fits(result: Result, batches: Iterable[pa.RecordBatch], path: Path) -> None:
    """``batches`` has the result's rows, and is read more than once."""
    fields, rows = list(map(_Field, result.columns)), 0
    for batch in batches:
        rows += len(batch)
        for each, values in zip(fields, batch.columns, strict=True):
            each.see(values)
    ragged = {i: each for i, each in enumerate(fields) if each.is_ragged}
    heap_bytes = sum(each.elements * each.dtype.itemsize for each in ragged.values())
    letter, pointer = ("Q", ">i8") if heap_bytes > _LARGEST_SMALL_HEAP else ("P", ">i4")
    layout = np.dtype(
        [
            ("", pointer, (2,)) if each.is_ragged else ("", "u1" if each.dtype == bool else each.dtype, each.shape)
            for each in fields
        ]
    )
    primary, header = _headers(result, fields)
    header.update(NAXIS1=layout.itemsize, NAXIS2=rows, PCOUNT=heap_bytes)
    for i, each in ragged.items():
        header[f"TFORM{i + 1}"] = f"{letter}{header[f'TFORM{i + 1}']}({max(each.lengths)})"

    step, heaped = _MOST_BYTES_AT_ONCE // layout.itemsize + 1, 0

    def parts() -> Iterable[pa.RecordBatch]:
        return (batch.slice(start, step) for batch in batches for start in range(0, len(batch), step))

    with path.open("wb") as file:
        file.write((primary.tostring() + header.tostring()).encode())
        for part in parts():
            records = np.empty(len(part), layout)
            for i, (each, values) in enumerate(zip(fields, part.columns, strict=True)):
                if each.is_ragged:
                    lengths = np.asarray(pc.fill_null(values.value_lengths(), 0), np.int64)
                    sizes = lengths * each.dtype.itemsize
                    records[f"f{i}"] = np.c_[lengths, heaped + sizes.cumsum() - sizes]
                    heaped += int(sizes.sum())
                else:
                    records[f"f{i}"] = each.cells(values)
            file.write(records.tobytes())
        for part in parts() if ragged else ():
            file.writelines(np.asarray(part[i].flatten()).astype(each.dtype).tobytes() for i, each in ragged.items())
        file.write(bytes(-file.tell() % BLOCK_BYTES))


def _headers(result: Result, fields: list[_Field]) -> tuple[Header, Header]:
    """Those of a table with no rows. They explain the flags, since astropy warns whoever reads one table of two."""
    table, meta = Table(), table_meta(result)
    cards: dict[str, Any] = {"LONGSTRN": "OGIP 1.0"}
    for n, each in enumerate(fields, 1):
        column = each.column
        empty = np.empty((0, *each.shape), each.dtype)
        table[ascii_escaped(column.name)] = Column(empty, **column.astropy_notes)
        cards |= {f"TCOMM{n}": column.description or None, f"TUCD{n}": column.ucd or None}
    cards |= {keyword: meta.get(key) for keyword, key in _KEYWORDS.items()}
    cards |= {f"FLAG{bit}": line for bit, line in meta.get("flag_bits", {}).items()}
    table.meta = {keyword: _ascii(value) for keyword, value in cards.items() if value is not None}
    table.write(written := BytesIO(), format="fits")
    written.seek(0)
    primary, header = Header.fromfile(written), Header.fromfile(written)
    header.update({f"TNULL{n}": each.null for n, each in enumerate(fields, 1) if each.null is not None})
    return primary, header


def _escaped(texts: pa.Array) -> list[bytes]:
    return [(text or "").encode("unicode_escape") for text in texts.to_pylist()]


def _ascii(value: Any) -> str | bool:
    """FITS text is printable ASCII."""
    return ascii_escaped(value) if isinstance(value, str) else value if isinstance(value, bool) else json.dumps(value)
