"""A query's result as NumPy's arrays. Each column travels as one string of bytes, many times faster than as rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from psycopg import ClientCursor, postgres
from sqlalchemy import ClauseElement, Connection

from catalog.bulk import driver, packed_array
from catalog.queries import shape_of

Ids = NDArray[np.int64]

_NULL_TEXT = b"\xff"  # no text in UTF-8 has this byte, or a zero
# A NULL is quick to rule out, and replacing would copy every vector.
_VECTOR = (
    "array_send(CASE WHEN array_position({0}, NULL) IS NULL THEN {0} ELSE array_replace({0}, NULL, 'NaN') END), ''"
)
# By type: the SQL that packs a column, and NumPy's name for what comes.
_PACKING = {
    "bool": ("boolsend(coalesce({}, false)), ''", "?"),
    **dict.fromkeys(("int2", "int4", "int8"), ("int8send(coalesce({}, -1)), ''", ">i8")),
    "float4": ("float4send(coalesce({}, 'NaN')), ''", ">f4"),
    "float8": ("float8send(coalesce({}, 'NaN')), ''", ">f8"),
    "float4[]": (_VECTOR, ">f4"),
    "float8[]": (_VECTOR, ">f8"),
    "text": (rf"coalesce(convert_to({{}}, 'UTF8'), '\x{_NULL_TEXT.hex()}'), '\x00'", "O"),
}
_KINDS = {postgres.types.get_oid(kind): kind for kind in _PACKING}


def read_columns(connection: Connection, query: ClauseElement | str) -> dict[str, NDArray[Any]]:
    """An array for each column, with the rows in the query's order. A string is run as it is.

    Floats come as float64 with NaN for NULL or infinity, integers as int64 with -1, booleans with False, and text as
    objects with None. Vectors of floats, which must be of one length, come as a 2-D array with NaN for NULL.
    PostgreSQL sends at most 1 GB in this way, so read more than that in batches.
    """
    raw = driver(connection)
    if not isinstance(query, str):
        compiled = query.compile(connection, compile_kwargs={"render_postcompile": True})
        query = ClientCursor(raw).mogrify(str(compiled), compiled.params)
    shape = shape_of(raw, query)
    kinds = {(shape.fname(place) or b"").decode(): _KINDS[shape.ftype(place)] for place in range(shape.nfields)}
    aliases = {f"column_{place}": kind for place, kind in enumerate(kinds.values())}
    parts = ", ".join(f"string_agg({_PACKING[kind][0].format(alias)})" for alias, kind in aliases.items())
    statement = f"SELECT count(*), {parts} FROM ({query}) AS whole ({', '.join(aliases)})"
    ((rows, *columns),) = raw.execute(statement.encode(), binary=True, prepare=False)
    return {name: _unpack(packed or b"", kinds[name], rows) for name, packed in zip(kinds, columns, strict=True)}


def read_ids(connection: Connection, query: ClauseElement | str) -> Ids:
    """The one column of a query."""
    (ids,) = read_columns(connection, query).values()
    return ids


def _unpack(packed: bytes, kind: str, rows: int) -> NDArray[Any]:
    dtype = _PACKING[kind][1]
    if kind == "text":
        texts = np.fromiter(packed.decode(errors="surrogateescape").split("\0"), object, rows)
        if _NULL_TEXT in packed:
            texts[texts == _NULL_TEXT.decode(errors="surrogateescape")] = None
        return texts
    if kind.endswith("[]"):
        layout = packed_array(dtype, length := int.from_bytes(packed[12:16]))  # that of the first
        vectors = np.frombuffer(packed, layout, len(packed) // layout.itemsize)
        if len(vectors) != rows or (vectors["length"] != length).any():
            raise ValueError("Only vectors of one length can be read in bulk.")
        return vectors["items"]["value"].astype(dtype[1:])
    values = np.frombuffer(packed, dtype)
    if values.dtype.kind == "f":
        return np.where(np.isinf(values), np.nan, values).astype(float, copy=False)
    return values.astype(values.dtype.newbyteorder("="))
