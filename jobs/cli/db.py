"""`morphcat db`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import catalog
from jobs import api
from jobs.cli.printing import say

if TYPE_CHECKING:
    from catalog.server.address import Address

app = typer.Typer(help="Reach, stop, migrate, prune, back up or restore the database.", no_args_is_help=True)


def _reached() -> "Address":
    """A catalog of an earlier schema is left as it is, so that whatever holds up its upgrade can be mended."""
    from catalog import versions

    with catalog.Catalog.from_environment() as opened, opened.engine.connect() as connection:
        if not versions.stored_revision(connection):
            versions.upgrade(opened.engine)
    return opened.address


@app.command()
def url() -> None:
    """Print the database's URL for other programs, without its password, and start a private server."""
    say(_reached().url)


@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def shell(arguments: Annotated[list[str] | None, typer.Argument(help="Passed on to psql.")] = None) -> None:
    """Open psql on the catalog."""
    from catalog.server.programs import client

    address, psql = _reached(), str(client("psql"))
    os.execve(psql, [psql, f"--dbname={address.url}", *(arguments or [])], address.client_environment())


@app.command()
def stop() -> None:
    """Shut the private server down, and those of its mocks. The next command starts it again."""
    from catalog.messages import log
    from catalog.mocks import mock_home, mock_names

    opened = catalog.Catalog.from_environment()
    for name in mock_names(opened.home):
        catalog.Catalog(mock_home(opened.home, name)).stop()
    if not opened.is_private:
        log.info("MORPHCAT_DATABASE_URL names a server of your own, which morphcat leaves running.")
    else:
        log.info("Stopped." if opened.stop() else "It was not running.")


@app.command()
def upgrade() -> None:
    """Migrate the catalog to this release's schema."""
    from catalog import versions

    with catalog.Catalog.from_environment() as opened:
        versions.upgrade(opened.engine)
    say(f"The catalog has schema {versions.known_revisions()[-1]}.")


@app.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    replace: Annotated[bool, typer.Option("--replace", help="Bring an earlier backup there up to date.")] = False,
) -> None:
    """Copy the database and the cutouts to a folder."""
    with catalog.Catalog.from_environment() as opened:
        api.backup(opened, folder, replace=replace)
    say(f"Backed up to {folder}")


@app.command()
def restore(folder: Annotated[Path, typer.Argument(help="A folder made by `morphcat db backup`.")]) -> None:
    """Fill an empty catalog from a backup."""
    with catalog.Catalog.from_environment() as opened:
        api.restore(opened, folder)
    say(f"Restored to {opened.home}")
