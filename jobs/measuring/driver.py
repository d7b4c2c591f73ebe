"""`measure`: find the work, hand it out, and store what comes back."""

import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import islice
from typing import Any
from uuid import uuid4

import numpy as np
from sqlalchemy import exists, select

from catalog import Catalog
from catalog.cutouts import DamagedCutoutError
from catalog.galaxies import listed, newest_input
from catalog.locks import held
from catalog.messages import log, progress
from catalog.runs import Run, current_run, filling_lock, promote_run
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES
from jobs.measuring.guard import end_job, measure_orders
from jobs.measuring.ledger import Filling, Pending, orders_for, pending_inputs, run_for, still_wanted, write_down
from jobs.measuring.progress import refits_due
from jobs.measuring.work import Failure, Finished, Job, Order, Outcome, cores, hand_out
from morphology.errors import InvalidInputError, MorphcatError
from morphology.kinds import completing
from morphology.recipes import Recipe, check_settings

SMALL_JOB = 20  # galaxies; so few are done before a second process would have started
_MAX_BATCH = 32
_SECONDS_BETWEEN_WRITES = 1.0
_FAILURES_NAMED = 20


def measure(
    catalog: Catalog,
    *,
    only: str | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    promote: bool = False,
    retry: bool = False,
    timeout_s: float = 300,
    galaxies: Sequence[str] | None = None,
) -> list[Filling]:
    """Measure whatever the catalog still lacks, or ``only`` one kind, such as "shapelets".

    ``settings`` such as ``{"shapelets.n_max": 12}`` lead to another run, which the views show only with ``promote``.
    Results are stored as they arrive, so a stopped job carries on where it was. A galaxy that fails is recorded, and
    is not tried again without ``retry``. A run of an earlier algorithm is kept, and gives way to its successor once
    that is whole.

    ``galaxies`` names the only ones to measure. That is done at once, beside any job that is filling the same runs.
    """
    kinds = [only.lower(), *completing(only.lower())] if only else list(RESULT_TABLES)
    if kinds[0] not in RESULT_TABLES:
        raise InvalidInputError(f"--only takes {' or '.join(RESULT_TABLES)}, not {only!r}.")
    if workers and scheduler:
        raise InvalidInputError("Give --workers or --scheduler, not both: a scheduler has workers of its own.")
    check_settings(settings or {}, kinds)
    with catalog.engine.begin() as connection:
        if not connection.scalar(select(exists().where(galaxy.c.input_id.is_not(None)))):
            raise MorphcatError("The catalog has no images to measure. Add some with `morphcat ingest sdss|files`.")
        wanted = None if galaxies is None else [newest_input(connection, name).input_id for name in listed(galaxies)]
        fillings = [run_for(connection, kind, settings or {}) for kind in kinds]

    with ExitStack() as locks:
        for filling in fillings if galaxies is None else ():
            waiting = f"Another job is filling run {filling.run.name}; waiting for it."
            locks.enter_context(held(catalog.engine, filling_lock(filling.run), waiting_message=waiting))
        with catalog.engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
            pending = pending_inputs(connection, fillings, retry, wanted)
        job = Job(uuid4().hex, catalog.cutouts, timeout_s)
        fillings = _fill(catalog, fillings, pending, job, workers or cores(), scheduler)
    return _conclude(catalog, fillings, promote, is_whole=galaxies is None)


def _fill(
    catalog: Catalog, fillings: list[Filling], pending: Pending, job: Job, workers: int, scheduler: str | None
) -> list[Filling]:
    if not pending:
        return fillings
    input_ids = np.unique(np.concatenate(list(pending.values())))
    batches = _batches(orders_for(catalog.engine, pending, input_ids), len(input_ids), workers)
    if scheduler:
        from jobs.measuring.cluster import measure_on_cluster

        finished = measure_on_cluster(job, batches, scheduler)
    else:
        finished = _measure_here(job, batches, workers if len(input_ids) > SMALL_JOB else 1)

    unwritten: list[tuple[Order, Outcome]] = []
    started = written_at = time.monotonic()
    with closing(finished), progress("Measuring", len(input_ids)) as advance:
        for batch, outcomes in finished:
            unwritten += zip(batch, outcomes, strict=True)
            advance(len(batch))
            if time.monotonic() - written_at > _SECONDS_BETWEEN_WRITES:
                fillings = _store(catalog, fillings, unwritten, started)
                unwritten, written_at = [], time.monotonic()
        return _store(catalog, fillings, unwritten, started)


def _batches(orders: Iterator[Order], left: int, workers: int) -> Iterator[list[Order]]:
    """They shrink toward the end, so that the workers finish together."""
    while batch := list(islice(orders, min(_MAX_BATCH, 1 + left // (8 * workers)))):
        left -= len(batch)
        yield batch


def _measure_here(job: Job, batches: Iterator[list[Order]], workers: int) -> Generator[Finished]:
    """Each thread guards a measuring child."""
    with ThreadPoolExecutor(workers) as threads:
        try:
            yield from hand_out(batches, lambda orders: threads.submit(measure_orders, job, orders), lambda: workers)
        finally:
            end_job(job)


def _store(
    catalog: Catalog, fillings: list[Filling], finished: list[tuple[Order, Outcome]], started: float
) -> list[Filling]:
    named = max(filling.failed for filling in fillings)
    for order, outcome in finished:
        if failure := next((why for why in outcome.values() if isinstance(why, Failure)), None):
            if failure.cause == "cutout":
                _refuse_a_blind_worker(catalog, order, failure)
            if (named := named + 1) <= _FAILURES_NAMED:
                log.warning("Galaxy %r failed: %s", order.name, failure.reason)
    with catalog.engine.begin() as connection:
        finished = still_wanted(connection, finished)
        return [write_down(connection, filling, finished, time.monotonic() - started) for filling in fillings]


def _refuse_a_blind_worker(catalog: Catalog, order: Order, failure: Failure) -> None:
    with suppress(DamagedCutoutError):
        catalog.cutouts.content(order.checksum)
        raise MorphcatError(
            f"A worker is refused: it cannot see the cutouts in {catalog.cutouts.folder} as this machine does. "
            f"Mount that folder at the same path. For {order.name!r} it said: {failure.reason}"
        )


def _conclude(catalog: Catalog, fillings: list[Filling], promote: bool, is_whole: bool) -> list[Filling]:
    with catalog.engine.begin() as connection:
        usable = False
        for place, filling in enumerate(fillings):
            table, made = RESULT_TABLES[filling.run.kind], filling.run
            if not connection.scalar(select(exists().where(table.c.run_id == made.run_id))):
                continue
            usable = True
            current = current_run(connection, made.kind)
            if promote or current is None or (is_whole and _succeeds(filling, current)):
                fillings[place] = replace(filling, run=promote_run(connection, made.run_id))
            elif current.run_id != made.run_id:
                log.info("The views still show %s. `morphcat runs promote %s` changes that.", current.name, made.name)
        for advice in refits_due(connection):
            log.info(advice)
    if not usable:
        raise MorphcatError("No galaxy could be measured. `morphcat status` gives the reasons; --retry tries again.")
    if any(filling.failed for filling in fillings):
        log.info("`morphcat status` lists the failures, and `morphcat measure --retry` tries them again.")
    return fillings


def _succeeds(filling: Filling, current: Run) -> bool:
    """Whether it is the current run with a newer algorithm. Once shown, it leaves a user's return to the old alone."""
    if current.run_id == filling.run.run_id:  # it became current with the run that it completes
        return False
    succeeds = not filling.run.was_shown and Recipe.of(current.kind, current.settings) == filling.recipe
    if succeeds:
        log.info("The views now show %s, by the new algorithm. Run %s is kept.", filling.run.name, current.name)
    return succeeds
