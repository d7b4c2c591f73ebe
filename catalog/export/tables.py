"""A result as typed columns: Arrow batches, or an astropy Table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute
from astropy.table import Column, MaskedColumn, Table

from catalog.export.notes import table_meta
from catalog.export.text import elements
from catalog.queries import Result, ResultColumn

BLANKS = {"string": "", "bool": False, "float32": np.nan, "float64": np.nan}
"""What lies under a mask, by dtype; for integers, 0."""


def as_table(result: Result) -> Table:
    return astropy_table(result, pa.Table.from_batches(arrow_batches(result), arrow_schema(result)))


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
        notes = {"name": column.name} | column.astropy_notes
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
