"""The section on a Hubble model's run."""

import numpy as np
from sqlalchemy import Connection, select

from catalog.models.samples import look_up
from catalog.schema.models import hubble_type
from jobs.modelling.showing import select_rows
from jobs.reporting import charts, gallery, model_panels
from jobs.reporting.page import Listing, Mosaic, Panel, Section, minus
from jobs.reporting.reading import Drawn, ModelData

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
_TYPES = """
    SELECT hubble_type, count(*) AS galaxies, avg(hubble_t) AS stage, avg(hubble_t_err) AS error
    FROM hubble_type JOIN galaxy USING (input_id) WHERE run_id = :run AND hubble_t IS NOT NULL GROUP BY 1 ORDER BY stage
"""
_WITHHELD = """
    SELECT reason AS "Given no type", count(*) AS "Galaxies" FROM withheld JOIN galaxy USING (input_id)
    WHERE run_id = :run GROUP BY 1 ORDER BY 2 DESC
"""


def section(connection: Connection, data: ModelData) -> Section:
    run, drawn = data.run, data.drawn
    query = select(*hubble_type.c["input_id", *_VALUES]).where(hubble_type.c.run_id == run.run_id)
    for each in (drawn, data.staged):
        each.columns.update(look_up(connection, query, each["input_id"]))
    types, withheld = (select_rows(connection, each, run=run.run_id) for each in (_TYPES, _WITHHELD))

    groups = charts.class_groups({"early": "early", "late": "late"}, drawn["class_name"])
    panels = [_types(types, withheld, drawn), _sequence(data), _traits(data)] if len(drawn) else []
    panels += [_against_visual(data), model_panels.class_table(data, groups), model_panels.null_test(data)]
    lead = (
        f"Each galaxy's Hubble stage T, read from its shape and the conditions of its image alone, by a model of "
        f"{data.scores['fit.galaxies']:,.0f} galaxies with visual stages. It used no colour, redshift or spectrum. "
        f"{sum(data.members.values()):,} galaxies have a type. Early types run from E to S0/a."
    )
    if "validation.scatter" in data.scores:
        lead += f" Out of fold, T differs from the stages it was taught by {data.scores['validation.scatter']:.2f} rms."
    return model_panels.model_section(data, TITLE, lead, panels)


def _types(types: list[dict], withheld: list[dict], drawn: Drawn) -> Panel:
    counts, errors = charts.sheet((5.9, 3.0), 2, left=0.8)
    colours = [(charts.COOL if row["stage"] > _GROUPS["S0"] else charts.WARM)[0] for row in types]
    counts.bar(range(len(types)), [row["galaxies"] for row in types], color=colours)
    counts.set_xticks(range(len(types)), [row["hubble_type"] for row in types], size=8)
    counts.set(xlabel="Hubble type", ylabel="Galaxies")
    counts.locator_params("y", integer=True)
    charts.scatter(errors, drawn, "hubble_t", "hubble_t_err", charts.COOL[0])
    caption = (
        "Every typed galaxy is counted, early types in orange. A poor image draws T towards the middle of the "
        "sequence, and widens its error, so the extreme types are rarer here than among visual ones."
    )
    return Panel("Types", [counts, Listing.of(withheld)], caption + drawn.note)


def _sequence(data: ModelData) -> Panel:
    drawn, rows = data.drawn, []
    group_of = np.digitize(drawn["hubble_t"], list(_GROUPS.values()))
    for place, heading in enumerate(_GROUPS):
        if some := drawn.rows(np.flatnonzero(group_of == place)[: gallery.ROW]):
            rows.append((heading, data.gallery.tiles(sorted(some, key=lambda row: row["hubble_t"]), _STAGE)))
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
    if not np.isfinite(staged["t_type"]).any():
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
