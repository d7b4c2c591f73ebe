"""The colours of each pair of bands that are next in wavelength."""

from itertools import pairwise
from math import hypot, isnan, nan
from typing import Any

from morphology.all_flags import ALL_FLAGS
from morphology.bands import by_wavelength
from morphology.colours.bands import UNTRUSTED, match_bands
from morphology.colours.result import Colours
from morphology.components.colours import part_colour
from morphology.components.result import Components
from morphology.flags import NotedFlags, flag_fields
from morphology.preparation.result import PreparedGalaxy
from morphology.sersic.fit import Groundwork


def measure_pairs(
    galaxy: PreparedGalaxy, settings: object, groundwork: Groundwork, components: tuple[Components, ...]
) -> tuple[Colours, ...]:
    """A row for each pair, from blue to red. A galaxy in one band has none."""
    if len(galaxy.bands) < 2:
        return ()
    measured, radius_arcsec = match_bands(galaxy, groundwork.leader.parameters[0] if groundwork.leader else None)
    sources, rows = {band.source.band: band.source for band in galaxy.bands}, []
    fits = {row.band: row for row in components}
    for names in pairwise(by_wavelength(sources)):
        (blue, red), extinctions = (measured[name] for name in names), [sources[name].extinction_mag for name in names]
        reddening = nan if extinctions[0] is None or extinctions[1] is None else extinctions[0] - extinctions[1]
        values: dict[str, Any] = {"reddening": reddening, "aperture_arcsec": radius_arcsec}
        values |= {"gradient": blue.slope - red.slope, "gradient_err": hypot(blue.slope_err, red.slope_err)}
        colours = {"colour": (blue.mag - red.mag, hypot(blue.mag_err, red.mag_err))}
        colours |= {f"{part}_colour": part_colour(fits[names[0]], fits[names[1]], part) for part in ("bulge", "disc")}
        for name, (colour, error) in colours.items():
            values |= {name: colour - (0.0 if isnan(reddening) else reddening), f"{name}_err": error}
        for name, band in (("blue_mag", blue), ("red_mag", red)):
            values |= {} if band.flags & UNTRUSTED else {name: band.mag, f"{name}_err": band.mag_err}
        flags = _both(*map(_told_of, names, (blue.flags, red.flags)))
        rows.append(Colours(blue_band=names[0], red_band=names[1], **flag_fields(flags), **values))
    return tuple(rows)


def _told_of(name: str, flags: int) -> NotedFlags:
    """A band's flags, each with a note that names the band."""
    notes = getattr(flags, "notes", {})
    raised = (flag for flag in ALL_FLAGS if int(flag) & int(flags))
    return NotedFlags(flags, {flag: f"Band {name}: {notes.get(flag, flag.meaning)}" for flag in raised})


def _both(blue: NotedFlags, red: NotedFlags) -> NotedFlags:
    shared = {flag: f"{blue.notes[flag]} {red.notes[flag]}" for flag in blue.notes.keys() & red.notes}
    return NotedFlags(blue | red, blue.notes | red.notes | shared)
