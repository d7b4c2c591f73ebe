"""`morphcat publish`."""

from pathlib import Path
from typing import Annotated

import typer

from jobs import api
from jobs.cli.measure import Workers
from jobs.cli.options import opened
from jobs.cli.printing import say


def publish(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder, or an earlier release to replace.")],
    where: Annotated[str | None, typer.Option(metavar="SQL", help="A condition on galaxy_summary.")] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The title of the release.")] = None,
    author: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An author, for the ReadMe. Give it once for each.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Write a data release: FITS tables, a CDS ReadMe, the methods and a static site."""
    say(api.publish(opened(), folder, where, title=title, authors=author or (), workers=workers))
