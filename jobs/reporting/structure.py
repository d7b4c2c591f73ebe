"""The report's panels on isophotes and colours."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection, select, text

from catalog.reading import read_columns
from catalog.runs import Run
from catalog.schema.galaxies import galaxy
from jobs.reporting import charts
from jobs.reporting.galaxy_profiles import StoredProfiles
from jobs.reporting.page import Listing, Panel
from jobs.reporting.pictures import blue_to_red
from jobs.reporting.reading import Drawn, measured
from jobs.reporting.words import shortened

_VALUES = ("mu_e", "r25_arcsec", "disciness", "twist_deg", "break_radius_arcsec")
_EXAMPLES, _PLOTS = 3, ("brightness", "ellipticity", "angle", "colour")
_COLOURS = {"colour": "Colour", "gradient": "Gradient", "bulge_colour": "Bulge", "disc_colour": "Disc"}
_TRUSTED = ", ".join(f"CASE WHEN NOT is_voided('{name}', flags) THEN {name} END AS {name}" for name in _COLOURS)
_PAIRS = f"""
    SELECT blue_band, red_band, {_TRUSTED} FROM colours
    WHERE run_id = :run AND input_id = ANY (CAST(:ids AS bigint[])) AND blue_band <> ''
"""


def structure_panels(connection: Connection, drawn: Drawn, runs: Mapping[str, Run]) -> list[Panel]:
    """``runs`` are the measurement runs to describe, by kind."""
    panels = [_profiles(connection, drawn, runs)] if "profiles" in runs else []
    return panels + ([_colours(connection, drawn, runs["colours"])] if "colours" in runs else [])


def _profiles(connection: Connection, drawn: Drawn, runs: Mapping[str, Run]) -> Panel:
    found = measured(connection, runs["profiles"], drawn)
    blocks = [charts.histograms(spread)] if (spread := charts.varying(found, _VALUES)) else []
    for row in found.lowest(-found["re_arcsec"], np.isfinite(found["re_arcsec"]))[:_EXAMPLES]:
        input_id = int(row["input_id"])
        name, band = connection.execute(select(galaxy.c.name, galaxy.c.main_band).filter_by(input_id=input_id)).one()
        plots = StoredProfiles.of(connection, runs, input_id, band).plots()
        cells = charts.sheet((2.95, 2.4), len(_PLOTS))
        for axes, key in zip(cells, _PLOTS, strict=True):
            plots[key].draw(axes)
        cells[0].set_title(shortened(name, 30), weight="bold")
        blocks.append(cells[0])
    caption = (
        "What each galaxy's isophotes give in its main band, with the seeing taken out. Below are the profiles of the "
        "largest galaxies, as observed; open circles mark where no shape could be fitted."
    )
    missing = "" if blocks else "No galaxy has values. See the flags below."
    return Panel("Isophotes", blocks, caption + drawn.note, missing)


def _colours(connection: Connection, drawn: Drawn, run: Run) -> Panel:
    rows = read_columns(connection, text(_PAIRS).bindparams(run=run.run_id, ids=drawn["input_id"].tolist()))
    order, lines, commonest = blue_to_red(sorted({*rows["blue_band"], *rows["red_band"]})), [], {}
    pairs = set(zip(rows["blue_band"], rows["red_band"], strict=True))
    for blue, red in sorted(pairs, key=lambda pair: list(map(order.index, pair))):
        own = (rows["blue_band"] == blue) & (rows["red_band"] == red)
        known = [values[np.isfinite(values)] for values in (rows[name][own] for name in _COLOURS)]
        lines.append([f"{blue} − {red}", known[0].size, *(np.median(each) if each.size else None for each in known)])
        commonest[lines[-1][0]] = known
    if not lines:
        return Panel("Colours", missing="No galaxy has two bands.")
    pair = max(commonest, key=lambda name: commonest[name][1].size)
    spread = {f"{name}, {pair} [mag]": each for name, each in zip(_COLOURS.values(), commonest[pair], strict=True)}
    spread = {name: values for name, values in spread.items() if charts.varies(values)}
    table = Listing(["Bands", "Galaxies", *_COLOURS.values()], lines, "Medians [mag]", decimals=2)
    caption = "Matched in PSF and aperture, less any known reddening. A negative gradient is a redder centre."
    return Panel("Colours", [charts.histograms(spread), table] if spread else [table], caption + drawn.note)
