"""Measuring in child processes, so that a crash or a hang costs one galaxy and never the Dask worker or the driver."""

import multiprocessing
import os
import re
import threading
import time
from concurrent.futures import Future, wait
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.backend import get_context

from catalog.messages import say_compiling
from jobs.measuring import worker
from jobs.measuring.work import Failure, Job, Order, Outcome
from morphology.errors import MorphcatError

_SET_UP_S = 900  # allowed for importing and compiling, apart from a galaxy's own time
_IDLE_S = 120  # a child whose driver has gone quiet leaves after this
ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"),
    "PYTHONSAFEPATH": "1",  # no file in the working folder stands in for a library
    "PYTHONFAULTHANDLER": "",  # a crash is reported as a galaxy's failure, without a traceback
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # compiling, or one large image, would pass for a leak
}


class _Child:
    """A pool of one process, since a death breaks a whole pool, and would not say whose work caused it."""

    def __init__(self) -> None:
        multiprocessing.current_process().daemon = False  # Dask's workers are daemons, which may have no children
        self._compiling = get_context("loky").Semaphore(0)
        arguments = os.getpid(), self._compiling
        self.pool = ProcessPoolExecutor(
            1,
            timeout=_IDLE_S,
            context=get_context("loky"),
            initializer=worker.start,
            initargs=arguments,
            env=ENVIRONMENT,
        )

    def result(self, future: Future[Any], timeout_s: float) -> Any:
        deadline = time.monotonic() + timeout_s
        while not wait([future], min(timeout_s, 0.5)).done:
            while self._compiling.acquire(False):
                say_compiling()
                deadline = time.monotonic() + max(timeout_s, _SET_UP_S)
            if time.monotonic() > deadline:
                raise TimeoutError
        return future.result()


class _Guard:
    """One job's children in this process: one for each thread that is measuring."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._children: dict[int, _Child] = {}
        self._closed = False

    def measure(self, job: Job, orders: list[Order]) -> list[Outcome]:
        """All the orders are sent at once, so that the child never waits. After a death, the rest go to another."""
        outcomes: list[Outcome] = []
        limit_s, suspect = int(job.timeout_s) + 2 * _SET_UP_S, None
        while left := orders[len(outcomes) :]:
            child = self._child()
            try:
                for future in [child.pool.submit(worker.measure, limit_s, job.cutouts, order) for order in left]:
                    outcomes.append(child.result(future, job.timeout_s))
            except (TimeoutError, BrokenProcessPool) as error:
                self._discard()
                order = orders[len(outcomes)]
                if isinstance(error, TimeoutError):
                    failure = Failure("timeout", f"It was not measured within {job.timeout_s:g} s.")
                elif order is suspect:
                    failure = Failure("crash", f"It crashed its worker twice, with {_death(error)}.")
                else:
                    suspect = order  # the first death may be no fault of the galaxy's
                    continue
                outcomes.append({recipe.kind: failure for recipe in order.recipes})
        return outcomes

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._children:
                self._children.popitem()[1].pool.shutdown(kill_workers=True)

    def _child(self, attempts: int = 2) -> _Child:
        """This thread's, once it is ready."""
        with self._lock:
            if self._closed:
                raise MorphcatError("The job was stopped.")
            if child := self._children.get(threading.get_ident()):
                return child
            child = self._children[threading.get_ident()] = _Child()
            ready = child.pool.submit(os.getpid)
        try:
            child.result(ready, _SET_UP_S)
        except (TimeoutError, BrokenProcessPool) as error:
            self._discard()
            if attempts > 1:
                return self._child(attempts - 1)
            raise MorphcatError(f"A worker process cannot start: it ended with {_death(error)}.") from error
        return child

    def _discard(self) -> None:
        with self._lock:
            if child := self._children.pop(threading.get_ident(), None):
                child.pool.shutdown(kill_workers=True)


def _death(error: Exception) -> str:
    """Such as SIGSEGV(-11), which loky gives only within a long message."""
    return "".join(re.findall(r"\{(.+)\}", str(error))) or "no known cause"


_guards: dict[str, _Guard] = {}


def measure_orders(job: Job, orders: list[Order]) -> list[Outcome]:
    return _guards.setdefault(job.token, _Guard()).measure(job, orders)


def end_job(job: Job) -> None:
    """Stop the job's children in this process, and refuse any of its orders still queued."""
    _guards.setdefault(job.token, _Guard()).close()
