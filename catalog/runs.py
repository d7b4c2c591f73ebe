"""Creating, finding, promoting and deleting runs of any kind."""

import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from itertools import count
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from catalog.locks import lock_transaction, try_lock_transaction
from catalog.schema.runs import run, run_dependency
from morphology.errors import InvalidInputError
from morphology.kinds import completing

MAX_NAME_LENGTH = 200
_PREPARATION = func.preparation_of(run.c.settings, run.c.algorithm_version)
_LIBRARIES = ("morphcat", "numpy", "scipy", "numba", "scikit-learn")


@dataclass(frozen=True, slots=True)
class Run:
    """A row of the table ``run``."""

    run_id: int
    name: str
    kind: str
    settings: dict[str, Any]
    algorithm_version: str
    libraries: dict[str, str]
    seed: int | None
    is_current: bool
    created_at: datetime
    was_shown: bool


def find_runs(connection: Connection, *conditions: ColumnElement[bool], **values: Any) -> list[Run]:
    """The runs that meet these conditions and have these values, oldest first."""
    query = select(run).where(*conditions).filter_by(**values).order_by(run.c.run_id)
    return [Run(*row) for row in connection.execute(query)]


def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {library: version(library) for library in _LIBRARIES}


def create_run(
    connection: Connection,
    kind: str,
    settings: Mapping[str, Any],
    algorithm_version: str | int,
    *,
    name: str | None = None,
    stem: str | None = None,
    seed: int | None = None,
    needs: Iterable[int] = (),
    libraries: Mapping[str, str] | None = None,
    may_show: bool = True,
) -> Run:
    """Add a run, which is current if its kind has no current run and it ``may_show``.

    Without a ``name`` it takes the first free one of ``stem``, ``stem-2`` and so on; the stem defaults to the kind.
    """
    lock_transaction(connection, "runs")
    if name is None:
        taken, stem = set(connection.scalars(select(run.c.name))), stem or kind
        name = next(free for n in count(1) if (free := f"{stem}-{n}" if n > 1 else stem) not in taken)
    check_new_name(connection, name)
    values = {
        "name": name,
        "kind": kind,
        "settings": dict(settings),
        "algorithm_version": str(algorithm_version),
        "libraries": dict(libraries or library_versions()),
        "seed": seed,
    } | dict.fromkeys(("is_current", "was_shown"), may_show and current_run(connection, kind) is None)
    created = Run(**connection.execute(insert(run).values(values).returning(run)).one()._asdict())
    for needed in set(needs):
        connection.execute(insert(run_dependency).values(run_id=created.run_id, needs_run_id=needed))
    return created


def check_new_name(connection: Connection, name: str) -> None:
    """Refuse a name that is taken, or that could be mistaken for a run's number."""
    if not name.strip() or name.isdecimal() or len(name) > MAX_NAME_LENGTH:
        raise InvalidInputError(f"A run's name needs 1 to {MAX_NAME_LENGTH} characters, not all digits; got {name!r}.")
    if connection.scalar(select(run.c.run_id).where(run.c.name == name)):
        raise InvalidInputError(f"A run is already named {name!r}. Choose another name, or delete that run first.")


def current_run(connection: Connection, kind: str) -> Run | None:
    return next(iter(find_runs(connection, kind=kind, is_current=True)), None)


def find_run(connection: Connection, name_or_id: str | int) -> Run:
    runs = find_runs(connection)
    for candidate in runs:
        if str(name_or_id) in (candidate.name, str(candidate.run_id)):
            return candidate
    names = ", ".join(candidate.name for candidate in runs[-20:])
    hint = f"The latest are {names}." if runs else "There are none yet: `morphcat measure` makes the first."
    raise InvalidInputError(f"No run is named {name_or_id!r}. {hint}")


def needed_runs(connection: Connection, dependent: Run) -> list[Run]:
    needed = select(run_dependency.c.needs_run_id).filter_by(run_id=dependent.run_id)
    return find_runs(connection, run.c.run_id.in_(needed))


def filling_lock(filled: Run) -> str:
    """The name of the lock that is held while rows are added to a run."""
    return f"run {filled.run_id}"


def promote_run(connection: Connection, name_or_id: str | int) -> Run:
    """Make a run the one of its kind that the views show."""
    lock_transaction(connection, "runs")
    chosen = find_run(connection, name_or_id)
    connection.execute(update(run).where(run.c.kind == chosen.kind, run.c.is_current).values(is_current=False))
    for kind in completing(chosen.kind):  # its columns must come from galaxies that were prepared alike
        its_way = select(_PREPARATION).where(run.c.run_id == chosen.run_id).correlate(None).scalar_subquery()
        alike = find_runs(connection, its_way == _PREPARATION, kind=kind)
        if alike and not any(each.is_current for each in alike):
            promote_run(connection, alike[-1].run_id)
    promote = update(run).where(run.c.run_id == chosen.run_id).values(is_current=True, was_shown=True)
    return Run(**connection.execute(promote.returning(run)).one()._asdict())


def delete_run(connection: Connection, name_or_id: str | int) -> Run:
    """Delete a run and its rows, unless another run needs it."""
    lock_transaction(connection, "runs")
    doomed = find_run(connection, name_or_id)
    is_free = connection.scalar(select(run.c.run_id).filter_by(run_id=doomed.run_id).with_for_update(skip_locked=True))
    if not is_free or not try_lock_transaction(connection, filling_lock(doomed)):
        raise InvalidInputError(f"Run {doomed.name!r} is in use. Stop that job, or wait for it, and try again.")
    dependents = select(run.c.name).join(run_dependency, run_dependency.c.run_id == run.c.run_id)
    if names := connection.scalars(dependents.where(run_dependency.c.needs_run_id == doomed.run_id)).all():
        raise InvalidInputError(f"Run {doomed.name!r} is needed by {', '.join(sorted(names))}. Delete those first.")
    connection.execute(delete(run).where(run.c.run_id == doomed.run_id))
    return doomed
