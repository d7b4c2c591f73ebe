"""The section that compares two runs of one kind."""

from typing import Any

import numpy as np
from matplotlib.patches import Rectangle
from sqlalchemy import BigInteger, Connection, Double, text

from catalog.models.samples import look_up
from catalog.runs import Run
from catalog.schema.measurements import RESULT_TABLES
from jobs.modelling.comparing import comparison
from jobs.reporting import charts, gallery
from jobs.reporting.page import Listing, Mosaic, Panel, Section, Tile
from jobs.reporting.quantities import quantity
from jobs.reporting.reading import Drawn, cross_table, draw, measured
from jobs.reporting.words import number
from morphology.kinds import MEASUREMENT_KINDS
from morphology.models.settings import FERRARI_FEATURES

_MOST_MOVED = 3 * gallery.ROW
_LONGEST_OPEN_TABLE = 20
_MOVED = "Galaxies that moved"
_MOVE = "A: {class_a}, p = {probability_a:.2f}\nB: {class_b}, p = {probability_b:.2f}"
_COMPARED = {
    "morphometry": [*FERRARI_FEATURES, "rp_arcsec", "sersic_n", "sersic_re_arcsec"],
    "shapelets": ["scale1_arcsec", "captured_share", "residual"],
    "components": ["bulge_to_total", "bulge_re_arcsec", "bulge_n", "disc_re_arcsec"],
}
_DISTANCES = """
    SELECT input_id, relative_distance(a.coefficients, b.coefficients) AS distance
    FROM galaxy JOIN shapelets AS a USING (input_id) JOIN shapelets AS b USING (input_id, band)
    WHERE a.run_id = :a AND b.run_id = :b AND band = main_band
"""


def comparison_section(connection: Connection, images: gallery.Gallery, a: Run, b: Run) -> Section:
    tables = comparison(connection, a, b, moved=_MOST_MOVED)
    lead = f"A is run {a.name}, and B is run {b.name}."
    if a.kind in RESULT_TABLES and not MEASUREMENT_KINDS[a.kind].grain.is_single:
        panels = []  # a galaxy is no one point on a plot
    elif a.kind in RESULT_TABLES:
        shared = " INTERSECT ".join(f"SELECT input_id FROM {a.kind} WHERE run_id = {run.run_id}" for run in (a, b))
        drawn = draw(connection, f"SELECT input_id FROM galaxy WHERE input_id IN ({shared})")
        query = text(_DISTANCES).bindparams(a=a.run_id, b=b.run_id).columns(input_id=BigInteger, distance=Double)
        changes = look_up(connection, query.subquery().select(), drawn["input_id"]) if a.kind == "shapelets" else {}
        before, after = (measured(connection, run, drawn) for run in (a, b))
        panels = _measurements(
            images, _COMPARED.get(a.kind) or _numbers(a.kind), before, after, changes.get("distance")
        )
    else:
        cells, moved = tables.pop("Classes"), tables.pop("Galaxies that moved, surest first")
        panels = _classes(cells, tables["Agreement"], images.tiles(moved, _MOVE))
    if not tables["Settings that differ"]:
        lead += " Their settings are the same."
    blocks = [Listing.of(rows, title, len(rows) > _LONGEST_OPEN_TABLE) for title, rows in tables.items()]
    panels.append(
        Panel("The comparison in numbers", blocks, f"As `morphcat runs compare {a.run_id} {b.run_id}` prints.")
    )
    return Section(f"Comparison: {a.name} and {b.name}", lead, panels)


def _numbers(kind: str) -> list[str]:
    return [column.name for column in RESULT_TABLES[kind].c if column.type.python_type is float][:8]


def _classes(cells: list[dict[str, Any]], agreements: list[dict[str, Any]], moved: list[Tile]) -> list[Panel]:
    if not cells:
        return [Panel("Classes", missing="The runs share no galaxy. `morphcat classify RUN` applies one to the rest.")]
    rows, columns = (sorted({c[f"class_{side}"] for c in cells}, key=lambda n: (n[0], len(n), n)) for side in "ab")
    counts = cross_table(((cell["class_a"], cell["class_b"], cell["galaxies"]) for cell in cells), rows, columns)
    axes, (agreement,) = charts.count_grid(counts, rows, columns, "Class in A", "Class in B"), agreements
    for cell in (cell for cell in cells if cell["matched"]):
        corner = columns.index(cell["class_b"]) + 0.02, rows.index(cell["class_a"]) + 0.02
        axes.add_patch(Rectangle(corner, 0.96, 0.96, fill=False, linewidth=1.5, zorder=3))
    caption = (
        "Galaxies that both runs classify, with each cell's share of its row. Boxes pair the classes one to one; "
        f"{agreement['moved']:,} of {counts.sum():,} galaxies lie outside them, and are said to have moved. The "
        f"adjusted Rand index is {number(agreement['adjusted_rand_index'], 2)}: 1 for the same grouping, 0 for chance."
    )
    return [Panel("Classes", [axes], caption), _gallery(moved, "Those that both runs are surest of come first.")]


def _measurements(
    images: gallery.Gallery, names: list[str], before: Drawn, after: Drawn, distances: charts.Values | None
) -> list[Panel]:
    pairs = {name: (quantity(name).drawn(before[name]), quantity(name).drawn(after[name])) for name in names}
    if not (pairs := {name: pair for name, pair in pairs.items() if np.isfinite(sum(pair)).any()}):
        return [Panel("Values", missing="No galaxy has values in both runs. `morphcat status` shows what each lacks.")]
    sheet = charts.sheet((2.95, 2.6), len(pairs), left=0.8)
    for axes, (name, (first, second)) in zip(sheet, pairs.items(), strict=True):
        charts.scatter(axes, Drawn({"A": first, "B − A": second - first}, before.total), "A", "B − A", charts.COOL[0])
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set_title(quantity(name).drawn_label)
    caption = "The change in each galaxy's main band, where neither run's flags void the value."
    if distances is not None:
        sizes, notes = distances, [f"|B − A| / |A| = {number(size, 2)}" for size in distances]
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
    tiles = images.tiles(({"galaxy_id": before["galaxy_id"][i], "note": notes[i]} for i in moved), "{note}")
    return [Panel("Values", [axes], caption + before.note), _gallery(tiles, order + before.note)]


def _gallery(tiles: list[Tile], order: str) -> Panel:
    if not tiles:
        return Panel(_MOVED, caption="No galaxy moved.")
    rows = [("", tiles[start : start + gallery.ROW]) for start in range(0, len(tiles), gallery.ROW)]
    return Panel(_MOVED, [Mosaic(rows)], f"{order} {gallery.CAPTION}")
