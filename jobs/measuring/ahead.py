"""A second process that compiles the later kernels, while the first compiles those that prepare a galaxy."""

import os
import subprocess
import sys
from functools import cache
from threading import Thread

from jobs.measuring.work import cores
from jobs.measuring.worker import serve


@cache
def compile_ahead(*kinds: str) -> None:
    """The process leaves its kernels in the cache, and ends with this one. If it fails, this one compiles them."""
    if cores() > 1:
        command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), *kinds]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        Thread(target=subprocess.run, args=[command], kwargs=quiet, daemon=True).start()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
    from morphology.rehearsal import rehearse

    rehearse(sys.argv[2:])
