"""`morphcat build` and `morphcat demo`."""

from functools import partial
from shlex import quote
from typing import Annotated, Any

import typer

import catalog
from ingest.fetching.request import Request
from ingest.surveys import archive_named, archives
from jobs.cli.fit import Labels
from jobs.cli.ingest_archives import options_of
from jobs.cli.ingest_files import with_image_options
from jobs.cli.measure import Scheduler, Settings, Workers
from jobs.cli.options import opened, parse_pairs, with_options
from jobs.cli.printing import say
from jobs.cli.sql import print_result
from morphology.errors import InvalidInputError


@with_image_options
@partial(with_options, into="asked", options=options_of(archives()[0], for_build=True))
def build(
    tables: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TABLE|FOLDER|MOSAIC...]", help="Your own images, or with --survey, targets."),
    ] = None,
    *,
    survey: Annotated[
        str | None, typer.Option(metavar="legacy|sdss", help="Fetch the table's names or positions from this archive.")
    ] = None,
    asked: dict[str, Any],
    labels: Labels = None,
    settings: Settings = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    promote: Annotated[bool, typer.Option("--promote", help="Show the new runs in the views.")] = False,
    file_options: dict[str, Any],
) -> None:
    """Ingest, measure, fit and report.

    With no table and no selection, it takes 300 galaxies of Kelly & McKay's SDSS sample. Run again, it measures only
    the new galaxies, classifies them with the current models, and stores new fits beside those.
    """
    from jobs.build import build

    source: Request | list[str]
    if not tables:
        source = (archive_named(survey) if survey else archives()[0]).for_build(**asked)
    elif survey:
        table, *others = tables
        if others:
            raise InvalidInputError("--survey takes one table of names or positions.")
        source, file_options = archive_named(survey).for_targets(table, **asked, **file_options), {}
    elif asked:
        raise InvalidInputError("Give a table of your own images or an archive's options, not both, or add --survey.")
    else:
        source = tables
    if isinstance(source, Request) and source.dry_run:
        return say(source.ingest(opened()))
    choices: dict[str, Any] = {"labels": labels, "workers": workers, "scheduler": scheduler, "promote": promote}
    built = build(opened(), source, file_options=file_options, settings=parse_pairs(settings, "--set"), **choices)
    say(f"{built}\nReport: {built.report}\nLook through the galaxies with `morphcat explore`.")


def demo(
    galaxies: Annotated[int, typer.Option(min=1, max=100_000, help="How many to simulate.")] = 300,
    workers: Workers = None,
) -> None:
    """Take a simulated sky through every stage, in a catalog of its own."""
    from catalog.queries import run_query
    from jobs.demo import CLASSES_AGAINST_SPECTRA, demo, demo_home

    own = catalog.Catalog(demo_home())
    try:
        built = demo(galaxies, workers)
        say(built)
        say("\nThe mixture's classes against spectra. All of these galaxies are simulated.\n")
        with run_query(own.engine, CLASSES_AGAINST_SPECTRA) as result:
            print_result(result)
    finally:
        own.stop()
    there = f"MORPHCAT_DATABASE_URL= MORPHCAT_HOME={quote(str(own.home))} morphcat"
    say(f"\nQuery them:\n  {there} sql \\")
    say('    "SELECT name, hubble_type, gmm_class, sersic_n, d4000 FROM galaxy_summary LIMIT 5"')
    say("Do the same on real SDSS galaxies:\n  morphcat build --sample kelly --limit 300")
    say(f"Report: {built.report}\nLook through them in a browser:\n  {there} explore")
