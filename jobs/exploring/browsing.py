"""The first screen, and the gallery with its plot and its exports."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from flask import Blueprint, Response, abort, render_template, request, send_file
from sqlalchemy import StaticPool, create_engine, text

from catalog.export.files import FORMATS, writer_for
from catalog.queries import run_query
from jobs.exploring import plots
from jobs.exploring.answers import Answers
from jobs.exploring.columns import Column, menu_groups
from jobs.exploring.selection import PLACE_KEYS, Axis, Outline, address, flag_columns, requested
from jobs.exploring.session import session
from jobs.reporting.gallery import captions
from jobs.reporting.words import number
from jobs.status import status

pages = Blueprint("browsing", __name__)

PAGE = 60
_SHOWCASE = 12
_SOME = "SELECT galaxy_id, {0} AS value FROM galaxy_summary WHERE {0} IS NOT NULL LIMIT {1}"
_SELECTED = "SELECT galaxy_summary.* FROM selection JOIN galaxy_summary USING (galaxy_id) ORDER BY selection.place"


@pages.get("/")
def home() -> str:
    answers = session().answers()
    along = answers.remembered(_first_with_values, ("hubble_t", "t_type")) or "galaxy_id"
    some = sorted(session().rows(_SOME.format(along, 1000)), key=lambda row: row["value"])
    evenly = np.unique(((np.arange(_SHOWCASE) + 0.5) / _SHOWCASE * len(some)).astype(int))
    found = tiles(some[place]["galaxy_id"] for place in evenly if some)
    return render_template("home.html", total=len(answers.ids), along=along, tiles=found)


@pages.get("/<any(bars, chips):form>")
def classes(form: str) -> str:
    """Counted apart from the pages that show them, since that reads most of the catalog: the summary's, or the rest."""
    of_summary = "rest" not in request.args
    counted = session().answers().remembered(_classes, of_summary)
    return render_template(f"_{form}.html", classes=counted, of_summary=of_summary)


@pages.get("/holdings")
def holdings() -> str:
    return render_template("_holdings.html", status=status(session().catalog, listed=5))


@pages.get("/gallery")
def gallery() -> str:
    """The form alone, so that an address with a mistake in it can be mended there."""
    groups = menu_groups(column for column in session().columns.values() if column.is_offered)
    flags = [flag for flag, _ in flag_columns().values()]
    usual = _usual_plot(session().answers())
    return render_template(
        "gallery.html", groups=groups, flags=flags, formats=FORMATS, usual=usual, place_keys=PLACE_KEYS
    )


@pages.get("/gallery/tiles")
def results() -> str:
    selection = requested()
    ids, column, answers = selection.ids(), selection.sort, selection.answers
    last = max(-(-len(ids) // PAGE), 1)
    page = min(max(request.args.get("page", 1, int), 1), last)
    found = tiles(ids[(page - 1) * PAGE : page * PAGE])
    if not column.is_text and column.key not in ("galaxy_id", "hubble_t"):
        for tile in found:
            tile["value"] = number(float(answers[column.key][np.searchsorted(answers.ids, tile["galaxy_id"])]))
    return render_template("_results.html", tiles=found, count=len(ids), total=len(answers.ids), page=page, last=last)


@pages.get("/gallery/plot")
def plot() -> plots.Figure:
    selection, given = requested(), request.args
    x, y, colour = (given.get(name) or key for name, key in _usual_plot(selection.answers).items())
    across, up = Axis(x or "galaxy_id", bool(given.get("xlog"))), Axis(y or "galaxy_id", bool(given.get("ylog")))
    frame = Outline.parse(given["frame"], "zoom", 2) if given.get("frame") else None
    return plots.plane(selection, across, up, "" if colour == "none" else colour, frame)


@pages.get("/export/<kind>")
def export(kind: str) -> Response:
    """Every column of galaxy_summary for the selection, in its order."""
    if kind not in FORMATS:
        abort(404, f"The formats are {', '.join(FORMATS)}.")
    ids = requested().ids().tolist()
    # The list of galaxies is a temporary table, which lasts as long as this one connection.
    engine = create_engine("postgresql+psycopg://", creator=session().catalog.server.connect, poolclass=StaticPool)
    try:
        with engine.begin() as connection:
            listed = "SELECT * FROM unnest(CAST(:ids AS bigint[])) WITH ORDINALITY AS listed (galaxy_id, place)"
            connection.execute(text(f"CREATE TEMPORARY TABLE selection AS {listed}"), {"ids": ids})
            connection.execute(text("ANALYZE selection"))
        with TemporaryDirectory() as folder, run_query(engine, _SELECTED) as result:
            result.provenance["query"] = f"galaxy_summary, as selected in morphcat explore at {address('/gallery')}"
            path = Path(folder, f"selection.{'vot' if kind == 'votable' else kind}")
            writer_for(path, kind)(result)
            return send_file(path, "application/octet-stream", as_attachment=True, max_age=0)  # opens it at once
    finally:
        engine.dispose()


def tiles(galaxy_ids: Any) -> list[dict[str, Any]]:
    with session().catalog.engine.connect() as connection:
        return captions(connection, galaxy_ids)


def _classes(answers: Answers, of_summary: bool) -> dict[Column, dict[str, int]]:
    """For each column of classes, the number of galaxies in its commonest ones."""
    columns = [each for each in session().columns.values() if each.is_class and of_summary != bool(each.kind)]
    columns.sort(key=lambda each: not each.sequence)
    answers.load(column.key for column in columns)
    classes = {column: column.commonest(answers[column.key], answers.words(column.key)) for column in columns}
    return {column: counts for column, counts in classes.items() if counts}


def _usual_plot(answers: Answers) -> dict[str, str]:
    return {name: answers.remembered(_first_with_values, keys) for name, keys in plots.FIRST_PLOT.items()}


def _first_with_values(_: Answers, keys: tuple[str, ...]) -> str:
    return next((key for key in keys if session().rows(_SOME.format(key, 1))), "")
