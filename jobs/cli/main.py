"""The commands under their names, and the one place where errors become messages."""

import os
import signal
import sys
from importlib import import_module

import typer

from jobs.cli import measure
from morphology.errors import MorphcatError

app = typer.Typer(
    help="A galaxy morphology catalog. Start with `morphcat demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
ingest = typer.Typer(help="Add galaxies, labels or spectra to the catalog.", no_args_is_help=True)
app.add_typer(ingest, name="ingest")
app.command()(measure.measure)
app.command()(measure.status)
for _module, _parent, _names in [
    ("ingest_sdss", ingest, "sdss"),
    ("ingest_files", ingest, "files labels spectra"),
    ("fit", app, "app classify"),
    ("runs", app, "app"),
    ("sql", app, "sql"),
    ("db", app, "app"),
    ("schedule", app, "app"),
    ("build", app, "build demo"),
    ("report", app, "report show"),
]:
    if os.path.exists(f"{os.path.dirname(__file__)}/{_module}.py"):
        for _name in _names.split():
            _found = getattr(import_module(f"jobs.cli.{_module}"), _name, None)
            if _found:
                _parent.add_typer(_found, name=_module) if _name == "app" else _parent.command()(_found)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as tidily as on Ctrl-C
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
    if isinstance(cause, psycopg.errors.InsufficientPrivilege | psycopg.errors.ReadOnlySqlTransaction):
        return f"the database refused: {cause}"
    if isinstance(cause, psycopg.OperationalError):
        return f"the database failed: {str(cause).strip()}\nWhat was stored is safe. Once it is back, run this again."
    return None
