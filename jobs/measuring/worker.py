"""The life of a measuring process. Little is imported here, so that it soon leaves the terminal's process group."""

import os
import signal
import threading
import time
from contextlib import ExitStack
from importlib import import_module
from multiprocessing.synchronize import Semaphore
from typing import Any

from jobs.memory import keep_freed_arrays

_until_the_end = ExitStack()


def serve(parent_pid: int) -> None:
    """Make this process a worker, which leaves when its parent does."""
    os.setsid()  # Ctrl-C is the driver's to handle
    threading.Thread(target=_leave_with, args=[parent_pid], daemon=True).start()
    keep_freed_arrays()


def start(guard_pid: int, compiling: Semaphore) -> None:
    """``compiling`` is released whenever a kernel is compiled."""
    serve(guard_pid)
    import_module("jobs.measuring.child")
    from morphology.compiling import announcing

    _until_the_end.enter_context(announcing(compiling.release))


def measure(limit_s: int, *arguments: Any) -> Any:
    from jobs.measuring.child import measure_order

    signal.alarm(limit_s)  # ends a hang that outlives the guard
    outcome = measure_order(*arguments)
    signal.alarm(0)
    return outcome


def _leave_with(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        time.sleep(0.5)
    os._exit(1)
