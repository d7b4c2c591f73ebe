"""The section that compares two runs of one kind."""

from typing import Any

import numpy as np
from sqlalchemy import Connection, Row

from catalog import Catalog
from catalog.schema.measurements import RESULT_TABLES
from jobs.modelling import compare
from jobs.modelling.showing import Tables, select_rows
from jobs.reporting import charts, gallery
from jobs.reporting.page import Listing, Mosaic, Panel, Section, Tile, number
from jobs.reporting.quantities import quantity
from jobs.reporting.reading import Drawn, draw
from jobs.reporting.sample import main_band_values
from morphology.models.settings import FERRARI_FEATURES

_MOST_MOVED = 3 * gallery.ROW
_LONGEST_OPEN_TABLE = 20
_MOVED = "Galaxies that moved"
_COMPARED = {
    "morphometry": [*FERRARI_FEATURES, "rp_arcsec", "sersic_n", "sersic_re_arcsec"],
    "shapelets": ["scale1_arcsec", "captured_share", "residual"],
}
_DISTANCES = """
    SELECT input_id, relative_distance(a.coefficients, b.coefficients) AS distance
    FROM galaxy JOIN shapelets AS a USING (input_id) JOIN shapelets AS b USING (input_id, band)
    WHERE a.run_id = :a AND b.run_id = :b AND band = main_band AND input_id = ANY (CAST(:ids AS bigint[]))
"""


def comparison_section(
    catalog: Catalog, connection: Connection, images: gallery.Gallery, a: Row[Any], b: Row[Any]
) -> Section:
    tables = compare(catalog, a.name, b.name, moved=_MOST_MOVED)
    lead = f"A is run {a.name}, and B is run {b.name}."
    if a.kind in RESULT_TABLES:
        panels = _measurements(connection, images, a, b)
    else:
        panels = _classes(connection, images, tables)
    if not tables["Settings that differ"]:
        lead += " Their settings are the same."
    blocks = [Listing.of(rows, title, len(rows) > _LONGEST_OPEN_TABLE) for title, rows in tables.items()]
    panels.append(
        Panel("The comparison in numbers", blocks, f"As `morphcat runs compare {a.run_id} {b.run_id}` prints.")
    )
    return Section(f"Comparison: {a.name} and {b.name}", lead, panels)


def _classes(connection: Connection, images: gallery.Gallery, tables: Tables) -> list[Panel]:
    cells, moved = tables.pop("Classes"), tables.pop("Galaxies that moved, surest first")
    if not cells:
        return [Panel("Classes", missing="The runs share no galaxy. `morphcat classify RUN` applies one to the rest.")]
    rows, columns = (
        sorted({c[side] for c in cells}, key=lambda n: (n[0], len(n), n)) for side in ("class_a", "class_b")
    )
    counts = np.zeros((len(rows), len(columns)), dtype=np.int64)
    sheet = charts.Sheet(size=(1.2 + 0.85 * len(columns), 0.9 + 0.6 * len(rows)), left=0.85)
    (axes,) = sheet.axes
    for cell in cells:
        row, column = rows.index(cell["class_a"]), columns.index(cell["class_b"])
        counts[row, column] = cell["galaxies"]
        if cell["matched"]:
            corners = column + np.array([0.02, 0.98, 0.98, 0.02]), row + np.array([0.02, 0.02, 0.98, 0.98])
            axes.fill(*corners, fill=False, edgecolor="black", linewidth=1.5, zorder=3)
    charts.count_grid(axes, counts, rows, columns)
    axes.set(xlabel="Class in B", ylabel="Class in A")
    (agreement,) = tables["Agreement"]
    caption = (
        "Galaxies that both runs classify, with each cell's share of its row. Boxes pair the classes one to one; "
        f"{agreement['moved']:,} of {counts.sum():,} galaxies lie outside them, and are said to have moved. The "
        f"adjusted Rand index is {number(agreement['adjusted_rand_index'], 2)}: 1 for the same grouping, 0 for chance."
    )
    query = "SELECT galaxy_id, input_id FROM galaxy WHERE galaxy_id = ANY (CAST(:ids AS bigint[]))"
    found = select_rows(connection, query, ids=[row["galaxy_id"] for row in moved])
    inputs = {row["galaxy_id"]: row["input_id"] for row in found}
    notes = [
        "\n".join(f"{side.upper()}: {row[f'class_{side}']}, p = {row[f'probability_{side}']:.2f}" for side in "ab")
        for row in moved
    ]
    tiles = images.tiles([inputs[row["galaxy_id"]] for row in moved], notes)
    return [
        Panel("Classes", [sheet.chart()], caption),
        _gallery(tiles, "Those that both runs are surest of come first."),
    ]


def _measurements(connection: Connection, images: gallery.Gallery, a: Row[Any], b: Row[Any]) -> list[Panel]:
    measured = f"input_id IN (SELECT input_id FROM {a.kind} WHERE run_id = :{{}})"
    query = f"SELECT input_id FROM galaxy WHERE {measured.format('a')} AND {measured.format('b')}"
    drawn = draw(connection, query, a=a.run_id, b=b.run_id)
    before, after = (main_band_values(connection, run, _COMPARED[a.kind], drawn) for run in (a, b))
    pairs = {name: (quantity(name).drawn(before[name]), quantity(name).drawn(after[name])) for name in before}
    if not (pairs := {name: pair for name, pair in pairs.items() if np.isfinite(sum(pair)).any()}):
        return [Panel("Values", missing="No galaxy has values in both runs. `morphcat status` shows what each lacks.")]
    sheet = charts.Sheet(len(pairs), size=(2.95, 2.6), left=0.8)
    for axes, (name, (first, second)) in zip(sheet.axes, pairs.items(), strict=True):
        charts.dots(axes, first, second - first, charts.COOL[0])
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set(title=quantity(name).drawn_label, xlabel="A", ylabel="B − A")
    caption = "The change in each galaxy's main band, flagged or not."
    if a.kind == "shapelets":
        sizes, notes = _coefficient_changes(connection, drawn, a, b)
        order = "They are ranked by the relative change in their coefficients."
    else:
        changes = np.array([abs(second - first) / (np.nanstd(first) or 1) for first, second in pairs.values()])
        sizes, worst = np.nan_to_num(changes).max(axis=0), np.array(list(pairs))[np.nan_to_num(changes).argmax(axis=0)]
        notes = [
            f"{quantity(name).label}\n{number(before[name][index])} → {number(after[name][index])}"
            for index, name in enumerate(worst)
        ]
        order = "They are ranked by their largest change above, over that quantity's scatter among galaxies."
    moved = [index for index in np.argsort(-sizes)[:_MOST_MOVED] if sizes[index] > 0]
    tiles = images.tiles(drawn["input_id"][moved], [notes[index] for index in moved])
    return [Panel("Values", [sheet.chart()], caption + drawn.note), _gallery(tiles, order + drawn.note)]


def _coefficient_changes(
    connection: Connection, drawn: Drawn, a: Row[Any], b: Row[Any]
) -> tuple[charts.Values, list[str]]:
    ids = drawn["input_id"].tolist()
    rows = select_rows(connection, _DISTANCES, a=a.run_id, b=b.run_id, ids=ids)
    distances = {row["input_id"]: row["distance"] for row in rows}
    sizes = np.array([distances.get(input_id) or 0.0 for input_id in ids])
    return sizes, [f"|B − A| / |A| = {number(size, 2)}" for size in sizes]


def _gallery(tiles: list[Tile], order: str) -> Panel:
    if not tiles:
        return Panel(_MOVED, caption="No galaxy moved.")
    rows = [("", tiles[start : start + gallery.ROW]) for start in range(0, len(tiles), gallery.ROW)]
    return Panel(_MOVED, [Mosaic(rows)], f"{order} {gallery.CAPTION}")
