"""`morphcat report` and `morphcat show`."""

from pathlib import Path
from typing import Annotated

import typer

from jobs import api
from jobs.cli.options import opened
from jobs.cli.printing import say
from morphology.errors import InvalidInputError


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
    say(api.write_report(opened(), runs or (), output))


def show(
    name: Annotated[str | None, typer.Argument(help="The galaxy's name or SDSS ID.")] = None,
    band: Annotated[str | None, typer.Option(help="The band. [default: the galaxy's main one]")] = None,
    where: Annotated[
        str | None,
        typer.Option(
            metavar="SQL", help="Draw a contact sheet of the galaxies that meet a condition on galaxy_summary."
        ),
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="The most galaxies on a contact sheet.")] = 100,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .png, .pdf or .svg file. [default: in the catalog]"),
    ] = None,
) -> None:
    """Draw one galaxy with what was measured of it, or many on a contact sheet."""
    if (name is None) == (where is None):
        raise InvalidInputError("Give either a galaxy's name, or --where and a condition for a contact sheet.")
    if where is not None and band is not None:
        raise InvalidInputError("A contact sheet is in colour, so it takes no --band.")

    if name is not None:
        say(api.show_galaxy(opened(), name, band, output))
    elif where is not None:
        say(api.contact_sheet(opened(), where, output, limit=limit))
