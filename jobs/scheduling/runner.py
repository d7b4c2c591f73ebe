"""Running the jobs that are due, each once however many runners there are."""

import shlex
import subprocess
import time
from collections import deque
from typing import Any, NoReturn

import psycopg
from sqlalchemy import Row, exc, func, insert, select, update

from catalog import Catalog
from catalog.locks import held
from catalog.messages import log
from catalog.schema.schedules import schedule
from catalog.schema.schedules import schedule_execution as execution
from jobs.scheduling.schedules import MORPHCAT, check_command
from jobs.scheduling.times import next_time
from morphology.errors import MorphcatError

_LINES_KEPT = 50


def run_due(catalog: Catalog) -> dict[str, str]:
    """Run each due job, the longest overdue first and then in order of name. Returns the outcomes by name."""
    with catalog.engine.connect() as connection:
        running = select(execution.c.name).where(execution.c.outcome == "running")
        due = select(schedule.c.name).where(schedule.c.next_due_at <= func.now())
        names = [
            *connection.scalars(due.order_by(schedule.c.next_due_at, schedule.c.name)),
            *connection.scalars(running),
        ]
    outcomes = {}
    for name in dict.fromkeys(names):
        with held(catalog.engine, f"schedule {name}") as ours:
            if ours and (claimed := _claim(catalog, name)):
                outcomes[name] = _execute(catalog, *claimed)
    return outcomes


def serve(catalog: Catalog, every_s: float = 20) -> NoReturn:
    """Run scheduled jobs as they fall due, until interrupted. If the database is down, wait for it."""
    log.info("Looking for due jobs every %g s. Ctrl-C stops.", every_s)
    while True:
        try:
            run_due(catalog)
        except (exc.OperationalError, psycopg.OperationalError, MorphcatError) as error:
            log.warning("Will try again: %s", getattr(error, "orig", error))
        time.sleep(every_s)


def _claim(catalog: Catalog, name: str) -> tuple[Row[Any], int] | None:
    """Move a due schedule past now, which makes all its missed times one, and open its execution."""
    with catalog.engine.begin() as connection:
        # Its lock was free, so whatever still claims to be running has lost its runner.
        abandoned = update(execution).where(execution.c.name == name, execution.c.outcome == "running")
        connection.execute(abandoned.values(outcome="interrupted"))
        due = select(schedule, func.now()).where(schedule.c.name == name, schedule.c.next_due_at <= func.now())
        if not (job := connection.execute(due.with_for_update(of=schedule)).first()):
            return None
        following = next_time(job.cron, job.time_zone, job[-1])
        connection.execute(update(schedule).where(schedule.c.name == name).values(next_due_at=following))
        opened = insert(execution).values(name=name, command=job.command, due_at=job.next_due_at, outcome="running")
        return job, connection.execute(opened.returning(execution.c.execution_id)).scalar_one()


def _execute(catalog: Catalog, job: Row[Any], execution_id: int) -> str:
    log.info("Running %s: morphcat %s", job.name, shlex.join(job.command))
    lines = deque[str](maxlen=_LINES_KEPT)
    outcome, status = "interrupted", None
    try:
        check_command(job.command)  # again, since SQL can change the table
        status = _run_command(catalog, job, lines)
        outcome = "failed" if status else "succeeded"
    except (MorphcatError, OSError) as error:
        outcome = "failed"
        lines.append(str(error))
        log.warning("%s", error)
    finally:
        ending = {"outcome": outcome, "exit_status": status, "output": "".join(lines), "finished_at": func.now()}
        with catalog.engine.begin() as connection:
            connection.execute(update(execution).where(execution.c.execution_id == execution_id).values(ending))
    log.info("%s %s.", job.name, outcome)
    return outcome


def _run_command(catalog: Catalog, job: Row[Any], lines: deque[str]) -> int:
    with subprocess.Popen(
        [*MORPHCAT, *job.command],
        cwd=job.folder,
        env=catalog.environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                log.info("%s", line.rstrip())
                lines.append(line)
        except KeyboardInterrupt:
            process.terminate()
            process.communicate()
            raise
    return process.returncode
