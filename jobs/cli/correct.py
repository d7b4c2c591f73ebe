"""`morphcat remove`, `db prune` and `main-band`."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jobs import api
from jobs.cli.options import opened
from jobs.cli.printing import say
from morphology.errors import MorphcatError

if TYPE_CHECKING:
    from jobs.correcting import Removal

app = typer.Typer(help="Remove galaxies, a band, mocks, or a source of labels or spectra.", no_args_is_help=True)

Names = Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Galaxies' names or SDSS IDs.")]
Where = Annotated[str | None, typer.Option(metavar="SQL", help="Only the galaxies of galaxy_summary that meet this.")]
Source = Annotated[str, typer.Argument(metavar="SOURCE", help="The name that they were stored under.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


@app.command()
def galaxies(names: Names = None, where: Where = None, yes: Yes = False) -> None:
    """Remove galaxies, with their labels, spectra and results."""
    _run(api.remove_galaxies, yes, names or None, where=where)


@app.command()
def band(band: str, names: Names = None, where: Where = None, yes: Yes = False) -> None:
    """Remove a band from every galaxy, or from some."""
    _run(api.remove_band, yes, band, names or None, where=where)


@app.command()
def labels(source: Source, names: Names = None, where: Where = None, yes: Yes = False) -> None:
    """Remove a source's labels of every galaxy, or of some."""
    _run(api.remove_labels, yes, source, names or None, where=where)


@app.command()
def spectra(source: Source, names: Names = None, where: Where = None, yes: Yes = False) -> None:
    """Remove a source's spectra of every galaxy, or of some, and the redshifts taken from them."""
    _run(api.remove_spectra, yes, source, names or None, where=where)


@app.command()
def mocks(name: Annotated[str, typer.Argument(help="The name that they were made under.")], yes: Yes = False) -> None:
    """Remove a set of mocks, with its database and cutouts."""
    _run(api.remove_mocks, yes, name)


def prune(
    unknown: Annotated[bool, typer.Option("--unknown", help="Also files that this database has no record of.")] = False,
    yes: Yes = False,
) -> None:
    """Delete the superseded versions and the cutout files that nothing needs."""
    _run(api.prune, yes, unknown=unknown)


def main_band(
    band: Annotated[str, typer.Argument(metavar="BAND|auto", help="auto is the usable one nearest rest-frame r.")],
    names: Names = None,
    where: Where = None,
) -> None:
    """Name the band that galaxy_summary shows, for every galaxy that has it or for some."""
    from ingest.counting import counted

    count = api.set_main_band(opened(), None if band == "auto" else band, names or None, where=where)
    now = "chosen by wavelength and flags again" if band == "auto" else band
    say(f"The main band of {counted(count, 'galaxy', 'galaxies')} is {now}. `morphcat classify` follows a change.")


def _run(job: "Callable[..., Removal]", yes: bool, *arguments: Any, **options: Any) -> None:
    outcome = job(opened(), *arguments, confirm=None if yes else _ask, **options)
    if not outcome.done:
        raise MorphcatError("Nothing was removed. Answer y, or add --yes.")
    say(str(outcome))


def _ask(plan: "Removal") -> bool:
    print(f"{plan}\nGo on? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
