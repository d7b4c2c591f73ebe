"""`morphcat build` and `morphcat demo`."""

from dataclasses import replace
from shlex import quote
from typing import Annotated, Any

import typer

import catalog
from jobs.cli import ingest_sdss as sdss
from jobs.cli.fit import Labels
from jobs.cli.ingest_files import with_image_options
from jobs.cli.measure import Scheduler, Settings, Workers
from jobs.cli.options import parse_pairs
from jobs.cli.sql import print_result
from morphology.errors import InvalidInputError


@with_image_options
def build(
    table: Annotated[str | None, typer.Argument(metavar="[TABLE|FOLDER]", help="Your own images.")] = None,
    sample: sdss.Sample = None,
    cone: sdss.Cone = None,
    ids: sdss.Ids = None,
    where: sdss.Where = None,
    max_r: sdss.MaxR = None,
    limit: sdss.Limit = None,
    dry_run: sdss.DryRun = False,
    labels: Labels = None,
    settings: Settings = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    promote: Annotated[bool, typer.Option("--promote", help="Show the new runs in the views.")] = False,
    *,
    file_options: dict[str, Any],
) -> None:
    """Ingest, measure, fit and report.

    With no table and no selection, it takes 300 galaxies of Kelly & McKay's SDSS sample.
    """
    from ingest.sdss import SdssRequest, ingest_sdss
    from jobs.build import DEFAULT_SELECTION, build

    source: SdssRequest | str
    is_selected = any(option is not None for option in (sample, cone, ids, where))
    if table is not None:
        if is_selected or max_r is not None or limit is not None or dry_run:
            raise InvalidInputError("Give a table of your own images or SDSS's options, not both.")
        source = table
    elif is_selected:
        source = SdssRequest(sample=sample, cone=cone, ids=ids, where=where, max_r_mag=max_r, limit=limit)
    else:
        source = replace(DEFAULT_SELECTION, max_r_mag=max_r, limit=DEFAULT_SELECTION.limit if limit is None else limit)

    with catalog.connect() as opened:
        if dry_run and isinstance(source, SdssRequest):
            print(ingest_sdss(opened, replace(source, dry_run=True)))
            return
        built = build(
            opened,
            source,
            file_options=file_options,
            settings=parse_pairs(settings, "--set"),
            labels=labels,
            workers=workers,
            scheduler=scheduler,
            promote=promote,
        )
    print(f"{built}\nReport: {built.report}\nLook through the galaxies with `morphcat explore`.")


def demo(
    galaxies: Annotated[int, typer.Option(min=1, max=100_000, help="How many to simulate.")] = 300,
    workers: Workers = None,
) -> None:
    """Take a simulated sky through every stage, in a catalog of its own."""
    from catalog.queries import run_query
    from jobs.demo import CLASSES_AGAINST_SPECTRA, demo, demo_home

    opened = catalog.Catalog(demo_home())
    try:
        built = demo(galaxies, workers)
        print(built)
        print("\nThe mixture's classes against spectra. All of these galaxies are simulated.\n")
        with run_query(opened.engine, CLASSES_AGAINST_SPECTRA) as result:
            print_result(result)
    finally:
        opened.stop()
    there = f"MORPHCAT_DATABASE_URL= MORPHCAT_HOME={quote(str(opened.home))} morphcat"
    print(f"\nQuery them:\n  {there} sql \\")
    print('    "SELECT name, hubble_type, gmm_class, sersic_n, d4000 FROM galaxy_summary LIMIT 5"')
    print("Do the same on real SDSS galaxies:\n  morphcat build --sample kelly --limit 300")
    print(f"Report: {built.report}\nLook through them in a browser:\n  {there} explore")
