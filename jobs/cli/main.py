"""The commands under their names, and the one place where errors become messages."""

import atexit
import gc
import os
import shlex
import signal
import sys
from io import TextIOWrapper
from typing import Annotated, Any, cast

import typer

from ingest.surveys import archives
from jobs.cli import (
    build,
    correct,
    db,
    explore,
    fit,
    fractions,
    ingest_archives,
    ingest_files,
    ingest_tables,
    look,
    mask,
    measure,
    mock,
    publish,
    report,
    runs,
    schedule,
    sql,
)
from jobs.cli.options import until_the_end
from jobs.memory import keep_freed_arrays
from morphology.errors import InvalidInputError, MorphcatError

app = typer.Typer(
    help="A galaxy morphology catalog. Start with `morphcat demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
ingest = typer.Typer(help="Add galaxies, labels or spectra to the catalog.", no_args_is_help=True)
for archive in archives():
    ingest.command(archive.name)(ingest_archives.command_for(archive))
ingest.command()(ingest_files.files)
ingest.command()(ingest_tables.labels)
ingest.command()(ingest_tables.spectra)

app.command(context_settings={"ignore_unknown_options": True})(look.look)  # a declination may start with a minus
app.command()(build.demo)
app.command()(build.build)
app.command()(explore.explore)
app.command()(measure.measure)
app.command()(measure.status)
app.command()(fit.classify)
app.command()(sql.sql)
app.command()(fractions.fractions)
app.command()(report.show)
app.command()(explore.similar)
app.command()(report.report)
app.command()(publish.publish)
app.command()(mask.mask)
app.command()(mock.mock)
app.command("main-band")(correct.main_band)
app.add_typer(ingest, name="ingest")
app.add_typer(correct.app, name="remove")
app.add_typer(fit.app, name="fit")
app.add_typer(runs.app, name="runs")
app.add_typer(schedule.app, name="schedule")
db.app.command()(correct.prune)
app.add_typer(db.app, name="db")


def _say_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"morphcat {version('morphcat')}")
        raise typer.Exit


Version = Annotated[bool, typer.Option("--version", callback=_say_version, help="Print the version.")]


@app.callback()
def _options(context: typer.Context, _: Version = False, mocks: mock.Chosen = None) -> None:
    context.with_resource(until_the_end)
    if mocks is not None:
        context.with_resource(mock.turned_to(mocks))


@app.command("check", hidden=True)
def check_arguments(arguments: list[str]) -> None:
    """Refuse arguments that the command line would, without running the command."""
    command: Any = typer.main.get_command(app)
    rest = list(arguments)
    while hasattr(command, "list_commands"):
        choices = command.list_commands(None)
        if not rest or rest[0] not in choices:
            raise InvalidInputError(f"`morphcat {shlex.join(arguments)}` must go on with one of {', '.join(choices)}.")
        command = command.get_command(None, rest.pop(0))
    try:
        command.make_context("morphcat", rest, help_option_names=[])
    except typer.TyperException as error:
        raise InvalidInputError(f"`morphcat {shlex.join(arguments)}` would fail: {error.format_message()}") from error


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # no name with an accent could be typed, opened or printed
        os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as tidily as on Ctrl-C
    keep_freed_arrays()
    gc.set_threshold(50_000)  # by default, searches for cycles take a tenth of the time that the imports do
    atexit.register(gc.freeze)  # the last search for cycles among the libraries takes a fifth of a short command
    try:
        app(prog_name="morphcat")
    except Exception as error:
        if (message := _explain(error)) is None:
            raise
        sys.exit(f"Error: {message}")


def _explain(error: Exception) -> str | None:
    """What to tell the user, or None for a fault of ours, which keeps its traceback."""
    import psycopg

    cause = getattr(error, "orig", error)  # SQLAlchemy wraps the driver's error
    if isinstance(cause, MorphcatError | OSError):
        return str(cause)
    if isinstance(
        cause, psycopg.errors.InsufficientPrivilege | psycopg.errors.ReadOnlySqlTransaction | psycopg.IntegrityError
    ):
        return f"the database refused: {cause}"
    if isinstance(cause, psycopg.errors.DiskFull):
        return f"the database's disk is full: {cause}\nWhat was stored is safe. Make room, and run this again."
    if isinstance(cause, psycopg.OperationalError):
        return f"the database failed: {str(cause).strip()}\nWhat was stored is safe. Once it is back, run this again."
    return None
