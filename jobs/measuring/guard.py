"""Measuring in child processes, so that a crash or a hang costs one galaxy and never the Dask worker or the driver."""

import os
import signal
import subprocess
import sys
import threading
from functools import cache
from multiprocessing import Pipe
from typing import Any

from catalog.messages import log
from jobs.measuring.work import Failure, Job, Order, Outcome
from morphology.errors import MorphcatError

READY, COMPILING = "ready", "compiling"
SET_UP_S = 900  # allowed for importing and compiling, apart from a galaxy's own time
IDLE_S = 120  # a child whose driver has gone quiet leaves after this
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


class _Child:
    def __init__(self) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "jobs.measuring.child", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD,
                start_new_session=True,  # Ctrl-C is the driver's to handle
            )
        self.is_ready = False

    def measure(self, job: Job, order: Order) -> Outcome:
        if not self.is_ready:
            self.is_ready = self._receive(SET_UP_S) == READY
        self.pipe.send((job, order))
        return self._receive(job.timeout_s)

    def end(self) -> str:
        """Make sure that it is dead, and say how it died."""
        self.process.kill()
        self.process.communicate()
        self.pipe.close()
        status = self.process.returncode
        return f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exit status {status}"

    def _receive(self, timeout_s: float) -> Any:
        while self.pipe.poll(timeout_s):
            if (message := self.pipe.recv()) != COMPILING:
                return message
            _say_compiling()
            timeout_s = max(timeout_s, SET_UP_S)
        raise TimeoutError


@cache
def _say_compiling() -> None:
    log.info("Compiling the kernels. This takes a minute or two, once per install.")


class _Guard:
    """One job's children in this process: one for each thread that is measuring."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Child] = []
        self._busy: set[_Child] = set()
        self._closed = False

    def measure(self, job: Job, order: Order) -> Outcome:
        for _ in range(2):  # the first death may be no fault of the galaxy's
            child = self._take()
            try:
                outcome = child.measure(job, order)
            except (EOFError, OSError) as error:
                death = self._discard(child)
                if child.is_ready and isinstance(error, TimeoutError):
                    failure = Failure("timeout", f"It was not measured within {job.timeout_s:g} s.")
                    break
                failure = Failure("crash", f"It crashed its worker twice, with {death}.")
            else:
                self._put_back(child)
                return outcome
        if not child.is_ready:
            raise MorphcatError(f"A worker process cannot start: it ended with {death}.")
        return {recipe.kind: failure for recipe in order.recipes}

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._busy:
                child.process.kill()
                child.process.wait()
            while self._idle:
                self._idle.pop().end()

    def _take(self) -> _Child:
        with self._lock:
            if self._closed:
                raise MorphcatError("The job was stopped.")
            child = self._idle.pop() if self._idle else _Child()
            self._busy.add(child)
            return child

    def _put_back(self, child: _Child) -> None:
        with self._lock:
            self._busy.remove(child)
            self._idle.append(child)

    def _discard(self, child: _Child) -> str:
        with self._lock:
            self._busy.remove(child)
            return child.end()


_guards: dict[str, _Guard] = {}


def measure_orders(job: Job, orders: list[Order]) -> list[Outcome]:
    guard = _guards.setdefault(job.token, _Guard())
    return [guard.measure(job, order) for order in orders]


def end_job(job: Job) -> None:
    """Stop the job's children in this process, and refuse any of its orders still queued."""
    _guards.setdefault(job.token, _Guard()).close()
