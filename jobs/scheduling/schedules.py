"""Adding, listing and removing schedules."""

import subprocess
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert

from catalog import Catalog
from catalog.schema.schedules import schedule, schedule_execution
from jobs.scheduling.times import next_time
from morphology.errors import InvalidInputError

SCHEDULABLE = ("ingest", "measure", "classify", "fit")
MORPHCAT = (sys.executable, "-P", "-m", "jobs.cli")


class Schedule(NamedTuple):
    name: str
    cron: str
    time_zone: str
    command: list[str]
    folder: str
    next_due_at: datetime
    last_outcome: str | None


def check_command(command: Sequence[str]) -> None:
    """Refuse what is not one of the jobs that may be scheduled, or would fail on its arguments."""
    if not command or command[0] not in SCHEDULABLE:
        raise InvalidInputError(
            f"A schedule runs one of morphcat's {', '.join(SCHEDULABLE)}, and never a shell line; got {list(command)}. "
            "Write it unquoted after --, as in `morphcat schedule add nightly @daily -- measure --workers 4`."
        )
    if (check := subprocess.run([*MORPHCAT, "check", "--", *command], capture_output=True, text=True)).returncode:
        raise InvalidInputError(check.stderr.removeprefix("Error: ").strip())


def add_schedule(catalog: Catalog, name: str, cron: str, command: Sequence[str], time_zone: str = "UTC") -> datetime:
    """Store a job, given as morphcat's arguments, to run in the present folder. Returns when it first falls due."""
    command = list(command[1:] if list(command[:1]) == ["morphcat"] else command)
    check_command(command)
    if not name.strip():
        raise InvalidInputError("A schedule needs a name.")
    with catalog.engine.begin() as connection:
        due = next_time(cron, time_zone, connection.execute(select(func.now())).scalar_one())
        row = insert(schedule).values(
            name=name, cron=cron, time_zone=time_zone, command=command, folder=str(Path.cwd()), next_due_at=due
        )
        if not connection.scalar(row.on_conflict_do_nothing().returning(schedule.c.name)):
            raise InvalidInputError(f"A schedule is already named {name!r}. Remove it first, or choose another name.")
    return due


def list_schedules(catalog: Catalog) -> list[Schedule]:
    """Each schedule, with the outcome of its latest execution."""
    history = select(schedule_execution.c.outcome).where(schedule_execution.c.name == schedule.c.name)
    latest = history.order_by(schedule_execution.c.started_at.desc()).limit(1).scalar_subquery()
    with catalog.engine.connect() as connection:
        return [Schedule(*row) for row in connection.execute(select(schedule, latest).order_by(schedule.c.name))]


def remove_schedule(catalog: Catalog, name: str) -> None:
    """Stop scheduling a job. Its executions stay on record."""
    with catalog.engine.begin() as connection:
        if not connection.execute(delete(schedule).where(schedule.c.name == name)).rowcount:
            raise InvalidInputError(f"No schedule is named {name!r}. `morphcat schedule list` shows them.")
