"""Moving many rows between NumPy and PostgreSQL, in PostgreSQL's binary format."""

import json
import struct
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import count, repeat
from typing import Any, cast

import numpy as np
import psycopg
from numpy.typing import NDArray
from psycopg import sql
from psycopg.adapt import Loader
from sqlalchemy import ARRAY, JSON, REAL, Column, Connection, Executable, Float, Numeric, Table

Columns = Mapping[str, Any]
"""Values by column name: a list or array with an item per row, or one str, number or None for all rows."""

_TYPES = psycopg.postgres.types
_ARRAY_HEADER = struct.Struct("!iiIii")  # dimensions, any NULL, element type, length, lower bound
_CHUNK_ROWS = 20_000
_cursor_numbers = count()


def driver(connection: Connection) -> psycopg.Connection:
    """The psycopg connection underneath, inside the transaction that SQLAlchemy will end."""
    if not connection.in_transaction():
        connection.begin()
    return cast(psycopg.Connection, connection.connection.driver_connection)


def as_columns(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Turn rows into columns, with None where a row lacks a key."""
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys(key for row in rows for key in row)}


def copy_in(connection: Connection, table: Table, columns: Columns, into: str | None = None) -> None:
    """Add rows to ``table``, or to the table named ``into`` that is like it. NaN and infinity become NULL."""
    lengths = {len(values) for values in columns.values() if not _is_scalar(values)}
    if len(lengths) > 1:
        raise ValueError(f"Columns for {table.name} differ in length: {sorted(lengths)}")
    rows = lengths.pop() if lengths else 0
    if not rows:
        return
    targets = [table.c[name] for name in columns]
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT BINARY)").format(
        sql.Identifier(into or table.name), _listed(columns)
    )
    with driver(connection).cursor() as cursor, cursor.copy(statement) as copy:
        copy.set_types([_wire_type(target, connection) for target in targets])
        for start in range(0, rows, _CHUNK_ROWS):
            chunk = [
                repeat(_encode(target, [values])[0])
                if _is_scalar(values)
                else _encode(target, values[start : start + _CHUNK_ROWS])
                for target, values in zip(targets, columns.values(), strict=True)
            ]
            for row in zip(*chunk, strict=False):
                copy.write_row(row)


def upsert(connection: Connection, table: Table, columns: Columns, *, update: bool = True) -> int:
    """Add rows, and overwrite the given columns of any with the same primary key. Returns how many changed.

    With ``update=False`` the rows already there stand. No key may appear twice in ``columns``.
    """
    if not columns:
        return 0
    keys = [key.name for key in table.primary_key]
    others = [name for name in columns if name not in keys]
    target, names = sql.Identifier(table.name), _listed(columns)
    on_conflict: sql.Composable = sql.SQL("DO NOTHING")
    if update and others:
        on_conflict = sql.SQL("DO UPDATE SET ({0}) = ROW({1}) WHERE ({2}) IS DISTINCT FROM ({1})").format(
            _listed(others), _listed(others, "excluded"), _listed(others, table.name)
        )
    raw = driver(connection)
    raw.execute(sql.SQL("CREATE TEMPORARY TABLE arriving AS SELECT {} FROM {} LIMIT 0").format(names, target))
    copy_in(connection, table, columns, into="arriving")
    insert = sql.SQL("INSERT INTO {0} ({1}) SELECT {1} FROM pg_temp.arriving ON CONFLICT ({2}) {3}")
    changed = raw.execute(insert.format(target, names, _listed(keys), on_conflict)).rowcount
    raw.execute("DROP TABLE pg_temp.arriving")
    return changed


def stream_columns(
    connection: Connection, query: Executable, rows: int = _CHUNK_ROWS
) -> Iterator[dict[str, NDArray[Any]]]:
    """Yield a query's result ``rows`` at a time, as an array per column. A query without rows yields one empty chunk.

    Floats come as float64 with NaN for NULL, and integers and booleans as such unless one is NULL. Float arrays of
    one length come as a 2-D array. All else comes as objects.
    """
    compiled = cast(Any, query).compile(connection, compile_kwargs={"render_postcompile": True})
    with driver(connection).cursor(f"morphcat_{next(_cursor_numbers)}", binary=True) as cursor:
        cursor.adapters.register_loader(_TYPES["float4"].array_oid, _FloatArrayLoader)
        cursor.adapters.register_loader(_TYPES["float8"].array_oid, _FloatArrayLoader)
        cursor.connection.execute("SET LOCAL cursor_tuple_fraction = 1")  # plan to read every row
        cursor.execute(str(compiled), compiled.params)
        description = cursor.description or []
        batch = cursor.fetchmany(rows)
        while True:
            values = zip(*batch, strict=True) if batch else repeat(())
            yield {
                column.name: _decode(column.type_code, items)
                for column, items in zip(description, values, strict=False)
            }
            if not (batch := cursor.fetchmany(rows)):
                return


def read_columns(connection: Connection, query: Executable) -> dict[str, NDArray[Any]]:
    """A query's whole result, typed as by ``stream_columns``."""
    chunks = list(stream_columns(connection, query))
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


def _listed(names: Any, *table: str) -> sql.Composed:
    return sql.SQL(", ").join(sql.Identifier(*table, name) for name in names)


def _is_scalar(values: Any) -> bool:
    return values is None or np.isscalar(values)


def _is_float_array(column: Column[Any]) -> bool:
    return isinstance(column.type, ARRAY) and isinstance(column.type.item_type, Float)


def _wire_type(column: Column[Any], connection: Connection) -> str:
    # Binary COPY sends no types, so what _encode has already packed can travel as plain bytes.
    if _is_float_array(column) or isinstance(column.type, JSON):
        return "bytea"
    name = column.type.compile(connection.dialect).lower().split("(")[0]
    return "float8" if name == "float" else name


def _float_dtype(kind: Any) -> str:
    return ">f4" if isinstance(kind, REAL) else ">f8"


def _encode(column: Column[Any], values: Any) -> list[Any]:
    if isinstance(column.type, Float):
        with np.errstate(over="ignore"):
            numbers = np.asarray(values, dtype=float).astype(_float_dtype(column.type))
        return np.where(np.isfinite(numbers), numbers, cast(Any, None)).tolist()
    if _is_float_array(column):
        dtype = _float_dtype(cast(ARRAY, column.type).item_type)
        if isinstance(values, np.ndarray) and values.ndim == 2:
            return _pack_floats(values, dtype)
        return [None if vector is None else _pack_floats(np.asarray(vector)[None], dtype)[0] for vector in values]
    if isinstance(column.type, JSON):
        return [None if item is None else b"\x01" + json.dumps(item, allow_nan=False).encode() for item in values]
    items = values.tolist() if isinstance(values, np.ndarray) else values
    items = [item.item() if isinstance(item, np.generic) else item for item in items]
    if isinstance(column.type, Numeric):
        return [None if item is None else Decimal(item) for item in items]
    return items


def _pack_floats(matrix: NDArray[Any], dtype: str) -> list[bytes]:
    """Each row as an array in PostgreSQL's binary format."""
    if matrix.ndim != 2 or not np.isfinite(matrix).all():
        raise ValueError("Only a vector of finite numbers can be stored as an array.")
    item = [("size", ">i4"), ("value", dtype)]
    rows = np.empty(len(matrix), [("header", f"V{_ARRAY_HEADER.size}"), ("items", item, matrix.shape[1:])])
    rows["header"] = _ARRAY_HEADER.pack(1, 0, _TYPES["float4" if dtype == ">f4" else "float8"].oid, matrix.shape[1], 1)
    rows["items"]["size"], rows["items"]["value"] = np.dtype(dtype).itemsize, matrix
    return rows.view(f"V{rows.itemsize}").tolist()


class _FloatArrayLoader(Loader):
    format = psycopg.pq.Format.BINARY

    def load(self, data: Any) -> NDArray[np.floating]:
        dimensions, any_null, element_type = struct.unpack_from("!iiI", data)
        if any_null:
            raise ValueError("An array that holds a NULL cannot be read in bulk.")
        shape = struct.unpack_from(f"!{2 * dimensions}i", data, 12)[::2] or (0,)
        size = 4 if element_type == _TYPES["float4"].oid else 8
        elements = np.frombuffer(data, f">i4,>f{size}", offset=12 + 8 * dimensions)
        return elements["f1"].astype(f"f{size}").reshape(shape)


def _decode(oid: int, items: Sequence[Any]) -> NDArray[Any]:
    known = _TYPES.get(oid)
    name = known.name if known and known.oid == oid else None
    if name in ("float4", "float8"):
        return np.array(items, dtype=float)
    if name in ("int2", "int4", "int8", "bool") and None not in items:
        return np.array(items, dtype=bool if name == "bool" else np.int64)
    if items and all(isinstance(item, np.ndarray) and item.shape == items[0].shape for item in items):
        return np.array(items)
    return np.fromiter(items, dtype=object, count=len(items))
