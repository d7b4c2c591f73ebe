"""What a measurement run still lacks, and writing down what it gains."""

from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Engine, delete, except_, false, func, select
from sqlalchemy.dialects.postgresql import insert

from catalog.bulk import driver, upsert
from catalog.locks import lock_transaction
from catalog.reading import read_columns
from catalog.runs import Run, create_run, find_runs
from catalog.schema.galaxies import galaxy, input_version
from catalog.schema.measurements import RESULT_TABLES, failure, measuring_session, rows_of_band
from catalog.schema.runs import run
from jobs.measuring.progress import progress_of
from jobs.measuring.work import Failure, Order, Outcome
from morphology.all_flags import RULING_OUT
from morphology.kinds import MEASUREMENT_KINDS
from morphology.recipes import Recipe

_LOOKUP_ROWS = 1000

Pending = Mapping[Recipe, NDArray[np.int64]]
"""The input_ids that each unfinished run lacks, ascending."""


@dataclass(frozen=True, slots=True)
class Filling:
    """A run, and what one `measure` has added to it."""

    run: Run
    recipe: Recipe
    measured: int = 0
    failed: int = 0
    ruled_out: Counter[str] = field(default_factory=Counter)  # galaxies by flag, in their main band

    def __str__(self) -> str:
        done = (
            f"{self.measured:,} measured, {self.failed:,} failed" if self.measured or self.failed else "nothing to do"
        )
        flagged = ", ".join(f"{name} {count:,}" for name, count in self.ruled_out.most_common())
        return f"{self.run.name}: {done}" + (f"; flagged out of default samples: {flagged}" if flagged else "")


def run_for(connection: Connection, kind: str, changes: Mapping[str, Any]) -> Filling:
    """The run that has the current run's settings with these changes, and this algorithm; new if there is none.

    A kind that has no run yet prepares its galaxies as the others do, and reads them as they are set.
    """
    lock_transaction(connection, "runs")
    shown = find_runs(connection, run.c.kind.in_(RESULT_TABLES), is_current=True)
    shown.sort(key=lambda each: each.kind != kind)
    recipe = Recipe.of(kind, ChainMap(dict(changes), *(each.settings for each in shown)))
    version = MEASUREMENT_KINDS[kind].version
    for candidate in find_runs(connection, kind=kind, algorithm_version=version):
        if Recipe.of(kind, candidate.settings) == recipe:
            return Filling(candidate, recipe)
    may_show = not MEASUREMENT_KINDS[kind].completes  # its columns are handed over as it becomes current
    return Filling(create_run(connection, kind, recipe.settings, version, may_show=may_show), recipe)


def pending_inputs(connection: Connection, fillings: list[Filling], retry: bool, among: list[int] | None) -> Pending:
    """Newest inputs, less results, less failures. A damaged cutout is always looked at again, in case it is mended."""
    newest = select(galaxy.c.input_id).where(galaxy.c.input_id.is_not(None))
    galaxies = connection.execute(select(func.count(galaxy.c.input_id))).scalar_one()
    pending = {}
    for filling, found in zip(fillings, progress_of(connection, [f.run for f in fillings], galaxies), strict=True):
        results, run_id = RESULT_TABLES[filling.run.kind], filling.run.run_id
        failures = select(failure.c.input_id).where(failure.c.run_id == run_id)
        settled = failures.where(false() if retry else failure.c.cause != "cutout")
        parts: list[Any] = [newest, settled, select(results.c.input_id).where(results.c.run_id == run_id)]
        if found.done + found.failed == galaxies:  # only a failure can be left, which spares reading the results
            parts = [newest.where(galaxy.c.input_id.in_(failures)), settled]
        if among is not None:
            parts = [part.where(part.selected_columns[0].in_(among)) for part in parts]
        if len(input_ids := np.sort(read_columns(connection, except_(*parts))["input_id"])):
            pending[filling.recipe] = input_ids
    return pending


def orders_for(engine: Engine, pending: Pending, input_ids: NDArray[np.int64]) -> Iterator[Order]:
    query = """
        SELECT i.input_id, name, checksum, i.redshift FROM input i JOIN galaxy USING (galaxy_id)
        WHERE i.input_id = ANY (%b::bigint[]) ORDER BY i.input_id
    """
    for start in range(0, len(input_ids), _LOOKUP_ROWS):
        chunk = input_ids[start : start + _LOOKUP_ROWS]
        wanted = {
            recipe: set(ids[slice(*np.searchsorted(ids, [chunk[0], chunk[-1] + 1]))].tolist())
            for recipe, ids in pending.items()
        }
        with engine.connect() as connection:
            rows = driver(connection).execute(query, (chunk.tolist(),), prepare=False).fetchall()
        for input_id, name, checksum, redshift in rows:
            yield Order(input_id, name, checksum, redshift, tuple(r for r, ids in wanted.items() if input_id in ids))


def still_wanted(connection: Connection, finished: list[tuple[Order, Outcome]]) -> list[tuple[Order, Outcome]]:
    """Those whose input has not been removed meanwhile, and now cannot be until the transaction ends."""
    lock_transaction(connection, "galaxies")
    key = input_version.c.input_id
    present = set(connection.scalars(select(key).where(key.in_([order.input_id for order, _ in finished]))))
    return [(order, outcome) for order, outcome in finished if order.input_id in present]


def write_down(
    connection: Connection, filling: Filling, finished: list[tuple[Order, Outcome]], seconds: float
) -> Filling:
    """Store the rows or the failure of each input, so many ``seconds`` into the job, and count them in."""
    table, run_id = RESULT_TABLES[filling.run.kind], filling.run.run_id
    outcomes = {order.input_id: got[table.name] for order, got in finished if table.name in got}
    names = table.c.keys()[1:]
    measured = {input_id: rows for input_id, rows in outcomes.items() if not isinstance(rows, Failure)}
    if measured:
        values = zip(*((input_id, *row) for input_id, rows in measured.items() for row in rows), strict=True)
        upsert(connection, table, {"run_id": run_id, **dict(zip(names, values, strict=True))}, update=False)
        connection.execute(delete(failure).where(failure.c.run_id == run_id, failure.c.input_id.in_(measured)))
    for input_id, why in outcomes.items():
        if isinstance(why, Failure):
            facts = {"cause": why.cause, "reason": why.reason[:2000], "failed_at": func.now()}
            first = insert(failure).values(run_id=run_id, input_id=input_id, **facts)
            again = facts | {"attempts": failure.c.attempts + 1}
            connection.execute(first.on_conflict_do_update(constraint=failure.primary_key, set_=again))

    failed = len(outcomes) - len(measured)
    filling = replace(filling, measured=filling.measured + len(measured), failed=filling.failed + failed)
    main_rows = (table.c.input_id == galaxy.c.input_id) & rows_of_band(table, galaxy.c.main_band)
    main_flags = select(func.bit_or(table.c.flags)).join(galaxy, main_rows).group_by(table.c.input_id)
    for flags in connection.scalars(main_flags.where(table.c.run_id == run_id, table.c.input_id.in_(measured))):
        filling.ruled_out.update(str(flag.name) for flag in RULING_OUT if flags & flag.value)
    if measured:
        pace = {"galaxies": filling.measured, "seconds": seconds, "updated_at": func.now()}
        session = insert(measuring_session).values(run_id=run_id, **pace)
        connection.execute(session.on_conflict_do_update(constraint=measuring_session.primary_key, set_=pace))
    return filling
