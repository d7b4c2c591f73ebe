"""Creating, finding, promoting and deleting runs of any kind."""

import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from itertools import count
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from catalog.locks import lock_transaction, try_lock_transaction
from catalog.schema.runs import run, run_dependency
from morphology.errors import InvalidInputError

MAX_NAME_LENGTH = 200
_LIBRARIES = ("morphcat", "numpy", "scipy", "numba", "scikit-learn")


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
) -> Row[Any]:
    """Add a run, which is current if its kind has no current run.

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
        "is_current": current_run(connection, kind) is None,
    }
    created = connection.execute(insert(run).values(values).returning(run)).one()
    for needed in set(needs):
        connection.execute(insert(run_dependency).values(run_id=created.run_id, needs_run_id=needed))
    return created


def check_new_name(connection: Connection, name: str) -> None:
    """Refuse a name that is taken, or that could be mistaken for a run's number."""
    if not name.strip() or name.isdecimal() or len(name) > MAX_NAME_LENGTH:
        raise InvalidInputError(f"A run's name needs 1 to {MAX_NAME_LENGTH} characters, not all digits; got {name!r}.")
    if connection.scalar(select(run.c.run_id).where(run.c.name == name)):
        raise InvalidInputError(f"A run is already named {name!r}. Choose another name, or delete that run first.")


def current_run(connection: Connection, kind: str) -> Row[Any] | None:
    return connection.execute(select(run).where(run.c.kind == kind, run.c.is_current)).first()


def find_run(connection: Connection, name_or_id: str | int) -> Row[Any]:
    runs = connection.execute(select(run).order_by(run.c.run_id)).all()
    for candidate in runs:
        if str(name_or_id) in (candidate.name, str(candidate.run_id)):
            return candidate
    names = ", ".join(candidate.name for candidate in runs[-20:])
    hint = f"The latest are {names}." if runs else "There are none yet: `morphcat measure` makes the first."
    raise InvalidInputError(f"No run is named {name_or_id!r}. {hint}")


def needed_runs(connection: Connection, dependent: Row[Any]) -> list[Row[Any]]:
    query = select(run).join(run_dependency, run_dependency.c.needs_run_id == run.c.run_id)
    return list(connection.execute(query.where(run_dependency.c.run_id == dependent.run_id).order_by(run.c.run_id)))


def filling_lock(filled: Row[Any]) -> str:
    """The name of the lock that is held while rows are added to a run."""
    return f"run {filled.run_id}"


def promote_run(connection: Connection, name_or_id: str | int) -> Row[Any]:
    """Make a run the one of its kind that the views show."""
    lock_transaction(connection, "runs")
    chosen = find_run(connection, name_or_id)
    connection.execute(update(run).where(run.c.kind == chosen.kind, run.c.is_current).values(is_current=False))
    promote = update(run).where(run.c.run_id == chosen.run_id).values(is_current=True)
    return connection.execute(promote.returning(run)).one()


def delete_run(connection: Connection, name_or_id: str | int) -> Row[Any]:
    """Delete a run and its rows, unless another run needs it."""
    lock_transaction(connection, "runs")
    doomed = find_run(connection, name_or_id)
    if not try_lock_transaction(connection, filling_lock(doomed)):
        raise InvalidInputError(f"Run {doomed.name!r} is being filled. Stop that job, or wait for it, and try again.")
    dependents = select(run.c.name).join(run_dependency, run_dependency.c.run_id == run.c.run_id)
    if names := connection.scalars(dependents.where(run_dependency.c.needs_run_id == doomed.run_id)).all():
        raise InvalidInputError(f"Run {doomed.name!r} is needed by {', '.join(sorted(names))}. Delete those first.")
    connection.execute(delete(run).where(run.c.run_id == doomed.run_id))
    return doomed
