"""Sharing work that cannot hang among processes. Measuring, which can, has a guard of its own."""

import os
from collections.abc import Callable, Generator, Iterator, Mapping
from functools import partial
from typing import TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor

from jobs.measuring.guard import ENVIRONMENT
from jobs.measuring.work import hand_out
from jobs.measuring.worker import serve
from morphology.errors import MorphcatError

Share = TypeVar("Share")
Done = TypeVar("Done")


def shared_out(
    work: Callable[[Share], Done],
    shares: Iterator[Share],
    workers: int,
    death: str,
    start: Callable[[], None] | None = None,
    environment: Mapping[str, str] | None = None,
) -> Generator[tuple[Share, Done]]:
    """Each share with its result, in any order. Each process calls ``start`` first. If one dies, ``death`` is said."""
    variables = {**(environment or {}), **ENVIRONMENT}
    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=(os.getpid(), start), env=variables)
    try:
        yield from hand_out(shares, partial(pool.submit, work), lambda: workers)
    except BrokenProcessPool as error:
        raise MorphcatError(death) from error
    finally:
        pool.shutdown(kill_workers=True)


def _start(parent_pid: int, start: Callable[[], None] | None) -> None:
    serve(parent_pid)
    if start:
        start()
