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
from jobs.exploring.selection import Axis, address, flag_columns, requested
from jobs.exploring.session import ALWAYS_FRESH, session
from jobs.exploring.snapshot import Column, Snapshot
from jobs.reporting.gallery import captions
from jobs.reporting.page import number
from jobs.status import status

pages = Blueprint("browsing", __name__)

PAGE = 60
_SHOWCASE = 12
_MOST_CHOICES = 24
# The plot starts with the first of each that has values.
_FIRST_PLOT = {
    "x": ("c1", "ra", "galaxy_id"),
    "y": ("sigma_psi", "dec", "redshift", "galaxy_id"),
    "colour": ("hubble_t", "t_type", "sersic_n"),
}
_SELECTED = "SELECT galaxy_summary.* FROM selection JOIN galaxy_summary USING (galaxy_id) ORDER BY selection.place"


@pages.get("/")
def home() -> str:
    snapshot = session().snapshot()
    along = _first_with_values(snapshot, ("hubble_t", "t_type"))
    places = (
        np.argsort(snapshot[along])[: np.isfinite(snapshot[along]).sum()] if along else np.arange(len(snapshot.ids))
    )
    evenly = ((np.arange(_SHOWCASE) + 0.5) / _SHOWCASE * len(places)).astype(int)
    some = places[np.unique(evenly)] if len(places) else places
    return render_template(
        "home.html", total=len(snapshot.ids), along=along, tiles=tiles(snapshot.ids[some]), classes=_classes(snapshot)
    )


@pages.get("/holdings")
def holdings() -> str:
    return render_template("_holdings.html", status=status(session().catalog, listed=5))


@pages.get("/gallery")
def gallery() -> str:
    """The form alone, so that an address with a mistake in it can be mended there."""
    snapshot, given = session().snapshot(), request.args
    ranged = dict.fromkeys(key[4:] for key in given if key.startswith(("min.", "max.")))
    return render_template(
        "gallery.html",
        columns=snapshot.columns,
        groups=_grouped(snapshot),
        classes=_classes(snapshot, [key[3:] for key in given if key.startswith("is.")]),
        ranges=[snapshot.columns[key] for key in ranged if key in snapshot.columns],
        flags=[flag for flag, _ in flag_columns().values()],
        plotted=_plotted(snapshot),
    )


@pages.get("/gallery/tiles")
def results() -> str:
    selection, snapshot = requested()
    places = selection.places(snapshot)
    last = max(-(-len(places) // PAGE), 1)
    page = min(max(request.args.get("page", 1, int), 1), last)
    shown = places[(page - 1) * PAGE : page * PAGE]
    found = tiles(snapshot.ids[shown])
    if not (column := snapshot.column(selection.sort)).is_text and column.key not in ("galaxy_id", "hubble_t"):
        values = dict(zip(snapshot.ids[shown].tolist(), snapshot[column.key][shown].tolist(), strict=True))
        for tile in found:
            tile["value"] = number(values[tile["galaxy_id"]])
    return render_template(
        "_results.html",
        tiles=found,
        count=len(places),
        total=len(snapshot.ids),
        page=page,
        last=last,
        formats=FORMATS,
        read_at=snapshot.read_at if len(snapshot.ids) > ALWAYS_FRESH and session().is_behind(snapshot) else None,
    )


@pages.get("/gallery/plot")
def plot() -> plots.Figure:
    selection, snapshot = requested()
    plotted = _plotted(snapshot)
    x, y = (Axis(plotted[name] or "galaxy_id", f"{name}log" in request.args) for name in "xy")
    return plots.plane(snapshot, selection, x, y, plotted["colour"])


@pages.get("/export/<kind>")
def export(kind: str) -> Response:
    """Every column of galaxy_summary for the selection, in its order."""
    if kind not in FORMATS:
        abort(404, f"The formats are {', '.join(FORMATS)}.")
    selection, snapshot = requested()
    ids = snapshot.ids[selection.places(snapshot)].tolist()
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


def _classes(snapshot: Snapshot, also: Any = ()) -> dict[Column, dict[str, int]]:
    """For each column of classes, the number of galaxies in its commonest ones, and in any that the address names."""
    columns = [
        column for key, column in snapshot.columns.items() if column.is_class or (key in also and column.is_text)
    ]
    snapshot.load(column.key for column in columns)
    classes = {}
    for column in sorted(columns, key=lambda column: not column.is_ordered):
        counts, asked = snapshot.counts(column.key), request.args.getlist(f"is.{column.key}")
        commonest = set(sorted(counts, key=counts.__getitem__, reverse=True)[:_MOST_CHOICES])
        if kept := {word: counts.get(word, 0) for word in (*counts, *asked) if word in commonest or word in asked}:
            classes[column] = kept
    return classes


def _grouped(snapshot: Snapshot) -> dict[str, list[Column]]:
    offered = [column for column in snapshot.columns.values() if column.is_offered]
    return {
        "Main columns": sorted((each for each in offered if each.is_common), key=lambda each: each.label.casefold()),
        "The rest": sorted((each for each in offered if not each.is_common), key=lambda each: each.key),
    }


def _plotted(snapshot: Snapshot) -> dict[str, str]:
    chosen = {name: request.args.get(name) or _first_with_values(snapshot, keys) for name, keys in _FIRST_PLOT.items()}
    return chosen | ({"colour": ""} if chosen["colour"] == "none" else {})


def _first_with_values(snapshot: Snapshot, keys: tuple[str, ...]) -> str:
    return next((key for key in keys if np.isfinite(snapshot[key]).any()), "")
