"""`morphcat schedule`."""

import shlex
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from jobs import api
from jobs.cli.options import opened
from jobs.cli.printing import print_table, say
from morphology.errors import MorphcatError

app = typer.Typer(help="Run ingest, measure, classify or fit by the clock.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    cron: Annotated[str, typer.Argument(help="In quotes, such as '30 2 * * *'.")],
    command: Annotated[list[str], typer.Argument(help="After --, morphcat's arguments, such as: measure --retry")],
    zone: Annotated[str, typer.Option("--zone", "--timezone", help="The time zone, such as Europe/Paris.")] = "UTC",
) -> None:
    """Store a job. `run-due` or `serve` runs it."""
    due = api.add_schedule(opened(), name, cron, command, zone)
    say(f"{name} is first due at {due.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M %Z}.")


@app.command("list")
def list_all() -> None:
    """Show each schedule, when it is next due and how it last ended."""
    found = api.list_schedules(opened())
    print_table(
        ["name", "cron", "zone", "next due", "last outcome", "command"],
        [(s.name, s.cron, s.time_zone, s.next_due_at, s.last_outcome, shlex.join(s.command)) for s in found],
    )


@app.command()
def remove(name: str) -> None:
    """Stop scheduling a job."""
    api.remove_schedule(opened(), name)


@app.command()
def run_due() -> None:
    """Run what is due, then exit. For cron, a systemd timer or a CronJob."""
    outcomes = api.run_due(opened())
    if failed := [name for name, outcome in outcomes.items() if outcome != "succeeded"]:
        raise MorphcatError(f"{', '.join(failed)} failed. The table schedule_execution keeps the output.")


@app.command()
def serve(every: Annotated[float, typer.Option(min=0.1, help="Seconds between looks.")] = 20) -> None:
    """Keep running what falls due, until stopped."""
    api.serve(opened(), every)
