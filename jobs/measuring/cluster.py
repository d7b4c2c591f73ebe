"""Spreading batches of galaxies over the workers of a Dask cluster."""

import pickle
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker

from catalog.messages import log
from jobs.measuring.guard import end_job
from jobs.measuring.work import Finished, Job, Order, code_version, hand_out
from morphology.errors import MorphcatError


def measure_on_cluster(job: Job, batches: Iterator[list[Order]], scheduler: str) -> Generator[Finished]:
    def threads() -> int:
        """Say so when the last worker has gone, since its work then waits for another without end."""
        while not (count := sum(client.nthreads().values())):
            log.warning("%s has no worker left. Waiting for one to join; Ctrl-C stops, and loses nothing.", scheduler)
            client.wait_for_workers(1)
        return count

    with ExitStack() as stack:
        client = _join(stack, job, scheduler)
        submit = partial(client.get_executor(pure=False).submit, _task())
        try:
            for orders, answer in hand_out(batches, lambda orders: submit(pickle.dumps((job, orders))), threads):
                yield orders, pickle.loads(_unless_refused(answer))
        except (KilledWorker, CancelledError, OSError) as error:
            raise MorphcatError(
                f"The Dask cluster failed: {error}\nWhat was measured is stored; run the command again to go on."
            ) from error


def _join(stack: ExitStack, job: Job, scheduler: str) -> Client:
    try:
        client = stack.enter_context(Client(scheduler, set_as_default=False))
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise MorphcatError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    if not client.nthreads():
        log.info("Waiting for a worker to join %s.", scheduler)
        client.wait_for_workers(1)
    for answer in client.run(_task(), pickle.dumps((job, []))).values():
        _unless_refused(answer)

    def end_everywhere() -> None:
        with suppress(Exception):  # children that cannot be told leave by themselves once idle
            client.run(end_job, job, on_error="ignore")

    stack.callback(end_everywhere)
    return client


def _task() -> Callable[[bytes], bytes | str]:
    """The function that workers run. Being nested it travels whole, so even one without morphcat can say so."""
    expected = code_version()

    def measure(payload: bytes) -> bytes | str:
        import os
        import pickle
        import socket

        refusal = f"The worker on {socket.gethostname()} is refused:"
        try:
            from jobs.measuring import guard, work
        except ImportError as error:
            return f"{refusal} it cannot import morphcat ({error}). Install morphcat {expected} there."
        if (found := work.code_version()) != expected:
            return f"{refusal} it has morphcat {found}, and this is {expected}. Install the same version on both."
        job, orders = pickle.loads(payload)
        if not os.access(job.cutouts.folder, os.R_OK | os.X_OK):
            return f"{refusal} it cannot see the cutouts in {job.cutouts.folder}. Mount that folder at the same path."
        return pickle.dumps(guard.measure_orders(job, orders))

    return measure


def _unless_refused(answer: Any) -> bytes:
    if isinstance(answer, str):
        raise MorphcatError(answer)
    return answer
