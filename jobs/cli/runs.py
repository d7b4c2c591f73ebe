"""`morphcat runs`."""

import json
from pathlib import Path
from shlex import quote
from typing import Annotated, Any

import typer

from jobs import api
from jobs.cli.options import opened
from jobs.cli.printing import print_table, say

app = typer.Typer(help="List, inspect, compare and carry runs.", no_args_is_help=True)

RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's name or number.")]


def print_run(name: str, brief: bool) -> None:
    from catalog.messages import log
    from jobs.modelling.showing import fresh_runs, run_tables, run_warnings

    with fresh_runs(opened(), name) as (connection, run):
        _print_tables(run_tables(connection, run, brief))
        for warning in run_warnings(connection, run):
            log.warning("\nNote: %s", warning)


def _print_tables(tables: dict[str, list[dict[str, Any]]]) -> None:
    """Print those that have rows, without the columns that are empty throughout."""
    for number, (title, rows) in enumerate(item for item in tables.items() if item[1]):
        say(f"\n{title}" if number else title)
        names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        print_table(names, [[row[name] for name in names] for row in rows])


@app.command("list")
def list_runs() -> None:
    """List the measurement runs and model runs."""
    from jobs.modelling.showing import RUNS, select_rows

    with opened().engine.begin() as connection:
        runs = select_rows(connection, f"{RUNS} ORDER BY run_id")
    if runs:
        print_table(list(runs[0]), [list(run.values()) for run in runs])
    else:
        say("There are no runs yet. `morphcat measure` makes the first.")


@app.command()
def show(run: RunName) -> None:
    """Show a run's settings, versions and results."""
    print_run(run, brief=False)


@app.command()
def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="A run's name or number.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The run to set beside it.")],
    moved: Annotated[int, typer.Option(min=0, max=10**9, help="How many galaxies that changed class to list.")] = 20,
    band: Annotated[str | None, typer.Option(help="Compare measurements in this band only.")] = None,
) -> None:
    """Compare two models, or two measurement runs."""
    from jobs.modelling.comparing import comparison
    from jobs.modelling.showing import fresh_runs

    with fresh_runs(opened(), a, b) as (connection, first, second):
        _print_tables(comparison(connection, first, second, moved, band))


@app.command()
def promote(run: RunName) -> None:
    """Make a run the one of its kind that the views show."""
    promoted = api.promote_run(opened(), run)
    say(f"{promoted.name!r} is now the current {promoted.kind} run.")


@app.command()
def delete(run: RunName) -> None:
    """Delete a run and its rows, unless another run needs it."""
    deleted = api.delete_run(opened(), run)
    say(f"Deleted {deleted.name!r}.")
    if deleted.is_current:
        say(f"The views show no {deleted.kind} run until you promote or make another.")


@app.command()
def export(
    run: RunName,
    path: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Where to write. [default: stdout]")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="The same as FILE.")] = None,
) -> None:
    """Write a model as JSON, for another catalog to import."""
    document = api.export_run(opened(), run, output or path)
    print(f"Wrote {output or path}." if output or path else json.dumps(document))


@app.command("import")
def import_run(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="What `morphcat runs export` wrote.")],
    name: Annotated[str | None, typer.Option(help="Name the run. [default: as it was exported]")] = None,
) -> None:
    """Store a model that another catalog exported."""
    run = api.import_run(opened(), path, name=name).run
    say(f"The model is run {run.name!r}. `morphcat classify {quote(run.name)}` applies it to this catalog.")
