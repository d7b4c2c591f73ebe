"""The stand-in in a process of its own, so that a benchmark counts none of its time or memory."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock


@contextmanager
def stand_in_apart(*options):
    """Run ``python -m benchmarks.stand_in`` with these options, and point this process at it."""
    command = [sys.executable, "-m", "benchmarks.stand_in", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]) as server:
        try:
            _, *variables = server.stdout.readline().split()
            with mock.patch.dict(os.environ, [variable.split("=") for variable in variables], no_proxy="127.0.0.1"):
                yield
        finally:
            server.terminate()
