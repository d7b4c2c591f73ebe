"""`morphcat measure` and `morphcat status`."""

from typing import Annotated

import typer

from jobs import api
from jobs.cli.options import opened, parse_pairs
from jobs.cli.printing import print_table, say

Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, such as shapelets.resolution=2arcsec."),
]
Workers = Annotated[int | None, typer.Option(min=1, help="Worker processes. [default: one per core]")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")]


def measure(
    context: typer.Context,
    only: Annotated[str | None, typer.Option(metavar="KIND", help="Measure one kind, such as shapelets.")] = None,
    settings: Settings = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    promote: Annotated[bool, typer.Option("--promote", help="On finishing, show these runs in the views.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Try again the galaxies that failed.")] = False,
    timeout_s: Annotated[float, typer.Option("--timeout", min=0.1, max=1e6, help="Seconds for one galaxy.")] = 300,
) -> None:
    """Measure whatever the catalog still lacks."""
    context.params["settings"] = parse_pairs(settings, "--set")
    say("\n".join(map(str, api.measure(opened(), **context.params))))


def status(
    everything: Annotated[bool, typer.Option("--all", help="List every failure, not just the latest.")] = False,
) -> None:
    """Show what is done, pending, failed and out of date."""
    from catalog.mocks import mock_names

    found = api.status(opened(), listed=None if everything else 20)
    say(f"Catalog in {opened().home}" + ("" if opened().is_private else f", database {opened().address.url}"))
    say(", ".join(f"{count:,} {what}" for what, count in found.counts.items()))
    if names := mock_names(opened().home):
        say(f"Mocks, kept apart: {', '.join(names)}")
    for title, rows in found.tables.items():
        if rows:
            say(f"\n{title}")
            print_table(list(rows[0]), [list(row.values()) for row in rows])
    for advice in found.advice:
        say(f"\n{advice}")
