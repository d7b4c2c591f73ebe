"""Working on very many inputs: naming them in a query, taking them in batches, and finding their rows."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ARRAY, BigInteger, ColumnElement, Connection, any_, cast, literal, text
from sqlalchemy.types import NullType

from catalog.messages import progress
from catalog.reading import Ids

Result = TypeVar("Result")

BATCH_GALAXIES = 2000
READERS = 2  # threads, which together keep up with the one connection that writes
LONGEST_WAIT_S = 60


def among(column: ColumnElement[Any], ids: Ids) -> ColumnElement[bool]:
    # As one text of no stated type, the list is not adapted item by item, and is a constant that the server hashes.
    listed = literal("{" + ",".join(map(str, ids.tolist())) + "}", NullType())
    return column == any_(cast(listed, ARRAY(BigInteger)))


def limit_waits(helper: Connection) -> None:
    """For a job's second connection. Behind someone who waits for the first's locks, it would wait for ever, unseen."""
    helper.execute(text(f"SET LOCAL lock_timeout = '{LONGEST_WAIT_S}s'"))


def in_batches(
    connection: Connection, work: Callable[[Connection, Ids], Result], input_ids: Ids, task: str
) -> Iterator[Result]:
    """Yield the work's result for each batch of inputs, in order.

    The next few batches are worked meanwhile, on threads and connections of their own. Those see only what has been
    committed, which measurements always are.
    """

    def apart(ids: Ids) -> Result:
        with connection.engine.begin() as own:
            limit_waits(own)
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


def places_of(keys: Ids, wanted: Ids) -> NDArray[np.intp]:
    """Where each wanted id stands among the keys, or -1."""
    order = np.argsort(keys)
    places = np.append(order, -1)[np.searchsorted(keys[order], wanted)]
    return np.where(np.append(keys, -1)[places] == wanted, places, -1)
