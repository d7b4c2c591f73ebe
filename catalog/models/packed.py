"""Reading a number or an array for each of very many inputs, as bytes that NumPy decodes in one step."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    Double,
    Integer,
    SelectBase,
    any_,
    cast,
    func,
    literal,
    select,
    text,
)
from sqlalchemy.types import NullType

from catalog.bulk import driver
from catalog.messages import progress

Ids = NDArray[np.int64]
Result = TypeVar("Result")

BATCH_GALAXIES = 2000
READERS = 2  # threads, which together keep up with the one connection that writes
LONGEST_WAIT_S = 60
_HEADER_WORDS = 5  # of a one-dimensional array in PostgreSQL's binary format; then a length and a value for each item


def among(column: ColumnElement[Any], ids: Ids) -> ColumnElement[bool]:
    # As one text of no stated type, the list is not adapted item by item, and is a constant that the server hashes.
    listed = literal("{" + ",".join(map(str, ids.tolist())) + "}", NullType())
    return column == any_(cast(listed, ARRAY(BigInteger)))


def in_batches(
    connection: Connection, work: Callable[[Connection, Ids], Result], input_ids: Ids, task: str
) -> Iterator[Result]:
    """Yield the work's result for each batch of inputs, in order.

    The next few batches are worked meanwhile, on threads and connections of their own. Those see only what has been
    committed, which measurements always are.
    """

    def apart(ids: Ids) -> Result:
        with connection.engine.begin() as own:
            # Behind someone who waits for the caller's locks, it would wait for ever, unseen by the server.
            own.execute(text(f"SET LOCAL lock_timeout = '{LONGEST_WAIT_S}s'"))
            return work(own, ids)

    if len(input_ids) <= BATCH_GALAXIES:
        yield work(connection, input_ids)
        return
    batches = np.split(input_ids, range(BATCH_GALAXIES, len(input_ids), BATCH_GALAXIES))
    with progress(task, len(input_ids)) as advance, ThreadPoolExecutor(READERS) as pool:
        ahead = deque(pool.submit(apart, ids) for ids in batches[:READERS])
        for index, ids in enumerate(batches, start=READERS):
            ahead += [pool.submit(apart, later) for later in batches[index : index + 1]]
            yield ahead.popleft().result()
            advance(len(ids))


def read_packed(connection: Connection, query: SelectBase) -> dict[str, NDArray[Any]]:
    """A query's columns, in no order of rows. Integers may not be NULL; a NULL float is NaN.

    The last column may be arrays of reals, all of one length, which come as a 2-D array.
    """
    columns = list(query.subquery().c)
    array = columns.pop() if isinstance(columns[-1].type, ARRAY) else None
    layout: list[Any] = [(each.name, ">i8" if isinstance(each.type, Integer) else ">f8") for each in columns]
    parts: list[Any] = [
        func.int8send(each) if kind == ">i8" else func.float8send(func.coalesce(cast(each, Double), float("nan")))
        for each, (_, kind) in zip(columns, layout, strict=True)
    ]
    parts += [] if array is None else [func.array_send(array)]
    joined = select(reduce(lambda left, right: left.op("||")(right), parts))
    compiled = joined.compile(connection, compile_kwargs={"render_postcompile": True})
    rows = driver(connection).execute(str(compiled), compiled.params, binary=True, prepare=False).fetchall()
    packed = b"".join([row[0] for row in rows])
    if array is not None:
        layout.append((array.name, ">f4", (len(rows[0][0]) // 4 - 2 * len(columns) if rows else _HEADER_WORDS,)))
    table = np.frombuffer(packed, layout)
    found = {name: table[name].astype(kind[1:]) for name, kind in layout[: len(columns)]}
    if array is not None:
        found[array.name] = table[array.name][:, _HEADER_WORDS + 1 :: 2].astype(np.float32)
    return found


def read_ids(connection: Connection, query: SelectBase) -> Ids:
    """The one column of a query, less any NULL, in no order."""
    (column,) = query.subquery().c
    packed = connection.scalar(select(func.string_agg(func.int8send(column), literal(b""))))
    return np.frombuffer(packed or b"", ">i8").astype(np.int64)


def places_of(keys: Ids, wanted: Ids) -> NDArray[np.intp]:
    """Where each wanted id stands among the keys, or -1."""
    order = np.argsort(keys)
    places = np.append(order, -1)[np.searchsorted(keys[order], wanted)]
    return np.where(np.append(keys, -1)[places] == wanted, places, -1)
