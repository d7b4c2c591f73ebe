"""`morphcat report` and `morphcat show`."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    runs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RUN [RUN]]", help="Runs to show in place of the current ones of their kind."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The .html file. [default: in the catalog]")
    ] = None,
) -> None:
    """Draw the sample and the models as one HTML page.

    Two runs of one kind are compared.
    """
    from catalog import connect
    from jobs.reporting import write_report

    with connect() as catalog:
        print(write_report(catalog, runs or (), output))


def show(
    name: Annotated[str, typer.Argument(help="The galaxy's name or SDSS ID.")],
    band: Annotated[str | None, typer.Option(help="The band. [default: r, or the galaxy's first]")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .png, .pdf or .svg file. [default: in the catalog]"),
    ] = None,
) -> None:
    """Draw one galaxy with what was measured of it."""
    from catalog import connect
    from jobs.reporting import show_galaxy

    with connect() as catalog:
        print(show_galaxy(catalog, name, band, output))
