"""`morphcat ingest sdss`."""

from pathlib import Path
from typing import Annotated

import typer

import catalog

Sample = Annotated[
    str | None,
    typer.Option(
        "--sample",
        metavar="kelly|legacy|legacy-zr",
        help="Kelly & McKay's nearby sample, the main spectroscopic sample, or its part with z < 0.1 and r < 17.78.",
    ),
]
Cone = Annotated[
    tuple[float, float, float] | None,
    typer.Option("--cone", metavar="RA DEC ARCMIN", help="Galaxies round a position in degrees, to the --max-r limit."),
]
Ids = Annotated[Path | None, typer.Option("--ids", metavar="TABLE", help="A table of objIDs, from DR7 or later.")]
Where = Annotated[
    str | None,
    typer.Option(
        "--where",
        metavar="SQL",
        help="A condition on SkyServer's Galaxy (p) and SpecObj (s), alone or to narrow another selection.",
    ),
]
MaxR = Annotated[
    float | None,
    typer.Option("--max-r", metavar="MAG", help="Faintest Petrosian r magnitude. [default: 20 in a cone, else none]"),
]
Limit = Annotated[
    int | None,
    typer.Option("--limit", metavar="N", help="Take a repeatable random sample of N. A larger N later extends it."),
]
Bands = Annotated[str, typer.Option("--bands", metavar="LETTERS", help="The bands to fetch.")]
Refresh = Annotated[bool, typer.Option("--refresh", help="Fetch and cut again the galaxies that are already stored.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Count the galaxies and the download, and store nothing.")]


def sdss(
    context: typer.Context,
    sample: Sample = None,
    cone: Cone = None,
    ids: Ids = None,
    where: Where = None,
    max_r_mag: MaxR = None,
    limit: Limit = None,
    bands: Bands = "ugriz",
    refresh: Refresh = False,
    dry_run: DryRun = False,
) -> None:
    """Add galaxies from SDSS DR17, with their cutouts, spectra and Galaxy Zoo votes."""
    from ingest.sdss import SdssRequest, ingest_sdss

    with catalog.connect() as opened:
        print(ingest_sdss(opened, SdssRequest(**context.params)))
