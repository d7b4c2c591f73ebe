"""`morphcat mock`, and the option that turns any command to a set of mocks."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any

import typer

from jobs import api
from jobs.cli.ingest_files import with_mosaic_options
from jobs.cli.measure import Scheduler, Workers
from jobs.cli.options import opened, parse_pairs
from jobs.cli.printing import say


def turned_to(name: str) -> AbstractContextManager[None]:
    """Make a set of mocks the command's catalog."""
    from catalog.connection import default_home
    from catalog.messages import about_mocks
    from catalog.mocks import mock_home

    os.environ.update(MORPHCAT_HOME=str(mock_home(default_home(), name, must_exist=True)), MORPHCAT_DATABASE_URL="")
    return about_mocks(name)


Chosen = Annotated[str | None, typer.Option("--mock", metavar="NAME", help="Run the command on this set of mocks.")]


def _range(meaning: str) -> Any:
    return typer.Option(metavar="LEAST:MOST", help=meaning)


@with_mosaic_options
def mock(
    name: Annotated[str, typer.Argument(help="The name of this set of mocks.")] = "default",
    count: Annotated[int | None, typer.Option(help="How many. [default: 1000 drawn, or each galaxy moved]")] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of the random numbers. [default: 0]")] = None,
    mag: Annotated[str | None, _range("Total AB magnitude. [default: the catalog's, and 2 fainter]")] = None,
    re: Annotated[str | None, _range("Half-light semi-major axis in arcsec. [default: round the catalog's]")] = None,
    n: Annotated[str | None, _range("Sersic index, or the bulge's. [default: 0.5:6]")] = None,
    q: Annotated[str | None, _range("Axis ratio. [default: 0.2:1]")] = None,
    bulge_to_total: Annotated[str | None, _range("Draw a bulge with this share of the light, and a disc.")] = None,
    colours: Annotated[str | None, typer.Option(metavar="g=0.7,...", help="Added to --mag, band by band.")] = None,
    redshift: Annotated[float | None, typer.Option(metavar="Z", help="The redshift to give drawn galaxies.")] = None,
    to_redshift: Annotated[str | None, _range("Move the catalog's galaxies there, in place of drawing any.")] = None,
    where: Annotated[str | None, typer.Option(metavar="SQL", help="Use only the galaxies that meet this.")] = None,
    band: Annotated[str | None, typer.Option(metavar="NAME", help="The bands, as in g,r. [default: all]")] = None,
    *,
    file_options: dict[str, Any],
    replace: Annotated[bool, typer.Option("--replace", help="Delete the mocks of this name, and begin again.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="The .html file.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Find your data's completeness and bias, from galaxies of known truth.

    They get the PSFs and noise of the catalog's images or, with --image, are put into that mosaic. They are measured
    and classified as the catalog's galaxies are, in a catalog of their own. Run it again to carry on.
    """
    options = {key: value for key, value in locals().items() if key != "file_options"}
    options["colours"] = colours and parse_pairs(colours.split(","), "--colours")
    say(api.mock(opened(), **options, **file_options))
