"""Writing many rows from NumPy, in PostgreSQL's binary format."""

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import repeat
from typing import Any, cast

import numpy as np
import psycopg
from numpy.typing import NDArray
from psycopg import sql
from sqlalchemy import ARRAY, JSON, REAL, Column, Connection, Float, Numeric, Table

Columns = Mapping[str, Any]
"""Values by column name: a list or array with an item per row, or one str, number or None for all rows."""

_CHUNK_ROWS = 20_000


def driver(connection: Connection) -> psycopg.Connection:
    """The psycopg connection underneath, inside the transaction that SQLAlchemy will end."""
    if not connection.in_transaction():
        connection.begin()
    return cast(psycopg.Connection, connection.connection.driver_connection)


def pass_guards(connection: Connection) -> None:
    """Let this transaction make the edits that only morphcat can make whole, and which are refused in SQL."""
    driver(connection).execute("SET LOCAL morphcat.own_edit = on")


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


def packed_array(dtype: str, length: int) -> np.dtype[np.void]:
    """The layout of a vector with no NULL in PostgreSQL's binary format."""
    header = [(name, ">i4") for name in ("dimensions", "any_null", "item_type", "length", "lower_bound")]
    return np.dtype([*header, ("items", [("size", ">i4"), ("value", dtype)], (length,))])


def _pack_floats(matrix: NDArray[Any], dtype: str) -> list[bytes]:
    """Each row as an array in PostgreSQL's binary format."""
    if matrix.ndim != 2 or not np.isfinite(matrix).all():
        raise ValueError("Only a vector of finite numbers can be stored as an array.")
    rows, size = np.zeros(len(matrix), packed_array(dtype, matrix.shape[1])), np.dtype(dtype).itemsize
    rows["dimensions"] = rows["lower_bound"] = 1
    rows["item_type"], rows["length"] = psycopg.postgres.types[f"float{size}"].oid, matrix.shape[1]
    rows["items"]["size"], rows["items"]["value"] = size, matrix
    return rows.view(f"V{rows.itemsize}").tolist()
