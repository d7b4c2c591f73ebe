"""The sample: what the catalog holds, what was measured, and what was flagged."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy import Connection, text

from catalog.reading import read_columns
from catalog.runs import Run
from jobs.reporting import charts, gallery, pictures
from jobs.reporting.model_panels import INGEST_COLOURS, provenance
from jobs.reporting.page import Listing, Mosaic, Panel, Section
from jobs.reporting.reading import Drawn, RunData, draw, measured
from jobs.reporting.structure import structure_panels
from jobs.reporting.words import listed
from morphology.all_flags import ALL_FLAGS
from morphology.grains import Grain
from morphology.kinds import MEASUREMENT_KINDS

_PLANES = (("c1", "a3"), ("lotz_m20", "lotz_gini"), ("c1", "sersic_n"))
_MORPHOMETRY = "Image quality and morphometry"
_BY_BAND = ("Band", "Measured", "No flag", "Usable", "Usable [%]")
_BAND_KINDS = [name for name, kind in MEASUREMENT_KINDS.items() if kind.grain is Grain.BAND and not kind.completes]
_MEASURE = "Nothing has been measured yet. Run `morphcat measure`."
_TOO_FEW = {
    "redshift": "There are too few redshifts: give a redshift column to `morphcat ingest files TABLE`.",
    "u_r": f"There are too few u − r colours. {INGEST_COLOURS}",
}
_FLAGS = """
    SELECT input_id, band, flags, usable(flags), band = main_band AS main FROM {} JOIN galaxy USING (input_id)
    WHERE run_id = {} AND input_id = ANY (CAST(:ids AS bigint[]))
"""


def sample_section(
    connection: Connection, images: gallery.Gallery, counts: Mapping[str, int], runs: Mapping[str, Run]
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
    query = {run.name: text(_FLAGS.format(kind, run.run_id)) for kind, run in runs.items() if kind in _BAND_KINDS}
    flags = {name: read_columns(connection, query[name].bindparams(ids=drawn["input_id"].tolist())) for name in query}
    run, some = runs.get("morphometry"), images.tiles(drawn.rows(range(min(gallery.ROW, len(drawn)))))
    panels = [
        Panel("Galaxies at random", [Mosaic([("", some)])], gallery.CAPTION),
        _distributions(drawn),
        _morphometry(run.name, measured(connection, run, drawn)) if run else Panel(_MORPHOMETRY, missing=_MEASURE),
        *structure_panels(connection, drawn, runs),
        _flags(drawn, flags, [kind for kind in _BAND_KINDS if kind not in runs]),
    ]
    if runs:
        panels.append(provenance(*(RunData(connection, run) for run in runs.values())))
    return Section("The sample", lead, panels)


def _distributions(drawn: Drawn) -> Panel:
    title = "Redshift, luminosity and colour"
    shown = charts.varying(drawn, ("redshift", "r_mag", "absolute_mag", "u_r"))
    missing = " ".join(words for name, words in _TOO_FEW.items() if name not in shown)
    if not shown:
        return Panel(title, missing=missing)
    caption = "Galaxies with images, flagged or not (Kelly & McKay's Figure 2)."
    if list(shown) != ["redshift"]:
        caption += (
            " Magnitudes are the survey's, or else measured on the images. They are corrected for Galactic extinction "
            "where it is known, with no K-correction; distances are for H₀ = 70 km/s/Mpc and Ωₘ = 0.3."
        )
    return Panel(title, [charts.histograms(shown)], caption + drawn.note, missing)


def _morphometry(run_name: str, drawn: Drawn) -> Panel:
    drawn.columns["resolution"] = drawn["rp_arcsec"] / drawn["psf_fwhm_arcsec"]
    spread = charts.varying(drawn, ("psf_fwhm_arcsec", "rp_arcsec", "resolution", "snr"))
    blocks = [charts.histograms(spread)] if spread else []
    usable = np.nan_to_num(drawn["flags"]).astype(int) & sum(flag.value for flag in ALL_FLAGS if flag.rules_out) == 0
    groups = [charts.Group("Usable", charts.COOL[0], usable), charts.Group("Ruled out", charts.WARM[0], ~usable)]
    if planes := [(x, y) for x, y in _PLANES if np.isfinite(drawn[x] + drawn[y]).any()]:
        sheet = charts.sheet((3.93, 3.2), len(planes), keys=[group.dot for group in groups])
        for axes, (x, y) in zip(sheet, planes, strict=True):
            charts.scatter(axes, drawn, x, y, charts.group_colours(groups))
            axes.xaxis.set_inverted(x == "lotz_m20")
        blocks.append(axes)
    if not blocks:
        return Panel(_MORPHOMETRY, missing="No galaxy has values. Run `morphcat measure`, and see the flags below.")
    caption = (
        f"Run {run_name}, in each galaxy's main band. S/N is the Sérsic fit's intensity at Rₑ over the noise "
        "of a sky pixel. Values that a flag voids are not drawn. Galaxies that a flag rules out are left out of the "
        "models unless they are asked for."
    )
    return Panel(_MORPHOMETRY, blocks, caption + drawn.note)


def _flags(drawn: Drawn, runs: Mapping[str, dict[str, Any]], absent: list[str]) -> Panel:
    if not runs:
        return Panel("Flags", missing=_MEASURE)
    blocks, pending = [], [f"There is no {kind} run." for kind in absent]
    for name, rows in runs.items():
        by_band = []
        for band in pictures.blue_to_red(sorted(set(rows["band"]))):
            flags, usable = (rows[column][rows["band"] == band] for column in ("flags", "usable"))
            by_band.append([band, len(flags), (flags == 0).sum(), usable.sum(), 100 * usable.mean()])
        blocks.append(Listing(_BY_BAND, by_band, f"Run {name}", decimals=1))
        if lacking := len(drawn) - len(set(rows["input_id"])):
            pending.append(f"Run {name} lacks {lacking:,} of these {len(drawn):,} galaxies.")
    ids, bits, main = (np.concatenate([rows[key] for rows in runs.values()]) for key in ("input_id", "flags", "main"))
    reasons = [
        [flag.name, len(set(ids[has & main])), len(set(ids[has])), flag.rules_out, flag.account(None)]
        for flag in ALL_FLAGS
        if (has := bits & flag.value != 0).any()
    ]
    if pending:
        pending.append("`morphcat measure` does what is left, and `morphcat status` lists what failed.")
    blocks.append(Listing(["Flag", "In the main band", "In any band", "Rules out", "Meaning"], reasons))
    caption = (
        "Numbers of galaxies. A row is usable if no flag rules it out, and a model looks only at the bands that it "
        "uses. The main band is the one that galaxy_summary shows."
    )
    return Panel("Flags", blocks, caption + drawn.note, " ".join(pending))
