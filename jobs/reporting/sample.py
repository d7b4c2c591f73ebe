"""The sample: what the catalog holds, what was measured, and what was flagged."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, select

from catalog.bulk import read_columns
from catalog.models.features import read_summary
from catalog.models.samples import among, look_up
from catalog.schema.galaxies import galaxy
from catalog.schema.measurements import RESULT_TABLES
from jobs.reporting import charts, gallery, pictures
from jobs.reporting.model_panels import provenance
from jobs.reporting.page import Listing, Mosaic, Panel, Section, listed
from jobs.reporting.quantities import quantity
from jobs.reporting.reading import INGEST_COLOURS, Drawn, draw
from morphology.cosmology import distance_modulus
from morphology.preparation.flags import MorphFlag
from morphology.shapelets.flags import ShapeletFlag

_FLAGS: dict[str, Any] = {"morphometry": MorphFlag, "shapelets": ShapeletFlag}
_PLANES = (("c1", "a3"), ("lotz_m20", "lotz_gini"), ("c1", "sersic_n"))
_MEASURE = "Nothing has been measured yet. Run `morphcat measure`."


def sample_section(
    connection: Connection, images: gallery.Gallery, counts: Mapping[str, int], runs: Mapping[str, Row[Any]]
) -> Section:
    """``runs`` are the measurement runs to describe, by kind."""
    total, *others = counts.items()
    lead = f"The catalog holds {total[1]:,} galaxies: {listed([f'{count:,} {what}' for what, count in others])}."
    if not counts["with images"]:
        way = (
            "Add images with `morphcat ingest sdss --sample kelly --limit 300` or "
            "`morphcat ingest files TABLE`, or try `morphcat demo`."
        )
        return Section("The sample", f"{lead if total[1] else 'The catalog is empty.'} {way}", [])
    drawn = draw(connection, "SELECT input_id FROM galaxy WHERE input_id IS NOT NULL")
    some = drawn["input_id"][: gallery.ROW]
    panels = [
        Panel("Galaxies at random", [Mosaic([("", images.tiles(some, [""] * len(some)))])], gallery.CAPTION),
        _distributions(connection, drawn),
        _morphometry(connection, drawn, runs.get("morphometry")),
        _flags(connection, drawn, runs),
    ]
    return Section("The sample", lead, panels + ([provenance(connection, *runs.values())] if runs else []))


def _distributions(connection: Connection, drawn: Drawn) -> Panel:
    title = "Redshift, luminosity and colour"
    columns = read_summary(connection, ("redshift", "r_mag", "u_r"), drawn["input_id"])
    columns["absolute_mag"] = columns["r_mag"] - distance_modulus(columns["redshift"])
    shown = [name for name in ("redshift", "r_mag", "absolute_mag", "u_r") if charts.varies(columns[name])]
    missing = []
    if "redshift" not in shown:
        missing.append("There are too few redshifts: give a redshift column to `morphcat ingest files TABLE`.")
    if "u_r" not in shown:
        missing.append(f"There are too few u − r colours. {INGEST_COLOURS}")
    if not shown:
        return Panel(title, missing=" ".join(missing))
    sheet = charts.Sheet(len(shown))
    for axes, name in zip(sheet.axes, shown, strict=True):
        charts.histogram(axes, name, columns[name])
    caption = "Galaxies with images, flagged or not (Kelly & McKay's Figure 2)."
    if shown != ["redshift"]:
        caption += (
            " Magnitudes are the survey's model magnitudes, corrected for Galactic extinction, with no K-correction; "
            "distances are for H₀ = 70 km/s/Mpc and Ωₘ = 0.3."
        )
    return Panel(title, [sheet.chart()], caption + drawn.note, " ".join(missing))


def main_band_values(connection: Connection, run: Row[Any], names: list[str], drawn: Drawn) -> dict[str, Any]:
    """Columns of a measurement run, in each galaxy's main band."""
    rows = RESULT_TABLES[run.kind]
    query = select(rows.c.input_id, *(rows.c[name] for name in names))
    query = query.join(galaxy, (galaxy.c.input_id == rows.c.input_id) & (galaxy.c.main_band == rows.c.band))
    return look_up(connection, query.where(rows.c.run_id == run.run_id), drawn["input_id"])


def _morphometry(connection: Connection, drawn: Drawn, run: Row[Any] | None) -> Panel:
    title = "Image quality and morphometry"
    if run is None:
        return Panel(title, missing=_MEASURE)
    names = ["flags", "psf_fwhm_arcsec", "rp_arcsec", "snr", *dict.fromkeys(name for pair in _PLANES for name in pair)]
    values = main_band_values(connection, run, names, drawn)
    values["resolution"] = values["rp_arcsec"] / values["psf_fwhm_arcsec"]
    blocks = []
    if spread := [n for n in ("psf_fwhm_arcsec", "rp_arcsec", "resolution", "snr") if charts.varies(values[n])]:
        sheet = charts.Sheet(len(spread))
        for axes, name in zip(sheet.axes, spread, strict=True):
            charts.histogram(axes, name, values[name])
        blocks.append(sheet.chart())
    usable = np.nan_to_num(values["flags"]).astype(int) & MorphFlag.ruling_out() == 0
    groups = [charts.Group("Usable", charts.COOL[0], usable), charts.Group("Ruled out", charts.WARM[0], ~usable)]
    if planes := [pair for pair in _PLANES if np.isfinite(values[pair[0]] + values[pair[1]]).any()]:
        sheet = charts.Sheet(len(planes), size=(3.93, 3.2), keys=[group.dot for group in groups])
        for axes, pair in zip(sheet.axes, planes, strict=True):
            x, y = (quantity(name).drawn(values[name]) for name in pair)
            charts.dots(axes, x, y, charts.group_colours(groups))
            charts.frame(axes, x, y)
            axes.set(xlabel=quantity(pair[0]).drawn_label, ylabel=quantity(pair[1]).drawn_label)
            axes.xaxis.set_inverted(pair[0] == "lotz_m20")
        blocks.append(sheet.chart())
    if not blocks:
        return Panel(title, missing="No galaxy has values. Run `morphcat measure`, and see the flags below.")
    caption = (
        f"Run {run.name}, in r or else the galaxy's first band. S/N is the Sérsic fit's intensity at Rₑ over the noise "
        "of a sky pixel. Galaxies that a flag rules out are left out of the models unless they are asked for."
    )
    return Panel(title, blocks, caption + drawn.note)


def _flags(connection: Connection, drawn: Drawn, runs: Mapping[str, Row[Any]]) -> Panel:
    if not runs:
        return Panel("Flags", missing=_MEASURE)
    blocks, reasons, pending = [], [], []
    for kind, run in runs.items():
        table = RESULT_TABLES[kind]
        query = select(
            table.c.input_id, table.c.band, table.c.flags, (table.c.band == galaxy.c.main_band).label("main")
        )
        query = query.join(galaxy, galaxy.c.input_id == table.c.input_id)
        rows = read_columns(
            connection, query.where(table.c.run_id == run.run_id, among(table.c.input_id, drawn["input_id"]))
        )
        flags, by_band = rows["flags"], []
        for band in pictures.blue_to_red(sorted(set(rows["band"]))):
            own = flags[rows["band"] == band]
            usable = own & _FLAGS[kind].ruling_out() == 0
            by_band.append([band, len(own), int((own == 0).sum()), int(usable.sum()), 100 * usable.mean()])
        blocks.append(
            Listing(["Band", "Measured", "No flag", "Usable", "Usable [%]"], by_band, f"Run {run.name}", decimals=1)
        )
        for flag in _FLAGS[kind]:
            if (has := flags & flag.value != 0).any():
                counts = [int((has & rows["main"]).sum()), len(set(rows["input_id"][has]))]
                reasons.append([flag.name, *counts, flag.rules_out, flag.meaning])
        if lacking := len(drawn) - len(set(rows["input_id"])):
            pending.append(f"Run {run.name} lacks {lacking:,} of these {len(drawn):,} galaxies.")
    pending += [f"There is no {kind} run." for kind in RESULT_TABLES if kind not in runs]
    if pending:
        pending.append("`morphcat measure` does what is left, and `morphcat status` lists what failed.")
    blocks.append(Listing(["Flag", "In the main band", "In any band", "Rules out", "Meaning"], reasons))
    caption = (
        "Numbers of galaxies. A row is usable if no flag rules it out, and a model looks only at the bands that it "
        "uses. The main band is r, or else the galaxy's first."
    )
    return Panel("Flags", blocks, caption + drawn.note, " ".join(pending))
