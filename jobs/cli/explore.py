"""`morphcat explore` and `morphcat similar`."""

from typing import Annotated

import typer

from jobs import api
from jobs.cli.options import opened
from jobs.cli.printing import print_table


def explore(
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="The port. [default: 8642, or any if it is taken]")
    ] = None,
    browser: Annotated[bool, typer.Option("--browser/--no-browser", help="Open the address in a browser.")] = True,
) -> None:
    """Browse, plot, label and repair galaxies in a browser.

    It prints its address, which holds a secret, and serves this machine alone until Ctrl-C.
    """
    api.explore(opened(), port, browser=browser)


def similar(
    name: Annotated[str, typer.Argument(help="The galaxy's name or SDSS ID.")],
    how_many: Annotated[int, typer.Option("--how-many", "-n", metavar="N", help="How many to list.")] = 10,
) -> None:
    """List the galaxies that look most like one."""
    from catalog.similarity import nearest_galaxies

    with opened().engine.connect() as connection:
        rows = nearest_galaxies(connection, name, how_many)
    columns = ("name", "distance", "hubble_type", "hubble_t", "redshift")
    print_table(columns, ([row[column] for column in columns] for row in rows), digits=3)
