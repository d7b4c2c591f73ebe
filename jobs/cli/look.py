"""`morphcat look`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from jobs import api
from jobs.cli.ingest_files import with_options_for_one_galaxy


@with_options_for_one_galaxy
def look(
    target: Annotated[list[str], typer.Argument(metavar="TARGET", help='A FITS file, a name, or "RA DEC".')],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FIGURE", help="Draw it, as a .png, .pdf or .svg file.")
    ] = None,
    survey: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where to fetch it from: legacy or sdss. [default: legacy]")
    ] = None,
    *,
    file_options: dict[str, Any],
) -> None:
    """Give one galaxy's type, size, bulge and flags. No database is needed, and nothing is stored.

    A name or a position is fetched from a survey, or cut from your own --image.
    """
    print(api.look(" ".join(target), output, survey=survey, **file_options))
