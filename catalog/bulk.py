"""Writing many rows from NumPy, in PostgreSQL's binary format."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from types import NoneType
from typing import Any, NamedTuple, Self, cast

import numpy as np
import psycopg
from numpy.typing import NDArray
from psycopg import sql
from psycopg.pq import Format
from sqlalchemy import ARRAY, JSON, REAL, BigInteger, Column, Connection, Float, Integer, Numeric, SmallInteger, Table

Columns = Mapping[str, Any]
"""Values by column name: a list or array with an item per row, or one str, number or None for all rows."""

_CHUNK_ROWS = 5000
_OPENING, _CLOSING = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"


class _Cells(NamedTuple):
    """A column as the server takes it."""

    sizes: NDArray[np.int64]  # in bytes, and -1 for NULL
    values: NDArray[Any] | bytes  # those that are not NULL: an array if they have one size, or else end to end

    @classmethod
    def of_array(cls, values: NDArray[Any], is_known: NDArray[np.bool_] | None = None) -> Self:
        if is_known is None:
            return cls(np.full(len(values), values.itemsize), values)
        return cls(np.where(is_known, values.itemsize, -1), values[is_known])

    @classmethod
    def of_items(cls, items: Iterable[Any], pack: Callable[[Any], Any]) -> Self:
        packed = [None if item is None else pack(item) for item in items]
        return cls(np.array([-1 if each is None else len(each) for each in packed]), b"".join(filter(None, packed)))

    def repeated(self, count: int) -> Self:
        return type(self)(np.tile(self.sizes, count), bytes(self.values) * count)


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
        copy.write(_OPENING)
        for start in range(0, rows, _CHUNK_ROWS):
            chunk = [
                _encode(target, [values], connection).repeated(min(_CHUNK_ROWS, rows - start))
                if _is_scalar(values)
                else _encode(target, values[start : start + _CHUNK_ROWS], connection)
                for target, values in zip(targets, columns.values(), strict=True)
            ]
            copy.write(_as_rows(chunk).data)
        copy.write(_CLOSING)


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


def _float_dtype(kind: Any) -> str:
    return ">f4" if isinstance(kind, REAL) else ">f8"


def _encode(column: Column[Any], values: Any, connection: Connection) -> _Cells:
    if isinstance(column.type, Float):
        with np.errstate(over="ignore"):
            numbers = np.asarray(values, dtype=float).astype(_float_dtype(column.type))
        return _Cells.of_array(numbers, np.isfinite(numbers))
    if isinstance(column.type, Integer) and isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        size = 2 if isinstance(column.type, SmallInteger) else 8 if isinstance(column.type, BigInteger) else 4
        if ((numbers := values.astype(f">i{size}")) != values).any():
            raise OverflowError(f"A value of {column.name} does not fit in {size} bytes.")
        return _Cells.of_array(numbers)
    if _is_float_array(column):
        dtype = _float_dtype(cast(ARRAY, column.type).item_type)
        if isinstance(values, np.ndarray) and values.ndim == 2:
            return _Cells.of_array(_pack_floats(values, dtype))
        return _Cells.of_items(values, lambda vector: _pack_floats(np.asarray(vector)[None], dtype).tobytes())
    if isinstance(column.type, JSON):
        return _Cells.of_items(values, lambda item: b"\x01" + json.dumps(item, allow_nan=False).encode())
    items = values.tolist() if isinstance(values, np.ndarray) else values
    if any(issubclass(kind, np.generic) for kind in set(map(type, items))):
        items = [item.item() if isinstance(item, np.generic) else item for item in items]
    if isinstance(column.type, Numeric):
        items = [None if item is None else Decimal(item) for item in items]
    oid = psycopg.postgres.types.get_oid(column.type.compile(connection.dialect).lower().split("(")[0])
    raw = driver(connection)
    return _Cells.of_items(items, raw.adapters.get_dumper_by_oid(oid, Format.BINARY)(NoneType, raw).dump)


def _as_rows(columns: Sequence[_Cells]) -> NDArray[np.uint8]:
    """Each row is its number of cells, and then each cell's size and bytes. It is filled a column at a time."""
    widths = 2 + sum(4 + np.maximum(cells.sizes, 0, dtype=np.int64) for cells in columns)
    ends = np.cumsum(widths)
    content, places = np.empty(ends[-1], np.uint8), ends - widths

    def put(values: NDArray[Any], at: NDArray[np.int64]) -> None:
        if len(at):
            kind = np.dtype(f"V{values.itemsize}")
            np.ndarray(len(content) - kind.itemsize + 1, kind, content, strides=(1,))[at] = values.view(kind)

    put(np.array([len(columns)], ">i2"), places)
    places += 2
    for sizes, values in columns:
        put(sizes.astype(">i4"), places)
        places += 4
        lengths = np.maximum(sizes, 0)
        if isinstance(values, bytes):
            skipped = np.repeat(places - (np.cumsum(lengths) - lengths), lengths)
            content[skipped + np.arange(len(values))] = np.frombuffer(values, np.uint8)
        else:
            put(values, places[sizes >= 0])
        places += lengths
    return content


def packed_array(dtype: str, length: int) -> np.dtype[np.void]:
    """The layout of a vector with no NULL in PostgreSQL's binary format."""
    header = [(name, ">i4") for name in ("dimensions", "any_null", "item_type", "length", "lower_bound")]
    return np.dtype([*header, ("items", [("size", ">i4"), ("value", dtype)], (length,))])


def _pack_floats(matrix: NDArray[Any], dtype: str) -> NDArray[np.void]:
    """Each row as an array in PostgreSQL's binary format."""
    if matrix.ndim != 2 or not np.isfinite(matrix).all():
        raise ValueError("Only a vector of finite numbers can be stored as an array.")
    rows, size = np.zeros(len(matrix), packed_array(dtype, matrix.shape[1])), np.dtype(dtype).itemsize
    rows["dimensions"] = rows["lower_bound"] = 1
    rows["item_type"], rows["length"] = psycopg.postgres.types[f"float{size}"].oid, matrix.shape[1]
    rows["items"]["size"], rows["items"]["value"] = size, matrix
    return rows
