"""A result as typed columns: Arrow batches, an astropy Table or FITS."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
from astropy.table import Column, MaskedColumn, Table

from catalog.export.notes import table_meta
from catalog.export.text import ascii_escaped, elements
from catalog.queries import Result, ResultColumn

BLANKS = {"string": "", "bool": False, "float32": np.nan, "float64": np.nan}
"""What lies under a mask, by dtype; for integers, 0."""

_KEYWORDS = {
    "QUERY": "query",
    "MORPHCAT": "morphcat",
    "DATE": "date",
    "SIMULATE": "simulated",
    "RUNS": "current_runs",
    "RADESYS": "coordinate_system",
}


def as_table(result: Result) -> Table:
    return astropy_table(result, pa.Table.from_batches(arrow_batches(result), arrow_schema(result)))


def write_fits(result: Result, path: Path) -> None:
    """FITS puts the row count and each string's width first, so the whole result is held in memory."""
    save_fits(as_table(result), path)


def save_fits(whole: Table, path: Path) -> None:
    """Flags are explained in the header, since a second table would make astropy warn whoever reads the first."""
    table = whole.copy(copy_data=False)
    for column in list(table.columns.values()):
        notes = {"description": column.description, "unit": column.unit, "meta": column.meta}
        if column.dtype.kind == "U":
            texts = np.asarray(np.ma.filled(column, "")).tolist()
            table[column.name] = Column(np.array([text.encode("unicode_escape") for text in texts], "S"), **notes)
        elif column.dtype.kind == "O":
            table[column.name] = Column(np.asarray(column), **notes)
        elif column.dtype.kind in "bi" and isinstance(column, MaskedColumn):
            # Astropy would write a NULL logical as true, and a NULL integer as 999999.
            integers = column.astype(np.int16) if column.dtype.kind == "b" else column
            integers.fill_value = np.iinfo(integers.dtype).min
            table[column.name] = integers
    table.rename_columns(table.colnames, [_ascii(name) for name in table.colnames])
    cards = {"LONGSTRN": "OGIP 1.0"}
    for n, column in enumerate(whole.columns.values(), 1):
        cards |= {f"TCOMM{n}": column.description, f"TUCD{n}": column.meta.get("ucd")}
    cards |= {keyword: whole.meta.get(key) for keyword, key in _KEYWORDS.items()}
    cards |= {f"FLAG{bit}": line for bit, line in whole.meta.get("flag_bits", {}).items()}
    table.meta = {keyword: _ascii(value) for keyword, value in cards.items() if value is not None}
    table.write(path, format="fits", overwrite=True)


def _ascii(value: Any) -> str | bool:
    """FITS text is printable ASCII."""
    return ascii_escaped(value) if isinstance(value, str) else value if isinstance(value, bool) else json.dumps(value)


def arrow_schema(result: Result) -> pa.Schema:
    def field(column: ResultColumn) -> pa.Field:
        kind = pa.type_for_alias(column.dtype)
        notes = {"unit": column.unit, "description": column.description, "ucd": column.ucd}
        return pa.field(column.name, pa.list_(kind) if column.is_vector else kind, metadata=notes)

    return pa.schema([field(column) for column in result.columns])


def arrow_batches(result: Result) -> Iterator[pa.RecordBatch]:
    schema = arrow_schema(result)
    for batch in result.batches():
        texts = zip(*batch, strict=True) if batch else [()] * len(schema)
        yield pa.record_batch([_parsed(items, field.type) for items, field in zip(texts, schema, strict=True)], schema)


def _parsed(texts: Sequence[str | None], kind: pa.DataType) -> pa.Array:
    if pa.types.is_list(kind):
        vectors = [None if text is None else np.fromstring(elements(text), sep=",") for text in texts]
        return pa.array(vectors, pa.list_(pa.float64())).cast(kind)
    strings = pa.array(texts, pa.string())
    return pyarrow.compute.equal(strings, "t") if pa.types.is_boolean(kind) else strings.cast(kind)


def astropy_table(result: Result, arrow: pa.Table) -> Table:
    table = Table(meta=table_meta(result))
    for column, values in zip(result.columns, arrow.columns, strict=True):
        data, null = _numpy(column, values), values.is_null().to_numpy()
        notes: dict[str, Any] = {
            "name": column.name,
            "unit": column.unit or None,
            "description": column.description or None,
        }
        notes |= {"meta": {"ucd": column.ucd}} if column.ucd else {}
        mask = np.broadcast_to(null.reshape(-1, *[1] * (data.ndim - 1)), data.shape).copy()
        table.add_column(MaskedColumn(data, mask=mask, **notes) if null.any() else Column(data, **notes), copy=False)
    return table


def _numpy(column: ResultColumn, values: pa.ChunkedArray) -> np.ndarray:
    """Vectors of one length make a 2-D array."""
    if column.is_vector:
        vectors = values.to_numpy()
        lengths = {len(vector) for vector in vectors if vector is not None}
        blank = np.full(0 if len(lengths) > 1 else max(lengths, default=1), np.nan, column.dtype)
        filled = [blank if vector is None else vector for vector in vectors]
        return (
            np.fromiter(filled, object) if len(lengths) > 1 else np.array(filled, column.dtype).reshape(-1, len(blank))
        )
    filled = values.fill_null(BLANKS.get(column.dtype, 0)).to_numpy()
    return filled.astype(str if column.dtype == "string" else column.dtype)
