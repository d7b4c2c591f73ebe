"""`morphcat db`."""

import os
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Reach, stop, migrate, back up or restore the database.", no_args_is_help=True)


@app.command()
def url() -> None:
    """Print the database's URL for other programs, without its password, and start a private server."""
    from catalog import connect

    with connect() as catalog:
        print(catalog.address.url)


@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def shell(arguments: Annotated[list[str] | None, typer.Argument(help="Passed on to psql.")] = None) -> None:
    """Open psql on the catalog."""
    from catalog import connect
    from catalog.server.programs import client

    with connect() as catalog:
        address = catalog.address
    psql = str(client("psql"))
    os.execve(psql, [psql, f"--dbname={address.url}", *(arguments or [])], address.client_environment())


@app.command()
def stop() -> None:
    """Shut the private server down. The next command starts it again."""
    from catalog import Catalog
    from catalog.messages import log

    catalog = Catalog.from_environment()
    if not catalog.is_private:
        log.info("MORPHCAT_DATABASE_URL names a server of your own, which morphcat leaves running.")
    else:
        log.info("Stopped." if catalog.stop() else "It was not running.")


@app.command()
def upgrade() -> None:
    """Migrate the catalog to this release's schema."""
    from catalog import Catalog, versions

    with Catalog.from_environment() as catalog:
        versions.upgrade(catalog.engine)
    print(f"The catalog has schema {versions.known_revisions()[-1]}.")


@app.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    replace: Annotated[bool, typer.Option("--replace", help="Bring an earlier backup there up to date.")] = False,
) -> None:
    """Copy the database and the cutouts to a folder."""
    from catalog import Catalog
    from catalog.backup import backup

    with Catalog.from_environment() as catalog:
        backup(catalog, folder, replace=replace)
    print(f"Backed up to {folder}")


@app.command()
def restore(folder: Annotated[Path, typer.Argument(help="A folder made by `morphcat db backup`.")]) -> None:
    """Fill an empty catalog from a backup."""
    from catalog import Catalog
    from catalog.backup import restore

    with Catalog.from_environment() as catalog:
        restore(catalog, folder)
    print(f"Restored to {catalog.home}")
