"""Faults for the tests of jobs. Python loads this in every process that has its folder on PYTHONPATH.

Files in the folder that FAULTS names give the orders. ``crash``, ``hang`` and ``raise`` hold checksums of cutouts.
``pause`` holds the number of the read or write at which a process notes its PID in ``paused``, and then waits until
``pause`` is removed.
"""

import ctypes
import itertools
import os
import time
from contextlib import suppress
from pathlib import Path

from catalog.cutouts import CutoutStore

FOLDER = Path(os.environ["FAULTS"])
calls = itertools.count(1)


def ordered(fault):
    with suppress(FileNotFoundError):
        return (FOLDER / fault).read_text().split()
    return []


def faulty(method):
    def wrapped(store, checksum, *rest):
        if str(next(calls)) in ordered("pause"):
            (FOLDER / f"pid{os.getpid()}").write_text(str(os.getpid()))
            (FOLDER / f"pid{os.getpid()}").replace(FOLDER / "paused")
            while ordered("pause"):
                time.sleep(0.02)
        if checksum in ordered("crash"):
            ctypes.string_at(0)
        if checksum in ordered("hang"):
            ctypes.PyDLL(None).sleep(1000)  # holding the GIL, as a stuck kernel would
        return () if checksum in ordered("raise") else method(store, checksum, *rest)

    return wrapped


CutoutStore.read, CutoutStore.write = faulty(CutoutStore.read), faulty(CutoutStore.write)
