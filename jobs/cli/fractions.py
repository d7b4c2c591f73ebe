"""`morphcat fractions`."""

from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.options import opened
from jobs.cli.printing import say
from jobs.cli.sql import print_result
from morphology.errors import InvalidInputError


def fractions(
    where: Annotated[str | None, typer.Option(metavar="SQL", help="A condition on galaxy_summary.")] = None,
    by: Annotated[
        str | None, typer.Option(metavar="EXPRESSION", help="A bin for each of its values, or for each range of them.")
    ] = None,
    bins: Annotated[
        str | None,
        typer.Option(metavar="N|EDGES", help="Cut --by into N ranges of equal count, or at edges such as 0.05,0.1."),
    ] = None,
    weight: Annotated[
        str | None, typer.Option(metavar="EXPRESSION", help="Each galaxy's weight, such as 1 / Vmax.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A table such as .csv or .fits, or a .png, .pdf or .svg."),
    ] = None,
) -> None:
    """Give the share of each Hubble class, corrected for confusion, with a 68% interval."""
    from jobs.modelling.fractions import count_and_write

    try:
        cuts = bins if bins is None else int(bins) if bins.isdecimal() else [*map(float, bins.rstrip(",").split(","))]
    except ValueError:
        raise InvalidInputError(f"--bins takes a count, or edges such as 0.02,0.05,0.1, and not {bins!r}.") from None
    counted = count_and_write(opened(), where, by, weight, output, cuts)
    if output:
        say(output)
    else:
        print_result(counted.result())
