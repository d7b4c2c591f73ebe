"""Spreading batches of galaxies over the workers of a Dask cluster."""

import pickle
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from itertools import count, islice
from typing import Any

from distributed import Client, KilledWorker, as_completed
from distributed.client import FutureCancelledError

from catalog.messages import log
from jobs.measuring.guard import end_job
from jobs.measuring.work import Finished, Job, Order, code_version
from morphology.errors import MorphcatError

_POLL_S = 0.02
_POLLS_BETWEEN_COUNTS = 100


def measure_on_cluster(job: Job, batches: Iterator[list[Order]], scheduler: str) -> Generator[Finished]:
    """Yield each batch with its outcomes as it finishes, holding only a few batches a worker at any time."""
    with ExitStack() as stack:
        client = _join(stack, job, scheduler)
        task, running = _task(), as_completed(loop=client.loop)
        sent: dict[object, list[Order]] = {}
        try:
            while True:
                threads = max(1, sum(client.nthreads().values()))
                for orders in islice(batches, max(0, 2 * threads + 1 - len(sent))):
                    future = client.submit(
                        task, pickle.dumps((job, orders)), key=f"measure-{job.token}-{orders[0].input_id}"
                    )
                    sent[future.key] = orders
                    running.add(future)
                if not sent:
                    return
                _wait_for_a_result(client, running, scheduler)
                for future in running.next_batch():
                    yield sent.pop(future.key), pickle.loads(_unless_refused(future.result()))
                    future.release()
        except (KilledWorker, FutureCancelledError, OSError) as error:
            raise MorphcatError(
                f"The Dask cluster failed: {error}\nWhat was measured is stored; run the command again to go on."
            ) from error


def _wait_for_a_result(client: Client, running: as_completed, scheduler: str) -> None:
    """Say so when the last worker has gone, since its work then waits for another without end."""
    for turn in count(1):
        if running.has_ready():
            return
        time.sleep(_POLL_S)
        if turn % _POLLS_BETWEEN_COUNTS == 0 and not client.nthreads():
            log.warning("%s has no worker left. Waiting for one to join; Ctrl-C stops, and loses nothing.", scheduler)
            client.wait_for_workers(1)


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
