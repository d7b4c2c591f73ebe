"""`morphcat mask`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import catalog
from jobs import api
from jobs.cli.printing import say

_MARK = "X,Y,R|FILE"
_SHOWN = ("masked_share", "rp_arcsec", "r50_arcsec", "petro_flux", "c1", "a3", "sersic_n", "sersic_re_arcsec")


def mask(
    name: Annotated[str, typer.Argument(help="The galaxy's name or SDSS ID.")],
    hide: Annotated[
        list[str] | None, typer.Option(metavar=_MARK, help="Pixels that are not the galaxy's. May be repeated.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar=_MARK, help="Pixels that are the galaxy's. May be repeated.")
    ] = None,
    edited: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The whole mask as it should be, such as an edited export.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Drop the earlier repairs first.")] = False,
    preview: Annotated[bool, typer.Option("--preview", help="Show the new values, and store nothing.")] = False,
    band: Annotated[str | None, typer.Option(help="The band of the cutout. [default: the main one]")] = None,
    export: Annotated[
        Path | None, typer.Option("--export", "-o", metavar="FILE", help="Write image, mask, model and residual.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Let --export overwrite a file.")] = False,
) -> None:
    """Repair one galaxy's mask, or export it as FITS.

    Mark pixels by a circle in the cutout's pixels from 0, a DS9 region file (.reg), or a FITS image that is not zero
    on them. A repair holds for every band, and adds to earlier ones.
    """
    from jobs.masks import check_export
    from morphology.errors import InvalidInputError
    from morphology.preparation.flags import MorphFlag

    repairing = bool(hide or keep or edited or reset)
    repair: dict[str, Any] = {"band": band, "hide": hide, "keep": keep, "edited": edited, "reset": reset}
    if export and preview and repairing:
        raise InvalidInputError("--export writes the stored mask, so it does not go with --preview. Drop one of them.")
    if export:
        check_export(export, replace)
    with catalog.connect() as opened:
        if repairing or not export:
            seen = api.preview_mask(opened, name, **repair)
            results = {"before": seen.before, "after": seen.after} if repairing else {"value": seen.before}
            say(f"{'band ' + seen.band:<18}" + "".join(f"{title:>11}" for title in results))
            for column in _SHOWN:
                say(f"{column:<18}" + "".join(f"{getattr(result, column):>11.4g}" for result in results.values()))
            raised = {title: MorphFlag.accounts(each.flags, each.flag_notes) for title, each in results.items()}
            names = (", ".join(str(flag.name) for flag in flags) or "none" for flags in raised.values())
            say(f"{'flags':<18}" + " -> ".join(names))
            for title, flags in raised.items():
                for flag in (flag for flag in flags if flag.voids):
                    say(f"{flag.name}{f', {title}' * repairing}: {flags[flag]}")
        if repairing and preview:
            say("Nothing was stored.")
        elif repairing:
            stored = api.repair_mask(opened, name, **repair)
            say("Stored. `morphcat measure` brings the catalog's values up to date." if stored else "No change.")
        if export:
            say(api.export_maps(opened, name, export, band=band, replace=replace))
