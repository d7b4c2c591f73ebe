"""A result as typed columns: Arrow batches, an astropy Table or FITS."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
from astropy.table import Column, MaskedColumn, Table

from catalog.export.text import elements
from catalog.queries import Result, ResultColumn

BLANKS = {"string": "", "bool": False, "float32": np.nan, "float64": np.nan}
"""What lies under a mask, by dtype; for integers, 0."""

_PROVENANCE_KEYWORDS = {
    "QUERY": "query",
    "MORPHCAT": "morphcat",
    "DATE": "date",
    "SIMULATE": "simulated",
    "RUNS": "current_runs",
}


def as_table(result: Result) -> Table:
    return astropy_table(result, pa.Table.from_batches(arrow_batches(result), arrow_schema(result)))


def write_fits(result: Result, path: Path) -> None:
    """FITS puts the row count and each string's width first, so the whole result is held in memory."""
    table = as_table(result)
    for column in list(table.columns.values()):
        if column.dtype.kind == "U":
            encoded = np.char.encode(np.ma.filled(column, ""), "unicode_escape")  # FITS text is printable ASCII
            table[column.name] = Column(encoded, description=column.description)
        elif column.dtype.kind == "O":
            table[column.name] = Column(np.asarray(column), description=column.description, unit=column.unit)
        elif column.dtype.kind in "bi" and isinstance(column, MaskedColumn):
            # Astropy would write a NULL logical as true, and a NULL integer as 999999.
            integers = column.astype(np.int16) if column.dtype.kind == "b" else column
            integers.fill_value = np.iinfo(integers.dtype).min
            table[column.name] = integers
    table.rename_columns(table.colnames, [_ascii(name) for name in table.colnames])
    table.meta = {"LONGSTRN": "OGIP 1.0"} | {
        f"TCOMM{n}": _ascii(column.description) for n, column in enumerate(result.columns, 1) if column.description
    }
    for keyword, key in _PROVENANCE_KEYWORDS.items():
        value = result.provenance[key]
        table.meta[keyword] = value if isinstance(value, bool) else _ascii(value)
    table.write(path, format="fits", overwrite=True)


def _ascii(value: Any) -> str:
    return value.encode("unicode_escape").decode() if isinstance(value, str) else json.dumps(value)


def arrow_schema(result: Result) -> pa.Schema:
    def field(column: ResultColumn) -> pa.Field:
        kind = pa.type_for_alias(column.dtype)
        notes = {"unit": column.unit, "description": column.description}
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
    table = Table(meta=result.provenance)
    for column, values in zip(result.columns, arrow.columns, strict=True):
        data, null = _numpy(column, values), values.is_null().to_numpy()
        notes = {"name": column.name, "unit": column.unit or None, "description": column.description or None}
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
