"""`morphcat ingest labels` and `spectra`."""

from typing import Annotated

import typer

import catalog
from jobs import api
from jobs.cli.ingest_files import Columns
from jobs.cli.options import parse_pairs
from jobs.cli.printing import say

Source = Annotated[str, typer.Option(metavar="NAME", help="The name to store these under, such as gz1.")]
Match = Annotated[str | None, typer.Option(metavar="id|name|position", help="Match by this alone. [default: all]")]
Radius = Annotated[float, typer.Option(metavar="ARCSEC", help="How far apart positions may be.")]
Replace = Annotated[bool, typer.Option("--replace", help="Make the source exactly this table, dropping all else.")]


def labels(
    table: Annotated[str, typer.Argument(metavar="TABLE", help="A name, SDSS ID or position, and label or t_type.")],
    source: Source,
    match: Match = None,
    radius: Radius = 3.0,
    meanings: Annotated[
        list[str] | None, typer.Option("--map", metavar="CODE=LABEL", help="What a code means, as in 0=elliptical.")
    ] = None,
    columns: Columns = None,
    replace: Replace = False,
) -> None:
    """Add or correct visual classes or T-types of the catalog's galaxies."""
    codes, headings = parse_pairs(meanings, "--map"), parse_pairs(columns, "--column")
    with catalog.connect() as opened:
        outcome = api.ingest_labels(
            opened, table, source, match=match, radius=radius, meanings=codes, columns=headings, replace=replace
        )
    say(outcome)


def spectra(
    table: Annotated[str, typer.Argument(metavar="TABLE", help="A name, SDSS ID or position, and any quantities.")],
    source: Source,
    match: Match = None,
    radius: Radius = 3.0,
    columns: Columns = None,
    replace: Replace = False,
) -> None:
    """Add or correct redshifts, spectral indices or stellar populations of the catalog's galaxies."""
    headings = parse_pairs(columns, "--column")
    with catalog.connect() as opened:
        say(api.ingest_spectra(opened, table, source, match=match, radius=radius, columns=headings, replace=replace))
