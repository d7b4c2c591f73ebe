"""`morphcat look`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from jobs import api
from jobs.cli.ingest_files import with_options_for_one_galaxy
from jobs.cli.printing import say


@with_options_for_one_galaxy
def look(
    target: Annotated[list[str], typer.Argument(metavar="TARGET", help='FITS files, a name, or "RA DEC".')],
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
    from ingest.files.single import is_image_path

    if strangers := [word for word in target if re.match(r"-[-A-Za-z]", word)]:  # a declination has a minus too
        raise typer.BadParameter(f"There is no option {strangers[0]}.")
    say(
        api.look(target if any(map(is_image_path, target)) else " ".join(target), output, survey=survey, **file_options)
    )
