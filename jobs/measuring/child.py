"""The process that runs the kernels, a galaxy at a time, for the guard that started it."""

import os
import signal
import sys
import threading
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from operator import attrgetter
from pkgutil import resolve_name

from numba.core import event

from catalog.cutouts import CutoutStore, DamagedCutoutError
from jobs.measuring.guard import COMPILING, IDLE_S, READY, SET_UP_S
from jobs.measuring.work import Failure, Order, Outcome
from jobs.memory import keep_freed_arrays
from morphology.errors import MorphcatError
from morphology.images import GalaxyImages
from morphology.kinds import MEASUREMENT_KINDS
from morphology.measuring import Measurer
from morphology.preparation.prepare import prepare_galaxy

_AS_ROW = {name: attrgetter(*kind.stored_fields) for name, kind in MEASUREMENT_KINDS.items()}
for _kind in MEASUREMENT_KINDS.values():  # now, and not in the first galaxy's time
    resolve_name(_kind.function)


def measure_order(cutouts: CutoutStore, order: Order) -> Outcome:
    try:
        images = GalaxyImages(bands=cutouts.read(order.checksum), redshift=order.redshift)
    except DamagedCutoutError as error:
        return {recipe.kind: Failure("cutout", str(error)) for recipe in order.recipes}
    outcome: Outcome = {}
    measurer = cache(lambda preparation: Measurer(prepare_galaxy(images, preparation)))
    for recipe in order.recipes:
        try:
            rows = measurer(recipe.preparation).results(recipe) or [MEASUREMENT_KINDS[recipe.kind].blank_result()]
            outcome[recipe.kind] = list(map(_AS_ROW[recipe.kind], rows))
        except Exception as error:
            reason = str(error) if isinstance(error, MorphcatError) else f"{type(error).__name__}: {error}"
            outcome[recipe.kind] = Failure("error", reason)
    return outcome


class _AnnounceCompiling(event.Listener):
    def __init__(self, guard: Connection) -> None:
        self.guard = guard

    def on_start(self, _: event.Event) -> None:
        self.guard.send(COMPILING)

    def on_end(self, _: event.Event) -> None:
        pass


def _leave_with_the_guard() -> None:
    os.read(0, 1)  # nothing is ever written, so this returns when the guard's process ends
    os._exit(1)


def serve(guard: Connection) -> None:
    threading.Thread(target=_leave_with_the_guard, daemon=True).start()
    keep_freed_arrays()
    event.register("numba:compile", _AnnounceCompiling(guard))
    with suppress(EOFError, ConnectionError):
        guard.send(READY)
        while guard.poll(IDLE_S):
            job, order = guard.recv()
            signal.alarm(int(job.timeout_s) + 2 * SET_UP_S)  # ends a hang that outlives the guard
            outcome = measure_order(job.cutouts, order)
            signal.alarm(0)
            guard.send(outcome)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
