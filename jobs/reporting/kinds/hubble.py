"""The section on a Hubble model's run."""

from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from catalog.models.samples import look_up
from catalog.schema.models import hubble_type
from jobs.modelling.fractions import count_classes
from jobs.modelling.showing import select_rows
from jobs.reporting import charts, gallery, model_panels
from jobs.reporting.fractions import fractions_chart
from jobs.reporting.page import Listing, Mosaic, Panel, Section
from jobs.reporting.reading import Drawn, ModelData
from jobs.reporting.words import minus
from morphology.hubble.result import DWARF_NAME

TITLE = "Hubble types"
ABSENT = (
    "No galaxy has a Hubble type yet. Once they are measured, `morphcat classify hubble` types them, with no labels."
)
MOST_IN_BRIEF = 0
_TRAITS = {"prob_barred": "Barred", "prob_edge_on": "Edge-on", "prob_disturbed": "Disturbed"}
_VALUES = ("hubble_t", "hubble_t_err", *_TRAITS)
_GROUPS = {"E": -3.5, "S0": 0.5, "Sa, Sb": 3.5, "Sc": 6.5, "Sd to Im": np.inf}  # each with the stage that ends it
_STAGE = "T = {hubble_t:z.1f} ± {hubble_t_err:.1f}"
_JITTER = 0.3
_WITHHELD = """
    SELECT reason AS "Given no type", count(*) AS "Galaxies" FROM withheld JOIN galaxy USING (input_id)
    WHERE run_id = :run GROUP BY 1 ORDER BY 2 DESC
"""


def section(connection: Connection, data: ModelData) -> Section:
    run, drawn = data.run, data.drawn
    query = select(*hubble_type.c["input_id", *_VALUES]).where(hubble_type.c.run_id == run.run_id)
    for each in (drawn, data.staged):
        each.columns.update(look_up(connection, query, each["input_id"]))

    dwarfs = {DWARF_NAME: None} if DWARF_NAME in data.members else {}
    groups = charts.class_groups({"early": "early", "late": "late", **dwarfs}, drawn["class_name"])
    panels = [_types(connection, data), _sequence(data), _traits(data)] if len(drawn) else []
    panels += [_against_visual(data), model_panels.class_table(data, groups), model_panels.null_test(data)]
    lead = (
        f"Each galaxy's Hubble stage T, read from its shape and the conditions of its image alone, by a model of "
        f"{data.scores['fit.galaxies']:,.0f} galaxies with visual stages. It used no colour, redshift or spectrum. "
        f"{sum(data.members.values()):,} galaxies have a type. Early types run from E to S0/a."
    )
    if "validation.scatter" in data.scores:
        lead += f" Out of fold, T differs from the stages it was taught by {data.scores['validation.scatter']:.2f} rms."
    return model_panels.model_section(data, TITLE, lead, panels)


def _types(connection: Connection, data: ModelData) -> Panel:
    blocks: list[Any] = []
    caption = missing = ""
    counted = count_classes(connection) if data.run.is_current and data.model.model.has_classes else None
    if counted and counted.totals[0]:
        blocks.append(fractions_chart(counted))
        caption = (
            "The share of each class, corrected for confusion in each galaxy's own conditions. "
            "`morphcat fractions` gives the same for any selection, in bins and with weights. "
        )
    else:
        missing = "The classes' shares need a current run of this release, with types that no flag voids."
    if np.isfinite(data.drawn["hubble_t"]).any():
        blocks += charts.sheet((5.9, 3.0), left=0.8)
        charts.scatter(blocks[-1], data.drawn, "hubble_t", "hubble_t_err", charts.COOL[0])
        caption += "A poor image draws T towards the middle of the sequence, and widens its error." + data.drawn.note
    return Panel(
        "Types", [*blocks, Listing.of(select_rows(connection, _WITHHELD, run=data.run.run_id))], caption, missing
    )


def _sequence(data: ModelData) -> Panel:
    drawn, rows = data.drawn, []
    group_of = np.digitize(drawn["hubble_t"], list(_GROUPS.values()))
    for place, heading in enumerate(_GROUPS):
        if some := drawn.rows(np.flatnonzero(group_of == place)[: gallery.ROW]):
            rows.append((heading, data.gallery.tiles(sorted(some, key=lambda row: row["hubble_t"]), _STAGE)))
    if dwarfs := drawn.rows(np.flatnonzero(drawn["class_name"] == DWARF_NAME)[: gallery.ROW]):
        rows.append((DWARF_NAME, data.gallery.tiles(dwarfs, "p = {probability:.2f}")))
    caption = f"Galaxies at random from each part of the sequence. {gallery.CAPTION}"
    return Panel("The Hubble sequence", [Mosaic(rows)], caption)


def _traits(data: ModelData) -> Panel:
    title, drawn, rows = "Bars, edge-on discs and disturbances", data.drawn, []
    for column, heading in _TRAITS.items():
        if likeliest := drawn.lowest(-drawn[column], drawn[column] > 0.5):
            rows.append((heading, data.gallery.tiles(likeliest, f"p = {{{column}:.2f}}")))
    caption = "The likeliest of each, if any galaxy's probability of it is above a half."
    return Panel(title, [Mosaic(rows)], caption + drawn.note)


def _against_visual(data: ModelData) -> Panel:
    title, staged, scores = "T against visual stages", data.staged, data.scores
    if not np.isfinite(staged["t_type"] + staged["hubble_t"]).any():
        return Panel(title, missing=f"No typed galaxy has a visual stage. {model_panels.INGEST_STAGES}")
    spread = staged["t_type"] + np.random.default_rng(0).uniform(-_JITTER, _JITTER, len(staged))
    (axes,) = charts.sheet((4.6, 4.3))
    shown = Drawn(staged.columns | {"t_type": spread}, staged.total)
    charts.scatter(axes, shown, "t_type", "hubble_t", charts.COOL[0], (-7, 11, -7, 11))
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    caption = (
        f"Visual stages are spread by ±{_JITTER} so that they can be seen, and the line is equality. Any galaxies that "
        "the model was trained on are drawn too, and flatter it."
    )
    if "t_type.scatter" in scores:
        offset = minus(f"{scores['t_type.offset']:+.2f}")
        caption += (
            f" On the {scores['t_type.galaxies']:,.0f} galaxies that the model was not trained on, T differs by "
            f"{scores['t_type.scatter']:.2f} rms with a mean offset of {offset}; {scores['t_type.within_error']:.0%} "
            f"are within their error, and {scores['t_type.accuracy']:.0%} agree on early or late."
        )
    return Panel(title, [axes], caption + staged.note)
